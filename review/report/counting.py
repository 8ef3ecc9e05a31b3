"""Counts in words. Apart from `blocks`, whose statistics the replay page need not load."""

LEAST_PERCEPTS = 200  # from which a page draws any conclusion


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def how_often(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")


def clock_face(seconds: int) -> str:
    """
    >>> clock_face(3725), clock_face(-5)
    ('1:02:05', '-0:00:05')
    """
    minutes, rest = divmod(abs(seconds), 60)
    return f"{'-' * (seconds < 0)}{minutes // 60}:{minutes % 60:02}:{rest:02}"


def spelled_share(share: float) -> str:
    """
    >>> spelled_share(0.25), spelled_share(0.00123)
    ('25%', '0.12%')
    """
    return f"{share:.0%}" if share >= 0.1 else f"{100 * share:.2g}%"
