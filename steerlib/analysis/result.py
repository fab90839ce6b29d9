"""The result of `survey`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from steerlib.display import DisplayMixin
from steerlib.editing.result import Steering


class WordAttribution(NamedTuple):
    word: str
    pull: float  # the mean attribution toward the class over the word's occurrences, in log-odds
    texts: int  # the number of texts that contain the word


class Swap(NamedTuple):
    old: str
    new: str
    target: str
    texts: int  # the number of flipped texts in which this substitution was made
    alone: int  # the number of those that needed no other edit


class FragileText(NamedTuple):
    row: int  # the text's index in the data set
    steering: Steering


@dataclass(frozen=True, repr=False)
class Survey(DisplayMixin):
    """A model's behavior over a data set. A notebook displays it as tables.

    Attributes:
        texts: The number of texts.
        words: For each class, the words that favor it, the strongest first.
        steered: The number of texts that the editor tried to flip.
        flipped: The number that it flipped.
        swaps: The substitutions that flipped texts, the most frequent first.
        fragile: The steered texts that one edit flips, the most confidently classified first.
    """

    texts: int
    words: Mapping[str, tuple[WordAttribution, ...]]
    steered: int
    flipped: int
    swaps: tuple[Swap, ...]
    fragile: tuple[FragileText, ...]
