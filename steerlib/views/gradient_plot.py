"""Plot a `Neighborhood`: on matplotlib axes, or as a drawing that follows a slider."""

from itertools import pairwise
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import CenteredNorm, LinearSegmentedColormap, to_hex
from matplotlib.ticker import MaxNLocator

from steerlib.arrays import Matrix, Vector
from steerlib.embedding_space.neighborhood import STEPS_TO_REPLACEMENT, Neighborhood
from steerlib.views import figure
from steerlib.views.drawing import Box, Circles, Drawing, Polyline, Primitive, Text, build_arrow
from steerlib.views.formatting import format_log_odds_change, truncate_text
from steerlib.views.labels import LabelLayer, LabelPlacer
from steerlib.views.palette import DIVERGING_STOPS, GRAY

MAX_LABELS = 60
MAX_TARGET_LENGTH = 16
COLORMAP = LinearSegmentedColormap.from_list(
    "steerlib", [((value + 1) / 2, color) for value, color in DIVERGING_STOPS.items()]
)


def draw_neighborhood(ax: Axes, neighborhood: Neighborhood, neighbor_count: int) -> None:
    """Draw the words, the arrow and a color bar, and label up to `neighbor_count` neighbors."""
    points, replacement_index = neighborhood.points, neighborhood.replacement_index
    path = neighborhood.path_points[: STEPS_TO_REPLACEMENT + 1]
    end_indices = list(dict.fromkeys([0, replacement_index]))
    labeled_indices = neighborhood.select_neighbors(min(neighbor_count, MAX_LABELS))
    is_compact, text_color = figure.is_compact(ax), mpl.rcParams["text.color"]
    _set_captions(ax, neighborhood, is_compact)
    color_scale = _create_color_scale(neighborhood)
    _add_color_bar(ax, neighborhood, color_scale, is_compact)

    colors = color_scale.to_rgba(neighborhood.log_odds_deltas)
    area = mpl.rcParams["lines.markersize"] ** 2 * (0.45 if is_compact else 1)
    x, y = points.T
    ax.scatter(x, y, (0.6 if is_compact else 0.8) * area, colors, linewidths=0, alpha=0.8)
    outline: dict[str, Any] = dict(edgecolors=text_color, zorder=4)
    ax.scatter(
        x[end_indices], y[end_indices], 2 * area, colors[end_indices], linewidths=1, **outline
    )
    if replacement_index:
        ax.scatter(
            x[replacement_index],
            y[replacement_index],
            6 * area,
            facecolors="none",
            linewidths=1,
            **outline,
        )
        connector = np.stack([path[-1], points[replacement_index]])
        ax.plot(*connector.T, ":", color=text_color, linewidth=1)
    arrow_style = dict(arrowstyle="-|>", color=text_color, shrinkA=area**0.5 / 1.4, shrinkB=0)
    arrow_style |= dict(
        linewidth=1.2 * mpl.rcParams["lines.linewidth"], mutation_scale=3 * area**0.5
    )
    ax.annotate("", tuple(path[-1]), tuple(path[0]), arrowprops=arrow_style, zorder=4)
    ax.update_datalim(path)
    ax.margins(0.17, 0.1)
    ax.set(xticks=[], yticks=[])

    labels = LabelLayer(ax, *_get_obstacles(neighborhood, points, path))
    for index in end_indices:
        word = truncate_text(neighborhood.words[index])
        labels.add_label(
            word, points[index], 0.8 if is_compact else 1.1, weight="bold", size="medium"
        )
    if not is_compact:
        target = truncate_text(neighborhood.target, MAX_TARGET_LENGTH)
        labels.add_label(f"gradient toward {target}", path.mean(axis=0), 0.8, style="italic")
    for index in labeled_indices:
        marker = ax.scatter(x[index], y[index], area, colors[[index]], linewidths=0.5, **outline)
        labels.add_label(truncate_text(neighborhood.words[index]), points[index], 0.45, marker)


