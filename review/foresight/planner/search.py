"""Cheapest-first search that drops states with nothing new (Lipovetzky and Geffner's width).

A node is its parent and an operator. Its state is the believed one, with the changes along its
path applied in place and undone on leaving it, so a large world costs only what is visited.
"""

import numpy as np

from review.core.kernel import Array, Record, helper, kernel, mix, record, routine, wide
from review.foresight.planner.layout import MAX_CHANGES, PENALTY, applies, duration, risk_of
from review.foresight.planner.steps import PAUSE

MAX_DEPTH = 256  # operators in a plan
SPARE = 4  # more of something than any condition asks for may still be worth gathering
RESERVED = 100  # nodes for goals, so that a search that is full can still finish a plan
STEP_COST = 0.05  # seconds, so that of two plans that take as long the shorter wins
# A search's width: it keeps a state for a new pair of useful changes, or for being new as a whole.
PAIRS, EXACT = range(2)

NODE = record(
    parent=np.int32,
    operator=np.int32,
    place=np.int32,
    goals=np.int32,
    depth=np.int32,
    undo_length=np.int32,  # when its changes have been applied
    time=np.float64,
    cost=np.float64,
    value=np.float64,
    gain=np.int64,  # a hash of the useful changes that its operator made, or 0
    state=np.int64,  # a hash of all the changes that matter along its path, moves aside
)
SEEN = record(key=np.int64, cost=np.float32, search=np.int32)
UNDO = record(row=np.int32, fact=np.int32, count=np.int32, since=np.float64)
QUERY = record(
    place=np.int32,
    now=np.float64,
    tolerance=np.float64,  # the greatest risk that a command may have
    rate=np.float64,  # of value a second, which a plan must beat
    goals=np.int32,  # how many a plan may reach
    width=np.int32,
    patience=np.int32,  # nodes to expand, once there is a plan, in the hope of a better
    search=np.int32,  # its number, which spares clearing what was seen
    # The search's own, which begin at 0:
    nodes=np.int32,
    queued=np.int32,
    depth=np.int32,  # of the path that is applied
    undo_length=np.int32,
    marked=np.int32,  # slots of `seen` that it has filled
)


def scratch(nodes: int) -> tuple[Array, Array, Array, Array]:
    """Return a search's queue, what it has seen, how to undo its changes, and its path."""
    undo = np.zeros((MAX_DEPTH + 1) * MAX_CHANGES, UNDO)
    return np.zeros(nodes, np.int32), np.zeros(1 << 17, SEEN), undo, np.zeros(MAX_DEPTH, np.int32)


@kernel
def search(
    queries: Array,
    operators: Array,
    hazards: Array,
    facts: Array,
    cells: Array,
    places: Array,
    nodes: Array,
    queue: Array,
    seen: Array,
    undo: Array,
    path: Array,
    useful: Array,
    bounds: Array,
) -> int:
    """Return the node that ends the plan with the most value a second, or 0.

    The operators to try in a place are `useful[bounds[place] : bounds[place + 1]]`.
    """
    query = queries[0]
    richest = 0.0
    for choice in useful:
        richest = max(richest, operators[choice].value)
    root = nodes[0]
    root.place, root.time = query.place, query.now
    query.nodes, query.queued, queue[0] = 1, 1, 0
    best, best_rate, patience = 0, query.rate, query.patience
    while query.queued and patience > 0 and richest:
        number = _pop(query, nodes, queue)
        node = nodes[number]
        if number and node.value / node.cost > best_rate:
            best, best_rate = number, node.value / node.cost
        if richest * query.goals <= best_rate * node.cost:
            break
        if node.goals == query.goals or node.depth == MAX_DEPTH:
            continue
        patience -= best_rate > 0
        here = wide(node.place)
        _enter(query, operators, facts, cells, nodes, undo, path, number)
        danger = risk_of(wide(0), hazards, facts, cells, here)
        for choice in useful[bounds[here] : bounds[here + 1]]:
            operator = operators[choice]
            room = len(nodes) - query.nodes - (0 if operator.value else RESERVED)
            if room <= 0 or not applies(operator, facts, cells, here):
                continue
            risk = 0.0
            if operator.command:
                risk = risk_of(wide(operator.command), hazards, facts, cells, here)
            if risk > query.tolerance:
                continue
            risk += operator.risk
            seconds = duration(operator, cells, places, here, node.time)
            child = nodes[query.nodes]
            child.parent, child.operator, child.depth = number, choice, node.depth + 1
            child.place, child.time = operator.to or node.place, node.time + seconds
            harm = risk / operator.chance + danger * seconds / PAUSE
            child.cost = node.cost + STEP_COST + seconds + PENALTY * harm
            child.value = node.value + operator.value
            child.goals = node.goals + (operator.value > 0)
            _apply(query, operator, facts, cells, undo, node, child)
            _restore(query, cells, undo, wide(node.undo_length))
            if _is_novel(query, nodes, seen, path, operator, child):
                _push(query, nodes, queue)
    _restore(query, cells, undo, wide(0))
    return best


