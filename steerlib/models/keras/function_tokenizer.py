"""A tokenizer around an `IdFunction`, for which a word may be several tokens.

The ids are always the function's own for the whole text. To find each token's word, the function
is also called on each chunk between spaces and on each word, and those ids are aligned.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from steerlib.arrays import Ids
from steerlib.models.base import Encoding
from steerlib.models.keras.alignment import TAG_PATTERN
from steerlib.models.keras.id_function import IdFunction
from steerlib.models.keras.inputs import PaddingConfig
from steerlib.models.keras.word_tokenizer import MAX_CACHED_CHARACTERS, MAX_CACHED_CHUNKS
from steerlib.models.tokenizer import PaddedSequence
from steerlib.text.tokenization import Span, get_word_spans, is_word
from steerlib.text.vocabulary import Vocabulary

type OwnedToken = tuple[int, int]  # token id, word index (-1 for none)

MAX_LOOKAHEAD_TOKENS = 256
# A chunk keeps one leading space, which byte-level BPE encodes with the word.
_CHUNK = re.compile(rf"\s?(?:{TAG_PATTERN}|\S)+|\s")


@dataclass(frozen=True)
class SequenceFormat:
    """What the function adds to, and removes from, the tokens of a text."""

    special_ids: Sequence[int]  # those of the empty text, and padding
    max_token_count: int | None = None  # without special tokens; None if it never truncates


class _Chunk(NamedTuple):
    spans: list[Span]
    known: list[bool]
    tokens: list[OwnedToken]


class FunctionTokenizer:
    """Its token ids include special tokens and are already truncated."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        function: IdFunction,
        padding: PaddingConfig,
        sequence_format: SequenceFormat,
    ):
        self.vocabulary = vocabulary
        self.function = function
        self.padding = padding
        self.sequence_format = sequence_format
        self._chunk_cache: dict[str, _Chunk] = {}

    def encode(self, text: str) -> Encoding:
        return self.encode_batch([text])[0]

    def encode_batch(self, texts: Sequence[str]) -> list[Encoding]:
        """Tokenize `texts` with batched calls of the function."""
        chunks = self._get_chunks(chunk for text in texts for chunk in _CHUNK.findall(text))
        sequences = zip(texts, self.compute_sequences(texts), strict=True)
        return [self._build_encoding(text, token_ids, chunks) for text, token_ids in sequences]

    def get_token_ids(self, text: str) -> Ids:
        return self.compute_sequences([text])[0]

    def pad(self, token_ids: Ids) -> PaddedSequence:
        return self.padding.pad(token_ids)

    def is_in_vocabulary(self, word: str) -> bool:
        """Return whether `word` has tokens, none of which is the unknown token."""
        if word in self.vocabulary.index:
            return True
        chunks = self._get_chunks(_CHUNK.findall(word)).values()
        return all(all(chunk.known) for chunk in chunks)

    def compute_sequences(self, texts: Sequence[str]) -> list[Ids]:
        """Return the token ids of each text, from which `pad` restores the function's row."""
        config, size = self.padding, len(self.vocabulary)
        if config.length is None:  # in a batch, the padding would depend on the other texts
            rows = [self.function.compute_rows([text])[0] for text in texts]
        else:
            rows = self.function.compute_rows(texts)
        sequences = []
        for ids, mask in rows:
            if config.length not in (None, len(ids)) or not ((ids >= 0) & (ids < size)).all():
                raise ValueError(
                    f"`vectorizer` must return {config.length or 'any number of'} ids in "
                    f"range({size}). Received: {len(ids)} ids up to {ids.max(initial=0)}"
                )
            sequence = np.where(mask, ids, ids - size)
            if config.length is not None:
                side: Literal["f", "b"] = "f" if config.padding == "pre" else "b"
                sequence = np.trim_zeros(sequence - config.padding_id, side) + config.padding_id
            sequences.append(sequence)
        return sequences

    def _build_encoding(self, text: str, token_ids: Ids, chunks: dict[str, _Chunk]) -> Encoding:
        spans: list[Span] = []
        known: list[bool] = []
        estimate: list[OwnedToken] = []
        for match in _CHUNK.finditer(text):
            chunk, offset, first = chunks[match[0]], match.start(), len(spans)
            spans += [(offset + start, offset + end) for start, end in chunk.spans]
            known += chunk.known
            estimate += [(i, first + owner if owner >= 0 else -1) for i, owner in chunk.tokens]

        is_content = (token_ids >= 0) & ~np.isin(token_ids, self.sequence_format.special_ids)
        content = token_ids[is_content].tolist()
        # Alignment starts from the end of the text that truncation keeps.
        step = -1 if self.padding.truncating == "pre" else 1
        word_indices = np.full(len(token_ids), -1, np.int32)
        word_indices[is_content] = assign_tokens(content[::step], estimate[::step], spans)[::step]

        read, owners = range(len(spans)), word_indices[word_indices >= 0]
        if len(estimate) > len(content) == self.sequence_format.max_token_count and len(owners):
            read = read[owners.min() :] if step < 0 else read[: owners.max() + 1]
        words = tuple(text[start:end] for start, end in spans)
        arrays = token_ids, np.array(known, bool)
        return Encoding(
            text, words, *arrays, read, word_indices, tuple(spans), self.vocabulary.index
        )

    def _get_chunks(self, texts: Iterable[str]) -> dict[str, _Chunk]:
        """Return the words and tokens of each distinct chunk."""
        if len(self._chunk_cache) > MAX_CACHED_CHUNKS:
            self._chunk_cache = {}
        cache, distinct = self._chunk_cache, dict.fromkeys(texts)
        spans = {text: get_word_spans(text) for text in distinct if text not in cache}
        words = {
            text: [text[start - text[start - 1 : start].isspace() : end] for start, end in value]
            for text, value in spans.items()
        }
        pieces = list({*spans, *(word for value in words.values() for word in value)})
        content_ids = compute_content_ids(self.function, pieces, self.sequence_format.special_ids)
        ids = dict(zip(pieces, content_ids, strict=True))
        added, unknown_id = {}, self.vocabulary.unknown_id
        for text, value in words.items():
            estimate = [(i, index) for index, word in enumerate(value) for i in ids[word]]
            owners = assign_tokens(ids[text], estimate, spans[text])
            # Some functions drop unknown words, and many drop punctuation.
            known = [unknown_id not in ids[w] if ids[w] else not is_word(w) for w in value]
            added[text] = _Chunk(spans[text], known, list(zip(ids[text], owners, strict=True)))
        cache.update(item for item in added.items() if len(item[0]) <= MAX_CACHED_CHARACTERS)
        return {text: added[text] if text in added else cache[text] for text in distinct}


