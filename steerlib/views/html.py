"""Render results as HTML that inherits the page's text color and is readable without CSS."""

import html
from collections.abc import Callable, Iterable, Sequence
from functools import singledispatch

from steerlib.attribution.explanation import Explanation
from steerlib.editing.result import Steering
from steerlib.text.span_edits import SpanEdit, iterate_segments
from steerlib.views import formatting
from steerlib.views.palette import BLUE, GRAY, ORANGE, add_alpha, get_attribution_color

_PASSAGE_STYLE = "white-space:pre-wrap;overflow-wrap:anywhere;line-height:1.9;font-size:1.1em"
_UNKNOWN_STYLE = f"outline:1px dotted {GRAY};border-radius:3px"
_EDIT_STYLE = "border-radius:3px;padding:1px 2px;color:inherit"
# Deleted text cannot be selected, so that copying a passage gives the edited text.
_DELETED_STYLE = (
    f"{_EDIT_STYLE};background:{add_alpha(ORANGE, 0.22)};-webkit-user-select:none;user-select:none"
)
_INSERTED_STYLE = f"{_EDIT_STYLE};background:{add_alpha(BLUE, 0.28)};font-weight:600"
# Appears only where a viewer removes styles, and there separates the old word from the new.
_SEPARATOR = '<span style="display:none"> </span>'


@singledispatch
def render(result: object) -> str:
    """Return an HTML fragment for a result."""
    raise TypeError(f"{type(result).__name__} has no HTML view")


@render.register
def _render_explanation(explanation: Explanation) -> str:
    return render_block(
        render_heading(explanation), render_attributions(explanation), render_legend(explanation)
    )


@render.register
def _render_steering(result: Steering) -> str:
    return render_block(
        f"<div><b>{escape(formatting.format_progress(result))}</b></div>",
        render_diff(result.original, result.changes),
        render_caption(escape(formatting.format_outcome(result))),
        render_notes(result),
    )


def escape(text: str) -> str:
    """Escape `text`. `$` and `\\` get their own elements, so that MathJax finds no delimiter."""
    escaped = html.escape(formatting.escape_control_characters(text))
    return escaped.replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Render a table whose cells are escaped.

    Args:
        header: The column names.
        rows: The cells of each row. A float is shown with three decimals.

    Returns:
        An HTML fragment.

    Example:
        >>> IPython.display.HTML(table(["word", "score"], [("loved", 2.46)]))
    """

    def render_row(tag: str, cells: Sequence[object]) -> str:
        texts = [f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells]
        style = "text-align:left;padding:.25em .8em"
        return f"<tr>{''.join(f'<{tag} style="{style}">{escape(t)}</{tag}>' for t in texts)}</tr>"

    body = "".join(render_row("td", cells) for cells in rows)
    return f"<table><thead>{render_row('th', header)}</thead><tbody>{body}</tbody></table>"


def render_block(*fragments: str) -> str:
    """Wrap the HTML `fragments` of one result."""
    return (
        '<div class="steerlib tex2jax_ignore mathjax_ignore" style="max-width:62em;margin:.3em 0">'
        f"{''.join(fragments)}</div>"
    )


def render_caption(markup: str) -> str:
    """Wrap HTML as secondary text."""
    return f'<div style="font-size:.92em;line-height:1.8;opacity:.9">{markup}</div>'


def render_heading(explanation: Explanation) -> str:
    """Render the prediction and its note."""
    prediction = escape(formatting.format_prediction(explanation))
    return f"<div><b>{prediction}</b> <i>{escape(explanation.note)}</i></div>"


def render_notes(result: Steering) -> str:
    """Render `result.note` and `result.unchanged_sentences`; "" if both are empty."""
    markup = f"<div><i>{escape(result.note)}</i></div>" if result.note else ""
    if result.unchanged_sentences:
        items = "".join(f"<li>{escape(sentence)}</li>" for sentence in result.unchanged_sentences)
        markup += escape(formatting.format_unchanged_heading(result))
        markup += f'<ul style="margin:0">{items}</ul>'
    return markup and render_caption(markup)


def render_attributions(
    explanation: Explanation, decorate: Callable[[int, str], str] | None = None
) -> str:
    """Render the text with each word shaded by its attribution.

    Args:
        explanation: The text and its attributions.
        decorate: Receives each word's index and HTML, and returns the HTML to use instead.
    """
    strengths = formatting.normalize_attributions(explanation).tolist()
    known, fragments = explanation.known.tolist(), []
    for segment, index in formatting.iterate_word_segments(explanation):
        markup = escape(segment)
        if index is not None and known[index]:
            score = formatting.format_score(explanation, index)
            markup = _render_shaded(markup, strengths[index], explanation.signed, score)
        elif index is not None:
            markup = f'<i title="unknown to the model" style="{_UNKNOWN_STYLE}">{markup}</i>'
        fragments.append(markup if decorate is None or index is None else decorate(index, markup))
    return _render_passage(fragments)


def render_legend(explanation: Explanation, max_words: int = 4) -> str:
    """Render each color's meaning with its `max_words` strongest words, and the unknown words."""
    entries = []
    groups = [] if explanation.label is None else formatting.group_by_sign(explanation, max_words)
    for group in groups:
        words = ", ".join(
            f"{formatting.truncate_text(explanation.words[index])}\xa0"
            f"{formatting.format_score(explanation, index)}"
            for index in group.word_indices
        )
        swatch = _render_shaded(escape(group.name), 0.49 * group.sign, explanation.signed)
        entries.append(f"{swatch} {escape(words)}")
    if unknown_words := formatting.format_unknown_words(explanation):
        words = formatting.truncate_text(unknown_words, 12 * max_words)
        entries.append(f'<i style="{_UNKNOWN_STYLE}">unknown</i> {escape(words)}')
    return render_caption(" &emsp;".join(entries))


