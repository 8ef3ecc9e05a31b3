"""Playing a TextWorld game by its own logic. With a `.z8`, its Z-code must agree, and narrates."""

from collections.abc import Iterable
from functools import lru_cache, partial
from typing import Any

from mudserver.common.errors import printable
from mudserver.game.base import Exit, Place
from mudserver.game.commands import Refusal, Verbs, either
from mudserver.game.prose import Line, line
from mudserver.game.senses import Sensations
from mudserver.game.solo import Solo, Syntax, table_of
from mudserver.textworld import story
from mudserver.textworld.plan import DIRECTIONS, INVENTORY, Action, Quest, Template, TextWorldPlan
from mudserver.textworld.sight import Sight, can_be_sensed

ALIASES = {
    "examine": ("x", "read"),
    "go": tuple(f"{word}={way}" for way in DIRECTIONS for word in (way[0], way)),
    "inventory": ("i",),
    "take": ("get",),
}


class TextWorld(Solo):
    plan_type = TextWorldPlan
    vocabulary = DIRECTIONS

    @classmethod
    def verb_table(cls, plan: TextWorldPlan) -> Verbs[Any]:
        return _table(plan.templates)

    def begin(self) -> None:
        self.plan: TextWorldPlan = self.game.plan
        self.facts = set(self.plan.facts)
        self.quests = list(self.plan.quests)  # those that are neither completed nor failed
        self.story_state: Any = None
        self._follow_quests()
        self._look_around()

    def sensations(self) -> Sensations:
        return self._sensed.copy()

    def act(self, *words: str) -> None:
        if not (action := self._applicable(" ".join(words))):
            raise Refusal("impossible", self._why_not(" ".join(words)) if self.reads else "")
        before = [*self.sight.prose(self._goals())] if self.reads and not self.plan.story else []
        if self.plan.story:
            if not (reply := self._ask(action.typed)).succeeded:
                raise Refusal("impossible", str(reply))
            self.story_state = reply.state
        self.facts.difference_update(action.needs)
        self.facts.update(action.gives)
        is_lost, room = self._follow_quests(), self.sight.room
        self._look_around()
        if self.reads and self.plan.story:
            self.output += reply.lines()
        elif self.reads:
            after = self.sight.prose(self._goals())
            news = [row for row in after if row not in before or room != self.sight.room]
            self.output += news or [line("Done.")]
        if is_lost or (not action.reversible and self._is_hopeless()):
            self.lose("You lose." if is_lost else "The quest can no longer be won. You lose.", 0)
        elif any(map(_is_required, self.plan.quests)) and not any(map(_is_required, self.quests)):
            self.win(points=0)

    def inform(self, verb: str, *things: str) -> None:
        """Answer a command that changes nothing, such as `examine` or `inventory`."""
        if not self.reads:
            return
        if self.plan.story:
            titles = (self.plan.things[thing].title for thing in things)
            self.output += self._ask(" ".join((verb, *titles))).lines()
        elif things:
            self.output.append(self.sight.portrait(things[0]))
            if "[" not in (text := self.plan.things[things[0]].description):  # else it is code
                self.output += (line(printable(row)) for row in text.split("\n") if row.strip())
        else:
            carried = (it for it in self.sight.things if f"in {it} {INVENTORY}" in self.facts)
            self.output += [*map(self.sight.portrait, carried)] or [line("You carry nothing.")]

    def describe(self) -> Iterable[Line]:
        return self._ask("look").lines() if self.plan.story else self.sight.prose(self._goals())

    def welcome(self) -> Iterable[Line]:
        return [line(printable(self.plan.objective))]

    def actions(self) -> list[str]:
        holds = self.facts.issuperset
        commands = [action.command for action in self.plan.actions if holds(action.needs)]
        return [*dict.fromkeys(commands), "wait"]

    def shortcuts(self) -> list[str]:
        """Offer each way out, or else what can be done to its door."""
        actions = self.actions()
        shut = [[way.door] for way in self.sight.ways if f"go {way.direction}" not in actions]
        return [each for each in actions if each.startswith("go ") or each.split()[1:2] in shut]

    def place(self) -> Place:
        numbers = {room: number for number, room in enumerate(self.plan.ways, 1)}
        exits = (
            Exit(
                way.direction,
                way.direction[0],
                numbers[way.beyond],
                f"locked {way.door}" in self.facts,
            )
            for way in self.sight.ways
        )
        room = self.sight.room
        return Place(room, numbers[room], self.plan.things[room].title.capitalize(), tuple(exits))

    def _applicable(self, command: str) -> Action | None:
        actions = self.plan.by_command.get(command, ())
        return next((action for action in actions if self.facts.issuperset(action.needs)), None)

    def _why_not(self, command: str) -> str:
        """Suggest a longer command, since `take knife` may need its table, or ask the story."""
        longer = (each for each in self.actions() if each.startswith(f"{command} "))
        if typed := [f"`{it.typed}`" for each in longer if (it := self._applicable(each))]:
            return f"Try {either(typed)}."
        for action in self.plan.by_command.get(command, ())[:1] if self.plan.story else ():
            if not (reply := self._ask(action.typed)).succeeded:
                return str(reply)
        return "You cannot do that now."

    def _ask(self, command: str) -> story.Reply:
        return story.reply(self.plan.story, self.story_state, command)

    def _follow_quests(self) -> bool:
        """Reward and close quests as TextWorld does, and say whether a required one has failed."""
        holds, is_lost = self.facts.issuperset, False
        for quest in tuple(self.quests):
            has_failed = any(map(holds, quest.fails))
            is_completed = not has_failed and any(map(holds, quest.wins))
            self.points += quest.reward * is_completed
            is_lost |= has_failed and not quest.optional
            if (has_failed and quest.optional) or (is_completed and not quest.repeatable):
                self.quests.remove(quest)
        return is_lost

    def _is_hopeless(self) -> bool:
        """Say whether a required quest is out of reach, even if no action used anything up."""
        reached, waiting = set(self.facts), list(self.plan.actions)
        wanted = [quest.wins for quest in self.quests if _is_required(quest)]
        while not all(any(map(reached.issuperset, wins)) for wins in wanted):
            blocked = []
            for action in waiting:
                if reached.issuperset(action.needs):
                    reached.update(action.gives)
                else:
                    blocked.append(action)
            if len(blocked) == len(waiting):
                return True
            waiting = blocked
        return False

    def _goals(self) -> list[str]:
        facts = (fact for quest in self.quests if _is_required(quest) for fact in quest.wins[0])
        return [fact for fact in dict.fromkeys(facts) if can_be_sensed(self.plan, fact)]

    def _look_around(self) -> None:
        self.sight = Sight(self.plan, self.id, self.facts)
        wins = (fact for quest in self.plan.quests for facts in quest.wins for fact in facts)
        self._sensed = self.sight.sensations(self._goals(), filter(self.facts.__contains__, wins))


def _is_required(quest: Quest) -> bool:
    return bool(quest.wins) and not quest.optional


@lru_cache(maxsize=64)
def _table(templates: tuple[Template, ...]) -> Verbs[Any]:
    by_verb: dict[str, list[Template]] = {}
    for template in templates:
        by_verb.setdefault(template.form.split()[0], []).append(template)
    by_verb.pop("look", None)  # every Solo has it
    verbs = []
    for verb, its in by_verb.items():
        acts = any(template.acts for template in its)
        syntax = Syntax(
            tuple(dict.fromkeys(template.form for template in its)),
            ALIASES.get(verb, ()),
            acts,
            ", ".join(dict.fromkeys(template.wording for template in its)),
        )
        verbs.append((syntax, partial(_obey, TextWorld.act if acts else TextWorld.inform, verb)))
    return table_of(TextWorld, *verbs)


def _obey(method: Any, verb: str, solo: TextWorld, *args: str) -> None:
    method(solo, verb, *args)
