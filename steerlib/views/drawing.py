"""Vector graphics primitives, in pixels from the top left.

A drawing is rendered as SVG, which is fast enough to follow a slider, or as a frame of a GIF. A
color of None means the text color of the page.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple, Self

import numpy as np
from matplotlib.font_manager import FontProperties, findfont, get_font

from steerlib.arrays import Matrix, Vector

FONT_FAMILY = "DejaVu Sans"  # ships with matplotlib, so text widths are the same on every machine
MISSING_GLYPH_ADVANCE = 1.15  # in em; an upper bound for CJK characters in a fallback font

type Point = Sequence[float] | Vector


class Circles(NamedTuple):
    points: Sequence[Point] | Matrix
    radius: float
    color: str | None = None
    opacity: float = 1
    hollow: bool = False


class Polyline(NamedTuple):
    points: Sequence[Point] | Matrix
    color: str | None = None
    width: float = 1
    opacity: float = 1
    dashed: bool = False


class Polygon(NamedTuple):
    points: Sequence[Point] | Matrix
    color: str | None = None
    opacity: float = 1


class Text(NamedTuple):
    point: Point  # its y is the vertical center of the letters
    text: str
    size: float = 13
    color: str | None = None
    bold: bool = False
    align: Literal["left", "center", "right"] = "left"
    opacity: float = 1

    @property
    def width(self) -> float:
        return self.size * sum(_measure_advance(character, self.bold) for character in self.text)

    @property
    def baseline(self) -> float:
        return float(self.point[1] + 0.34 * self.size)

    def shrink_to_fit(self, max_width: float) -> Self:
        """Return this text with its size reduced until it is at most `max_width` wide."""
        return self._replace(size=self.size * min(1, max_width / (self.width or 1)))


type Primitive = Circles | Polyline | Polygon | Text


class Drawing(NamedTuple):
    width: float
    height: float
    primitives: Sequence[Primitive]  # in ascending z-order
    description: str  # the alternative text


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def to_polygon(self, color: str, opacity: float = 1) -> Polygon:
        left, top, right, bottom = self
        return Polygon([(left, top), (right, top), (right, bottom), (left, bottom)], color, opacity)

    def fit_points(self, points: Matrix, margins: Point) -> Matrix:
        """Map `points` to pixels, scaling each axis to fill this box within its (x, y) margins."""
        low, high = points.min(axis=0), points.max(axis=0)
        size = np.array([self.right - self.left, self.bottom - self.top]) - 2 * np.array(margins)
        center = np.array([self.left + self.right, self.top + self.bottom]) / 2
        return center + (points - (low + high) / 2) * size / np.maximum(high - low, 1e-4) * (1, -1)


def build_arrow(tail: Point, tip: Point, color: str | None, width: float) -> list[Primitive]:
    """Return the shaft and the head of an arrow; nothing if it is shorter than half a pixel."""
    vector = np.subtract(tip, tail)
    length = float(np.hypot(*vector))
    if length < 0.5:
        return []
    head = vector / length * min(4 * width + 2, 0.6 * length)
    base, normal = tip - head, 0.42 * np.array([-head[1], head[0]])
    return [
        Polyline([tail, base + 0.1 * head], color, min(width, length / 4)),
        Polygon([tip, base + normal, base - normal], color),
    ]


@lru_cache(4096)
def _measure_advance(character: str, bold: bool) -> float:
    """Return the width of `character`, in em."""
    font = get_font(findfont(FontProperties(family=FONT_FAMILY, weight=700 if bold else 400)))
    if not font.get_char_index(ord(character)):
        return MISSING_GLYPH_ADVANCE
    font.set_size(100, 72)
    return float(font.load_char(ord(character)).linearHoriAdvance) / 65536 / 100
