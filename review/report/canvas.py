"""A sheet to draw on, in points from its lower left corner, saved as SVG or PDF.

Marks go straight onto a matplotlib figure: its axes and ticks would take three times as long.
"""

import io
import re
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from typing import Any

from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, fontManager, get_font
from matplotlib.ft2font import LoadFlags
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike

from mudserver.common.errors import printable

TEXT, INK = 9.5, "#24292F"
FONT = "DejaVu Sans"  # matplotlib brings it, so every machine lays out the same
BROWSER_FONTS = "-apple-system, 'Segoe UI', Helvetica, Arial, sans-serif"
EAST_ASIAN_FONTS = re.compile(
    "CJK|WenQuanYi|Arial Unicode|PingFang|Hiragino|YaHei|Yu Gothic|Malgun"
)
STYLE = {"svg.fonttype": "none", "text.parse_math": False, "font.family": FONT}


class Canvas:
    def __init__(self, width: float, height: float) -> None:
        self._figure = Figure(figsize=(width / 72, height / 72), dpi=72)
        self._points = Affine2D()  # both formats draw at 72 to the inch

    def line(self, x: ArrayLike, y: ArrayLike, colour: str, **look: Any) -> None:
        self._figure.add_artist(Line2D(x, y, color=colour, transform=self._points, **look))

    def area(self, x: Sequence[float], y: Sequence[float], colour: str, **look: Any) -> None:
        corners, look = list(zip(x, y, strict=True)), {"linewidth": 0} | look
        self._figure.add_artist(Polygon(corners, facecolor=colour, transform=self._points, **look))

    def box(self, x: float, y: float, wide: float, tall: float, colour: str, **look: Any) -> None:
        """Fill a rectangle, from the middle of its left side."""
        low, high = y - tall / 2, y + tall / 2
        self.area((x, x + wide, x + wide, x), (low, low, high, high), colour, **look)

    def text(self, x: float, y: float, text: str, size: float = TEXT, **look: Any) -> None:
        """Write a line whose small letters are level with `y`."""
        look = {"color": INK, "rotation_mode": "anchor"} | look
        self._figure.text(x, y - size / 3, text, size=size, transform=self._points, **look)

    def svg(self) -> str:
        text = io.StringIO()
        unstamped = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        self._figure.savefig(text, format="svg", metadata=unstamped)
        svg = text.getvalue()
        svg = re.sub(
            r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :]
        )  # they would repeat in a page
        return re.sub(r"\n +<", "\n<", svg).replace(f"'{FONT}'", BROWSER_FONTS)

    def pdf(self) -> bytes:
        """A PDF carries its own letters, so those that our font lacks come from the machine's."""
        for text in self._figure.texts:
            if not all(map(_advance, text.get_text())):
                names = {font.name for font in fontManager.ttflist}
                text.set_fontfamily([FONT, *sorted(filter(EAST_ASIAN_FONTS.search, names))])
                text.set_fontweight("normal")  # many have no bold, and matplotlib would complain
        file = io.BytesIO()
        unstamped = dict.fromkeys(("CreationDate", "Creator", "Producer"))
        self._figure.savefig(file, format="pdf", metadata=unstamped)
        return file.getvalue()


def width_of(text: str, size: float = TEXT) -> float:
    """Return the most room that text takes: a browser's fonts are narrower than ours."""
    return size * sum(_advance(character) or 1 for character in text)


def fitted(text: str, room: float, size: float = TEXT) -> str:
    """Cut out the middle, since a model's name and its last parameter both matter.

    >>> fitted("onasi:history=0:split=0:merge=0.9", 120), fitted("患者登记并分诊", 50)
    ('onasi:histo…merge=0.9', '患者…分诊')
    """
    text = printable(text)
    if len(text) < room and width_of(text, size) <= room:
        return text
    half = (room - width_of("…", size)) / 2

    def fitting(part: str) -> int:
        return sum(end <= half for end in accumulate(width_of(each, size) for each in part))

    most = int(half)  # no character is under a point wide
    return f"{text[: fitting(text[:most])]}…{text[len(text) - fitting(text[::-1][:most]) :]}"


@cache
def _advance(character: str) -> float:
    """Return a character's width, in ems, or 0 if our font lacks it."""
    font = get_font(findfont(FONT))
    if not font.get_char_index(ord(character)):
        return 0
    font.set_size(100, 72)
    return max(
        0.1, font.load_char(ord(character), LoadFlags.NO_HINTING).linearHoriAdvance / 6553600
    )
