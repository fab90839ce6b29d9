"""Tokenize by a dictionary of words, with settings that are verified against the user's ids."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from steerlib.arrays import Ids
from steerlib.models.keras.inputs import PaddingConfig
from steerlib.models.keras.verification import find_mismatch, select_sample_indices
from steerlib.models.keras.word_tokenizer import WordTokenizer
from steerlib.text.vocabulary import Vocabulary

SIDES = ("pre", "post")
_UNKNOWN_WORD = "zxqvykj"


@dataclass(frozen=True, eq=False)
class WordIndex:
    """How a model's ids were made from a dictionary of words.

    The names and defaults are those of `keras.datasets.imdb.load_data`, `pad_sequences` and the
    legacy `Tokenizer`. `from_keras` verifies them against its `ids` argument.

    Args:
        words: Each word's rank, as `get_word_index()` returns it.
        num_words: Ids from this value on are unknown. By default, the embedding's row count.
        skip_top: Ids below this value are unknown, including `start_char`.
        index_from: The offset from a rank to an id.
        start_char: The id that starts every sequence, or None.
        oov_char: The id of an unknown word. With None, unknown words are dropped.
        maxlen: The padded length. By default, that of `ids`.
        padding: "pre" or "post". By default, inferred from `ids`.
        truncating: "pre" or "post". By default, inferred from `ids`.
        filters: The characters that are replaced by `split`.
        lower: Whether a text is lowercased.
        split: The word separator.
        char_level: Whether each character is a word.

    Raises:
        TypeError: `words` is not a mapping with string keys.
        ValueError: `padding` or `truncating` has another value.

    Example:
        >>> vectorizer = steerlib.WordIndex(keras.datasets.imdb.get_word_index(), num_words=10_000)
        >>> model = steerlib.from_keras(keras_model, vectorizer=vectorizer, ids=x_train)
    """

    words: Mapping[str, int] = field(repr=False)
    _: KW_ONLY
    num_words: int | None = None
    skip_top: int = 0
    index_from: int = 3
    start_char: int | None = 1
    oov_char: int | None = 2
    maxlen: int | None = None
    padding: str | None = None
    truncating: str | None = None
    filters: str = '!"#$%&()*+,-./:;<=>?@[\\]^_`{|}~\t\n'
    lower: bool = True
    split: str = " "
    char_level: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.words, Mapping) or not all(isinstance(w, str) for w in self.words):
            raise TypeError("`words` must be a dictionary from each word to its rank")
        for name in ("padding", "truncating"):
            if (side := getattr(self, name)) not in (None, *SIDES):
                raise ValueError(f"`{name}` must be one of {SIDES}. Received: {name}={side!r}")


@dataclass(frozen=True, eq=False)
class FilterSplitter:
    """The splitting of `keras.datasets` and the legacy `Tokenizer`."""

    filters: str
    lower: bool
    split: str = " "
    is_character_level: bool = False

    @property
    def is_context_free(self) -> bool:
        return False  # a carriage return or a tab separates words only if it is in `filters`

    def split_texts(self, texts: Sequence[str]) -> list[list[str]]:
        cased = map(str.lower, texts) if self.lower else texts
        if self.is_character_level:
            return list(map(list, cased))
        table = self._translation_table
        return [list(filter(None, text.translate(table).split(self.split))) for text in cased]

    @cached_property
    def _translation_table(self) -> dict[int, str]:
        return dict.fromkeys(map(ord, self.filters), self.split)


def convert_legacy_tokenizer(tokenizer: Any) -> WordIndex:
    """Return the `WordIndex` that is equivalent to a legacy Keras `Tokenizer`."""
    if getattr(tokenizer, "analyzer", None) is not None:
        raise ValueError(
            "`vectorizer` is a Tokenizer with an analyzer; pass your function from a list of "
            "texts to padded ids instead"
        )
    return WordIndex(
        tokenizer.word_index,
        num_words=tokenizer.num_words,
        index_from=0,
        start_char=None,
        oov_char=tokenizer.word_index.get(tokenizer.oov_token),
        filters=tokenizer.filters,
        lower=tokenizer.lower,
        split=tokenizer.split,
        char_level=tokenizer.char_level,
    )


def build_word_index_tokenizer(
    word_index: WordIndex, row_count: int | None, texts: Sequence[str] | None, ids: Ids
) -> WordTokenizer:
    """Return the only tokenizer that `word_index` allows and that reproduces the user's `ids`.

    Args:
        word_index: The user's settings.
        row_count: The size of the embedding table, if known.
        texts: The text of each row of `ids`. With None, the rows are decoded and encoded again.
        ids: Shape (text_count, length), padded by the user.

    Raises:
        ValueError: No padding and truncation reproduces `ids`, or `ids` leave a setting open.
    """
    size = max(word_index.words.values(), default=0) + word_index.index_from + 1
    limit = word_index.num_words or row_count or size
    start_id, drops_unknown = word_index.start_char, word_index.oov_char is None
    if start_id is not None and not word_index.skip_top <= start_id < limit:
        start_id = word_index.oov_char  # Keras applies `skip_top` to the start token too
    vocabulary = _build_vocabulary(word_index, min(size, limit))
    splitter = FilterSplitter(
        word_index.filters, word_index.lower, word_index.split, word_index.char_level
    )
    candidates = [
        WordTokenizer(
            vocabulary,
            splitter,
            PaddingConfig(ids.shape[1], padding=padding, truncating=truncating, start_id=start_id),
            drops_unknown,
        )
        for padding, truncating in product(SIDES, SIDES)
        if word_index.padding in (None, padding) and word_index.truncating in (None, truncating)
    ]
    if texts is None:
        indices = select_sample_indices(np.count_nonzero(ids, axis=1).tolist())
        sample = [_decode_ids(ids[index], vocabulary, start_id, splitter) for index in indices]
    else:
        indices = select_sample_indices(list(map(len, texts)))
        sample = [texts[index] for index in indices]
    sequences = list(map(candidates[0].look_up_ids, splitter.split_texts(sample)))
    mismatches = [
        find_mismatch([candidate.pad(row).token_ids for row in sequences], ids, indices)
        for candidate in candidates
    ]
    matches = [candidates[index] for index, mismatch in enumerate(mismatches) if not mismatch]
    if not matches:
        raise ValueError(
            f"`vectorizer` does not reproduce `ids`: {mismatches[0]}. Pass the Tokenizer itself, "
            "a WordIndex with every setting that you changed, or your function from a list of "
            "texts to padded ids"
        )
    _verify_id_range(word_index, vocabulary, ids, is_cut=limit < size, has_texts=texts is not None)
    for name, length in (("padding", "shorter"), ("truncating", "longer")):
        if len({getattr(match.padding, name) for match in matches}) > 1:
            raise ValueError(
                f"`ids` do not show whether {name} is 'pre' or 'post'. Pass `texts` and `ids` "
                f"that include a text {length} than {ids.shape[1]} tokens, or "
                f"WordIndex({name}=...), or your function from a list of texts to padded ids"
            )
    return matches[0]


def _build_vocabulary(word_index: WordIndex, size: int) -> Vocabulary:
    words = [""] * size
    for word, rank in word_index.words.items():
        if word_index.skip_top <= (token_id := rank + word_index.index_from) < size:
            words[token_id] = word
    unused_ids = [token_id for token_id, word in enumerate(words) if not word]
    return Vocabulary(words, word_index.oov_char or 0, [0, *unused_ids])


def _decode_ids(
    row: Ids, vocabulary: Vocabulary, start_id: int | None, splitter: FilterSplitter
) -> str:
    token_ids = row[row != 0].tolist()
    if token_ids[:1] == [start_id]:
        del token_ids[0]
    separator, unknown = (
        ("", "\uffff") if splitter.is_character_level else (splitter.split, _UNKNOWN_WORD)
    )
    words = [vocabulary.words[i] if i < len(vocabulary) else "" for i in token_ids]
    return separator.join(word if word in vocabulary.index else unknown for word in words)


def _verify_id_range(
    word_index: WordIndex, vocabulary: Vocabulary, ids: Ids, *, is_cut: bool, has_texts: bool
) -> None:
    """Raise if `ids` lack a value that the settings predict, as under a smaller vocabulary."""
    expected_ids = {}
    if is_cut and word_index.oov_char is not None:
        expected_ids["oov_char"] = word_index.oov_char
    if not has_texts:
        expected_ids["skip_top and index_from"] = min(vocabulary.index.values(), default=0)
        if word_index.num_words is None:
            expected_ids["num_words"] = len(vocabulary) - 1
    for name, token_id in expected_ids.items():
        if token_id not in ids:
            raise ValueError(
                f"`ids` never contain the id {token_id}, so they do not confirm the {name} of "
                f"`vectorizer`. Pass all the training ids, and the {name} that made them"
            )
