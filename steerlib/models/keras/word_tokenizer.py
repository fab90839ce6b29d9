"""A tokenizer with one token per term, which records each term's span in the text."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Protocol

import numpy as np

from steerlib.arrays import Ids
from steerlib.models.base import Encoding
from steerlib.models.keras.alignment import TAG_PATTERN, align_terms
from steerlib.models.keras.inputs import PaddingConfig
from steerlib.models.tokenizer import PaddedSequence
from steerlib.text.vocabulary import Vocabulary

type Token = tuple[int, int, str]  # start, end, term

MAX_CACHED_CHUNKS = 1 << 17
MAX_CACHED_CHARACTERS = 80  # of one chunk or text
# A tag is not split, since standardizers often remove "<br />". TensorFlow's spaces are ASCII.
_CHUNK = re.compile(rf"(?:{TAG_PATTERN}|\S)+", re.ASCII)
_CHARACTER = re.compile(r".", re.DOTALL)


class Splitter(Protocol):
    """The user's preprocessing, up to the vocabulary lookup."""

    @property
    def is_context_free(self) -> bool:
        """Whether a chunk between spaces gives the same terms in any text."""

    @property
    def is_character_level(self) -> bool:
        """Whether each character is a term."""

    def split_texts(self, texts: Sequence[str]) -> list[list[str]]:
        """Return the terms of each text."""


class WordTokenizer:
    """Splits each distinct chunk between spaces once, and caches its terms and their spans.

    A splitter that is not context-free also splits the whole text, and that result is used.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        splitter: Splitter,
        padding: PaddingConfig,
        drops_unknown: bool = False,
    ):
        self.vocabulary = vocabulary
        self.splitter = splitter
        self.padding = padding
        self.drops_unknown = drops_unknown
        # A custom split can return empty terms, which Keras maps to the padding id.
        self._term_ids = {"": 0, **vocabulary.index}
        self._chunk_cache: dict[str, list[Token]] = {}
        self._tokenize_cached = lru_cache(1 << 14)(self._tokenize_uncached)

    def encode(self, text: str) -> Encoding:
        tokens = self._tokenize(text)
        ids = self.look_up_ids(term for _, _, term in tokens)
        spans = tuple((start, end) for start, end, _ in tokens)
        words = tuple(text[start:end] for start, end in spans)
        read = range(len(ids))[self.pad(ids).read]
        known = ids != self.vocabulary.unknown_id
        return Encoding(text, words, ids, known, read, None, spans, self.vocabulary.index)

    def get_token_ids(self, text: str) -> Ids:
        return self.look_up_ids(term for _, _, term in self._tokenize(text))

    def pad(self, token_ids: Ids) -> PaddedSequence:
        return self.padding.pad(token_ids)

    def look_up_ids(self, terms: Iterable[str]) -> Ids:
        """Return the id of each term that is not dropped."""
        get_id, unknown_id = self._term_ids.get, self.vocabulary.unknown_id
        if self.drops_unknown:
            terms = filter(self._term_ids.__contains__, terms)
        return np.array([get_id(term, unknown_id) for term in terms], np.int32)

    def _tokenize(self, text: str) -> list[Token]:
        is_short = len(text) <= MAX_CACHED_CHARACTERS
        return self._tokenize_cached(text) if is_short else self._tokenize_uncached(text)

    def _tokenize_uncached(self, text: str) -> list[Token]:
        if len(self._chunk_cache) > MAX_CACHED_CHUNKS:
            self._chunk_cache = {}
        cache, splitter = self._chunk_cache, self.splitter
        chunks = list((_CHARACTER if splitter.is_character_level else _CHUNK).finditer(text))
        missing = list({chunk[0]: None for chunk in chunks if chunk[0] not in cache})
        whole_text = [] if splitter.is_context_free or text in cache else [text]
        terms = splitter.split_texts(missing + whole_text) if missing or whole_text else []
        added = {chunk: _locate_terms(chunk, terms[index]) for index, chunk in enumerate(missing)}
        cache.update(item for item in added.items() if len(item[0]) <= MAX_CACHED_CHARACTERS)

        tokens = [
            (chunk.start() + start, chunk.start() + end, term)
            for chunk in chunks
            for start, end, term in (added if chunk[0] in added else cache)[chunk[0]]
        ]
        if whole_text:
            tokens = self._correct_tokens(text, tokens, terms[-1])
        if self.drops_unknown:
            tokens = [token for token in tokens if token[2] in self._term_ids]
        return tokens

    def _correct_tokens(self, text: str, estimate: list[Token], terms: list[str]) -> list[Token]:
        """Return tokens for `terms`, reusing the spans of `estimate` where its terms match."""
        estimated_terms = [term for _, _, term in estimate]
        # A split function may truncate. The remaining tokens are then reported as not read.
        is_full = len(terms) == self.padding.length and self.padding.truncating == "post"
        if estimated_terms[: len(terms) if is_full else None] == terms:
            return estimate
        tokens = []
        matcher = SequenceMatcher(None, estimated_terms, terms)
        for operation, first, last, start, stop in matcher.get_opcodes():
            if operation == "equal":
                tokens += estimate[first:last]
            else:
                left = estimate[first - 1][1] if first else 0
                right = estimate[last][0] if last < len(estimate) else len(text)
                tokens += _locate_terms(text[left:right], terms[start:stop], left)
        return tokens


def _locate_terms(text: str, terms: Sequence[str], offset: int = 0) -> list[Token]:
    if terms == [text.lower()] and text.isascii():
        return [(offset, offset + len(text), terms[0])]
    spans = zip(align_terms(text, terms), terms, strict=True)
    return [(offset + start, offset + end, term) for (start, end), term in spans]
