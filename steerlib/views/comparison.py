"""Compare editors: their edits of one text, and their metrics on a benchmark."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from steerlib.attribution.explanation import Explanation
from steerlib.editing.result import Steering
from steerlib.views import formatting, html
from steerlib.views.figure import finalize_figure, is_compact, resolve_axes, set_caption, set_title
from steerlib.views.labels import LabelLayer
from steerlib.views.palette import BLUE, GRAY, ORANGE

EDITOR_TITLES = {
    "crowd": "crowd workers",
    "post": "the post's edit",
    "hotflip": "HotFlip",
    "smallest": "smallest edit",
    "fluent": "default editor",
    "gpt2": "with GPT-2",
}
EDITOR_COLORS = {"crowd": ORANGE, "fluent": BLUE, "gpt2": BLUE}


@dataclass(frozen=True, repr=False)
class SideBySide:
    """Results that a notebook displays as the columns of a table, under `titles`."""

    results: Sequence[Steering | Explanation]
    titles: Sequence[str]

    def __repr__(self) -> str:
        return "\n\n".join(
            f"[{formatting.escape_control_characters(title)}]\n{result!r}"
            for title, result in zip(self.titles, self.results, strict=True)
        )

    def _repr_html_(self) -> str:
        style = 'style="text-align:left;vertical-align:top;padding:.3em .8em"'
        header = "".join(f"<th {style}>{html.escape(title)}</th>" for title in self.titles)
        body = "".join(f"<td {style}>{html.render(result)}</td>" for result in self.results)
        rows = f"<thead><tr>{header}</tr></thead><tbody><tr>{body}</tr></tbody>"
        return html.render_block(f'<table style="table-layout:fixed;width:100%">{rows}</table>')


def side_by_side(
    *results: Steering | Explanation, titles: Sequence[str] | None = None
) -> SideBySide:
    """Display several results as the columns of one table.

    Args:
        results: Results of `steer` or `explain`, as separate arguments.
        titles: One heading per result. The default is the name of its method.

    Returns:
        An object that a notebook displays as a table, and `print` as text.

    Raises:
        TypeError: An argument is neither a `Steering` nor an `Explanation`.
        ValueError: `titles` does not have one item per result.

    Example:
        >>> post = steerlib.steer(model, "Awful.", method="post")
        >>> steerlib.side_by_side(post, steerlib.steer(model, "Awful."))
    """
    for result in results:
        if not isinstance(result, Steering | Explanation):
            raise TypeError(
                "each argument must be a result of steerlib.steer or steerlib.explain; unpack a "
                f"list with side_by_side(*results). Received: {type(result).__name__}"
            )
    if titles is None:
        titles = [
            EDITOR_TITLES.get(result.method, result.method)
            if isinstance(result, Steering)
            else result.method
            for result in results
        ]
    if isinstance(titles, str) or len(titles) != len(results):
        raise ValueError(f"`titles` must list {len(results)} strings. Received: titles={titles!r}")
    return SideBySide(results, tuple(titles))


def plot_editors(
    metrics: Mapping[str, Mapping[str, float]] | None = None, *, ax: Axes | None = None
) -> Figure:
    """Plot each editor's rate of judge flips against the share of words that it changes.

    Args:
        metrics: One data set of the file that `python -m benchmarks.edits --json PATH` writes.
            The default is the recorded benchmark of the shipped model.
        ax: The axes to draw on. The default is a new figure.

    Returns:
        The figure that contains the plot.

    Raises:
        ValueError: `metrics` is empty.

    Example:
        >>> steerlib.plot_editors().savefig("editors.png")
    """
    if metrics is None:
        metrics = json.loads(files(__package__).joinpath("editors.json").read_text("utf-8"))["dev"]
    if not metrics:
        raise ValueError("`metrics` must contain at least one editor")
    ax = resolve_axes(ax)
    points = np.array([(row["words_changed"], row["judge_flips"]) for row in metrics.values()])
    ax.scatter(
        points[:, 0], points[:, 1], c=[EDITOR_COLORS.get(name, GRAY) for name in metrics], zorder=3
    )
    labels = LabelLayer(ax, points, np.full(len(points), 10.0))
    for name, point in zip(metrics, points, strict=True):
        labels.add_label(f"{EDITOR_TITLES.get(name, name)}, {point[1]:.0%}", point, 0.5)
    ax.set(xlim=(0, 1.35 * points[:, 0].max() or 1), ylim=(points[:, 1].min() - 0.08, 1.04))
    title = "Which edits convince an independent judge?"
    set_title(ax, *(["Editors compared"] if is_compact(ax) else [title, "Up and left is better"]))
    set_caption(ax, "words changed")
    ax.set_ylabel("texts that flip the judge", size="small")
    ax.tick_params(labelsize="small")
    ax.grid(color=GRAY, alpha=0.2)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))  # whole percentages only
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    return finalize_figure(ax)
