"""The mapping between a model's tokens and their ids."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from steerlib.arrays import Mask
from steerlib.text.tokenization import is_alphabetic, is_word


class Vocabulary:
    """`words[token_id]` is the token whose embedding is row `token_id`; `index` is the inverse.

    Args:
        words: The tokens in id order, each as an edit would write it.
        unknown_id: The id of out-of-vocabulary tokens.
        reserved_ids: The ids that represent no word, such as padding or a start token.
    """

    def __init__(
        self, words: Iterable[str], unknown_id: int = 1, reserved_ids: Iterable[int] = (0, 1)
    ):
        self.words = tuple(words)
        self.unknown_id = unknown_id
        self.reserved_ids = tuple(sorted({unknown_id, *reserved_ids}))
        self.index = dict(zip(self.words, range(len(self.words)), strict=True))
        for token_id in self.reserved_ids:
            if self.index.get(self.words[token_id]) == token_id:
                del self.index[self.words[token_id]]

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def word_mask(self) -> Mask:
        """True for words and numbers; false for punctuation and reserved ids."""
        return self._build_mask(map(is_word, self.words))

    @cached_property
    def candidate_mask(self) -> Mask:
        """True for tokens that an edit may write: no punctuation, numbers or `New_York`."""
        return self._build_mask(map(is_alphabetic, self.words))

    def _build_mask(self, flags: Iterable[bool]) -> Mask:
        mask = np.fromiter(flags, bool, len(self))
        mask[list(self.reserved_ids)] = False
        return mask
