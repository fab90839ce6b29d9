"""The frozen, model-written sentences that measure a sentiment model."""

import csv
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import NamedTuple

_DATA_DIRECTORY = files(__package__).joinpath("data")
SHORT_SENTENCES = _DATA_DIRECTORY.joinpath("short_sentences.tsv")
OPINION_SENTENCES = _DATA_DIRECTORY.joinpath("opinion_sentences.tsv")
TUNING_OPINION_SENTENCES = _DATA_DIRECTORY.joinpath("opinion_sentences_tuning.tsv")


class ShortText(NamedTuple):
    kind: str  # "plain", "negation", "contrast" or "neutral"
    label: str
    text: str


class OpinionSentence(NamedTuple):
    split: str  # "unseen" if `word` gets no word-level supervision in training, else "seen"
    part_of_speech: str
    label: str
    word: str  # the sentence's only opinion word
    text: str


def read_short_texts(file: Traversable = SHORT_SENTENCES) -> list[ShortText]:
    """Return the sentences that measure accuracy on short texts."""
    return [ShortText(**row) for row in _read_rows(file)]


def read_opinion_sentences(file: Traversable = OPINION_SENTENCES) -> list[OpinionSentence]:
    """Return the sentences that measure the post's edit."""
    return [OpinionSentence(**row) for row in _read_rows(file)]


def read_held_out_words() -> frozenset[str]:
    """Return the "unseen" opinion words, which training removes from all swaps and word labels."""
    sentences = read_opinion_sentences() + read_opinion_sentences(TUNING_OPINION_SENTENCES)
    return frozenset(sentence.word for sentence in sentences if sentence.split == "unseen")


def _read_rows(file: Traversable) -> list[dict[str, str]]:
    return list(csv.DictReader(file.read_text("utf-8").splitlines(), delimiter="\t"))
