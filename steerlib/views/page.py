"""Render a `Steering` as one HTML page that loads no other resource."""

import json
from html import escape as escape_attribute
from importlib.resources import files
from string import Template

from steerlib.editing.result import Steering
from steerlib.text.span_edits import replay
from steerlib.views import formatting, html, steps
from steerlib.views.svg import render_svg

MAX_FRAMES = 60  # each contains the whole text


def render_page(result: Steering) -> str:
    """Return the page. With scripts disabled, it shows the last step and the table of edits."""
    frames = [_render_frame(result, step) for step in steps.select_keyframes(result, MAX_FRAMES)]
    header = ["edit", "old", "new", f"probability of {result.target}"]
    rows = [
        (str(number), edit.old, edit.new, formatting.format_probability(edit.probability))
        for number, edit in enumerate(result.edits, 1)
    ]
    summary = f"{formatting.format_progress(result)}. {formatting.format_outcome(result)}"
    template = Template(files(__package__).joinpath("page.html").read_text("utf-8"))
    return template.substitute(
        target=html.escape(result.target),
        summary=html.escape(summary),
        notes=html.render_notes(result),
        last_frame=len(frames) - 1,
        frames="\n".join(frames),
        text=escape_attribute(formatting.escape_control_characters(result.text)),
        table=html.table(header, rows) if rows else "",
    )


def _render_frame(result: Steering, step: int) -> str:
    # JSON preserves carriage returns and control characters, which the HTML parser would alter.
    text = escape_attribute(json.dumps(replay(result.original, result.edits[:step])))
    return (
        f'<section data-text="{text}"{" hidden" * (step != len(result.edits))}>'
        f"<p><b>{html.escape(steps.format_step_heading(result, step))}</b></p>"
        f"{render_svg(steps.build_path_drawing(result, step))}"
        f"<p>{steps.render_edit_context(result, step)}</p>"
        f"{steps.render_text_at_step(result, step)}</section>"
    )
