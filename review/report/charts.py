"""What a chart shows, as plain data that any process can draw."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, NamedTuple

from review.sweep.results import Context

# Okabe and Ito's colours without their yellow, then three of Paul Tol's: all safe for colour
# blindness. Lines are also named where they end, so that no reader has to match colours.
PALETTE = (
    *("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#222222"),
    *("#332288", "#999933", "#882255", "#44AA99"),
)
GREY = "#7A828C"


class Axis(NamedTuple):
    label: str
    scale: Literal["linear", "log"] = "linear"
    ticks: Sequence[str] = ()  # for the positions 0, 1, 2 and so on
    from_zero: bool = False


@dataclass(frozen=True)
class Series:
    x: Sequence[float]
    y: Sequence[float]
    colour: str
    label: str = ""
    _: KW_ONLY
    style: Literal["line", "marked", "bold", "faint", "dashed", "dots"] = "marked"
    margins: Sequence[float | None] = ()  # of a band around it, which breaks at None


class Bar(NamedTuple):
    label: str
    value: float
    margin: float | None
    colour: str
    text: str


@dataclass(frozen=True)
class Plot:
    x: Axis
    y: Axis
    series: Sequence[Series]


@dataclass(frozen=True)
class Bars:
    label: str
    bars: Sequence[Bar]


Drawing = Plot | Bars | Context


@dataclass(frozen=True)
class Poster:
    """Drawings side by side. With a title, they stand alone, outside the report."""

    name: str
    panels: Sequence[Drawing]
    title: str = ""
    subtitle: str = ""


def shades(count: int) -> list[str]:
    """Return colours from light to dark, for series that have an order.

    >>> shades(2)
    ['#6cc860', '#440154']
    """
    stops = ((108, 200, 96), (33, 145, 140), (59, 82, 139), (68, 1, 84))  # along viridis
    colours = []
    for place in range(count):
        whole, part = divmod(place * 3 / max(count - 1, 1), 1)
        pairs = zip(stops[int(whole)], stops[min(int(whole) + 1, 3)], strict=True)
        colours.append("#" + bytes(round(a + (b - a) * part) for a, b in pairs).hex())
    return colours
