"""Percepts to steps: an attempt with what came at once, or what came by itself at one time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from mudserver.percepts import MICROS, Header, Percept
from mudserver.percepts.pattern import SELF, words_of
from mudserver.rules.facts import Arguments, Fact
from mudserver.rules.rule import is_variable
from review.core.stream import BEGIN, Stream

Effect = tuple[str, Fact]  # a percept's kind, and the rest of it
Shape = tuple[str, int, int]  # a name, how many arguments, and where SELF first stands, or -1
UNSPEAKABLE = "\0"  # before a word of the log's that a rule would take for a variable


@dataclass(slots=True)
class Step:
    index: int  # of its first percept, among all that were perceived, headers included
    t: float
    attempt: Fact | None
    effects: list[Effect]
    is_own: bool = False
    is_command: bool = False  # the player's own, and one that acts on the world
    is_automatic: bool = False  # an attempt that the game makes, such as a blow
    is_opening: bool = False  # the first of its episode


def shape_of(fact: Fact) -> Shape:
    name, args = fact
    return name, len(args), args.index(SELF) if SELF in args else -1


def without_player(fact: Fact) -> Arguments:
    """Return its arguments, but for the first SELF."""
    args = fact[1]
    if SELF not in args:
        return args
    at = args.index(SELF)
    return args[:at] + args[at + 1 :]


def names_verb(event: Fact, attempt: Fact) -> bool:
    """Say whether an event speaks of the attempt itself, as `fail SELF go locked` does."""
    verb, args = attempt
    return verb in event[1] and verb != event[0] and verb not in args


def effect_of(words: tuple[str, ...], player: str | None) -> Effect:
    """Write a percept as a rule would, so that nothing depends on what the player is called."""
    kind, name, *args = words
    return kind, (name, tuple(SELF if it == player else _plain(it) for it in args))


def typed_words(command: Fact, player: str) -> list[str]:
    """Return a command as its player would type it."""
    verb, (_, *args) = command
    return [verb, *(player if it == SELF else it.removeprefix(UNSPEAKABLE) for it in args)]


def _plain(word: str) -> str:
    return UNSPEAKABLE + word if is_variable(word) else word


class Stepper:
    """Hands on each step as soon as it is known to be whole."""

    def __init__(self, take: Callable[[Step], object]) -> None:
        self._take = take
        self._step: Step | None = None
        self._header = Header(1)
        self._is_opening = True
        self._micros = self.index = 0

    def perceive(self, entry: Header | Percept) -> None:
        if isinstance(entry, Header):
            self.flush()
            self._header, self._is_opening = entry, True
            self.index += 1
        else:
            self._add(round(entry.t * MICROS), effect_of(words_of(entry), self._header.player))

    def read(self, stream: Stream) -> None:
        """Perceive a whole stream, translating each distinct percept once."""
        known: dict[str | None, dict[int, Effect]] = {}
        for micros, symbol, role in _rows(stream):
            if role == BEGIN:
                self.perceive(header := stream.headers[symbol])
                effects = known.setdefault(header.player, {})
                continue
            if (effect := effects.get(symbol)) is None:
                words = words_of(stream.alphabet[symbol])
                effect = effects[symbol] = effect_of(words, header.player)
            self._add(micros, effect)
        self.flush()

    def flush(self) -> None:
        """Take the latest step to be whole."""
        if step := self._step:
            self._step = None
            self._take(step)

    def _add(self, micros: int, effect: Effect) -> None:
        self.index += 1
        if micros == self._micros and self._step and effect[0] != "A":
            self._step.effects.append(effect)
            return
        self.flush()
        step = Step(self.index - 1, micros / MICROS, None, [effect], is_opening=self._is_opening)
        self._step, self._micros, self._is_opening = step, micros, False
        if effect[0] == "A":
            (verb, args), header = effect[1], self._header
            step.attempt, step.effects, step.is_automatic = effect[1], [], verb in header.automatic
            step.is_own = not step.is_automatic and (header.player is None or args[:1] == (SELF,))
            step.is_command = step.is_own and (not header.verbs or verb in header.verbs)


def steps_of(streams: Iterable[Stream]) -> list[Step]:
    steps: list[Step] = []
    stepper = Stepper(steps.append)
    for stream in streams:
        stepper.read(stream)
    return steps


def _rows(stream: Stream) -> Iterator[tuple[int, int, int]]:
    for start in range(0, len(stream.steps), 4096):
        yield from stream.steps[start : start + 4096].tolist()
