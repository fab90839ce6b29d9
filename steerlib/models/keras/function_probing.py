"""Infer the vocabulary, padding and truncation of an `IdFunction` by calling it."""

import inspect
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import keras
import numpy as np

from steerlib.models.keras.function_tokenizer import (
    FunctionTokenizer,
    SequenceFormat,
    compute_content_ids,
)
from steerlib.models.keras.id_function import IdFunction
from steerlib.models.keras.inputs import PaddingConfig
from steerlib.models.keras.private_api import flatten_layers
from steerlib.text.tokenization import is_alphabetic, split_words
from steerlib.text.vocabulary import Vocabulary

LONG_TEXT_WORD_COUNT = 10_000  # a function that keeps this many is assumed not to truncate
MAX_REFERENCE_DEPTH = 3
# Two different strings that get the same id are out of vocabulary.
_UNKNOWN_WORD_PAIRS = (("ꙮ", "ᚠ"), ("zxqvykj", "qjxzvwk"))


def list_candidate_words(function: Callable[..., Any], texts: Sequence[str]) -> list[str]:
    """Return the words of the vocabularies that `function` refers to, then those of `texts`.

    These are only candidates: `function` itself assigns their ids.
    """
    counts = Counter(chain.from_iterable(map(split_words, texts)))
    typed = [word for word, _ in counts.most_common()]
    referenced = _iterate_referenced_words(function, MAX_REFERENCE_DEPTH)
    words = filter(str.strip, dict.fromkeys(chain(referenced, map(str.lower, typed), typed)))
    return sorted(words, key=lambda word: not is_alphabetic(word))


def find_fixed_length(function: IdFunction, sample_text: str) -> int | None:
    """Return the row length, if it is the same for every text."""
    repetitions = LONG_TEXT_WORD_COUNT // (sample_text.count(" ") + 1) + 1
    texts = ["", sample_text, f"{sample_text} " * repetitions]
    lengths = {len(function.compute_rows([text])[0][0]) for text in texts}
    return lengths.pop() if len(lengths) == 1 else None


def build_function_tokenizer(
    function: IdFunction, words: Sequence[str], padding: PaddingConfig, vocabulary_size: int
) -> FunctionTokenizer:
    """Return the tokenizer for `function`. `padding` supplies only the lengths."""
    [(empty_ids, _)] = function.compute_rows([""])
    (ids, mask), _ = function.compute_rows(["", " ".join(words[:50])])  # the first row is padded
    special_ids = sorted({*empty_ids.tolist(), *ids.tolist()})
    vocabulary = _build_vocabulary(function, words, special_ids, vocabulary_size)
    if len(vocabulary.index) < 2:
        raise ValueError(
            "`vectorizer` maps fewer than two of the available words to one token each; pass the "
            "training texts as `texts`, from which steerlib collects the vocabulary"
        )

    first, second = list(vocabulary.index)[:2]
    counts = Counter(np.where(mask, ids, ids - vocabulary_size).tolist())
    padding_id = min(counts, key=lambda i: (i >= 0, -counts[i]), default=0)
    (short_ids, short_mask), _ = function.compute_rows([first, f"{first} " * 50])
    is_padding = np.where(short_mask, short_ids, short_ids - vocabulary_size) == padding_id
    long_text = f" {first}" + f" {second}" * LONG_TEXT_WORD_COUNT
    [content] = compute_content_ids(function, [long_text], special_ids)
    padding = replace(
        padding,
        padding="pre" if is_padding[0] and not is_padding[-1] else "post",
        truncating="post" if vocabulary.index[first] in content else "pre",
        padding_id=padding_id,
    )
    max_token_count = len(content) if len(content) <= LONG_TEXT_WORD_COUNT else None
    sequence_format = SequenceFormat(special_ids, max_token_count)
    return FunctionTokenizer(vocabulary, function, padding, sequence_format)


def _build_vocabulary(
    function: IdFunction, candidates: Sequence[str], special_ids: Sequence[int], size: int
) -> Vocabulary:
    """Give each id the first candidate that is exactly that token. A word piece gets none."""
    unknown_id = min(special_ids, default=0)
    for pair in _UNKNOWN_WORD_PAIRS:
        first, second = compute_content_ids(function, pair, special_ids)
        if first and first == second:
            unknown_id = first[-1]
            break
    # A character-level function makes a token of the space.
    probes = [f" {word}" for word in candidates] + [word for word in candidates if len(word) == 1]
    words, assigned = [""] * size, set()
    for probe, ids in zip(probes, compute_content_ids(function, probes, special_ids), strict=True):
        if max(ids, default=0) >= size:
            raise ValueError(
                f"`vectorizer` gives the id {max(ids)} for {probe.strip()!r}, but the model's "
                f"embedding has only {size:,} rows; pass the vectorizer that it was trained with"
            )
        if len(ids) == 1 and not words[ids[0]] and (word := probe.strip()) not in assigned:
            words[ids[0]] = word
            assigned.add(word)
    return Vocabulary(words, unknown_id, [i for i, word in enumerate(words) if not word])


def _iterate_referenced_words(value: Any, depth: int) -> Iterator[str]:
    """Yield the words of `value` if it is a vocabulary, or else of the objects that it uses."""
    if inspect.ismodule(value) or inspect.isclass(value):
        return
    if isinstance(value, Mapping):
        if all(isinstance(item, int | np.integer) for item in value.values()):
            yield from (word for word in value if isinstance(word, str))
    elif isinstance(value, keras.Layer):
        for layer in flatten_layers(value):
            if hasattr(layer, "get_vocabulary"):
                yield from (str(token).lstrip("Ġ▁") for token in layer.get_vocabulary())
    elif hasattr(value, "get_vocab") and hasattr(value, "decode"):  # Hugging Face
        yield from (value.decode([i]).strip() for i in sorted(value.get_vocab().values()))
    elif hasattr(value, "word_index"):  # the legacy Tokenizer
        yield from value.word_index
    elif depth:
        for reference in _list_references(value):
            yield from _iterate_referenced_words(reference, depth - 1)


def _list_references(value: Any) -> list[Any]:
    if isinstance(value, partial):
        return [value.func, *value.args, *value.keywords.values()]
    if inspect.ismethod(value):
        return [value.__self__]
    if inspect.isfunction(value):
        variables = inspect.getclosurevars(value)
        defaults = value.__defaults__ or ()
        return [*variables.nonlocals.values(), *variables.globals.values(), *defaults]
    return list(getattr(value, "__dict__", {}).values())
