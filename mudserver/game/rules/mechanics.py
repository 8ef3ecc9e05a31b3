"""The facts of one game, and the rules that change them. Nothing here knows who is watching."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from random import Random
from typing import Any

from mudserver.common.errors import UserError
from mudserver.game.base import PLAYER_SERIAL
from mudserver.game.rules.book import NAMEABLE, Book, Form
from mudserver.game.rules.operators import EVENT, Choice, Operator, Triggered
from mudserver.rules.facts import Arguments, Fact, Facts
from mudserver.rules.matching import Binding, Query
from mudserver.rules.numbers import number

MAX_FACTS = MAX_WAITING = 250_000
MAX_FIRINGS = 20_000  # at one instant, beyond one for each fact

Firing = tuple[Operator, Binding]
Later = Callable[..., None]  # takes seconds, then a method of `Mechanics` and its arguments


class Happening:
    """All that comes of one cause, at one instant."""

    __slots__ = "changes", "events", "firings", "unsettled"

    def __init__(self) -> None:
        self.firings: list[Firing] = []
        self.events: list[Fact] = []
        self.changes: dict[Fact, bool] = {}  # whether each now holds, having changed
        self.unsettled: set[str] = set()  # the players whose view must be worked out afresh


class Mechanics:
    def __init__(self, random: Random, later: Later) -> None:
        self.facts, self.happening = Facts(), Happening()
        self._random, self._later = random, later
        self._serial = self._waiting = 0
        # For each standing rule, the bindings that hold, each with the number of its timer.
        self._holding: dict[str, dict[Binding, int]] = {}
        self._timers = 0
        self._unheard: deque[Fact] = deque()  # events
        self._doubtful: dict[Choice, dict[Binding, None]] = {}  # which may have come to hold

    def open(self, book: Book, old: Sequence[Fact] = ()) -> None:
        """Take up a book, in place of one that began with the `old` facts."""
        kept = set(old) & set(book.facts)
        for fact in (it for it in old if it not in kept and it in self.facts.held):
            self.facts.remove(fact)
            self.happening.changes[fact] = False
        for fact in (it for it in book.facts if it not in kept and it not in self.facts.held):
            self.facts.add(fact)
            self.happening.changes[fact] = True
        held_before, self._holding = self._holding, {}
        for key, choice in book.standing.items():
            holding = dict.fromkeys(self._found(choice, choice.everywhere, ()))
            self._holding[key] = {
                it: n for it, n in held_before.get(key, {}).items() if it in holding
            }
            self._doubtful[choice] = holding
        self.settle(book)

    def firings(self, form: Form, row: Arguments) -> list[Firing] | None:
        """Draw what comes of an attempt: a refusal alone, or else all the rules that fire.

        Return None where no rule's conditions hold.
        """
        firings: list[Firing] | None = None
        for choice in form.choices:
            for binding in self._found(choice, choice.match, row):
                firings = firings or []
                for operator in choice.draw(self._random):
                    if operator.refuses:
                        return [(operator, binding)]
                    firings.append((operator, binding))
        return firings

    def could_work(self, form: Form, row: Arguments) -> bool:
        """Say whether an attempt can succeed, without drawing on chance."""
        for choice in form.choices:  # the refusals are first
            is_met = self._found(choice, choice.match, row)
            if is_met and (choice.surely_refuses or not all(it.refuses for it in choice.operators)):
                return not choice.surely_refuses
        return False

    def openings(self, form: Form, player: str, nameable: Iterable[str]) -> list[Arguments]:
        """Return the arguments with which an attempt can succeed."""
        needs_words = any(is_loose for _, _, is_loose in form.openings)
        words = [(NAMEABLE, (word,)) for word in nameable] if needs_words else []
        with self._supposing(words):
            found = [self._found(choice, find, (player,)) for choice, find, _ in form.openings]
        distinct = dict.fromkeys(it for each in found for it in each)
        return [
            it for it in distinct if not form.has_refusals or self.could_work(form, (player, *it))
        ]

    @contextmanager
    def _supposing(self, facts: Collection[Fact]) -> Iterator[None]:
        for fact in facts:
            self.facts.add(fact)
        try:
            yield
        finally:
            for fact in facts:
                self.facts.remove(fact)

    def attempt(self, book: Book, form: Form, row: Arguments, firings: list[Firing]) -> None:
        if form.sequels and firings and not firings[0][0].refuses:
            firings = self._with_sequels(form, row, firings)
        self._carry_out(book, firings)
        self.settle(book)

    def announce(
        self, book: Book, event: Fact, ended: Iterable[Fact], begun: Iterable[Fact]
    ) -> None:
        """Make a change that no rule has made."""
        self.happening.events.append(event)
        self._unheard.append(event)
        self.change(book, ended, begun)
        self.settle(book)

    def settle(self, book: Book) -> None:
        """Fire the rules that follow by themselves, one at a time, until none is left."""
        most = MAX_FIRINGS + len(self.facts.held)
        try:
            while self._unheard or self._doubtful:
                if self._unheard:
                    name, arguments = self._unheard.popleft()
                    for choice in book.reactions.get(name, ()):
                        self._fire(book, choice, self._found(choice, choice.match, arguments), most)
                else:
                    self._review(book, min(self._doubtful, key=book.order.__getitem__), most)
        except UserError:
            self._unheard.clear()
            self._doubtful.clear()
            raise

    def change(self, book: Book, ended: Iterable[Fact], begun: Iterable[Fact]) -> None:
        """Make changes all at once. A fact that both ends and begins holds."""
        facts, changes, to_hold = self.facts, self.happening.changes, dict.fromkeys(begun)
        lost = [it for it in dict.fromkeys(ended) if it in facts.held and it not in to_hold]
        gained = [fact for fact in to_hold if fact not in facts.held]
        needing, counting = book.triggers.needing, book.triggers.counting
        self._note(lost, needing, are_undone=True)
        for fact in lost:
            facts.remove(fact)
            if not changes.pop(fact, False):
                changes[fact] = False
        for fact in gained:
            facts.add(fact)
            if changes.pop(fact, True):
                changes[fact] = True
        self._note(gained, needing)
        self._note(lost + gained, counting)

    def _note(self, changed: list[Fact], triggers: Triggered, are_undone: bool = False) -> None:
        """Find the bindings that some changes have put in doubt, or have surely undone."""
        for name, arguments in changed:
            for find, choice in triggers.get(name, ()):
                for binding in self._found(choice, find, arguments):
                    if choice is None:
                        self.happening.unsettled.add(binding[0])
                    elif are_undone:
                        self._holding[choice.key].pop(binding, None)
                    else:
                        self._doubtful.setdefault(choice, {})[binding] = None

    def _review(self, book: Book, choice: Choice, most: int) -> None:
        """Fire a standing rule, or set its timer, for each binding that has come to hold."""
        bindings, holding = [*self._doubtful.pop(choice)], self._holding[choice.key]
        if len(bindings) > 1:  # where one firing undoes the others, chance picks it
            self._random.shuffle(bindings)
        for binding in bindings:
            if not self._found(choice, choice.match, binding):
                holding.pop(binding, None)
            elif binding not in holding and choice.within is None:
                holding[binding] = 0
                self._fire(book, choice, [binding], most)
            elif binding not in holding:
                holding[binding] = self._timers = self._timers + 1
                self._wait(choice, choice.text, Mechanics._ring, choice.key, binding, self._timers)

    def _ring(self, book: Book, key: str, binding: Binding, timer: int) -> None:
        if self._holding.get(key, {}).get(binding) == timer:
            choice = book.standing[key]
            del self._holding[key][binding]  # if it still holds afterwards, it is set again
            self._doubtful.setdefault(choice, {})[binding] = None
            drawn = choice.draw(self._random)
            self._carry_out(book, [(operator, binding) for operator in drawn], is_due=True)

    def _fire(self, book: Book, choice: Choice, bindings: list[Binding], most: int) -> None:
        draw, random = choice.draw, self._random
        self._carry_out(book, [(it, binding) for binding in bindings for it in draw(random)])
        if len(self.happening.firings) > most:
            problem = f"rules fire without end: the limit is {most:,} at one instant"
            raise _blamed(choice.text, problem)

    def _with_sequels(self, form: Form, row: Arguments, firings: list[Firing]) -> list[Firing]:
        """Add the rules that are `given` an event of this attempt, or of one another."""
        seen: set[tuple[Choice, Binding]] = set()
        firings = [self._named(*firing) for firing in firings]
        for _ in form.sequels:  # so many rounds reach the end of any chain of them
            at_once = (firing for firing in firings if firing[0].rule.within is None)
            events = {
                (EVENT + name, words): None
                for it, binding in at_once
                for name, words in it.events(binding)
            }
            with self._supposing(events):
                found = [
                    (it, each) for it in form.sequels for each in self._found(it, it.match, row)
                ]
            if not (new := [match for match in found if match not in seen]):
                break
            seen.update(new)
            firings += [
                self._named(it, each) for choice, each in new for it in choice.draw(self._random)
            ]
        return firings

    def _carry_out(self, book: Book, firings: list[Firing], is_due: bool = False) -> None:
        """Apply firings together, each on the facts as they were."""
        happening, facts = self.happening, self.facts
        ended: list[Fact] = []
        begun: list[Fact] = []
        events: list[Fact] = []
        for operator, binding in firings:
            if operator.rule.within is not None and not is_due:
                things = [it for it in binding if it in facts.mentions and number(it) is None]
                text = operator.passage.first_line
                self._wait(operator.rule, text, Mechanics._fall_due, operator, binding, things)
                continue
            if operator.new_kinds:
                operator, binding = self._named(operator, binding)
            happening.firings.append((operator, binding))
            try:
                events += operator.events(binding)
                ended += operator.ends(binding)
                begun += operator.begins(binding)
            except UserError as error:
                raise _blamed(operator.passage.first_line, error) from None
            for place in operator.used_up:
                ended += facts.mentions.get(binding[place], ())
            if len(facts.held) + len(begun) > MAX_FACTS:
                problem = f"the world has grown past the limit of {MAX_FACTS:,} facts"
                raise _blamed(operator.passage.first_line, problem)
        for event in dict.fromkeys(events):
            happening.events.append(event)
            if event[0] in book.reactions:
                self._unheard.append(event)
        if ended or begun:
            self.change(book, ended, begun)

    def _fall_due(
        self, book: Book, operator: Operator, binding: Binding, things: list[str]
    ) -> None:
        if all(thing in self.facts.mentions for thing in things):  # else one has been used up
            self._carry_out(book, [(operator, binding)], is_due=True)

    def _wait(self, delay: Any, text: str, action: Callable[..., None], *args: Any) -> None:
        self._waiting += 1
        if self._waiting > MAX_WAITING:
            raise _blamed(text, f"over the limit of {MAX_WAITING:,} effects are waiting to come")
        seconds = delay.after
        if delay.within > seconds:
            seconds = self._random.uniform(max(seconds, 1e-6), delay.within)
        self._later(seconds, action, *args)

    def wake(self, book: Book, action: Callable[..., None], *args: Any) -> None:
        """Carry out what was put off until now."""
        self._waiting -= 1
        action(self, book, *args)
        self.settle(book)

    def _named(self, operator: Operator, binding: Binding) -> Firing:
        """Name the new things of a firing, unless that has been done."""
        for kind in operator.new_kinds if len(binding) < len(operator.variables) else ():
            name = ""
            while not name or name in self.facts.mentions or name.endswith(PLAYER_SERIAL):
                self._serial += 1
                name = f"{kind}{self._serial}"
            binding += (name,)
        return operator, binding

    def _found(self, choice: Choice | None, find: Query, row: Arguments) -> list[Binding]:
        try:
            return find(self.facts, row)
        except UserError as error:
            raise _blamed(choice.text if choice else "see", error) from None


def _blamed(first_line: str, problem: object) -> UserError:
    return UserError(f"the rule `{first_line}` cannot go on: {problem}")
