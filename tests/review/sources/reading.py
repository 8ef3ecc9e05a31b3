"""What the readers' tests share."""

import re
import shlex

import pytest

from mudserver.common.errors import UserError


def names(stream):
    """Return each episode's activities, or its symbols."""
    return [[getattr(each, "name", each) for each in episode] for episode in stream.episodes()]


def seconds(stream):
    return (stream.steps["micros"][stream.positions] / 1e6).tolist()


def refusal(read, content, *name, **options):
    with pytest.raises(UserError) as caught:
        read(content, *name, **options)
    return str(caught.value)


def ways_out(message):
    """Return the options of each way out that a message offers, as `review.read` takes them."""
    offers = re.findall(r'(?:give|, or) ((?:--[\w-]+ (?:"[^"]*"|\S*[^\s,]) ?)+)', message)
    return [
        {flag[2:].replace("-", "_"): value for flag, value in zip(it[::2], it[1::2], strict=True)}
        for it in map(shlex.split, offers)
    ]
