"""Read the model-written rewrites in `steerlib/training/data`; `data/README.md` describes them."""

import csv
import hashlib
import json
from collections.abc import Iterable, Iterator
from importlib.resources import files
from typing import NamedTuple

from steerlib.text.sentences import find_sentence_spans
from steerlib.text.span_edits import SpanEdit, apply_edits, shift_edit

DATA_DIRECTORY = files("steerlib.training") / "data"


class Rewrite(NamedTuple):
    """A text and the edits that give it the opposite opinion. There may be none."""

    text: str
    edits: tuple[SpanEdit, ...]
    to_positive: bool

    @property
    def rewritten_text(self) -> str:
        return apply_edits(self.text, self.edits)


class ShortVariants(NamedTuple):
    """One short text in up to three polarities. A missing one is the empty string."""

    topic: str
    negative: str
    neutral: str  # lukewarm if the others are given, and otherwise a statement with no opinion
    positive: str


def compute_checksum(text: str) -> str:
    """Return the key of a text in the data files: the first 64 bits of its SHA-256."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def read_review_rewrites(reviews: Iterable[str]) -> list[Rewrite]:
    """Return the rewrites of those `reviews` that have one, in the order of the data file."""
    texts = {compute_checksum(review): review for review in reviews}
    lines = (DATA_DIRECTORY / "review_rewrites.jsonl").read_text("utf-8").splitlines()
    return [
        Rewrite(
            text,
            tuple(SpanEdit(start, end, text[start:end], new) for start, end, new in row["edits"]),
            row["target"] == "positive",
        )
        for row in map(json.loads, lines)
        if (text := texts.get(row["review"]))
    ]


def split_into_sentences(rewrite: Rewrite) -> Iterator[Rewrite]:
    """Yield each sentence with its edits. Sentences that one edit spans stay together."""
    spans: list[tuple[int, int]] = []
    for start, end in find_sentence_spans(rewrite.text):
        if spans and any(e.start < start and spans[-1][1] < e.end for e in rewrite.edits):
            start, _ = spans.pop()
        spans.append((start, end))
    for start, end in spans:
        edits = tuple(
            shift_edit(edit, -start)
            for edit in rewrite.edits
            if start <= edit.start and edit.end <= end
        )
        yield Rewrite(rewrite.text[start:end], edits, rewrite.to_positive)


def read_short_variants() -> list[ShortVariants]:
    """Return the short texts on films, products, food and services."""
    lines = (DATA_DIRECTORY / "short_variants.tsv").read_text("utf-8").splitlines()
    rows = csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
    return [ShortVariants(**row) for row in rows]
