"""Sentence segmentation with character spans."""

from collections.abc import Iterator

import regex

from steerlib.text.tokenization import Span

MAX_SENTENCE_CHARACTERS = 400

_BOUNDARY = regex.compile(
    r"""
    (?<!\s)\s*+(?:<[bB][rR]\s*/?>\s*+)++            # line-break tags
    | (?<!\s)[^\S\n]*+\n(?:\s*+(?!\p{Ll})|[^\S\n]*+\n\s*+)  # a line break, unless it wraps a line
    | (?<=[.!?]["'”’)]?|[。！？])
      (?<!\b(?:Mr|Mrs|Ms|Dr|St|Jr|Sr|Lt|Col|Sgt|Capt|Prof|[vV]s|e\.g|i\.e|(?!I)\p{Lu})\.)
      (?!(?<=\.\.|[!?]["'”’)])\s++\p{Ll})           # an ellipsis or a quotation inside a sentence
      \s++(?:<[bB][rR]\s*/?>\s*+)*+
    | (?<=[。！？])
    """,
    regex.VERBOSE,
)
# Split points for a sentence that is too long, in order of preference. Each finds the last one.
_SPLIT_POINTS = [
    regex.compile(pattern, regex.REVERSE)
    for pattern in (r"[.!?…]+(?=\s|\p{L})", r"[;:]\s|\s-+\s", r",\s", r"\s")
]


def find_sentence_spans(text: str) -> list[Span]:
    """Return the spans of the sentences of `text`, without the whitespace and tags between them.

    A sentence longer than `MAX_SENTENCE_CHARACTERS` is split at punctuation or whitespace.
    """
    spans: list[Span] = []
    start = 0
    for end, next_start in [*(match.span() for match in _BOUNDARY.finditer(text)), (len(text), 0)]:
        for first, last in _split_long_span(text, start, end):
            piece = text[first:last]
            if piece.strip():
                spans.append((last - len(piece.lstrip()), first + len(piece.rstrip())))
        start = next_start
    return spans


def _split_long_span(text: str, start: int, end: int) -> Iterator[Span]:
    while end - start > MAX_SENTENCE_CHARACTERS:
        first = start + MAX_SENTENCE_CHARACTERS // 5
        last = min(start + MAX_SENTENCE_CHARACTERS, end - MAX_SENTENCE_CHARACTERS // 5)
        matches = (pattern.search(text, first, last) for pattern in _SPLIT_POINTS)
        split = next((match.end() for match in matches if match), last)
        yield start, split
        start = split
    yield start, end
