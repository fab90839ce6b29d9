"""Build a `KerasClassifier` from a user's model and vectorizer, and verify it against both."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from steerlib.arrays import Ids
from steerlib.models.keras import function_probing, introspection
from steerlib.models.keras.classifier import KerasClassifier
from steerlib.models.keras.id_function import IdFunction
from steerlib.models.keras.inputs import SINGLE_INPUT, InputSpec, PaddingConfig
from steerlib.models.keras.network import KerasNetwork
from steerlib.models.keras.outputs import OUTPUT_TYPES, to_probabilities
from steerlib.models.keras.subword_function import build_subword_function, is_subword_tokenizer
from steerlib.models.keras.text_vectorization import read_vectorization, validate_vectorization
from steerlib.models.keras.tokenizer_serialization import KerasTokenizer
from steerlib.models.keras.verification import find_mismatch, select_sample_indices, validate_ids
from steerlib.models.keras.word_index import (
    WordIndex,
    build_word_index_tokenizer,
    convert_legacy_tokenizer,
)
from steerlib.models.keras.word_tokenizer import WordTokenizer
from steerlib.models.labels import validate_labels

VECTORIZER_TYPES = (
    "a TextVectorization layer, your function from a list of texts to padded ids, a Hugging Face "
    "tokenizer, a legacy Keras Tokenizer, or steerlib.WordIndex(word_index)"
)


class _Frontend(NamedTuple):
    """The steps from a text to its embeddings."""

    tokenizer: KerasTokenizer
    embedding_layers: list[keras.Layer]
    make_reference_inputs: Callable[[str], Any]  # the user's own inputs for one text
    input_spec: InputSpec = SINGLE_INPUT


@dataclass(frozen=True, eq=False)
class _FrontendBuilder:
    """Builds the frontend for each type of vectorizer. The fields are as in `from_keras`."""

    model: keras.Model
    embedding: object
    texts: Sequence[str] | None
    ids: Ids | None

    def build(self, vectorizer: Any) -> _Frontend:
        if (inner := introspection.find_inner_vectorizer(self.model)) is not None:
            if vectorizer is not None and vectorizer is not inner:
                raise ValueError(f"`model` has its own vectorizer, {inner.name}; omit `vectorizer`")
            return self._build_from_vectorization(inner, is_inner=True)
        if any(tensor.dtype == "string" for tensor in introspection.list_inputs(self.model)):
            raise ValueError(
                "`model` takes strings but has no TextVectorization layer. Pass the part that "
                "takes ids as `model`, and the part that makes them as `vectorizer`"
            )
        if vectorizer is None and (vectorizer := getattr(self.model, "preprocessor", None)) is None:
            raise ValueError(
                f"`model` takes ids, so steerlib.from_keras needs `vectorizer`: {VECTORIZER_TYPES}"
            )
        if isinstance(vectorizer, keras.layers.TextVectorization):
            return self._build_from_vectorization(vectorizer, is_inner=False)
        if hasattr(vectorizer, "texts_to_sequences"):
            vectorizer = convert_legacy_tokenizer(vectorizer)
        if isinstance(vectorizer, WordIndex):
            return self._build_from_word_index(vectorizer)
        if is_subword_tokenizer(vectorizer):
            names = introspection.list_input_names(self.model)
            model_length = introspection.get_input_length(self.model)
            length = model_length if self.ids is None else self.ids.shape[1]
            vectorizer = build_subword_function(vectorizer, names, length, self.texts, self.ids)
        if callable(vectorizer):
            return self._build_from_function(vectorizer)
        raise TypeError(
            f"`vectorizer` must be {VECTORIZER_TYPES}. Received: {type(vectorizer).__name__}"
        )

    def _build_from_vectorization(self, layer: keras.Layer, *, is_inner: bool) -> _Frontend:
        validate_vectorization(layer)
        splitter, vocabulary = read_vectorization(layer, self.model)
        model_length = introspection.get_input_length(self.model)
        length = layer.get_config()["output_sequence_length"] or splitter.dense_length
        padding, layers = self._inspect_model(SINGLE_INPUT, length or model_length)

        def make_reference_inputs(text: str) -> tf.Tensor:
            texts = splitter.to_model_input([text, text])  # a standardizer may squeeze a batch of 1
            if is_inner:
                return texts
            ids = layer(texts)
            return tf.pad(ids, [[0, 0], [0, model_length or 0]])[:, :model_length]

        return _Frontend(
            WordTokenizer(vocabulary, splitter, padding), layers, make_reference_inputs
        )

    def _build_from_word_index(self, word_index: WordIndex) -> _Frontend:
        if self.ids is None:
            raise ValueError(
                "a Tokenizer or WordIndex does not record how the model's ids were made. Pass "
                "the padded training ids as `ids`, with their `texts` if you have them; or pass "
                "your function from a list of texts to padded ids as `vectorizer`"
            )
        if word_index.maxlen not in (None, length := self.ids.shape[1]):
            raise ValueError(
                f"`vectorizer` has maxlen={word_index.maxlen}, but `ids` have {length}"
            )
        _, layers = self._inspect_model(SINGLE_INPUT, length)
        row_count = introspection.get_embedding_row_count(layers)
        tokenizer = build_word_index_tokenizer(word_index, row_count, self.texts, self.ids)
        return _Frontend(
            tokenizer,
            layers,
            lambda text: tf.constant(tokenizer.pad(tokenizer.get_token_ids(text)).token_ids[None]),
        )

    def _build_from_function(self, vectorizer: Callable[..., Any]) -> _Frontend:
        words = function_probing.list_candidate_words(vectorizer, self.texts or [])
        if not words:
            raise ValueError(
                "steerlib found no vocabulary in `vectorizer`; pass the training texts as `texts`"
            )
        sample_text = " ".join(words[:: len(words) // 100 + 1][:20] + words[:20])
        function = IdFunction.from_sample(vectorizer, self.model, sample_text)
        length = function_probing.find_fixed_length(function, sample_text)
        padding, layers = self._inspect_model(function.input_spec, length)
        size = introspection.get_embedding_row_count(layers) or layers[0].weights[0].shape[0]
        tokenizer = function_probing.build_function_tokenizer(function, words, padding, size)
        return _Frontend(tokenizer, layers, function.compute_model_inputs, function.input_spec)

    def _inspect_model(
        self, input_spec: InputSpec, length: int | None
    ) -> tuple[PaddingConfig, list[keras.Layer]]:
        """Return the sequence lengths and the token embedding layers."""
        model = self.model
        if (model_length := introspection.get_input_length(model)) not in (None, length):
            raise ValueError(
                f"`model` takes {model_length} ids per text, but `vectorizer` gives "
                f"{length or 'a varying number'}"
            )
        if len(names := introspection.list_input_names(model)) > len(input_spec.fields):
            raise ValueError(
                f"`model` takes the inputs {names}; pass your function from a list of texts to "
                "all of them as `vectorizer`"
            )
        min_length = 1 if length else introspection.find_min_length(model, input_spec)
        layers = introspection.find_token_embeddings(
            model, input_spec, length or min_length, self.embedding
        )
        return PaddingConfig(length, min_length), layers


def wrap_model(
    model: keras.Model,
    labels: Iterable[Any] | None = None,
    *,
    vectorizer: object = None,
    texts: Sequence[str] | None = None,
    ids: object = None,
    embedding: object = None,
    output: str | None = None,
    attachments: Mapping[str, bytes] | None = None,
) -> KerasClassifier:
    """Implement `steerlib.from_keras`, which documents the arguments."""
    _validate_model(model, output)
    user_ids = None if ids is None else validate_ids(ids, texts)
    frontend = _FrontendBuilder(model, embedding, texts, user_ids).build(vectorizer)
    tokenizer, layers = frontend.tokenizer, frontend.embedding_layers
    size, row_count = len(tokenizer.vocabulary), introspection.get_embedding_row_count(layers)
    if row_count is not None and size > row_count:
        raise ValueError(
            f"`vectorizer` gives {size:,} different ids, but the model's embedding has only "
            f"{row_count:,} rows; pass the vectorizer that the model was trained with"
        )
    if user_ids is not None and texts is not None:
        _verify_ids(tokenizer, texts, user_ids)
    _verify_embedding_inputs(model, frontend)
    network = KerasNetwork(model, frontend.input_spec, layers, size, tokenizer.padding, output)
    class_count = network.class_count
    classifier = KerasClassifier(
        validate_labels(range(class_count) if labels is None else labels, class_count),
        tokenizer,
        network.embeddings,
        network,
        attachments=attachments,
    )
    _verify_predictions(classifier, frontend)
    return classifier


def _validate_model(model: object, output: str | None) -> None:
    if not isinstance(model, keras.Model):
        raise TypeError(
            f"`model` must be a Keras 3 model; steerlib.load opens a file. Received: "
            f"{type(model).__name__}"
        )
    if (backend := keras.backend.backend()) != "tensorflow":
        raise ValueError(f"Keras is running on {backend}; set KERAS_BACKEND=tensorflow")
    if output not in (None, *OUTPUT_TYPES):
        raise ValueError(f"`output` must be one of {OUTPUT_TYPES}. Received: output={output!r}")
    if not model.weights:
        raise ValueError("`model` has no weights yet; train it or load them first")


def _verify_ids(tokenizer: KerasTokenizer, texts: Sequence[str], ids: Ids) -> None:
    indices = select_sample_indices(list(map(len, texts)))
    rows = [tokenizer.pad(tokenizer.get_token_ids(texts[index])).token_ids for index in indices]
    size = len(tokenizer.vocabulary)
    if mismatch := find_mismatch([row % size for row in rows], ids, indices):
        raise ValueError(
            f"`vectorizer` does not reproduce `ids`: {mismatch}. Pass the function that made them"
        )


def _verify_embedding_inputs(model: keras.Model, frontend: _Frontend) -> None:
    """Raise unless every id of the vocabulary reaches each embedding layer unchanged."""
    padding, size = frontend.tokenizer.padding, len(frontend.tokenizer.vocabulary)
    length = padding.length or padding.min_length
    ids = np.resize(np.arange(size, dtype=np.int32), (size // length + 1, length))
    run_model = partial(
        introspection.call_model_on_ids, model, frontend.input_spec, tf.constant(ids)
    )
    for layer in frontend.embedding_layers:
        if not np.array_equal(introspection.capture_layer_input(layer, run_model), ids):
            raise ValueError(
                f"`model` changes the ids before its embedding {layer.name}; move that step into "
                "a function, and pass the function as `vectorizer`"
            )


def _verify_predictions(classifier: KerasClassifier, frontend: _Frontend) -> None:
    """Raise unless the unmodified model gives the same probabilities, and gradients exist."""
    network, texts = classifier.network, classifier.make_probe_texts()
    for text, actual in zip(texts, classifier.probabilities(texts), strict=True):
        output = introspection.call_model(network.model, frontend.make_reference_inputs(text))
        expected = to_probabilities(output, network.output_type)[0].numpy()
        if not np.allclose(actual, expected, rtol=0, atol=classifier.get_tolerance()):
            raise ValueError(
                f"`model` gives {expected.round(4)} for the text {text!r:.60}, but its wrapper "
                f"gives {actual.round(4)}. Check `output` and `embedding`, and that no layer is "
                "random in inference"
            )
    try:
        next(classifier.compute_gradients([classifier.encode(texts[-1])], 0))
    except (LookupError, ValueError) as error:
        raise ValueError(f"no gradient reaches the embeddings of `model` ({error})") from error
