"""Plot a whole text: its gradient as a grid of arrows, and its embeddings end to end."""

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes

from steerlib.arrays import Matrix
from steerlib.embedding_space.sentence import EmbeddingChain, GradientGrid
from steerlib.views import figure, formatting
from steerlib.views.formatting import MIN_VISIBLE_STRENGTH, truncate_text
from steerlib.views.labels import LabelLayer
from steerlib.views.palette import BLUE, GRAY, ORANGE, get_attribution_color

MAX_WORDS = 24  # a longer text shows or labels only its strongest words
MIN_ROW_HEIGHT, MAX_ROW_HEIGHT = 1.7, 7  # of the grid, in em


def draw_gradient_grid(ax: Axes, grid: GradientGrid) -> None:
    """Draw one row per word and one column per dimension, with an arrow in each cell."""
    explanation, column_count = grid.explanation, len(grid.dimensions)
    (width, height), is_compact = figure.measure_axes(ax), figure.is_compact(ax)
    max_rows = min(max(int((height - 4) / MIN_ROW_HEIGHT), 1), MAX_WORDS)
    indices = formatting.select_largest(np.linalg.norm(grid.gradient, axis=-1), max_rows)
    # The square root keeps small components visible beside a dominant one.
    lengths = np.sign(grid.gradient) * np.sqrt(abs(grid.gradient) / (abs(grid.gradient).max() or 1))
    lengths = 0.9 * lengths[indices].ravel()
    rows, columns = np.divmod(np.arange(len(lengths)), column_count)
    _draw_arrows(
        ax,
        np.stack([columns, rows + lengths / 2], axis=-1),
        np.stack([np.zeros(len(lengths)), -lengths], axis=-1),
        [BLUE if length > 0 else ORANGE for length in lengths],
        min(0.2, width / column_count / 6.5),
    )
    for row in range(0, len(indices), 2):
        ax.axhspan(row - 0.5, row + 0.5, color=GRAY, alpha=0.1, linewidth=0, zorder=0)

    words = [truncate_text(explanation.words[index], 12 if is_compact else 18) for index in indices]
    ax.set_yticks(range(len(indices)), words, **figure.get_text_options())
    tick_interval = int(np.ceil(column_count / width))
    names = list(map(str, grid.dimensions))
    ax.set_xticks(range(column_count)[::-tick_interval], names[::-tick_interval], size="small")
    ax.tick_params(axis="x", labelrotation=0 if width / column_count > 2 else 90)
    padding = max(height / MAX_ROW_HEIGHT - len(indices), 0) / 2 + 0.5
    ax.set(xlim=(-0.7, column_count - 0.3), ylim=(len(indices) - 1 + padding, -padding))
    ax.tick_params(length=0)
    ax.grid(False)

    target = formatting.truncate_label(explanation.target)
    subtitle = "Blue, up: raise this value. Orange, down: lower it. Length: √|gradient|."
    figure.set_title(ax, f"Gradient toward {target}", "" if is_compact else subtitle)
    caption = f"dimension ({column_count} strongest of {grid.embedding_dim})"
    if len(indices) < len(explanation.words):
        caption += f"\n{len(indices)} strongest of {len(explanation.words):,} tokens"
    figure.set_caption(ax, caption)


def draw_embedding_chain(ax: Axes, chain: EmbeddingChain) -> None:
    """Draw one arrow per word, colored by its attribution, and label the strongest."""
    explanation, joints = chain.explanation, chain.joints
    strengths = formatting.normalize_attributions(explanation)
    signs = np.sign(strengths).astype(int) * (abs(strengths) > MIN_VISIBLE_STRENGTH)
    colors = list(map(get_attribution_color, signs))
    _draw_arrows(ax, joints[:-1], np.diff(joints, axis=0), colors, 0.17)
    ax.plot(*joints[[0, -1]].T, "--", color=GRAY, linewidth=0.8, zorder=1)
    ax.plot(*joints[0], "o", color=mpl.rcParams["text.color"], markersize=4)
    ax.update_datalim(joints)
    ax.margins(0.14)
    ax.set(xticks=[], yticks=[])

    target, is_compact = formatting.truncate_label(explanation.target), figure.is_compact(ax)
    subtitle = "" if is_compact else formatting.format_prediction(explanation)
    figure.set_title(ax, "Word vectors, end to end", subtitle)
    caption = f"(+) pulls toward {target}, (−) away"
    details = ".\nThe dashed line is the vectors' sum. The plane is the path's own PCA."
    figure.set_caption(ax, caption if is_compact else caption + details)

    samples = np.linspace(joints[:-1], joints[1:], 9).reshape(-1, 2)
    labels = LabelLayer(ax, samples, np.full(len(samples), min(0.8, 300 / len(samples))))
    for index in np.argsort(-abs(explanation.pull), kind="stable")[:MAX_WORDS]:
        if len(signs) > MAX_WORDS and not signs[index]:
            break
        word = truncate_text(explanation.words[index]) + ("", " (+)", " (−)")[signs[index]]
        weight = "bold" if abs(strengths[index]) >= 0.5 else "normal"
        labels.add_label(word, joints[index : index + 2].mean(axis=0), 0.7, weight=weight)


def _draw_arrows(ax: Axes, tails: Matrix, vectors: Matrix, colors: list[str], width: float) -> None:
    """Draw arrows in data coordinates. The shafts' `width` is in em."""
    ax.quiver(
        *tails.T,
        *vectors.T,
        color=colors,
        angles="xy",
        scale_units="xy",
        scale=1,
        units="inches",
        width=width * mpl.rcParams["font.size"] / 72,
        headwidth=3.8,
        headlength=4,
        headaxislength=3.6,
        zorder=2,
    )
