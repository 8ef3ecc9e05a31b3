"""Random play in any game, from the forms of command that its header gives."""

from random import Random

from mudserver.common.errors import UserError
from mudserver.percepts import Header, Percept
from wanderer.policies.view import Unhurried

ANY_WORD = "*"
Candidates = dict[str, int]  # each word, with the number of open sensations that offer it


class UsagePolicy(Unhurried):
    """Draws a form that can be filled, and then each of its arguments, all uniformly.

    >>> policy = UsagePolicy(Header(1, usage=("eat food", "go exit")), "ann86", Random(1))
    >>> policy.perceive(Percept(0, "+", "exit", ("north",)))
    >>> policy.act()
    'go north'
    """

    def __init__(self, header: Header, player: str, random: Random) -> None:
        usage = header.usage or (*header.verbs, *(f"{verb} {ANY_WORD}" for verb in header.verbs))
        self.random = random
        self.candidates: dict[str, Candidates] = {}  # by the name that an argument has
        self.forms = [
            (verb, [self.candidates.setdefault(argument, {}) for argument in arguments])
            for verb, *arguments in filter(None, map(str.split, usage))
        ]
        if not self.forms:
            raise UserError(f"the header of {header.world} gives no usage or verbs to draw from")
        self._any_word = self.candidates.get(ANY_WORD)

    def perceive(self, percept: Percept) -> None:
        if (kind := percept.kind) in "+-":
            name, args, change = percept.name, percept.args, 1 if kind == "+" else -1
            if name in self.candidates and len(args) == 1:
                _count(self.candidates[name], args, change)
            if self._any_word is not None:
                _count(self._any_word, (name, *args), change)

    def act(self) -> str:
        chance, forms = self.random.random, self.forms
        line, arguments = forms[int(chance() * len(forms))]
        if not all(arguments):
            forms = [form for form in forms if all(form[1])] or [(line, [])]
            line, arguments = forms[int(chance() * len(forms))]
        for words in arguments:
            line = f"{line} {[*words][int(chance() * len(words))]}"
        return line


def _count(candidates: Candidates, words: tuple[str, ...], change: int) -> None:
    for word in words:
        if (count := candidates.get(word, 0) + change) > 0:
            candidates[word] = count
        else:
            candidates.pop(word, None)
