"""The commands that the planner has been told of."""

from collections.abc import Iterable

from mudserver.common.errors import UserError
from review.worldmodel.records import ANY_WORD, Form

MAX_VERBS, MAX_ARGUMENTS = 200, 16


class Usage:
    """With `bare_takes_a_word`, a verb that is given alone may also have any one argument.

    >>> Usage(["wind", "give item cat"], bare_takes_a_word=True).forms[:2]
    [Form(verb='wind', kinds=()), Form(verb='wind', kinds=('*',))]
    """

    def __init__(self, usages: Iterable[str], bare_takes_a_word: bool) -> None:
        forms = []
        for usage in usages:
            if not (isinstance(usage, str) and usage.isprintable() and usage.split()):
                raise UserError(
                    f"a verb is a word, or a usage such as 'go exit', not {usage!r:.80}"
                )
            verb, *kinds = usage.split()
            if len(kinds) > MAX_ARGUMENTS:
                raise UserError(f"{verb} has over the limit of {MAX_ARGUMENTS} arguments")
            forms.append(Form(verb, tuple(kinds)))
            forms += [Form(verb, (ANY_WORD,))] * (bare_takes_a_word and not kinds)
        self.forms = [*dict.fromkeys(forms)]
        self.verbs = tuple(dict.fromkeys(form.verb for form in forms))
        if len(self.verbs) > MAX_VERBS:
            raise UserError(f"the planner takes at most {MAX_VERBS} verbs; got {len(self.verbs):,}")
