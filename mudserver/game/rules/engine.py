"""A world of rules as its drivers see it. Its players share one game, until one of them wins."""

from collections.abc import Callable, Sequence
from typing import Any
from zlib import crc32

import msgspec

from mudserver.common.errors import UserError
from mudserver.game.base import MAX_SHORTCUTS, Exit, Game, Place, Progress, Vitals
from mudserver.game.commands import Refusal
from mudserver.game.prose import Line
from mudserver.game.rules import narration, scenery
from mudserver.game.rules.book import Form
from mudserver.game.rules.mechanics import Happening, Mechanics
from mudserver.game.rules.naming import Names
from mudserver.game.rules.narration import FIRST_HINT
from mudserver.game.rules.operators import FAIL, JOIN, LEAVE, LOSE, NO_RULE, WIN
from mudserver.game.rules.plan import RulesPlan
from mudserver.game.rules.reading import attempts_meant
from mudserver.game.rules.scenery import Scenery
from mudserver.game.rules.sight import (
    Player,
    Record,
    Sight,
    View,
    glimpse,
    made_personal,
    subject_of,
)
from mudserver.game.rules.verbs import WAIT, verbs_of
from mudserver.game.senses import Senses
from mudserver.game.world import require_same
from mudserver.percepts import MICROS, Header, Percept, without_serial
from mudserver.rules.facts import Arguments, Fact, index_name
from mudserver.rules.numbers import number


