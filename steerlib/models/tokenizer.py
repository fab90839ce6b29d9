"""The tokenizer interface of the TensorFlow backends, and edits in token id space."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from steerlib.arrays import Ids
from steerlib.models.base import Encoding
from steerlib.text.vocabulary import Vocabulary


class PaddedSequence(NamedTuple):
    """A network input. `token_ids[columns]` equals `unpadded_ids[read]`."""

    token_ids: Ids
    columns: slice
    read: slice


class Tokenizer(Protocol):
    """Converts a text to token ids, and token ids to a network input."""

    vocabulary: Vocabulary

    def encode(self, text: str) -> Encoding:
        """Tokenize `text`, without padding, truncation or special tokens."""

    def get_token_ids(self, text: str) -> Ids:
        """Return `encode(text).token_ids`."""

    def pad(self, token_ids: Ids) -> PaddedSequence:
        """Pad or truncate `token_ids`. Only sequences of equal padded length share a batch."""


class Splice(NamedTuple):
    """Replace `token_ids[start:stop]` with `new`."""

    start: int
    stop: int
    new: Sequence[int]

    def apply_to(self, token_ids: Ids, first: int = 0, last: int | None = None) -> Ids:
        """Return `token_ids[first:last]` with the splice applied."""
        new = np.array(self.new, np.int32)
        return np.concatenate((token_ids[first : self.start], new, token_ids[self.stop : last]))
