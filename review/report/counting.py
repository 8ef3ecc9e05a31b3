"""Counts in words. Apart from `blocks`, whose statistics the replay page need not load."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
