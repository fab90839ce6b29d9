"""Render a `Steering` after a given number of its edits, for sliders and animations."""

import numpy as np

from steerlib.editing.result import Steering
from steerlib.text.span_edits import merge_edits, replay
from steerlib.views import formatting, html
from steerlib.views.drawing import Box, Circles, Drawing, Polygon, Polyline, Primitive, Text
from steerlib.views.palette import BLUE, GRAY

CONTEXT_LENGTH = 26  # characters on each side of the latest edit
MAX_TICKS = 16


def select_keyframes(result: Steering, max_count: int) -> list[int]:
    """Return every step, or `max_count` evenly spaced ones that include the first and last."""
    count = min(max_count, len(result.path))
    return np.linspace(0, len(result.edits), count).round().astype(int).tolist()


def format_step_heading(result: Steering, step: int) -> str:
    """Return the target's probability after `step` edits."""
    probability = formatting.format_label_probability(result.target, result.path[step])
    if not step:
        return f"Original text: {probability}"
    return f"After {step} of {formatting.format_count(len(result.edits), 'edit')}: {probability}"


def render_text_at_step(result: Steering, step: int) -> str:
    """Return HTML of the text with its first `step` edits, the last of them marked as current."""
    changes = merge_edits(result.original, result.edits[:step])
    return html.render_diff(
        result.original, changes, result.edits[step - 1].start if step else None
    )


def render_edit_context(result: Steering, step: int) -> str:
    """Return HTML of edit number `step` with the words around it."""
    if not step:
        return "No edit is applied."
    edit, text = result.edits[step - 1], replay(result.original, result.edits[: step - 1])
    before, after = text[: edit.start], text[edit.end :]
    if len(before) > CONTEXT_LENGTH:
        before = "…" + before[-CONTEXT_LENGTH:].split(" ", 1)[-1]
    if len(after) > CONTEXT_LENGTH:
        after = after[:CONTEXT_LENGTH].rsplit(" ", 1)[0] + "…"
    return f"Edit {step}: {html.escape(before)}{html.render_edit(edit)}{html.escape(after)}"


def build_path_primitives(result: Steering, step: int, box: Box) -> list[Primitive]:
    """Plot the target's probability against the edit count in `box`, highlighted up to `step`."""
    left, top, right, bottom = box.left + 46, box.top + 12, box.right - 14, box.bottom - 26
    xs = np.linspace(left, right, len(result.path))
    points = np.stack([xs, bottom + (top - bottom) * np.array(result.path)], axis=-1)
    axes: list[Primitive] = []
    for level in (0, 0.5, 1):
        y = bottom + (top - bottom) * level
        axes.append(Polyline([(left, y), (right, y)], GRAY, 1, 0.4, dashed=level == 0.5))
        axes.append(Text((left - 11, y), f"{level:.0%}", 11, align="right", opacity=0.75))
    for tick in range(0, len(xs), -(-len(xs) // MAX_TICKS)):
        axes.append(Text((xs[tick], bottom + 17), str(tick), 11, align="center", opacity=0.75))
    applied, radius = points[: step + 1], 3.5 if len(xs) <= 60 else 1.2
    return [
        *axes,
        Polygon([(left, bottom), *applied, (xs[step], bottom)], BLUE, 0.14),
        Polyline(points, GRAY, 1.5, 0.7),
        Circles(points, radius, GRAY),
        Polyline(applied, BLUE, 2.5),
        Circles(applied, radius, BLUE),
        Circles([points[step]], 7, hollow=True),
    ]


def build_path_drawing(result: Steering, step: int) -> Drawing:
    """Return `build_path_primitives` as a drawing of its own."""
    box = Box(0, 0, 600, 124)
    primitives = build_path_primitives(result, step, box)
    return Drawing(box.right, box.bottom, primitives, format_step_heading(result, step))
