"""The interface between the sentence editor's search and whatever writes the rewrites."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from steerlib.text.span_edits import SpanEdit

RESERVED_CHARACTERS = "{}|^~"  # the notation of the network
_NORMALIZATION = str.maketrans(
    f"’‘`´“”\t\n\r\xa0\x85{RESERVED_CHARACTERS}", "''''\"\"     " + "#" * len(RESERVED_CHARACTERS)
)


class SentenceInput(NamedTuple):
    """A request to rewrite one sentence.

    Attributes:
        sentence: The sentence as typed.
        target: "positive" or "negative" for English sentiment, and otherwise the class name.
        opposed: The start offsets of the words whose attribution opposes the target.
        required: The start offsets of the words that must change.
        locked: The phrases that must not change.
    """

    sentence: str
    target: str
    opposed: tuple[int, ...] = ()
    required: tuple[int, ...] = ()
    locked: tuple[str, ...] = ()


class Hypothesis(NamedTuple):
    """One rewrite, as edits of the normalized sentence. No edits means no change is needed."""

    edits: tuple[SpanEdit, ...]
    log_probability: float


class RewriteGenerator(Protocol):
    def generate(self, inputs: Sequence[SentenceInput], count: int) -> list[list[Hypothesis]]:
        """Return at most `count` rewrites of each input, the best first."""

    def generate_replacements(
        self, request: SentenceInput, word_end: int, count: int
    ) -> list[Hypothesis]:
        """Return rewrites that change the word from `request.required[0]` to `word_end`."""


def normalize_sentence(sentence: str) -> str:
    """Return `sentence` as the network reads it. Every character keeps its offset."""
    plain = sentence.translate(_NORMALIZATION)
    return plain.lower() if plain.isupper() and len(plain.lower()) == len(plain) else plain
