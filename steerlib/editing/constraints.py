"""What an editor may not do to a text."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field
from operator import itemgetter

from steerlib.text.grammar import normalize_phrase
from steerlib.text.span_edits import SpanEdit
from steerlib.text.tokenization import Span, get_normalized_words, get_word_spans


@dataclass(frozen=True)
class Constraints:
    """The limits on the edits of one text.

    Attributes:
        max_edits: The budget.
        locked_spans: Sorted, disjoint spans that no edit may touch: `keep` and protected spans.
        excluded_substitutions: For each normalized phrase, replacements that must not be made.
    """

    max_edits: int
    locked_spans: tuple[Span, ...] = ()
    excluded_substitutions: Mapping[str, Set[str]] = field(default_factory=dict)

    def is_excluded(self, edit: SpanEdit) -> bool:
        """Return whether `edit` repeats a substitution of an earlier alternative."""
        if not self.excluded_substitutions:
            return False
        excluded = self.excluded_substitutions.get(normalize_phrase(edit.old), ())
        return normalize_phrase(edit.new) in excluded

    def modifies_locked_span(self, text: str, edit: SpanEdit) -> bool:
        """Return whether `edit` overlaps a locked span of `text`, or joins a word onto one."""
        first = bisect_left(self.locked_spans, edit.start, key=itemgetter(1))
        for start, end in self.locked_spans[first : first + 3]:
            if start < edit.end and edit.start < end:
                return True
            if end == edit.start:
                following = edit.new + text[edit.end : edit.end + 1]
                if following[:1].isalnum() and not text[end : end + 1].isalnum():
                    return text[end - 1] != ">"  # a word may follow a tag directly
            if start == edit.end:
                preceding = text[edit.start - 1 : edit.start] + edit.new
                if preceding[-1:].isalnum() and not text[start - 1 : start].isalnum():
                    return text[start] != "<"
        return False


def find_keep_spans(text: str, keep: Iterable[str | Span], *, strict: bool) -> list[Span]:
    """Return the spans of `text` that `keep` selects. A phrase matches regardless of case.

    Args:
        text: The text.
        keep: Phrases and `(start, end)` spans.
        strict: If false, ignore an absent phrase and clip a span to the text, so that one `keep`
            can apply to many texts.

    Raises:
        ValueError: A span is reversed; or, if `strict`, a phrase or span is not in the text.
    """
    spans, phrases = [], []
    for item in keep:
        if isinstance(item, str):
            phrases.append(item)
            continue
        start, end = item
        if not 0 <= start < end or (strict and end > len(text)):
            raise ValueError(
                f"`keep` span ({start}, {end}) is invalid for a text of {len(text)} characters"
            )
        if start < len(text):
            spans.append((start, min(end, len(text))))
    if not phrases:
        return spans
    words, word_spans = get_normalized_words(text), get_word_spans(text)
    for phrase in phrases:
        if not (phrase_words := get_normalized_words(phrase)):
            continue
        matches = [
            (word_spans[index][0], word_spans[index + len(phrase_words) - 1][1])
            for index, word in enumerate(words)
            if word == phrase_words[0] and words[index : index + len(phrase_words)] == phrase_words
        ]
        if strict and not matches:
            raise ValueError(f"`keep` phrase {phrase!r} does not occur in the text")
        spans += matches
    return spans


def merge_spans(spans: Iterable[Span]) -> tuple[Span, ...]:
    """Return the union of `spans` as sorted, disjoint, non-adjacent spans."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], end)
        else:
            merged.append((start, end))
    return tuple(merged)