class GradientLayout:
    """The pixel layout of a neighborhood. No choice of neighbor count or step moves any label."""

    WIDTH, HEIGHT, FONT_SIZE = 600, 420, 13
    PLOT_BOX = Box(0, 0, WIDTH, HEIGHT - 68)
    COLOR_BAR_BOX = Box(250, HEIGHT - 58, WIDTH - 20, HEIGHT - 48)

    def __init__(self, neighborhood: Neighborhood):
        self.neighborhood = neighborhood
        word_count = len(neighborhood.points)
        data = np.vstack([neighborhood.points, neighborhood.path_points])
        self._points, self._path = np.split(self.PLOT_BOX.fit_points(data, (60, 30)), [word_count])
        color_scale = _create_color_scale(neighborhood)
        self._colors = list(map(to_hex, color_scale.to_rgba(neighborhood.log_odds_deltas)))
        self._background: list[Primitive] = [
            self.PLOT_BOX.to_polygon(GRAY, 0.07),
            *(Circles([p], 3, c, 0.85) for p, c in zip(self._points, self._colors, strict=True)),
            *self._build_legend(color_scale),
        ]
        obstacles = _get_obstacles(neighborhood, self._points, self._path)
        self._placer = LabelPlacer(self.PLOT_BOX, *obstacles, self.FONT_SIZE)
        self._path_indices = list(dict.fromkeys(neighborhood.nearest))
        self._labels: dict[int, list[Primitive]] = {}
        for index in self._path_indices:
            self._get_label(index)
        arrow_label = Text(self._path[STEPS_TO_REPLACEMENT // 2], "gradient", 12, opacity=0.75)
        self._background += self._place_text(arrow_label, 0.8)

    def build_drawing(self, neighbor_count: int, step_index: int = STEPS_TO_REPLACEMENT) -> Drawing:
        """Return the plot with `neighbor_count` labels and a marker at `step_index` of the path."""
        neighborhood, path = self.neighborhood, self._path
        neighbor_indices = neighborhood.select_neighbors(min(neighbor_count, MAX_LABELS))
        primitives = [
            *self._background,
            Polyline(path[STEPS_TO_REPLACEMENT:], None, 1.5, 0.5, dashed=True),
            *build_arrow(path[0], path[STEPS_TO_REPLACEMENT], None, 3),
        ]
        for index in dict.fromkeys([*self._path_indices, *neighbor_indices]):
            point, radius = self._points[index], 6 if index in self._path_indices[:2] else 4
            primitives.append(Circles([point], radius + 0.8))
            primitives += [Circles([point], radius, self._colors[index]), *self._get_label(index)]
        nearest_point = self._points[neighborhood.nearest[step_index]]
        primitives += [
            Polyline([path[step_index], nearest_point], None, 1, 0.7, dashed=True),
            Circles([nearest_point], 10, hollow=True),
            Circles([path[step_index]], 11, None, 0.18),
        ]
        primitives.sort(key=lambda primitive: isinstance(primitive, Text))  # text above lines
        return Drawing(self.WIDTH, self.HEIGHT, primitives, _format_title(neighborhood))

    def _get_label(self, index: int) -> list[Primitive]:
        """Return the label of one word, placing it on first use."""
        if index not in self._labels:
            is_on_path, is_end = index in self._path_indices, index in self._path_indices[:2]
            word = truncate_text(self.neighborhood.words[index])
            text = Text(self._points[index], word, self.FONT_SIZE + 3 * is_end, bold=is_on_path)
            self._labels[index] = self._place_text(text, 0.9 if is_on_path else 0.4)
        return self._labels[index]

    def _place_text(self, text: Text, clearance: float) -> list[Primitive]:
        placement = self._placer.place_label(text.point, (text.width, 1.2 * text.size), clearance)
        if placement is None:
            return []
        label = text._replace(point=placement.center, align="center")
        if placement.leader is None:
            return [label]
        return [Polyline(placement.leader, GRAY, 0.8), label]

    def _build_legend(self, color_scale: ScalarMappable) -> list[Primitive]:
        """Return the color bar and the captions."""
        left, top, right, bottom = self.COLOR_BAR_BOX
        low, high = _get_color_range(self.neighborhood)
        colors = color_scale.to_rgba(np.linspace(low, high, 40))
        edges = pairwise(np.linspace(left, right, len(colors) + 1))
        primitives: list[Primitive] = [
            Box(start, top, end + 0.6, bottom).to_polygon(to_hex(color))
            for (start, end), color in zip(edges, colors, strict=True)
        ]
        for tick in _get_color_ticks(low, high):
            x = left + (right - left) * (tick - low) / (high - low)
            primitives.append(Text((x, bottom + 11), _format_tick(tick), 11, align="center"))
        target = truncate_text(self.neighborhood.target, MAX_TARGET_LENGTH)
        title = Text((left - 12, top + 5), f"Change in log-odds of {target}", 12, align="right")
        caption = f"{_format_plane(self.neighborhood)}. The ring marks the nearest word."
        return [
            *primitives,
            title.shrink_to_fit(left - 12),
            Text((0, self.HEIGHT - 12), caption, 12, opacity=0.75).shrink_to_fit(self.WIDTH),
        ]


def _set_captions(ax: Axes, neighborhood: Neighborhood, is_compact: bool) -> None:
    after = neighborhood.log_odds + neighborhood.log_odds_deltas[neighborhood.replacement_index]
    change = format_log_odds_change(neighborhood.target, neighborhood.log_odds, after)
    subtitle = change if neighborhood.replacement else ""
    caption = f"Arrow: the gradient, {neighborhood.arrow_share:.0%} in this plane"
    if not is_compact:
        context = _format_context(neighborhood, figure.get_line_length(ax, "small") - 6)
        subtitle = "\n".join(filter(None, [f"in “{context}”", subtitle]))
        target = truncate_text(neighborhood.target, MAX_TARGET_LENGTH)
        caption = f"Blue words pull toward {target}, orange away. {_format_plane(neighborhood)}."
        if neighborhood.replacement:
            dimensions = f"all {len(neighborhood.direction)} dimensions"
            caption += f"\nAt the arrow's tip, the ringed word is the nearest in {dimensions}."
    figure.set_title(ax, _format_title(neighborhood), subtitle)
    figure.set_caption(ax, caption)


def _add_color_bar(
    ax: Axes, neighborhood: Neighborhood, color_scale: ScalarMappable, is_compact: bool
) -> None:
    target = truncate_text(neighborhood.target, MAX_TARGET_LENGTH)
    label = f"change in log-odds of {target} with this word"
    label = "change in log-odds" if is_compact else label
    low, high = _get_color_range(neighborhood)
    color_bar = ax.figure.colorbar(color_scale, ax=ax, fraction=0.05, pad=0.02, aspect=30)
    color_bar.set_label(label, size="small", **figure.get_text_options())
    ticks = _get_color_ticks(low, high)
    color_bar.set_ticks(
        ticks, labels=list(map(_format_tick, ticks)), size="small", **figure.get_text_options()
    )
    color_bar.ax.set_ylim(low, high)


def _create_color_scale(neighborhood: Neighborhood) -> ScalarMappable:
    """Map log-odds changes to colors. Gray is the change from deleting the word."""
    center = neighborhood.deletion_delta
    half_range = max(abs(limit - center) for limit in _get_color_range(neighborhood))
    return ScalarMappable(CenteredNorm(center, half_range), COLORMAP)


def _get_color_range(neighborhood: Neighborhood) -> tuple[float, float]:
    low, high = neighborhood.log_odds_deltas.min(), neighborhood.log_odds_deltas.max()
    return float(low), float(max(high, low + 1e-3))


def _get_color_ticks(low: float, high: float) -> list[float]:
    ticks = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high)
    return [float(tick) for tick in ticks if low <= tick <= high]


def _get_obstacles(
    neighborhood: Neighborhood, points: Matrix, path: Matrix
) -> tuple[Matrix, Vector]:
    """Return what labels should not cover. A word that is labeled earlier costs more."""
    costs = np.full(len(points), 0.25)
    costs[neighborhood.select_neighbors(40)] = 0.8
    costs[neighborhood.select_neighbors(12)] = 3
    costs[list(neighborhood.nearest)] = 8
    connector = np.linspace(path[STEPS_TO_REPLACEMENT], points[neighborhood.replacement_index], 10)
    line_costs = [3] * len(path) + [0.7] * len(connector)
    return np.vstack([points, path, connector]), np.append(costs, line_costs)


def _format_tick(value: float) -> str:
    return f"{value:+.3g}".replace("-", "−") if abs(value) > 1e-9 else "0"


def _format_title(neighborhood: Neighborhood) -> str:
    word = truncate_text(neighborhood.words[0])
    if neighborhood.replacement is None:
        return f"{word}: the gradient reaches no other word"
    return f"{word} → {truncate_text(neighborhood.replacement)}"


def _format_plane(neighborhood: Neighborhood) -> str:
    name = "PCA plane" if neighborhood.plane == "pca" else "plane"
    return f"This {name} holds {neighborhood.arrow_share:.0%} of the arrow"


def _format_context(neighborhood: Neighborhood, max_length: int) -> str:
    """Return an excerpt of the text that contains the selected word."""
    text, spans = neighborhood.encoding.text, neighborhood.encoding.spans
    word_start = spans[neighborhood.word_index][0]
    if len(text) <= max_length or word_start < max_length // 2:
        return truncate_text(text[: 4 * max_length], max_length)
    start = next(start for start, _ in spans if start >= word_start - max_length // 2)
    return truncate_text("…" + text[start : start + 4 * max_length], max_length)
