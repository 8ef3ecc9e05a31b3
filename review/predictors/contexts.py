"""The context tree that the counting models share.

A node stands for a sequence: its parent's, then one more symbol. Its count says how often that
symbol followed the parent, so a node is both a follower and the next, longer context. Each node
keeps its followers sorted by count, which makes ranking cheap over any alphabet.
"""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from mudserver.common.errors import UserError
from review.core.kernel import Array, Record, grown, helper, kernel, mix, record, wide
from review.predictors.fields import Fields, check_within, columns, fill, require

NONE = -1
ROOT = 0
MAX_NODES = 500_000_000  # so that indices into `lists` fit 32 bits

NODE = record(
    parent=np.int32,  # negative in a keyed node, which is the root of a tree of its own
    symbol=np.int32,
    count=np.int32,
    rank=np.int32,  # its place among its parent's followers
    total=np.int32,  # the sum of its followers' counts
    distinct=np.int32,  # how many followers it has
    followers=np.int32,  # the only follower, or where their list starts
    spare=np.int32,  # a model's own
)
STORED = ["parent", "symbol", "count", "rank", "spare"]
USED = record(nodes=np.int64, slots=np.int64, lists=np.int64)


class Tree(NamedTuple):
    nodes: Array
    slots: Array  # open addressing by parent and symbol; an only follower needs no slot
    lists: Array  # each moves to the end, twice as long, when it fills
    used: Array

    @classmethod
    def empty(cls) -> Self:
        used = np.array([(1, 0, 0)], USED)
        return cls(np.zeros(1, NODE), np.zeros(2, np.int32), np.zeros(0, np.int32), used)

    @property
    def size(self) -> int:
        return int(self.used["nodes"][0])

    def with_room(self, new_nodes: int) -> "Tree":
        nodes, slots, _ = self.used[0].item()
        if nodes + new_nodes > MAX_NODES:
            raise UserError(f"the model would pass its limit of {MAX_NODES:,} contexts")
        slots += 2 * new_nodes  # a second follower brings the first one with it
        tree = self._replace(
            nodes=grown(self.nodes, nodes + new_nodes), lists=grown(self.lists, 4 * slots)
        )
        if 2 * slots > len(self.slots):
            tree = tree._replace(slots=np.zeros(1 << (3 * slots).bit_length(), np.int32))
            _rehash(tree)
        return tree

    def dump(self) -> Fields:
        """Return the nodes, without the links that can be worked out from them."""
        return columns("tree.nodes", self.nodes[: self.size][STORED])

    @classmethod
    def restored(cls, fields: Fields, symbols: range) -> "Tree":
        """Link up stored nodes, so that a kernel can trust every index but `spare`."""
        size = len(fields["tree.nodes.parent"])
        require(size, "the tree has no root")
        nodes = np.zeros(size, NODE)
        fill(fields, "tree.nodes", nodes[STORED])
        children = 1 + np.flatnonzero(nodes["parent"][1:] >= ROOT)
        parents, counts, ranks = (nodes[name][children] for name in ("parent", "count", "rank"))
        require((parents < children).all(), "a node comes before its parent")
        check_within(nodes["symbol"][children], symbols, "a node's symbol")
        totals, distinct = np.bincount(parents, counts, size), np.bincount(parents, None, size)
        for values in counts, totals:
            check_within(values, range(1 << 31), "a count")
        require(((ranks >= 0) & (ranks < distinct[parents])).all(), "a rank is out of range")

        room = np.where(distinct > 1, 1 << np.frexp(np.maximum(distinct - 1, 0))[1], 0)
        nodes["total"], nodes["distinct"] = totals, distinct
        nodes["followers"] = room.cumsum() - room
        lists, listed = np.zeros(room.sum(), np.int32), distinct[parents] > 1
        lists[(nodes["followers"][parents] + ranks)[listed]] = children[listed]
        nodes["followers"][parents[~listed]] = children[~listed]
        require(np.count_nonzero(lists) == np.count_nonzero(listed), "two nodes share a rank")
        used = np.array([(size, size - 1 - np.count_nonzero(~listed), len(lists))], USED)
        return cls(nodes, np.zeros(0, np.int32), lists, used).with_room(1)

    def frequencies(self, context: int, limit: int) -> Iterable[tuple[int, float]]:
        """Return a context's commonest followers, with their relative frequencies."""
        total, distinct, start = self.nodes.item(context)[4:7]
        size = min(distinct, limit)
        listed = self.lists[start : start + size] if distinct > 1 else [start][:size]
        if size <= 4:  # too few to repay numpy's overhead
            return [(row[1], row[2] / total) for row in map(self.nodes.item, listed)]
        followers = self.nodes.take(listed)
        return zip(followers["symbol"].tolist(), (followers["count"] / total).tolist(), strict=True)

    def children(self, parents: Array) -> Array:
        """Return the followers of all these nodes, the oldest first."""
        starts, sizes = self.nodes["followers"][parents], self.nodes["distinct"][parents]
        listed = np.where(sizes > 1, sizes, 0)
        places = np.repeat(starts - listed.cumsum() + listed, listed) + np.arange(listed.sum())
        return np.sort(np.concatenate((starts[sizes == 1], self.lists[places])))

    def sequence(self, node: int) -> list[int]:
        """Return the symbols that lead to a node from its root, and NONE for a keyed root."""
        symbols = []
        while node > ROOT:
            node, symbol = self.nodes.item(node)[:2]
            symbols.append(symbol if node >= ROOT else NONE)
        return symbols[::-1]


