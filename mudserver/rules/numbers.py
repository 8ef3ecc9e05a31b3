"""Words that are numbers, and sums such as `?n-?price`. They are decimal, so tenths add up."""

import operator
import re
from decimal import Context, Decimal
from functools import lru_cache
from math import prod

from mudserver.common.errors import UserError

LARGEST, PLACES = 10**15, 9
VARIABLE = re.compile(r"\?\w+")
_NUMBER = re.compile(rf"-?[0-9]{{1,15}}(\.[0-9]{{1,{PLACES}}})?")
_TERM = rf"(?:{VARIABLE.pattern}|-?[0-9]+(?:\.[0-9]+)?)"
_SUM = re.compile(rf"(?=.*\?){_TERM}(?:[-+*]{_TERM})+")
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_EXACT = Context(prec=60)


@lru_cache(4096)
def is_sum(word: str) -> bool:
    return bool(_SUM.fullmatch(word))


@lru_cache(4096)
def number(word: str) -> Decimal | None:
    return Decimal(word) if _NUMBER.fullmatch(word) else None


@lru_cache(4096)
def worked_out(expression: str, *values: str) -> str:
    """Put the values in place of the variables, from left to right.

    >>> worked_out("?n-?price*2+0.1", "10", "-0.1")
    '10.3'
    """
    for value in values:
        if number(value) is None:
            raise UserError(f"cannot work out {expression}, since {value} is no number")
    given, products = iter(values), list[list[Decimal]]()
    for sign, term in re.findall(rf"([-+*])({_TERM})", f"+{expression}"):
        if sign != "*":
            products.append([Decimal(f"{sign}1")])
        products[-1].append(Decimal(next(given) if term[0] == "?" else term))
    total = sum((prod(factors, start=Decimal(1)) for factors in products), Decimal())
    if abs(total) >= LARGEST:
        raise UserError(f"{expression} has passed the limit of {LARGEST:,}")
    return f"{_EXACT.plus(total.quantize(Decimal(10) ** -PLACES, context=_EXACT)).normalize():f}"


@lru_cache(4096)
def compare(left: str, sign: str, right: str) -> bool:
    """Any words are equal or not, but only numbers have an order.

    >>> compare("9", "<", "10"), compare("2.0", "=", "2"), compare("cat", "<", "dog")
    (True, True, False)
    """
    one, other = number(left), number(right)
    if one is None or other is None:
        return sign == ("=" if left == right else "!=")
    return _ORDERS[sign](one, other) if sign in _ORDERS else (one == other) == (sign == "=")