class RulesGame(Game):
    plan_type = RulesPlan

    def __init__(self, plan: RulesPlan, header: Header) -> None:
        super().__init__(header)
        self.players: dict[str, Player] = {}
        self._take_up(plan)
        self._begin_game()
        self._untouched_at: int | None = self.now

    def join(self, name: str, *, reads: bool = False, progress: Progress | None = None) -> str:
        record = msgspec.convert(progress or {}, Record)
        player = Player(self.newcomer(name), name[0].upper() + name[1:], reads, record)
        if not (self.players or self.plan.endless or self._untouched_at == self.now):
            self._begin_game()  # or its time might have run out while nobody was there
        self.players[player.id], self._untouched_at = player, None
        self._enter(player, is_first=True)
        return player.id

    def leave(self, player: str, *, keeps: bool = False) -> None:
        del self.players[player]
        self._withdraw(player)

    def command(self, player: str, text: str) -> None:
        actor, (verb, *arguments) = self.players[player], text.split() or [""]
        form = self.plan.book.forms.get((verb, len(arguments)))
        if form and self._are_exact(actor, form, arguments):
            self._attempt(actor, form, tuple(arguments))
        else:
            self.dispatch(player, text, verbs_of(self.plan.book), self, actor)
            if FAIL in self.plan.book.hidden:
                outbox = self._outboxes[player]
                outbox[:] = (it for it in outbox if not isinstance(it, Percept) or it.name != FAIL)

    def obey(self, actor: Player, forms: Sequence[Form], words: str) -> None:
        """Carry out a verb of the world's own, however loosely its arguments were typed."""
        typed = tuple(words.split())
        exact = next((form for form in forms if len(form.kinds) == len(typed)), None)
        if exact and self._are_exact(actor, exact, typed):
            return self._attempt(actor, exact, typed)

        def could_work(form: Form, arguments: Arguments) -> bool:
            return self.mechanics.could_work(form, (actor.id, *arguments))

        try:
            meant = attempts_meant(words, forms, actor, self.names(), could_work)
        except Refusal:
            if exact and all(word in self.mechanics.facts.mentions for word in typed):
                self.send(actor.id, Percept(self.now / MICROS, "A", exact.verb, (actor.id, *typed)))
            raise
        senses = actor.senses
        for form, arguments in meant:
            if actor.senses is senses:  # else one of them has ended the game
                self._attempt(actor, form, arguments)
        return None

    def actions(self, player: str) -> list[str]:
        found = [" ".join((form.verb, *it)) for form, it in self._options(player)]
        has_own_wait = any(verb == WAIT for verb, _ in self.plan.book.forms)
        return found + [WAIT] * (self.plan.book.takes_time and not has_own_wait)

    def shortcuts(self, player: str) -> list[str]:
        """Name what was made by its kind, as a person would."""
        book, buttons = self.plan.book, {}
        for form, arguments in self._options(player):
            kinds = map(without_serial, arguments)
            words = (
                kind if kind in book.kinds and word not in book.things else word
                for word, kind in zip(arguments, kinds, strict=True)
            )
            buttons[" ".join((form.verb, *words))] = form.command.button
        return [command for command, is_shown in buttons.items() if is_shown][:MAX_SHORTCUTS]

    def verbs(self) -> dict[str, str]:
        return verbs_of(self.plan.book).help()

    def vitals(self, player: str) -> Vitals:
        return Vitals(condition=", ".join(scenery.meters(self.players[player])))

    def place(self, player: str) -> Place | None:
        if (room := scenery.room_of(self.players[player])) is None:
            return None
        ways = self._ways(room, scenery.exits_of(self.players[player]))
        exits = (Exit(way, way[0], crc32(beyond.encode())) for way, beyond in ways.items())
        return Place(room, crc32(room.encode()), self.names().title(room), tuple(exits))

    def map(self, player: str) -> Sequence[Line]:
        return self.scenery(self.players[player]).map()

    def score(self, player: str) -> int:
        """Count the points of every game. Where no rule gives any, a win is 1 and a loss -1."""
        rows = self.mechanics.facts[index_name(scenery.POINTS, 2, [0])].get(player, ())
        return self.players[player].record.points + int(sum(number(it[1]) or 0 for it in rows))

    def progress(self, player: str) -> Progress:
        return msgspec.structs.asdict(self.players[player].record) | {"points": self.score(player)}

    def change(self, plan: RulesPlan) -> None:
        require_same(self.plan, plan, but=["settings.*", "rules", "facts", "senses", "things.*"])
        old = self.plan.book
        self._take_up(plan)
        self.mechanics.open(plan.book, old.facts)
        self.mechanics.happening.unsettled.update(self.players)
        self._deliver()

    @property
    def title(self) -> str:
        return self.plan.title or super().title

    def names(self) -> Names:
        return Names(self.plan.book, self.players, self._sight.about)

    def scenery(self, reader: Player) -> Scenery:
        return Scenery(self.plan.book, self.names(), reader)

    def _take_up(self, plan: RulesPlan) -> None:
        self.plan, verbs = plan, verbs_of(plan.book)
        self._header = msgspec.structs.replace(
            self._header, verbs=verbs.acting(), usage=verbs.usage()
        )

    def _begin_game(self) -> None:
        self._agenda.clear()
        self.mechanics, self._sight = Mechanics(self.random, self._later), Sight()
        self.mechanics.open(self.plan.book)
        self._sight.take(self.plan.book, self._happened().changes)

    def _enter(self, player: Player, is_first: bool = False) -> None:
        player.senses, player.view, player.visited, player.is_in = Senses(), {}, {}, True
        self.send(player.id, self.header(player.id))
        begun = [made_personal(fact, player.id) for fact in self.plan.book.personal]
        self.mechanics.announce(self.plan.book, (JOIN, (player.id,)), (), begun)
        self.mechanics.happening.unsettled.add(player.id)
        if any(
            name in (WIN, LOSE) and player.id in it for name, it in self.mechanics.happening.events
        ):
            del self.players[player.id]
            raise UserError(f"a game of {self.plan.name} is over as soon as it begins")
        self._deliver(newcomer=player)
        if player.reads and is_first:  # later, this would push the ending off a small screen
            sights, welcome = self.scenery(player), scenery.prose(self.plan.welcome, "good")
            self._outboxes[player.id] += (*welcome, *sights.look(), *sights.goals(), FIRST_HINT)

    def _withdraw(self, player: str) -> None:
        mechanics, book = self.mechanics, self.plan.book
        mechanics.announce(book, (LEAVE, (player,)), (), ())
        mechanics.change(book, mechanics.facts.mentions.get(player, ()), ())
        mechanics.settle(book)
        self._deliver()

    def _are_exact(self, actor: Player, form: Form, words: Sequence[str]) -> bool:
        """Say whether each word stands for itself alone, as those of a bot do."""
        book, view, known = self.plan.book, actor.view, self.mechanics.facts.mentions
        for kind, word in zip(form.kinds, words, strict=True):
            is_candidate = (kind, (word,)) in actor.senses.open
            if is_candidate or (view is not None and word in view and word not in book.kinds):
                continue
            if not (word in known or word in book.constants):
                return False
            if view is not None and (word in self._sight.about or word in book.spellings):
                return False
        return True

    def _options(self, player: str) -> list[tuple[Form, Arguments]]:
        mechanics, found = self.mechanics, list[tuple[Form, Arguments]]()
        nameable = dict.fromkeys(self.names().nameable(self.players[player]))
        for form in self.plan.book.forms.values():
            for arguments in mechanics.openings(form, player, nameable):
                if all(word in nameable for word in arguments):
                    found.append((form, arguments))
        return found

    def _attempt(self, actor: Player, form: Form, arguments: Arguments) -> None:
        mechanics, row = self.mechanics, (actor.id, *arguments)
        try:
            if (firings := mechanics.firings(form, row)) is None:
                mechanics.happening.events.append((FAIL, (actor.id, form.verb, NO_RULE)))
            elif firings:
                mechanics.attempt(self.plan.book, form, row, firings)
        finally:
            self._deliver((form.verb, row))

    def _later(self, seconds: float, *errand: Any) -> None:
        self.schedule(seconds, self._wake, *errand)

    def _wake(self, action: Callable[..., None], *args: Any) -> None:
        try:
            self.mechanics.wake(self.plan.book, action, *args)
        finally:
            if self.mechanics.happening.firings:
                self._deliver()

    def _happened(self) -> Happening:
        happening, self.mechanics.happening = self.mechanics.happening, Happening()
        return happening

    def _deliver(self, attempt: Fact | None = None, newcomer: Player | None = None) -> None:
        """Give each player what it perceives of all that has just happened."""
        happening, book, t = self._happened(), self.plan.book, self.now / MICROS
        shown = self._sight.take(book, happening.changes) if happening.changes else []
        for player in self.players.values():
            if not player.is_in:
                continue
            before, percepts = player.view, []
            if player.id in happening.unsettled:
                changes = self._sight.survey(book, self.mechanics.facts, player, t)
            else:
                changes = glimpse(player, shown, t) if shown else []
            if attempt and (before is None or attempt[1][0] in before):
                percepts.append(Percept(t, "A", *attempt))
            for event in happening.events if player is not newcomer else ():
                subject = subject_of(event)
                if event[0] not in book.hidden and (
                    before is None or subject in before or player.sees(subject)
                ):
                    percepts.append(Percept(t, "E", *event))
            if percepts or changes:
                self._outboxes[player.id] += percepts + changes
            if player.reads and (
                lines := self._prose(player, before, happening, percepts, changes)
            ):
                self._outboxes[player.id] += lines
        for name, _ in happening.events:
            if name == WIN or name == LOSE:  # noqa: SIM109 (this is quicker)
                return self._end(happening.events)
        return None

    def _prose(
        self,
        reader: Player,
        before: View,
        happening: Happening,
        perceived: list[Percept],
        changes: list[Percept],
    ) -> list[Line]:
        names, sights = self.names(), self.scenery(reader)
        lines = [*narration.told(happening.firings, reader, before, names)]
        moved = any(
            (it.kind, it.name, it.args[:1]) == ("+", scenery.LOCATION, (reader.id,))
            for it in changes
        )
        if before != {}:  # else the reader has just come in
            if not lines:
                lines += narration.plainly(perceived, self.plan.book.forms, reader, names, moved)
                lines += () if moved else sights.news(changes)
            lines += sights.look() if moved else ()
        if changes:
            room = scenery.room_of(reader) or ""
            reader.visited[room] = self._ways(room, scenery.exits_of(reader))
        return lines

    def _ways(self, room: str, exits: Sequence[str]) -> dict[str, str]:
        ways = self.mechanics.facts[index_name(scenery.WAY, 3, [0])].get(room, ())
        return {way: beyond for _, way, beyond in ways if way in exits}

    def _end(self, events: Sequence[Fact]) -> None:
        """A win ends the game for everyone. A loser begins again, in the game of any others."""
        winners, losers = (
            [
                self.players[it[0]]
                for name, it in events
                if name == outcome and it and it[0] in self.players
            ]
            for outcome in (WIN, LOSE)
        )
        is_over = bool(winners) or len(losers) == len(self.players) > 0
        ended = [*self.players.values()] if is_over else losers
        for player in ended:
            record, result = player.record, 1 if player in winners else -(player in losers)
            record.points = self.score(player.id) + result * (
                scenery.POINTS not in self.plan.book.relations
            )
            record.games, record.wins, player.is_in = (
                record.games + 1,
                record.wins + (result > 0),
                False,
            )
            if player.reads:
                self._outboxes[player.id] += narration.ending(player, winners, result)
        if is_over:
            self._begin_game()
        for player in () if is_over else ended:
            self._withdraw(player.id)
        for player in ended:
            if not player.is_in:
                self._enter(player)