def render_diff(
    original: str, changes: Iterable[SpanEdit], current_position: int | None = None
) -> str:
    """Render `original` with `<del>` and `<ins>` elements.

    Args:
        original: The text that the spans of `changes` index.
        changes: Non-overlapping edits.
        current_position: An offset in the edited text. The change that contains it gets the
            class `steerlib-current`.
    """
    fragments, position = [], 0
    for segment in iterate_segments(original, changes):
        if isinstance(segment, str):
            fragments.append(escape(segment))
            position += len(segment)
            continue
        markup, end = render_edit(segment), position + len(segment.new)
        if current_position is not None and position <= current_position <= end:
            markup, current_position = f'<span class="steerlib-current">{markup}</span>', None
        fragments.append(markup)
        position = end
    return _render_passage(fragments)


def render_edit(edit: SpanEdit) -> str:
    """Render one edit's deleted and inserted text."""
    old = escape(edit.old) + _SEPARATOR * bool(edit.new)
    deleted = f'<del style="{_DELETED_STYLE}">{old}</del>' if edit.old else ""
    inserted = f'<ins style="{_INSERTED_STYLE}">{escape(edit.new)}</ins>' if edit.new else ""
    return deleted + inserted


def _render_passage(fragments: Iterable[str]) -> str:
    return f'<div class="steerlib-passage" style="{_PASSAGE_STYLE}">{"".join(fragments)}</div>'


def _render_shaded(markup: str, strength: float, signed: bool, title: str = "") -> str:
    """Encode the sign as a hue and an underline style, and the magnitude as opacity and weight."""
    magnitude, color = abs(strength), get_attribution_color(strength, signed)
    style = f"background:{add_alpha(color, 0.5 * magnitude**0.8)};border-radius:3px"
    if magnitude > formatting.MIN_VISIBLE_STRENGTH:
        style += f";border-bottom:2px {'solid' if strength > 0 else 'dashed'} {color}"
    tag = "b" if magnitude >= 0.5 else "span"
    return f'<{tag} title="{title}" style="{style}">{markup}</{tag}>'
