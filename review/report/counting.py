"""Counts in words. Apart from `blocks`, whose statistics the replay page need not load."""

LEAST_PERCEPTS = 200  # from which a page draws any conclusion


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def spelled_share(share: float) -> str:
    """
    >>> spelled_share(0.25), spelled_share(0.00123)
    ('25%', '0.12%')
    """
    return f"{share:.0%}" if share >= 0.1 else f"{100 * share:.2g}%"
