"""Write an editor's words back into the text, so that spacing never counts as a change."""

from collections.abc import Sequence

from steerlib.models.base import Encoding
from steerlib.text.span_edits import SpanEdit, apply_edits


def replace_words(encoding: Encoding, words: Sequence[str]) -> str:
    swaps = zip(encoding.spans, encoding.words, words, strict=True)
    return apply_edits(
        encoding.text, [SpanEdit(*span, old, new) for span, old, new in swaps if new != old]
    )
