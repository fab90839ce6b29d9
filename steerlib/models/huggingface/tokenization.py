"""Map a subword tokenizer's tokens to the user's words."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import regex

from steerlib.models.base import Encoding
from steerlib.text.tokenization import Span, get_word_spans
from steerlib.text.vocabulary import Vocabulary

CONTINUATION_PREFIX = "##"  # marks a token that is not a word by itself
_UNSPACED_SCRIPT = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]")


def replace_surrogates(text: str) -> str:
    """Replace each lone surrogate, which tokenizers reject, with one question mark."""
    return text.encode("utf-8", "replace").decode()


def build_vocabulary(tokenizer: Any) -> Vocabulary:
    """List the tokens. One is a word if the tokenizer reads its text, after a space, as itself."""
    backend = tokenizer.backend_tokenizer
    texts = backend.decode_batch([[i] for i in range(len(tokenizer))], skip_special_tokens=False)
    texts = [text.strip().removeprefix(CONTINUATION_PREFIX) for text in texts]
    sequences = tokenizer([f" {text}" for text in texts], add_special_tokens=False)["input_ids"]
    words = [
        text
        if ids == [token_id] or (ids[1:] == [token_id] and _UNSPACED_SCRIPT.match(text))
        else CONTINUATION_PREFIX + text
        for token_id, (text, ids) in enumerate(zip(texts, sequences, strict=True))
    ]
    special_ids = tokenizer.all_special_ids or [0]
    unknown_id = special_ids[0] if tokenizer.unk_token_id is None else tokenizer.unk_token_id
    return Vocabulary(words, unknown_id, special_ids)


def build_encoding(
    text: str,
    token_ids: Sequence[int],
    offsets: Sequence[Span],
    unknown_id: int | None,
    is_truncated: bool,
) -> Encoding:
    """Assign each token to the word that it overlaps. Words that share a token become one.

    A token that overlaps no word, such as a special token or part of `<br />`, gets index -1.
    """
    ids = np.array(token_ids, np.int32)
    spans = np.array(get_word_spans(text), int).reshape(-1, 2)
    starts, ends = np.array(offsets, int).reshape(-1, 2).T
    first = np.searchsorted(spans[:, 1], starts, "right")
    last = np.searchsorted(spans[:, 0], ends) - 1
    has_word = (first <= last) & (starts < ends)

    starts_word = np.ones(len(spans), bool)
    for first_index, last_index in np.column_stack([first, last])[has_word & (first < last)]:
        starts_word[first_index + 1 : last_index + 1] = False
    ends_word = np.roll(starts_word, -1)
    word_spans = tuple(
        zip(spans[starts_word, 0].tolist(), spans[ends_word, 1].tolist(), strict=True)
    )
    word_indices = np.full(len(ids), -1, np.int32)
    word_indices[has_word] = (starts_word.cumsum() - 1)[first[has_word]]

    read, indices = range(len(word_spans)), word_indices[has_word]
    if is_truncated:
        read = range(int(indices.min()), int(indices.max()) + 1) if len(indices) else range(0)
    known = np.ones(len(word_spans), bool)  # a word that is not read is not known to be unknown
    known[read.start : read.stop] = False
    known[indices] = True
    known[word_indices[has_word & (ids == unknown_id)]] = False
    words = tuple(text[start:end] for start, end in word_spans)
    return Encoding(text, words, ids, known, read, word_indices, word_spans)
