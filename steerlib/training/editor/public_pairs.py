"""Sentence pairs from two crowd-written corpora, and the model-labelled list of clean ones."""

import json
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from steerlib.text.sentences import find_sentence_spans
from steerlib.training.rewrites import DATA_DIRECTORY, compute_checksum

_POLARITIES = {"Positive", "Negative"}


class TextPair(NamedTuple):
    text: str
    rewrite: str
    to_positive: bool

    @property
    def checksum(self) -> str:
        return compute_checksum(f"{self.text}\n{self.rewrite}")


def read_cebab_pairs(path: Path) -> list[TextPair]:
    """Return CEBaB's training reviews in which a crowd worker inverted one aspect's polarity."""
    with zipfile.ZipFile(path) as archive:
        rows = json.loads(archive.read("CEBaB-v1.1/train_inclusive.json"))
    originals = {row["original_id"]: row for row in rows if row["is_original"]}
    return [
        TextPair(original["description"], row["description"], after == "Positive")
        for row in rows
        if not row["is_original"] and (original := originals.get(row["original_id"]))
        for aspect in [f"{row['edit_type']}_aspect_majority"]
        if {original[aspect], after := row[aspect]} == _POLARITIES
    ]


def align_sentences(pairs: Iterable[TextPair]) -> Iterator[TextPair]:
    """Yield the changed sentences of the pairs whose two texts have equally many sentences."""
    for pair in pairs:
        old, new = ([text[a:b] for a, b in find_sentence_spans(text)] for text in pair[:2])
        if len(old) == len(new):
            aligned = zip(old, new, strict=True)
            yield from (TextPair(a, b, pair.to_positive) for a, b in aligned if a != b)


def select_clean_pairs(pairs: Iterable[TextPair]) -> list[TextPair]:
    """Return the sentence pairs that meet the standard of the model-written rewrites."""
    checksums = set((DATA_DIRECTORY / "clean_public_pairs.txt").read_text("utf-8").split())
    return [pair for pair in dict.fromkeys(align_sentences(pairs)) if pair.checksum in checksums]
