"""Map a vectorizer's terms, which it may have rewritten, to character spans of the text."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

from steerlib.text.tokenization import Span

TAG_PATTERN = r"<[^<>]{1,200}>"
_TAG = re.compile(TAG_PATTERN)
_TRIMMED_WORD = re.compile(r"[^\W_](?:\S*[^\W_])?")
_MAX_LOOKAHEAD_CHARACTERS = 2000


def align_terms(text: str, terms: Sequence[str]) -> list[Span]:
    """Return a span of `text` for each term, in order and without overlap.

    A term may differ from its source in case, accents and removed punctuation. One that is
    spelled differently, as "num" for "1999", gets the text between its neighbors.
    """
    folded_text, folded_terms = _fold_text(text), list(map(_fold_text, terms))
    # The "i" of "<i>I" is the second one, unless the vectorizer keeps tags as terms.
    without_tags = _TAG.sub(lambda tag: "<" * len(tag[0]), folded_text)
    variants = dict.fromkeys([without_tags, folded_text])
    source, spans = min(
        ((variant, _find_terms(variant, folded_terms)) for variant in variants),
        key=lambda attempt: attempt[1].count(None),
    )
    return _extend_to_word_ends(text, _fill_missing_spans(source, spans))


def _fold_text(text: str) -> str:
    """Remove case and accents from `text`, preserving its length."""
    return text.lower() if text.isascii() else "".join(map(_fold_character, text))


@lru_cache(maxsize=1 << 12)
def _fold_character(character: str) -> str:
    return unicodedata.normalize("NFKD", character.replace("’", "'"))[0].lower()[0]


def _find_terms(text: str, terms: Sequence[str]) -> list[Span | None]:
    spans, cursor = [], 0
    for term in terms:
        spans.append(span := _find_term(text, term, cursor))
        cursor = span[1] if span else cursor
    return spans


def _find_term(text: str, term: str, cursor: int) -> Span | None:
    """Return the first match of `term` at the start of a word, ignoring punctuation."""
    if not term:
        return cursor, cursor
    start = cursor - 1
    while (start := text.find(term[0], start + 1, cursor + _MAX_LOOKAHEAD_CHARACTERS)) >= 0:
        if start > cursor and term[0].isalnum() and text[start - 1].isalnum():
            continue
        if text.startswith(term, start):
            return start, start + len(term)
        matched_count = 0
        for index in range(start, min(start + _MAX_LOOKAHEAD_CHARACTERS, len(text))):
            if text[index] == term[matched_count]:
                matched_count += 1
            elif text[index].isalnum() or text[index] == " ":
                break
            if matched_count == len(term):
                return start, index + 1
    return None


def _fill_missing_spans(text: str, matches: Sequence[Span | None]) -> list[Span]:
    """Divide the words between two matches among the unmatched terms between them."""
    spans: list[Span] = []
    for is_missing, group in groupby(matches, key=lambda span: span is None):
        if not is_missing:
            spans += filter(None, group)
            continue
        count = len(list(group))
        start = spans[-1][1] if spans else 0
        next_match = matches[len(spans) + count] if len(spans) + count < len(matches) else None
        end = next_match[0] if next_match else len(text)
        words = [word.span() for word in _TRIMMED_WORD.finditer(text, start, end)] or [(start, end)]
        last_end = words[-1][1]
        spans += (words + [(last_end, last_end)] * count)[:count]
        spans[-1] = spans[-1][0], last_end  # one term may replace several words
    return spans


def _extend_to_word_ends(text: str, spans: Sequence[Span]) -> list[Span]:
    """Extend the span of a stem to the end of its word."""
    limits = [start for start, _ in spans[1:]] + [len(text)]
    extended = []
    for (start, end), limit in zip(spans, limits, strict=False):
        while start < end < limit and all(map(_is_word_character, text[end - 1 : end + 1])):
            end += 1
        extended.append((start, end))
    return extended


def _is_word_character(character: str) -> bool:
    return character.isalnum() or unicodedata.combining(character) > 0