@helper
def find(tree: Tree, parent: int, symbol: int) -> int:
    """Return the node for `symbol` after `parent`, or NONE."""
    context = tree.nodes[parent]
    if context.distinct > 1:
        node: int = tree.slots[_slot(tree, parent, symbol)]
        return node if node else NONE
    node = context.followers
    return node if context.distinct and tree.nodes[node].symbol == symbol else NONE


@helper
def follow(tree: Tree, parent: int, symbol: int) -> int:
    """Return the node for `symbol` after `parent`, made with count 0 if it is new."""
    node = find(tree, parent, symbol)
    if node != NONE:
        return node
    node = _new_node(tree, parent, symbol)
    context = tree.nodes[parent]
    rank = context.distinct
    tree.nodes[node].rank = rank
    if rank == 0:
        context.followers = node
    else:
        if rank & (rank - 1) == 0:
            _move_list(tree, parent)
        tree.lists[context.followers + rank] = node
        _give_slot(tree, node)
    context.distinct += 1
    return node


@helper
def keyed(tree: Tree, key: int, create: bool) -> int:
    """Return the root that a 63-bit key names. If it is new, make it or return NONE."""
    parent, symbol = ~(key >> 32), (key & 0xFFFFFFFF) - 0x80000000
    node: int = tree.slots[_slot(tree, parent, symbol)]
    if node:
        return node
    if not create:
        return NONE
    node = _new_node(tree, parent, symbol)
    _give_slot(tree, node)
    return node


@helper
def count(tree: Tree, node: int) -> None:
    """Count one more occurrence of a follower, and keep its list sorted."""
    this = tree.nodes[node]
    context = tree.nodes[this.parent]
    if this.rank and tree.nodes[tree.lists[context.followers + this.rank - 1]].count == this.count:
        rank = ranked_above(tree, this.parent, this.count)
        passed = tree.lists[context.followers + rank]
        tree.lists[context.followers + this.rank] = passed
        tree.nodes[passed].rank = this.rank
        tree.lists[context.followers + rank] = node
        this.rank = rank
    this.count += 1
    context.total += 1


@helper
def follower(tree: Tree, parent: int, rank: int) -> int:
    """Return the follower at a rank, where 0 is the commonest."""
    context = tree.nodes[parent]
    node: int = tree.lists[context.followers + rank] if context.distinct > 1 else context.followers
    return node


@helper
def ranked_above(tree: Tree, parent: int, times: int) -> int:
    """Return how many followers have come more than `times` times."""
    low, high = 0, wide(tree.nodes[parent].distinct)
    while low < high:
        middle = (low + high) >> 1
        if tree.nodes[follower(tree, parent, middle)].count > times:
            low = middle + 1
        else:
            high = middle
    return low


@helper
def score_frequency(tree: Tree, context: int, symbol: int, outcome: Record, rank: bool) -> None:
    """Fill in the outcome of predicting the relative frequencies of a context's followers."""
    total = tree.nodes[context].total
    node = find(tree, context, symbol)
    times = 0 if node == NONE else tree.nodes[node].count
    outcome.probability = times / total
    if rank:
        first = tree.nodes[follower(tree, context, 0)]
        most = first.count
        outcome.confidence, outcome.favourite = most / total, first.symbol
        if times == most:
            outcome.ties = 1 if 2 * most > total else ranked_above(tree, context, most - 1)


@helper
def first_slot(tree: Tree, parent: int, symbol: int) -> int:
    """Return the slot at which the search for a node begins."""
    return mix(parent, symbol) & (len(tree.slots) - 1)


@helper
def _slot(tree: Tree, parent: int, symbol: int) -> int:
    """Return the slot that holds this node, or the empty one where it belongs."""
    mask, slot = len(tree.slots) - 1, first_slot(tree, parent, symbol)
    while tree.slots[slot]:
        node = tree.nodes[tree.slots[slot]]
        if node.parent == parent and node.symbol == symbol:
            break
        slot = (slot + 1) & mask
    return slot


@helper
def _give_slot(tree: Tree, node: int) -> None:
    this = tree.nodes[node]
    tree.slots[_slot(tree, wide(this.parent), wide(this.symbol))] = node
    tree.used[0].slots += 1


@helper
def _new_node(tree: Tree, parent: int, symbol: int) -> int:
    node: int = tree.used[0].nodes
    tree.used[0].nodes += 1
    tree.nodes[node].parent = parent
    tree.nodes[node].symbol = symbol
    return node


@helper
def _move_list(tree: Tree, parent: int) -> None:
    context, start = tree.nodes[parent], tree.used[0].lists
    for rank in range(context.distinct):
        tree.lists[start + rank] = follower(tree, parent, rank)
    if context.distinct == 1:
        _give_slot(tree, wide(context.followers))
    context.followers = start
    tree.used[0].lists += 2 * context.distinct


@kernel
def _rehash(tree: Tree) -> None:
    tree.used[0].slots = 0
    for node in range(1, tree.used[0].nodes):
        parent = tree.nodes[node].parent
        if parent < 0 or tree.nodes[parent].distinct > 1:
            _give_slot(tree, node)
