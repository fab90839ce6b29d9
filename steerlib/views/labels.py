"""Place text labels near their points without overlaps."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection
from matplotlib.text import Text

from steerlib.arrays import Mask, Matrix, Vector
from steerlib.views.drawing import Box, Point
from steerlib.views.figure import get_text_options
from steerlib.views.palette import GRAY

MAX_COVERED_FRACTION = 0.33  # of the bounds' area; further labels would hide the data
MAX_GAP_FRACTION = 0.25  # of the bounds' height
MAX_CANDIDATES = 96  # the nearest free positions, among which the cheapest is chosen
# Lengths and costs are in em.
PADDING = (0.2, 0.08)
GAPS = (0, 0.5, 1.2, 2, 3, 4.2, 5.6, 7.5, 10)  # from a point's marker to its label
LEADER_CROSSING_COST = 2.0  # for each sample of a leader line that lies inside another label
LEADER_OBSTACLE_COST, LABELED_POINT_COST = 1.2, 6
MAX_OPTIONAL_COST = 10  # above it, an optional label would obscure more than it explains
# A label this close to another point might be read as its label, and pays part of its cost.
AMBIGUITY_DISTANCE, AMBIGUITY_WEIGHT = 0.7, 0.3

_ANGLES = np.linspace(0, 2 * np.pi, 16, endpoint=False)
_DIRECTIONS = np.tile(np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=-1), (len(GAPS), 1))
_GAPS = np.repeat(GAPS, len(_ANGLES))
_LEADER_SAMPLES = np.linspace(0.15, 0.95, 6)[:, None, None]


class Placement(NamedTuple):
    center: Vector
    leader: Matrix | None  # the ends of a line from the point, unless the label is adjacent to it


class _Label(NamedTuple):
    text: Text
    point: Point
    clearance: float
    marker: Artist | None


class LabelPlacer:
    """Places labels greedily, so that adding a label never moves an earlier one.

    Args:
        bounds: The region that contains all labels.
        obstacles: Shape (count, 2). Points that a label should not cover.
        costs: Shape (count,). The cost of covering each obstacle, as a displacement in em.
        em: The font size, in the units of `bounds`.
    """

    def __init__(self, bounds: Box, obstacles: Matrix, costs: Vector, em: float):
        self._bounds, self._em = bounds, em
        self._obstacles, self._costs = obstacles, costs
        self._centers = self._half_sizes = np.empty((0, 2))

    def place_label(
        self, point: Point, size: Point, clearance: float, is_optional: bool = False
    ) -> Placement | None:
        """Position a label of `size` at least `clearance` em from `point`; None if none fits."""
        bounds, em, point = self._bounds, self._em, np.asarray(point)
        half_size = np.divide(size, 2) + np.multiply(PADDING, em)
        covered_area = 4 * self._half_sizes.prod(axis=1).sum()
        area = (bounds.right - bounds.left) * (bounds.bottom - bounds.top)
        if covered_area > MAX_COVERED_FRACTION * area:
            return None
        leader_ends = point + em * (clearance + _GAPS)[:, None] * _DIRECTIONS
        centers = leader_ends + half_size * (1.5 * _DIRECTIONS).clip(-1, 1)

        is_inside = (centers - half_size >= bounds[:2]) & (centers + half_size <= bounds[2:])
        overlaps = _test_containment(centers, self._centers, self._half_sizes + half_size)
        is_near = em * _GAPS <= MAX_GAP_FRACTION * (bounds.bottom - bounds.top)
        is_free = is_near & is_inside.all(axis=-1) & ~overlaps.any(axis=-1)
        free = np.flatnonzero(is_free)[:MAX_CANDIDATES]
        if not len(free):
            return None
        samples = (point + _LEADER_SAMPLES * (leader_ends[free] - point)).reshape(-1, 2)
        crossings = _test_containment(samples, self._centers, self._half_sizes).any(axis=-1)
        covered = _test_containment(centers[free], self._obstacles, half_size + 0.15 * em)
        costs = _GAPS[free] + 0.15 * abs(_DIRECTIONS[free, 1]) + covered @ self._costs
        margin = half_size + AMBIGUITY_DISTANCE * em
        other_costs = self._costs * (abs(self._obstacles - point).max(axis=1) > clearance * em)
        adjacent = _test_containment(centers[free], self._obstacles, margin)
        costs += AMBIGUITY_WEIGHT * adjacent @ other_costs
        costs += LEADER_CROSSING_COST * crossings.reshape(-1, len(free)).sum(axis=0)
        if is_optional and costs.min() > MAX_OPTIONAL_COST:
            return None
        best = free[costs.argmin()]

        self._add_obstacles(point[None], LABELED_POINT_COST)
        self._centers = np.vstack([self._centers, centers[best]])
        self._half_sizes = np.vstack([self._half_sizes, half_size])
        if not _GAPS[best]:
            return Placement(centers[best], None)
        leader = np.stack([point + em * clearance * _DIRECTIONS[best], leader_ends[best]])
        self._add_obstacles(np.linspace(leader[0], leader[1], 6), LEADER_OBSTACLE_COST)
        return Placement(centers[best], leader)

    def _add_obstacles(self, points: Matrix, cost: float) -> None:
        self._obstacles = np.vstack([self._obstacles, points])
        self._costs = np.append(self._costs, [cost] * len(points))


class LabelLayer(Artist):
    """Positions labels each time that `ax` is drawn, when its size and fonts are final.

    A label that does not fit is hidden. `obstacles`, in data coordinates, and `costs` are as for
    `LabelPlacer`.
    """

    zorder = 0  # drawn before the texts that it positions

    def __init__(self, ax: Axes, obstacles: Matrix, costs: Vector):
        super().__init__()
        self._ax, self._obstacles, self._costs = ax, obstacles, costs
        self._labels: list[_Label] = []
        self._leaders = LineCollection([], colors=GRAY, linewidths=0.6, zorder=4)
        self.set_in_layout(False)
        ax.add_collection(self._leaders, autolim=False)
        ax.add_artist(self)

    def add_label(
        self,
        text: str,
        point: Point,
        clearance: float = 0.4,
        marker: Artist | None = None,
        **style: Any,
    ) -> None:
        """Add a label for `point`, in data coordinates. Earlier labels get better positions.

        A label with a `marker` is optional, and the marker is visible only while the label is.
        `style` holds `Text` properties.
        """
        style = get_text_options() | {"size": "small", "ha": "center", "va": "center"} | style
        artist = self._ax.text(point[0], point[1], text, zorder=3.5, in_layout=False, **style)
        artist.set_bbox(dict(facecolor=self._ax.get_facecolor(), alpha=0.6, linewidth=0, pad=0.3))
        self._labels.append(_Label(artist, point, clearance, marker))

    def draw(self, renderer: RendererBase) -> None:
        to_pixels, to_data = self._ax.transData, self._ax.transData.inverted()
        font_size = min((artist.get_fontsize() for artist, *_ in self._labels), default=1)
        em = float(np.asarray(renderer.points_to_pixels(font_size)))
        obstacles = to_pixels.transform(self._obstacles)
        placer = LabelPlacer(Box(*self._ax.bbox.extents), obstacles, self._costs, em)
        leaders = []
        for artist, point, clearance, marker in self._labels:
            artist.set_visible(True)  # a hidden text has no extent
            size = artist.get_window_extent(renderer).size
            placement = placer.place_label(
                to_pixels.transform(point), size, clearance, marker is not None
            )
            artist.set_visible(placement is not None)
            if marker is not None:
                marker.set_visible(placement is not None)
            if placement is not None:
                artist.set_position(tuple(to_data.transform(placement.center)))
                if placement.leader is not None:
                    leaders.append(to_data.transform(placement.leader))
        self._leaders.set_segments(leaders)


def _test_containment(points: Matrix, centers: Matrix, half_sizes: Matrix) -> Mask:
    """Return shape (len(points), len(centers)): whether each point is inside each rectangle."""
    is_within_x = abs(points[:, :1] - centers[:, 0]) < half_sizes[..., 0]
    return is_within_x & (abs(points[:, 1:] - centers[:, 1]) < half_sizes[..., 1])
