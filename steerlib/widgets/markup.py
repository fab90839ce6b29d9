"""The HTML of the studio's text panes. `bridge.js` reads their classes and data attributes."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from html import escape as escape_attribute

from steerlib.attribution.explanation import Explanation
from steerlib.editing.result import Steering
from steerlib.text.span_edits import SpanEdit, iterate_segments, merge_edits, replay
from steerlib.text.tokenization import Span, get_word_spans
from steerlib.views import html
from steerlib.views.html import escape
from steerlib.widgets.overrides import overlaps_span

MAX_LARGE_TYPE_CHARACTERS = 130  # a text this short is set in large type, for a projector


@dataclass(frozen=True)
class Annotations:
    """The words to mark in both panes. Every span indexes the original text."""

    selected_span: Span | None = None
    kept_spans: tuple[Span, ...] = ()
    overrides: tuple[SpanEdit, ...] = ()

    def get_classes(self, span: Span) -> list[str]:
        """Return the CSS classes of the word or edit at `span`."""
        classes = ["kept"] if span in self.kept_spans else []
        if self.selected_span and overlaps_span(SpanEdit(*span, "", ""), self.selected_span):
            classes.append("selected")
        if any(overlaps_span(edit, span) for edit in self.overrides):
            classes.append("replaced")
        return classes


def render_scores(explanation: Explanation, annotations: Annotations) -> str:
    """Return the text colored by attribution, with every word clickable."""

    def decorate_word(index: int, markup: str) -> str:
        span = explanation.spans[index]
        return _render_element(markup, span[0], annotations.get_classes(span), "selected")

    markup = html.render_attributions(explanation, decorate=decorate_word)
    return _render_pane(markup, explanation.text, explanation.text)


def render_edited_text(
    steering: Steering, step: int, annotations: Annotations, scroll_class: str
) -> str:
    """Return the text with its first `step` edits marked, and the last one as "current".

    The pane scrolls to the element with class `scroll_class`.
    """
    original, edits = steering.original, steering.edits[:step]
    parts, offset, edited_offset = [], 0, 0
    for segment in iterate_segments(original, merge_edits(original, edits)):
        if isinstance(segment, str):
            parts.append(_render_unchanged_text(segment, offset, annotations, scroll_class))
            offset, edited_offset = offset + len(segment), edited_offset + len(segment)
            continue
        classes = annotations.get_classes((segment.start, segment.end))
        if edited_offset <= edits[-1].start <= edited_offset + len(segment.new):
            classes.append("current")
        markup = html.render_edit(segment)
        parts.append(_render_element(markup, segment.start, classes, scroll_class))
        offset, edited_offset = segment.end, edited_offset + len(segment.new)
    markup = f'<div class="steerlib-diff">{"".join(parts)}</div>'
    return _render_pane(markup, replay(original, edits), original)


def render_clean_text(text: str, original: str) -> str:
    """Return `text` in a read-only field, where the keyboard can select all of it."""
    # A parser drops one newline after the start tag.
    field = f'<textarea readonly aria-label="Edited text">\n{escape_attribute(text)}</textarea>'
    return _render_pane(field, text, original)


@lru_cache(maxsize=1024)  # a slider move leaves all but one or two segments as they were
def _render_unchanged_text(
    text: str, offset: int, annotations: Annotations, scroll_class: str
) -> str:
    def iterate_parts() -> Iterator[str]:
        position = 0
        for start, end in get_word_spans(text):
            classes = annotations.get_classes((offset + start, offset + end))
            yield escape(text[position:start])
            yield _render_element(escape(text[start:end]), offset + start, classes, scroll_class)
            position = end
        yield escape(text[position:])

    return "".join(iterate_parts())


def _render_element(markup: str, offset: int, classes: list[str], scroll_class: str) -> str:
    if not classes:
        return f'<span data-offset="{offset}">{markup}</span>'
    names = [*classes, "scroll-target"] if scroll_class in classes else classes
    class_list = " ".join(f"steerlib-{name}" for name in names)
    return f'<span data-offset="{offset}" class="{class_list}">{markup}</span>'


def _render_pane(markup: str, text: str, original: str) -> str:
    size_class = " steerlib-large" * (len(original) <= MAX_LARGE_TYPE_CHARACTERS)
    return (
        f'<div class="tex2jax_ignore mathjax_ignore{size_class}" '
        f'data-text="{escape_attribute(json.dumps(text))}">{markup}</div>'
    )
