"""Convert the Keras backend's tokenizers to and from archive contents."""

from collections.abc import Iterator
from dataclasses import asdict, fields
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import keras

from steerlib.models.keras.function_tokenizer import FunctionTokenizer, SequenceFormat
from steerlib.models.keras.id_function import IdFunction
from steerlib.models.keras.inputs import InputSpec, PaddingConfig
from steerlib.models.keras.private_api import flatten_layers
from steerlib.models.keras.subword_function import SubwordFunction
from steerlib.models.keras.text_vectorization import VectorizationSplitter
from steerlib.models.keras.word_index import FilterSplitter
from steerlib.models.keras.word_tokenizer import WordTokenizer
from steerlib.serialization.archive import Archive
from steerlib.text.vocabulary import Vocabulary

type KerasTokenizer = WordTokenizer | FunctionTokenizer

SUBWORD_MEMBER = "subword_tokenizer.json"


class SerializedTokenizer(NamedTuple):
    config: dict[str, Any]  # JSON values for the manifest
    objects: dict[str, Any]  # values that Keras serializes with the model
    members: dict[str, Any]


def get_tokenizer_objects(tokenizer: KerasTokenizer) -> dict[str, Any]:
    """Return the values that Keras serializes with the model, which may be the user's code."""
    if isinstance(tokenizer, FunctionTokenizer):
        function = tokenizer.function.function
        return {} if isinstance(function, SubwordFunction) else {"function": function}
    splitter: Any = tokenizer.splitter
    return {field.name: getattr(splitter, field.name) for field in fields(splitter)}


def serialize_tokenizer(tokenizer: KerasTokenizer) -> SerializedTokenizer:
    """Return everything that `deserialize_tokenizer` needs."""
    vocabulary = tokenizer.vocabulary
    members: dict[str, Any] = {"vocabulary.json": vocabulary.words}
    config: dict[str, Any] = {
        "padding": asdict(tokenizer.padding),
        "unknown_id": vocabulary.unknown_id,
        "reserved_ids": vocabulary.reserved_ids,
    }
    if isinstance(tokenizer, WordTokenizer):
        kind = "word_index" if isinstance(tokenizer.splitter, FilterSplitter) else "vectorization"
        config |= {"kind": kind, "drops_unknown": tokenizer.drops_unknown}
    else:
        config |= {"kind": "function", "sequence_format": asdict(tokenizer.sequence_format)}
        if isinstance(function := tokenizer.function.function, SubwordFunction):
            members[SUBWORD_MEMBER] = function.get_config()
        for prefix, layer, directory in _iterate_asset_layers(function):
            layer.save_assets(str(directory))
            # The suffix keeps a JSON asset as raw bytes.
            members |= {f"{prefix}{f.name}.bin": f.read_bytes() for f in directory.iterdir()}
    return SerializedTokenizer(config, get_tokenizer_objects(tokenizer), members)


def deserialize_tokenizer(
    archive: Archive, objects: dict[str, Any], input_spec: InputSpec
) -> KerasTokenizer:
    """Rebuild the tokenizer. `objects` are the deserialized values, including the model."""
    config = archive.manifest["config"]["tokenizer"]
    words = archive.read_member("vocabulary.json")
    vocabulary = Vocabulary(words, config["unknown_id"], config["reserved_ids"])
    padding = PaddingConfig(**config["padding"])
    if config["kind"] == "vectorization":
        return WordTokenizer(vocabulary, VectorizationSplitter(**objects), padding)
    if config["kind"] == "word_index":
        splitter = FilterSplitter(**{k: v for k, v in objects.items() if k != "model"})
        return WordTokenizer(vocabulary, splitter, padding, config["drops_unknown"])

    if SUBWORD_MEMBER in archive.members:
        function = SubwordFunction(**archive.read_member(SUBWORD_MEMBER))
    else:
        function = objects["function"]
    for prefix, layer, directory in _iterate_asset_layers(function):
        for name, data in archive.members.items():
            if name.startswith(prefix):
                (directory / Path(name).stem).write_bytes(data)
        layer.load_assets(str(directory))
    sequence_format = SequenceFormat(**config["sequence_format"])
    return FunctionTokenizer(vocabulary, IdFunction(function, input_spec), padding, sequence_format)


def _iterate_asset_layers(function: object) -> Iterator[tuple[str, keras.Layer, Path]]:
    """Yield each layer with vocabulary files, its member prefix and a temporary directory."""
    layers = flatten_layers(function) if isinstance(function, keras.Layer) else []
    for index, layer in enumerate(layer for layer in layers if hasattr(layer, "save_assets")):
        with TemporaryDirectory() as directory:
            yield f"assets/{index}/", layer, Path(directory)
