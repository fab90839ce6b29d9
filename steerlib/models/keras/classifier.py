"""The Keras backend's classifier, and its conversion to and from an archive."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any, NoReturn, Self

import keras
import numpy as np
import tensorflow as tf

from steerlib.arrays import Matrix
from steerlib.models.base import Encoding, chunk_texts
from steerlib.models.compiled import check_process
from steerlib.models.keras import configs
from steerlib.models.keras.function_tokenizer import FunctionTokenizer
from steerlib.models.keras.inputs import InputSpec
from steerlib.models.keras.introspection import call_model_on_ids, list_layers, make_probe_ids
from steerlib.models.keras.network import KerasNetwork
from steerlib.models.keras.private_api import flatten_layers, open_object_sharing_scope
from steerlib.models.keras.tokenizer_serialization import (
    KerasTokenizer,
    deserialize_tokenizer,
    get_tokenizer_objects,
    serialize_tokenizer,
)
from steerlib.models.tensorflow import TensorFlowClassifier
from steerlib.serialization.archive import Archive, ModelFileError, read_archive

PROBE_WORD_COUNT = 40
EXPENSIVE_PARAMETER_COUNT = 5_000_000  # outside the token embeddings
_PROBE_SEPARATORS = [
    *(" ", ", ", "  ", "! ", " didn't ", "<br /><br />", " zxqvy ", "-", " 10 ", " café\n"),
    *(" @", " #", " https://example.com/"),
]


class KerasClassifier(TensorFlowClassifier):
    """A user's Keras model. `steerlib.from_keras` builds it."""

    backend = "keras"
    network: KerasNetwork
    tokenizer: KerasTokenizer

    def __init__(self, *args: Any, **kwargs: Any):
        super().__init__(*args, **kwargs)
        network = self.network
        table_size = sum(layer.count_params() for layer in network.embedding_layers)
        parameter_count = sum(weight.shape.num_elements() for weight in network.weights)
        is_subword = isinstance(self.tokenizer, FunctionTokenizer)
        self.is_expensive = is_subword and parameter_count - table_size > EXPENSIVE_PARAMETER_COUNT

    def encode_batch(self, texts: Iterable[str]) -> list[Encoding]:
        if not isinstance(self.tokenizer, FunctionTokenizer):
            return super().encode_batch(texts)
        check_process()
        return self.tokenizer.encode_batch(list(texts))

    def compute_text_logits(self, texts: Iterable[str]) -> Matrix:
        if not isinstance(tokenizer := self.tokenizer, FunctionTokenizer):
            return super().compute_text_logits(texts)
        check_process()
        # Logits need no alignment of tokens to words.
        sequences = map(tokenizer.compute_sequences, chunk_texts(texts))
        return np.concatenate(
            [self.compute_logits([]), *map(self.compute_logits_from_ids, sequences)]
        )

    def is_in_vocabulary(self, word: str) -> bool:
        if isinstance(self.tokenizer, FunctionTokenizer):
            return self.tokenizer.is_in_vocabulary(word)
        return super().is_in_vocabulary(word)

    def make_probe_texts(self) -> list[str]:
        """Return texts of vocabulary words, with separators that tokenizers treat differently."""
        vocabulary, min_length = self.vocabulary, self.tokenizer.padding.min_length
        ids = np.flatnonzero(vocabulary.word_mask).tolist() or [0]
        spaced_ids = np.resize(
            ids[:: len(ids) // PROBE_WORD_COUNT + 1], PROBE_WORD_COUNT + min_length
        )
        words = [vocabulary.words[token_id] for token_id in spaced_ids]
        cases, separators = [str.lower, str.title, str.upper], _PROBE_SEPARATORS
        irregular = "".join(
            cases[index % len(cases)](word) + separators[index % len(separators)]
            for index, word in enumerate(words)
        )
        return [" ".join(words[-5 - min_length :]), irregular]

    def get_tolerance(self) -> float:
        """Return the largest difference in probability that rounding alone can cause."""
        if any("16" in str(layer.compute_dtype) for layer in list_layers(self.network.model)):
            return 2e-2
        return 1e-3 if tf.config.list_physical_devices("GPU") else 1e-4

    def get_custom_objects(self) -> dict[str, Any]:
        owners = flatten_layers(self.network.model)
        for value in get_tokenizer_objects(self.tokenizer).values():
            owners += flatten_layers(value) if isinstance(value, keras.Layer) else [value]
        return configs.collect_custom_objects(owners)

    def _serialize(self) -> tuple[dict[str, Any], dict[str, Any]]:
        network, tokenizer = self.network, serialize_tokenizer(self.tokenizer)
        try:
            with open_object_sharing_scope(), warnings.catch_warnings(action="ignore"):
                keras_config = keras.saving.serialize_keras_object(
                    tokenizer.objects | {"model": network.model}
                )
        except (NotImplementedError, TypeError, ValueError) as error:
            self._raise_save_error(error)
        keras_config["model"].pop("compile_config", None)
        configs.reject_lambdas(keras_config, "the model")
        for item in configs.iterate_object_configs(keras_config["model"]):
            if item["class_name"] == "TextVectorization":
                item["config"]["vocabulary"] = None  # it may be a path; vocabulary.json has it

        layers, texts = list_layers(network.model), self.make_probe_texts()
        config = {
            "tokenizer": tokenizer.config,
            "input_spec": asdict(network.input_spec),
            "embedding_layer_indices": list(map(layers.index, network.embedding_layers)),
            "output_type": network.output_type,
            "weight_count": len(network.weights),
            "probe": {"texts": texts, "probabilities": self.probabilities(texts).tolist()},
        }
        weights = {f"weights/{i}.npy": weight.numpy() for i, weight in enumerate(network.weights)}
        return config, {"keras.json": keras_config, **tokenizer.members, **weights}

    def _verify_saved_bytes(self, data: bytes) -> None:
        # Keras serializes some models that it cannot deserialize.
        try:
            self.from_archive(read_archive(data, "the model"), self.get_custom_objects())
        except ModelFileError as error:
            self._raise_save_error(error)

    def _raise_save_error(self, error: Exception) -> NoReturn:
        defects = configs.describe_serialization_defects(list_layers(self.network.model))
        cause = "; ".join(defects) or f"{error!s:.400}"
        raise ModelFileError(f"the model cannot be saved: {cause}") from error

    @classmethod
    def from_archive(cls, archive: Archive, custom_objects: Mapping[str, Any]) -> Self:
        check_process()
        manifest, keras_config = archive.manifest, archive.read_member("keras.json")
        config = manifest["config"]
        input_spec = InputSpec.from_config(**config["input_spec"])
        configs.make_portable(keras_config)
        with configs.guard_deserialization(keras_config, archive.source, custom_objects):
            with open_object_sharing_scope():
                objects = {
                    name: keras.saving.deserialize_keras_object(value, dict(custom_objects), True)
                    if isinstance(value, dict)
                    else value
                    for name, value in keras_config.items()
                }
            model, tokenizer = objects["model"], deserialize_tokenizer(archive, objects, input_spec)
            padding = tokenizer.padding
            # A subclassed model creates its weights in the first call.
            call_model_on_ids(
                model, input_spec, make_probe_ids(padding.length or padding.min_length)
            )
            names = [f"weights/{index}.npy" for index in range(config["weight_count"])]
            model.set_weights(list(map(archive.read_member, names)))
            layers = list_layers(model)
            network = KerasNetwork(
                model,
                input_spec,
                [layers[index] for index in config["embedding_layer_indices"]],
                len(tokenizer.vocabulary),
                padding,
                config["output_type"],
            )
            classifier = cls(
                manifest["labels"],
                tokenizer,
                network.embeddings,
                network,
                metadata=manifest["metadata"],
                attachments=archive.attachments,
            )
            probabilities = classifier.probabilities(config["probe"]["texts"])
        tolerance = max(2 * classifier.get_tolerance(), 1e-3)  # it may come from other hardware
        if not np.allclose(probabilities, config["probe"]["probabilities"], rtol=0, atol=tolerance):
            raise ModelFileError(
                f"{archive.source} gives different probabilities after loading; check that "
                "`custom_objects` is the code that it was trained with, and that each custom "
                "layer's get_config returns all its arguments"
            )
        return classifier
