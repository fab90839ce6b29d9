"""Convert archives of older formats to the current one, one version at a time."""

from collections.abc import Callable
from typing import Any

type Manifest = dict[str, Any]
type Members = dict[str, bytes]

FORMAT_VERSION = 2
ATTACHMENT_PREFIX = "attachments/"

# Format 1 did not save these values, which give its networks' weights their meaning.
_FORMAT_1_NETWORK_CONSTANTS = {
    "convolutional": {
        "input_scale": 4.0,
        "pooling_offset": 4.0,
        "opinion_exponent": 0.6,
        "topic_exponent": 0.75,
        "topic_half_length": 50.0,
    },
    "recurrent": {"input_scale": 4.0, "pooling_offset": 4.0, "pooling_exponent": 0.5},
}
_FORMAT_1_SETTING_NAMES = {
    "dimensions": "embedding_dim",
    "classes": "class_count",
    "first_word": "first_word_id",
    "filters": "filter_count",
    "gates": "gate_dim",
    "units": "unit_count",
}
_FORMAT_1_MEMBER_PREFIXES = {
    "vectors.npy": "embeddings.npy",
    "language.json": f"{ATTACHMENT_PREFIX}language.json",
    "fluency/": f"{ATTACHMENT_PREFIX}trigrams/",
    "syntax/": f"{ATTACHMENT_PREFIX}word_classes/",
}


def migrate_archive(manifest: Manifest, members: Members) -> tuple[Manifest, Members]:
    """Return the manifest and members in format `FORMAT_VERSION`."""
    while manifest["format"] < FORMAT_VERSION:
        manifest, members = MIGRATIONS[manifest["format"]](manifest, members)
    return manifest, members


def _migrate_format_1(manifest: Manifest, members: Members) -> tuple[Manifest, Members]:
    network, settings = manifest["network"], manifest["settings"]
    if network == "keras":
        backend, config = "keras", _migrate_format_1_keras_config(settings)
    else:
        backend = "builtin"
        settings = {_FORMAT_1_SETTING_NAMES[name]: value for name, value in settings.items()}
        config = {"network": network, "settings": settings | _FORMAT_1_NETWORK_CONSTANTS[network]}
    migrated = {
        "format": 2,
        "backend": backend,
        "labels": manifest["labels"],
        "config": config,
        "metadata": manifest["notes"],
    }
    return migrated, {_rename_format_1_member(name): data for name, data in members.items()}


def _migrate_format_1_keras_config(settings: Manifest) -> Manifest:
    layout = settings["layout"]
    tokenizer = {
        "kind": {"Standardising": "vectorization", "Filtering": "word_index"}[settings["splitter"]],
        "drops_unknown": layout["skips_unknown"],
        "unknown_id": settings["unknown"],
        "reserved_ids": settings["reserved"],
        "padding": {
            "length": layout["length"],
            "min_length": layout["least"],
            "padding": layout["padding"],
            "truncating": layout["truncating"],
            "start_id": layout["start"],
        },
    }
    return {
        "tokenizer": tokenizer,
        "input_spec": {"container": "single", "fields": [["", "ids", "int32"]]},
        "embedding_layer_indices": settings["embeddings"],
        "output_type": settings["output"],
        "weight_count": settings["weights"],
        "probe": settings["trial"],
    }


def _rename_format_1_member(name: str) -> str:
    for old_prefix, new_prefix in _FORMAT_1_MEMBER_PREFIXES.items():
        if name.startswith(old_prefix):
            return new_prefix + name.removeprefix(old_prefix)
    return name


MIGRATIONS: dict[int, Callable[[Manifest, Members], tuple[Manifest, Members]]] = {
    1: _migrate_format_1
}
