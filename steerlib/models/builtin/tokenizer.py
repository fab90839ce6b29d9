"""The word-level tokenizer of the built-in classifiers."""

import numpy as np

from steerlib.arrays import Ids
from steerlib.models.base import Encoding
from steerlib.models.tokenizer import PaddedSequence
from steerlib.text.tokenization import normalize_word, split_words
from steerlib.text.vocabulary import Vocabulary

MAX_CACHE_SIZE = 1 << 17
MAX_CACHED_WORD_LENGTH = 40


class _TokenIdCache(dict[str, int]):
    """Maps words as typed to ids, so that a repeated word costs one dictionary lookup."""

    def __init__(self, vocabulary: Vocabulary):
        self.vocabulary = vocabulary

    def __missing__(self, word: str) -> int:
        if len(self) >= MAX_CACHE_SIZE:
            self.clear()
        token_id = self.vocabulary.index.get(normalize_word(word), self.vocabulary.unknown_id)
        if len(word) < MAX_CACHED_WORD_LENGTH:
            self[word] = token_id
        return token_id


class WordTokenizer:
    """One token for each item of `split_words`. It never truncates."""

    def __init__(self, vocabulary: Vocabulary):
        self.vocabulary = vocabulary
        self._cache = _TokenIdCache(vocabulary)

    def encode(self, text: str) -> Encoding:
        words = split_words(text)
        ids = self._look_up_ids(words)
        known, index = ids != self.vocabulary.unknown_id, self.vocabulary.index
        return Encoding(text, tuple(words), ids, known, range(len(ids)), vocabulary_words=index)

    def get_token_ids(self, text: str) -> Ids:
        return self._look_up_ids(split_words(text))

    def pad(self, token_ids: Ids) -> PaddedSequence:
        # Length buckets with at most 1/8 padding let texts share batches and compiled kernels.
        step = max(8, 1 << max(len(token_ids).bit_length() - 4, 0))
        padded = np.zeros(max(-(-len(token_ids) // step), 1) * step, np.int32)
        padded[: len(token_ids)] = token_ids
        all_tokens = slice(0, len(token_ids))
        return PaddedSequence(padded, all_tokens, all_tokens)

    def _look_up_ids(self, words: list[str]) -> Ids:
        return np.fromiter(map(self._cache.__getitem__, words), np.int32, len(words))
