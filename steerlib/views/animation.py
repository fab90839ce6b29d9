"""Render a `Steering` as an animated GIF with one frame per edit."""

import re
from io import BytesIO
from typing import NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from PIL import Image

from steerlib.editing.result import Steering
from steerlib.text.span_edits import iterate_segments, merge_edits
from steerlib.views import formatting, steps
from steerlib.views.drawing import (
    FONT_FAMILY,
    Box,
    Circles,
    Drawing,
    Polygon,
    Polyline,
    Primitive,
    Text,
)
from steerlib.views.figure import NotebookFigure, get_text_options, render_png
from steerlib.views.palette import BLUE, ORANGE

WIDTH, MARGIN, TEXT_TOP = 760, 22, 58  # in pixels, at 100 pixels per inch
POINTS_PER_PIXEL = 0.72
LINE_HEIGHT = 1.75  # in em
MAX_FRAMES = 30
MAX_LINES = 14  # a longer text scrolls to the latest edit
TEXT_COLOR = "#22272e"


class WordLayout(NamedTuple):
    line_index: int
    text: Text
    background: str | None  # ORANGE if deleted, BLUE if inserted
    position: int  # in the edited text


def render_gif(result: Steering) -> bytes:
    """Return a looping GIF of at most `MAX_FRAMES` frames."""
    font_size = 23 if len(result.original) < 120 else 16
    keyframes = steps.select_keyframes(result, MAX_FRAMES)
    layouts = {step: _wrap_words(result, step, font_size) for step in keyframes}
    line_count = 1 + max((words[-1].line_index for words in layouts.values() if words), default=0)
    frames = [
        _rasterize_drawing(_build_frame(result, step, words, font_size, min(line_count, MAX_LINES)))
        for step, words in layouts.items()
    ]

    # All frames share one palette, or colors would flicker.
    reference = frames[-1].quantize(128, Image.Quantize.MAXCOVERAGE)
    first, *rest = (frame.quantize(palette=reference, dither=Image.Dither.NONE) for frame in frames)
    # Pillow's palette lookup is approximate, and may map the white background to light gray.
    background_offset, palette = 3 * first.tobytes()[0], reference.getpalette() or []
    palette[background_offset : background_offset + 3] = [255] * 3
    for frame in (first, *rest):
        frame.putpalette(palette)
    durations = [1800, *[900] * (len(rest) - 1), 3200] if rest else 1800
    animation = BytesIO()
    first.save(animation, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return animation.getvalue()


def _wrap_words(result: Steering, step: int, font_size: float) -> list[WordLayout]:
    """Break the text with its first `step` edits into lines."""
    runs: list[tuple[str, str | None]] = []
    changes = merge_edits(result.original, result.edits[:step])
    for segment in iterate_segments(result.original, changes):
        if isinstance(segment, str):
            runs.append((segment, None))
        else:
            runs += [(segment.old, ORANGE), (segment.new, BLUE)]

    words, line_index, x, position = [], 0, float(MARGIN), 0
    for run, background in runs:
        x += 0.2 * font_size * bool(background and run)
        for word in re.findall(r"\s+|\S{1,24}", run):
            escaped = " " if word.isspace() else formatting.escape_control_characters(word)
            text = Text((0, 0), escaped, font_size, bold=background == BLUE)
            text = text.shrink_to_fit(WIDTH - 2 * MARGIN)
            # A space or punctuation may extend into the margin, so that no line starts with one.
            if x + text.width > WIDTH - MARGIN * (len(escaped) > 1 or escaped.isalnum()):
                line_index, x = line_index + 1, MARGIN
            words.append(WordLayout(line_index, text._replace(point=(x, 0)), background, position))
            x += text.width
            position += len(word) * (background != ORANGE)
        x += 0.1 * font_size * bool(background and run)
    return words


def _build_frame(
    result: Steering, step: int, words: list[WordLayout], font_size: float, line_count: int
) -> Drawing:
    """Draw the `line_count` lines around the latest edit, above the probability plot."""
    edit_start = result.edits[step - 1].start if step else 0
    edit_line = next((word.line_index for word in words if word.position >= edit_start), len(words))
    last_line = words[-1].line_index if words else 0
    first_line = max(min(edit_line - line_count // 2, last_line + 1 - line_count), 0)
    heading = steps.format_step_heading(result, step)
    shapes: list[Primitive] = []
    texts = [Text((MARGIN, 28), heading, 17, bold=True).shrink_to_fit(WIDTH - 2 * MARGIN)]
    for line_index, text, background, _ in words:
        if not first_line <= line_index < first_line + line_count:
            continue
        left, y = (
            text.point[0],
            TEXT_TOP + LINE_HEIGHT * font_size * (line_index - first_line + 0.5),
        )
        right = left + text.width
        if background:
            box = Box(left, y - 0.7 * font_size, right, y + 0.7 * font_size)
            shapes.append(box.to_polygon(background, 0.22))
        if background == ORANGE:
            shapes.append(Polyline([(left, y + 1), (right, y + 1)], None, 1.3))
        if not text.text.isspace():
            texts.append(text._replace(point=(left, y), opacity=0.6 if background == ORANGE else 1))
    top = round(TEXT_TOP + LINE_HEIGHT * font_size * line_count) + 14
    shapes += steps.build_path_primitives(result, step, Box(MARGIN, top, WIDTH - MARGIN, top + 120))
    return Drawing(WIDTH, top + 128, [*shapes, *texts], heading)


def _rasterize_drawing(drawing: Drawing) -> Image.Image:
    size = (drawing.width / 100, drawing.height / 100)
    figure = NotebookFigure(figsize=size, facecolor="white", layout="none")
    ax = figure.add_axes((0, 0, 1, 1), xlim=(0, drawing.width), ylim=(drawing.height, 0))
    ax.set_axis_off()
    for zorder, primitive in enumerate(drawing.primitives):
        _draw_primitive(ax, primitive, zorder)
    with mpl.rc_context(
        {"savefig.bbox": None, "savefig.facecolor": "auto", "savefig.transparent": False}
    ):
        return Image.open(BytesIO(render_png(figure, dpi=150))).convert("RGB")


def _draw_primitive(ax: Axes, primitive: Primitive, zorder: int) -> None:
    style = dict(color=primitive.color or TEXT_COLOR, alpha=primitive.opacity, zorder=zorder)
    if isinstance(primitive, Text):
        text = ax.text(primitive.point[0], primitive.baseline, primitive.text, **get_text_options())
        # Line breaks use the widths of FONT_FAMILY; the user's font supplies missing glyphs.
        text.set(family=[FONT_FAMILY, *mpl.rcParams["font.family"]], ha=primitive.align, **style)
        text.set(size=POINTS_PER_PIXEL * primitive.size, weight=700 if primitive.bold else 400)
        return
    x, y = np.array(primitive.points).reshape(-1, 2).T
    match primitive:
        case Circles(radius=radius, hollow=hollow):
            (markers,) = ax.plot(x, y, "o", markersize=2 * POINTS_PER_PIXEL * radius)
            markers.set(fillstyle="none" if hollow else "full", **style)
            markers.set_markeredgewidth(2 * POINTS_PER_PIXEL * hollow)
        case Polyline(width=width, dashed=dashed):
            (line,) = ax.plot(x, y, linewidth=POINTS_PER_PIXEL * width, solid_capstyle="butt")
            line.set(linestyle=(0, (4 / width, 4 / width)) if dashed else "-", **style)
        case Polygon():
            ax.fill(x, y, linewidth=0)[0].set(**style)