def compute_content_ids(
    function: IdFunction, texts: Sequence[str], special_ids: Sequence[int]
) -> list[list[int]]:
    """Return the ids of each text, without padding and special tokens."""
    content_ids = []
    for first in range(0, len(texts), 4096):  # bounds the padded rows in memory
        for ids, mask in function.compute_rows(texts[first : first + 4096]):
            for special_id in special_ids:
                mask = mask & (ids != special_id)
            content_ids.append(ids[mask].tolist())
    return content_ids


def assign_tokens(
    token_ids: Sequence[int], estimate: Sequence[OwnedToken], spans: Sequence[Span]
) -> list[int]:
    """Return the word index of each token, from an `estimate` of the same sequence.

    After a mismatch, matching resumes at the nearest common token. Unlike a longest-match diff,
    this cannot jump to another repetition of a phrase.
    """
    owners: list[int] = []
    cursor = 0
    while (index := len(owners)) < len(token_ids):
        if cursor < len(estimate) and estimate[cursor][0] == token_ids[index]:
            owners.append(estimate[cursor][1])
            cursor += 1
            continue
        window = estimate[cursor : cursor + MAX_LOOKAHEAD_TOKENS]
        offsets = {token_id: offset for offset, (token_id, _) in reversed(list(enumerate(window)))}
        upcoming = token_ids[index : index + MAX_LOOKAHEAD_TOKENS]
        token_count, skipped_count = min(
            ((count, offsets[i]) for count, i in enumerate(upcoming) if i in offsets),
            key=sum,
            default=(len(upcoming), len(upcoming) + 1),
        )
        words = list(dict.fromkeys(owner for _, owner in window[:skipped_count] if owner >= 0))
        # The longest words get one token each, and the longest of all gets the rest.
        longest = sorted(words, key=lambda word: spans[word][0] - spans[word][1])
        selected = (longest + longest[:1] * token_count)[:token_count]
        owners += sorted(selected, key=words.index) if words else [-1] * token_count
        cursor += skipped_count
    return owners
