"""Tokenize as a `TextVectorization` layer does, including the string layers that precede it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import keras
import tensorflow as tf

from steerlib.models.keras.introspection import (
    call_model,
    capture_layer_input,
    find_inner_vectorizer,
    get_text_input_rank,
)
from steerlib.models.keras.outputs import find_source_op
from steerlib.models.keras.private_api import overrides_vectorization, split_into_terms
from steerlib.text.vocabulary import Vocabulary

_TEXTS_SPEC = tf.TensorSpec([None], tf.string)


@dataclass(frozen=True, eq=False)
class VectorizationSplitter:
    """The steps before the layer's vocabulary lookup. `standardize` and `split` are the layer's."""

    model: keras.Model  # if it contains the layer, its preceding layers are applied first
    standardize: str | Callable[..., Any] | None
    split: str | Callable[..., Any]
    encoding: str = "utf-8"
    input_rank: int = 1  # 2 for strings of shape (batch, 1)

    @cached_property
    def is_context_free(self) -> bool:
        if callable(self.standardize) or callable(self.split):
            return False
        function = tf.function(self._apply_preceding_layers, autograph=False)
        [texts] = function.get_concrete_function(_TEXTS_SPEC).outputs
        return find_source_op(texts).type == "Placeholder"

    @property
    def is_character_level(self) -> bool:
        return self.split == "character"

    @cached_property
    def dense_length(self) -> int | None:
        """The row length, if `split` returns a dense tensor that it pads to a fixed length."""
        if not self._is_dense:
            return None
        short, long = (self._split_dense(text) for text in ("a", "a b, " * 5000))
        return len(short) if len(short) == len(long) else None

    def split_texts(self, texts: Sequence[str]) -> list[list[str]]:
        if self._is_dense:  # its padding depends on the batch
            rows = list(map(self._split_dense, texts))
            for row in rows:
                while row and not row[-1]:
                    row.pop()
        else:
            ragged = self._split_batch(texts)
            terms, offsets = ragged.values.numpy().tolist(), ragged.row_splits.numpy()
            rows = [terms[start:stop] for start, stop in pairwise(offsets[: len(texts) + 1])]
        return [[term.decode(self.encoding, "replace") for term in row] for row in rows]

    def to_model_input(self, texts: Sequence[str]) -> tf.Tensor:
        """Return `texts` in the encoding and shape that the user's layers take."""
        return tf.reshape(self._to_tensor(texts), [-1, 1][: self.input_rank])

    @cached_property
    def _is_dense(self) -> bool:
        return not isinstance(self._split_batch(["a b"]), tf.RaggedTensor)

    def _split_dense(self, text: str) -> list[bytes]:
        return self._split_batch([text]).numpy()[0].tolist()

    def _split_batch(self, texts: Sequence[str]) -> Any:
        # `tf.squeeze` in a standardizer would remove a batch axis of size 1.
        is_duplicated = len(texts) == 1 and self.input_rank == 2
        return self._compiled_split(self._to_tensor([*texts] * (1 + is_duplicated)))

    def _to_tensor(self, texts: Sequence[str]) -> tf.Tensor:
        return tf.constant([text.encode(self.encoding, "replace") for text in texts])

    def _apply_preceding_layers(self, texts: tf.Tensor) -> tf.Tensor:
        texts = tf.reshape(texts, [-1, 1][: self.input_rank])
        if (layer := find_inner_vectorizer(self.model)) is None:
            return texts
        return capture_layer_input(layer, lambda: call_model(self.model, texts))

    @cached_property
    def _compiled_split(self) -> Callable[[tf.Tensor], Any]:
        layer = keras.layers.TextVectorization(standardize=self.standardize, split=self.split)

        def split(texts: tf.Tensor) -> Any:
            return split_into_terms(layer, self._apply_preceding_layers(texts))

        try:
            return tf.function(split, autograph=False).get_concrete_function(_TEXTS_SPEC)
        except (AttributeError, TypeError):  # the user's function needs eager tensors
            return split


def validate_vectorization(layer: keras.layers.TextVectorization) -> None:
    """Raise `ValueError` unless `layer` returns one id per term."""
    config = layer.get_config()
    if config["output_mode"] != "int":
        raise ValueError(
            "the vectorizer must have output_mode='int' and precede an Embedding layer, because "
            f"steerlib needs a vector for each word. Received: {config['output_mode']!r}. Use "
            "steerlib.from_function for a model without embeddings"
        )
    if config["ngrams"] not in (None, 1, (1,)) or config["split"] is None:
        raise ValueError(
            "the vectorizer must have a split and no ngrams, because steerlib needs one id per "
            f"word. Received: split={config['split']!r}, ngrams={config['ngrams']!r}"
        )
    if overrides_vectorization(layer):
        raise ValueError(
            f"{type(layer).__name__} overrides how TextVectorization reads a text; move that code "
            "to its standardize function, or to a layer before it"
        )
    if layer.vocabulary_size() <= 2:
        raise ValueError("the vectorizer has no vocabulary; call its adapt() first")


def read_vectorization(
    layer: keras.layers.TextVectorization, model: keras.Model
) -> tuple[VectorizationSplitter, Vocabulary]:
    """Return the splitter and the vocabulary of `layer`, which is inside or beside `model`."""
    config = layer.get_config()
    words, encoding = _read_vocabulary(layer, config["encoding"])
    splitter = VectorizationSplitter(
        model, config["standardize"], config["split"], encoding, get_text_input_rank(model)
    )
    if callable(splitter.standardize) and splitter.input_rank == 1:
        try:
            layer(splitter.to_model_input(["a", "b"]))
        except (ValueError, tf.errors.InvalidArgumentError):  # it squeezes shape (batch, 1)
            splitter = replace(splitter, input_rank=2)
    return splitter, Vocabulary(words)


def _read_vocabulary(layer: keras.layers.TextVectorization, encoding: str) -> tuple[list[str], str]:
    """Return the words, and the encoding of the bytes that the layer looks up."""
    try:
        words = list(map(str, layer.get_vocabulary()))
    except UnicodeDecodeError as error:
        raise ValueError(
            f"the vectorizer's vocabulary is not valid {encoding}; build the layer with the "
            "encoding of the texts that it was adapted on"
        ) from error
    # The layer uses `encoding` only in `get_vocabulary`. Python strings reach it as UTF-8.
    with suppress(UnicodeError):
        return [word.encode(encoding).decode() for word in words], "utf-8"
    return words, encoding
