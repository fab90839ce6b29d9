"""The chart that each result's `plot` method returns."""

from functools import singledispatch
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from steerlib.analysis.result import Survey
from steerlib.attribution.explanation import Explanation
from steerlib.editing.result import Steering
from steerlib.views import formatting
from steerlib.views.figure import (
    MEAN_CHARACTER_WIDTH,
    finalize_figure,
    get_text_options,
    is_compact,
    measure_axes,
    resolve_axes,
    set_caption,
    set_title,
)
from steerlib.views.formatting import format_probability, truncate_text
from steerlib.views.palette import BLUE, GRAY, ORANGE, get_attribution_color
from steerlib.views.survey import format_words_title

# In em of the small font.
MIN_ROW_HEIGHT, MAX_ROW_HEIGHT = 1.25, 3.5
MIN_COLUMN_WIDTH = 9


@singledispatch
def plot_result(result: object, *, ax: Axes | None = None) -> Figure:
    """Draw `result` on `ax`, or on a new figure, and return the figure."""
    raise TypeError(f"{type(result).__name__} has no chart")


@plot_result.register
def _plot_explanation(explanation: Explanation, *, ax: Axes | None = None) -> Figure:
    """Draw one bar per word, or per strongest word if not all fit."""
    ax = resolve_axes(ax)
    if explanation.label is None:
        set_title(ax, explanation.note)
        ax.set_axis_off()
        return finalize_figure(ax)
    set_title(ax, formatting.format_prediction(explanation), explanation.note)
    indices = formatting.select_largest(abs(explanation.pull), _get_row_capacity(ax))
    scores = explanation.scores[indices]
    bars = ax.barh(range(len(indices)), scores, 0.78, edgecolor=ax.get_facecolor(), linewidth=0)
    for bar, attribution in zip(bars, explanation.pull[indices], strict=True):
        color = get_attribution_color(attribution, explanation.signed)
        bar.set(facecolor=color, hatch="////" if attribution < 0 else "")
    values = [formatting.format_score(explanation, index) for index in indices]
    ax.bar_label(bars, values, padding=3, size="small", **get_text_options())
    words = [
        truncate_text(explanation.words[index], 12 if is_compact(ax) else 24)
        + " (unknown)" * (not explanation.known[index])
        for index in indices
    ]
    _set_row_labels(ax, words)
    ax.axvline(0, color=GRAY, linewidth=0.8)
    low, high = float(scores.min(initial=0)), float(scores.max(initial=0))
    margin = (0.38 if is_compact(ax) else 0.13) * (high - low or 1)
    ax.set_xlim(low - margin * explanation.signed, high + margin)

    scale = "score, in standard deviations" if explanation.signed else "share of the largest"
    if explanation.signed and is_compact(ax):
        scale = f"score (hatched: away from {truncate_text(explanation.target, 12)})"
    elif explanation.signed:
        target = formatting.truncate_label(explanation.target)
        scale += f"\nBlue pulls toward {target}; hatched orange pulls away."
    selection = f"\n{len(indices)} strongest of {len(explanation.words):,} tokens"
    set_caption(ax, scale + selection * (len(indices) < len(explanation.words)))
    return finalize_figure(ax)


@plot_result.register
def _plot_steering(result: Steering, *, ax: Axes | None = None) -> Figure:
    """Draw the target's probability after each edit, and name the edits if they fit."""
    ax = resolve_axes(ax)
    steps, has_row_labels = range(len(result.path)), len(result.path) <= _get_row_capacity(ax)
    ax.plot(result.path, steps, color=GRAY)
    area = mpl.rcParams["lines.markersize"] ** 2 * (1 if has_row_labels else 0.3)
    ax.scatter(result.path, steps, area, [ORANGE, *[BLUE] * len(result.edits)], zorder=3)
    ax.set(xlim=(-0.05, 1.05), xticks=[0, 0.5, 1])
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.grid(color=GRAY, alpha=0.2)
    set_caption(ax, f"probability of {formatting.truncate_label(result.target)}")
    if is_compact(ax):
        path_ends = (format_probability(result.path[index]) for index in (0, -1))
        set_title(ax, " → ".join(path_ends))
    else:
        set_title(ax, formatting.format_progress(result))
    if not has_row_labels:
        ax.set_ylabel("edits applied", size="small")
        ax.yaxis.set_major_locator(MaxNLocator("auto", integer=True))
        ax.invert_yaxis()
        return finalize_figure(ax)
    max_length = 11 if is_compact(ax) else 20
    _set_row_labels(
        ax, ["original", *(formatting.format_edit(e, max_length) for e in result.edits)]
    )
    if not is_compact(ax):
        values = ax.secondary_yaxis("right")
        probabilities = list(map(format_probability, result.path))
        values.set_yticks(steps, probabilities, size="small", **get_text_options())
        values.tick_params(length=0)
    return finalize_figure(ax)


@plot_result.register
def _plot_survey(survey: Survey, *, ax: Axes | None = None) -> Figure:
    """Draw a column of bars for each class, all on one scale."""
    ax = resolve_axes(ax)
    width = 1.2 * measure_axes(ax, "small")[0]  # without tick labels, layout widens the axes
    column_count = int(np.clip(width / MIN_COLUMN_WIDTH, 1, len(survey.words)))
    section_count = -(-len(survey.words) // column_count)
    # Each section has a heading row and `word_count` rows of bars.
    word_count = min(
        max(map(len, survey.words.values())), _get_row_capacity(ax) // section_count - 1
    )
    word_count = max(word_count, 1)
    max_attribution = max((words[0].pull for words in survey.words.values() if words), default=1)
    line_length = int(width / column_count / MEAN_CHARACTER_WIDTH)
    style: dict[str, Any] = get_text_options() | {"size": "small", "va": "center"}
    for class_index, (label, words) in enumerate(survey.words.items()):
        section, left = divmod(class_index, column_count)
        top = section * (word_count + 1)
        ax.text(left + 0.02, top, truncate_text(label, line_length - 3), weight="bold", **style)
        for row, word in enumerate(words[:word_count], top + 1):
            length = 0.94 * word.pull / max_attribution
            ax.barh(row, length, 0.82, left, color=BLUE, alpha=0.4, linewidth=0)
            ax.text(left + 0.02, row, truncate_text(word.word, line_length - 7), **style)
            ax.text(left + 0.93, row, f"{word.pull:.2f}", ha="right", **style)
    _set_row_limits(ax, section_count * (word_count + 1))
    ax.set(xlim=(0, column_count), xticks=[], yticks=[])
    ax.spines[:].set_visible(False)
    set_title(ax, "Words that pull most" if is_compact(ax) else format_words_title(survey))
    set_caption(ax, "mean pull, in log-odds")
    return finalize_figure(ax)


def _get_row_capacity(ax: Axes) -> int:
    """Return the number of text rows that fit in `ax`, after its title and caption."""
    return max(int((measure_axes(ax, "small")[1] - 1.5) / MIN_ROW_HEIGHT), 2)


def _set_row_limits(ax: Axes, row_count: int) -> None:
    """Order the rows from the top, and center them if they are too few to fill `ax`."""
    padding = max(measure_axes(ax, "small")[1] / MAX_ROW_HEIGHT - row_count, 0) / 2 + 0.6
    ax.set_ylim(row_count - 1 + padding, -padding)


def _set_row_labels(ax: Axes, labels: list[str]) -> None:
    ax.set_yticks(range(len(labels)), labels, size="small", **get_text_options())
    ax.tick_params(axis="y", length=0)
    ax.tick_params(axis="x", labelsize="small")
    _set_row_limits(ax, len(labels))
