"""The user's inputs to the studio, and how their spans follow a change to the text."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property
from operator import itemgetter

from steerlib.editing.registry import DEFAULT_EDITOR
from steerlib.text.span_edits import SpanEdit
from steerlib.text.tokenization import Span, get_word_spans, split_words

MIN_SHARED_WORD_RATIO = 0.5  # of the shorter text; below this, a text is new rather than revised


@dataclass(frozen=True)
class Settings:
    """One entry of the undo history. Every span indexes `text`.

    Attributes:
        text: The text to explain and steer.
        target: The target class. None means the second likeliest class of `text`.
        other: The class at the slider's other end. None means the likeliest besides the target.
        method: The editor's name.
        kept_spans: Words that no edit may change.
        overrides: The user's replacements, each with the class that it steers toward.
        selected_span: The selected word. None means the word that most opposes the target.
        is_demo: Whether a demo set `target`, which then does not apply to a new text.
    """

    text: str
    target: str | None = None
    other: str | None = None
    method: str = DEFAULT_EDITOR
    kept_spans: tuple[Span, ...] = ()
    overrides: tuple[tuple[str, SpanEdit], ...] = ()
    selected_span: Span | None = None
    is_demo: bool = False

    def get_overrides(self, label: str) -> tuple[SpanEdit, ...]:
        """Return the user's replacements toward class `label`."""
        return tuple(edit for edit_label, edit in self.overrides if edit_label == label)

    def with_text(self, text: str) -> "Settings":
        """Return the settings for `text`, with each span whose words are still in it."""
        alignment = WordAlignment(self.text, text)
        kept_spans = tuple(filter(None, map(alignment.map_span, self.kept_spans)))
        overrides = tuple(
            (label, SpanEdit(*span, text[slice(*span)], edit.new))
            for label, edit in self.overrides
            if (span := alignment.map_span((edit.start, edit.end)))
        )
        replaces_demo = self.is_demo and not alignment.index_map
        return replace(
            self,
            text=text,
            target=None if replaces_demo else self.target,
            kept_spans=kept_spans,
            overrides=overrides,
            selected_span=self.selected_span and alignment.map_span(self.selected_span),
            is_demo=self.is_demo and not replaces_demo,
        )


class WordAlignment:
    """Matches the words of two versions of a text. Nothing is computed until it is queried."""

    def __init__(self, old_text: str, new_text: str):
        self.old_text, self.new_text = old_text, new_text

    @cached_property
    def index_map(self) -> dict[int, int]:
        """The new index of each old word that remains. Empty if the texts are unrelated."""
        old, new = split_words(self.old_text), split_words(self.new_text)
        prefix = _count_common_prefix(old, new)
        suffix = _count_common_prefix(old[prefix:][::-1], new[prefix:][::-1])
        old_stop, new_stop = len(old) - suffix, len(new) - suffix
        matcher = SequenceMatcher(None, old[prefix:old_stop], new[prefix:new_stop])
        blocks = [(0, 0, prefix), (old_stop, new_stop, suffix)]
        blocks += [(prefix + a, prefix + b, size) for a, b, size in matcher.get_matching_blocks()]
        index_map = {a + i: b + i for a, b, size in blocks for i in range(size)}
        is_related = len(index_map) >= MIN_SHARED_WORD_RATIO * min(len(old), len(new))
        return index_map if is_related else {}

    @cached_property
    def _word_spans(self) -> tuple[list[Span], list[Span]]:
        return get_word_spans(self.old_text), get_word_spans(self.new_text)

    def map_span(self, span: Span) -> Span | None:
        """Return the span of `new_text` that has the same words as `span`, if one has."""
        (start, end), (old_spans, new_spans) = span, self._word_spans
        first = bisect_right(old_spans, start, key=itemgetter(1))
        last = bisect_left(old_spans, end, key=itemgetter(0)) - 1
        if last < first:  # an insertion point moves with the word that it touches
            touches_next = first < len(old_spans) and old_spans[first][0] == start
            first = last = first if touches_next else max(last, 0)
        if first not in self.index_map or last not in self.index_map:
            return None
        new_start = start + new_spans[self.index_map[first]][0] - old_spans[first][0]
        new_end = end + new_spans[self.index_map[last]][1] - old_spans[last][1]
        is_same = self.new_text[new_start:new_end].split() == self.old_text[start:end].split()
        is_valid = 0 <= new_start <= new_end <= len(self.new_text)
        return (new_start, new_end) if is_same and is_valid else None


def _count_common_prefix(old: list[str], new: list[str]) -> int:
    length = min(len(old), len(new))
    return next((index for index in range(length) if old[index] != new[index]), length)