@routine
def _apply(
    query: Record,
    operator: Record,
    facts: Array,
    cells: Array,
    undo: Array,
    node: Record,
    child: Record,
) -> None:
    """Make an operator's changes to the cells, and hash those that matter into the child."""
    gain, state = 0, node.state
    for change in operator.changes[: operator.change_count]:
        fact = facts[change.fact]
        row = node.place * fact.local
        cell, old = cells[row, change.fact], undo[query.undo_length]
        old.row, old.fact, old.count, old.since = row, change.fact, cell.count, cell.since
        query.undo_length += 1
        cell.count, cell.since = min(max(0, cell.count + change.amount), fact.most), child.time
        if cell.count == old.count or not (cell.wanted or cell.unwanted):
            continue
        key = mix(wide(row), wide(change.fact))
        state ^= mix(key, wide(old.count)) ^ mix(key, wide(cell.count))
        if change.amount > 0:
            helps = cell.wanted > 0 and old.count < cell.wanted + SPARE * change.amount
        else:
            helps = cell.unwanted > 0 and old.count >= cell.unwanted + change.amount
        if helps:
            gain ^= mix(key, wide(cell.count))
    child.gain, child.state = (0, node.state) if operator.to else (gain, state)
    child.undo_length = query.undo_length


@helper
def _restore(query: Record, cells: Array, undo: Array, keep: int) -> None:
    while query.undo_length > keep:
        query.undo_length -= 1
        old = undo[query.undo_length]
        cell = cells[old.row, old.fact]
        cell.count, cell.since = old.count, old.since


@helper
def _enter(
    query: Record,
    operators: Array,
    facts: Array,
    cells: Array,
    nodes: Array,
    undo: Array,
    path: Array,
    number: int,
) -> None:
    """Bring the cells to this node's state, keeping what its path shares with the last one."""
    depth = shared = wide(nodes[number].depth)
    while shared > query.depth or (shared and path[shared - 1] != number):
        shared -= 1
        path[shared], number = number, nodes[number].parent
    _restore(query, cells, undo, wide(nodes[number].undo_length))
    query.depth = depth
    for step in range(shared, depth):
        node = nodes[path[step]]
        _apply(query, operators[node.operator], facts, cells, undo, nodes[node.parent], node)


@helper
def _is_novel(
    query: Record, nodes: Array, seen: Array, path: Array, operator: Record, child: Record
) -> bool:
    """A move must be the cheapest way there. Else a gain must be new, alone or after another."""
    if operator.value and child.goals == query.goals:
        return True
    if not (operator.to or operator.value or child.gain):
        return False
    if operator.to or operator.value or query.width == EXACT:
        key = mix(mix(child.state, wide(child.place)), wide(child.goals))
        return _mark(query, seen, key, child.cost)
    gain = mix(child.gain, wide(child.goals))
    novel = _mark(query, seen, gain, child.cost)
    for step in range(child.depth - 1):
        earlier = nodes[path[step]].gain
        if earlier:
            novel |= _mark(query, seen, mix(gain, earlier), child.cost)
    return novel


@routine
def _mark(query: Record, seen: Array, key: int, cost: float) -> bool:
    """Say whether this is the cheapest way to a key so far."""
    mask = len(seen) - 1
    slot = key & mask
    while seen[slot].search == query.search and seen[slot].key != key:
        slot = (slot + 1) & mask
    entry = seen[slot]
    if entry.search != query.search:
        if 2 * query.marked > mask:
            return False
        query.marked += 1
    elif entry.cost <= cost + 0.005:
        return False
    entry.key, entry.cost, entry.search = key, cost, query.search
    return True


@helper
def _push(query: Record, nodes: Array, queue: Array) -> None:
    """Keep the newest node, and add it to the queue: a binary heap by cost."""
    slot, cost = query.queued, nodes[query.nodes].cost
    while slot and nodes[queue[(slot - 1) // 2]].cost > cost:
        queue[slot], slot = queue[(slot - 1) // 2], (slot - 1) // 2
    queue[slot] = query.nodes
    query.queued += 1
    query.nodes += 1


@helper
def _pop(query: Record, nodes: Array, queue: Array) -> int:
    query.queued -= 1
    first, last, slot = queue[0], queue[query.queued], 0
    while 2 * slot + 1 < query.queued:
        child = 2 * slot + 1
        if child + 1 < query.queued and nodes[queue[child + 1]].cost < nodes[queue[child]].cost:
            child += 1
        if nodes[queue[child]].cost >= nodes[last].cost:
            break
        queue[slot], slot = queue[child], child
    queue[slot] = last
    return wide(first)
