"""A sheet to draw on, in points from its lower left corner, saved as SVG or PDF."""

import io
import re
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, fontManager, get_font
from matplotlib.ft2font import LoadFlags
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox
from numpy.typing import ArrayLike

from mudserver.common.errors import printable
from review.report.charts import GREY

TEXT, INK, SOFT = 9.5, "#24292F", "#57606A"
FONT = "DejaVu Sans"  # matplotlib brings it, so every machine lays out the same
BROWSER_FONTS = "-apple-system, 'Segoe UI', Helvetica, Arial, sans-serif"
EAST_ASIAN_FONTS = re.compile(
    "CJK|WenQuanYi|Arial Unicode|PingFang|Hiragino|YaHei|Yu Gothic|Malgun"
)
TRUETYPE, TYPE_3 = 42, 3  # ways to embed a font in a PDF
STYLE = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "text.color": INK,
    "font.family": FONT,
    "font.size": TEXT,
    "axes.facecolor": "none",
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "axes.spines.left": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.formatter.useoffset": False,
    "axes.labelcolor": INK,
    "grid.color": "#E4E7EB",
    "xtick.color": GREY,
    "xtick.labelcolor": SOFT,
    "ytick.labelcolor": SOFT,
    "ytick.left": False,
}


class Frame(NamedTuple):
    left: float
    right: float
    bottom: float
    top: float


class Canvas:
    def __init__(self, width: float, height: float) -> None:
        self._figure = Figure(figsize=(width / 72, height / 72), dpi=72)
        self._points = Affine2D()  # both formats draw at 72 to the inch

    def line(self, x: ArrayLike, y: ArrayLike, colour: str, **style: Any) -> None:
        self._figure.add_artist(Line2D(x, y, color=colour, transform=self._points, **style))

    def axes(self, frame: Frame) -> Axes:
        box = Bbox.from_extents(frame.left, frame.bottom, frame.right, frame.top)
        return self._figure.add_axes(box.transformed(self._figure.transFigure.inverted()).bounds)

    def box(self, x: float, y: float, wide: float, tall: float, colour: str, **style: Any) -> None:
        """Fill a rectangle, from the middle of its left side."""
        style = {"linewidth": 0} | style
        style |= {"facecolor": colour, "transform": self._points}
        self._figure.add_artist(Rectangle((x, y - tall / 2), wide, tall, **style))

    def text(self, x: float, y: float, text: str, size: float = TEXT, **style: Any) -> None:
        """Write a line whose small letters are level with `y`."""
        self._figure.text(x, y - size / 3, text, size=size, transform=self._points, **style)

    def svg(self) -> str:
        text = io.StringIO()
        unstamped = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        self._figure.savefig(text, format="svg", metadata=unstamped)
        svg = text.getvalue()
        # Ids would repeat in a page that holds several figures.
        svg = re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])
        return re.sub(r"\n +<", "\n<", svg).replace(f"'{FONT}'", BROWSER_FONTS)

    def pdf(self) -> bytes:
        """Embed TrueType, since many publishers refuse Type 3 fonts.

        Letters that our font lacks come from the machine's. Those fonts are often not TrueType,
        and matplotlib can embed them soundly only as Type 3.
        """
        font_type = TRUETYPE
        for text in self._figure.findobj(Text):
            if not all(map(_advance, text.get_text())):
                names = {font.name for font in fontManager.ttflist}
                text.set_fontfamily([FONT, *sorted(filter(EAST_ASIAN_FONTS.search, names))])
                text.set_fontweight("normal")  # many have no bold, and matplotlib would complain
                font_type = TYPE_3
        file = io.BytesIO()
        unstamped = dict.fromkeys(("CreationDate", "Creator", "Producer"))
        with matplotlib.rc_context({"pdf.fonttype": font_type}):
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
    glyph = font.load_char(ord(character), LoadFlags.NO_HINTING)
    return max(0.1, glyph.linearHoriAdvance / 2**16 / 100)  # it is in 16.16 fixed point
