"""Every use of private Keras API. Only the Keras backend imports this module."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import keras
import tensorflow as tf

type CallOverrides = Mapping[keras.Layer, Callable[..., Any]]

_OVERRIDE_LOCK = threading.RLock()


def flatten_layers(layer: keras.Layer) -> list[keras.Layer]:
    """Return `layer` and its layers at any depth. `Model.layers` omits those of a custom layer."""
    return list(layer._flatten_layers())


def split_into_terms(layer: keras.layers.TextVectorization, texts: tf.Tensor) -> Any:
    """Standardize and split `texts`. No public method exposes out-of-vocabulary terms."""
    return layer._preprocess(texts)


def overrides_vectorization(layer: keras.layers.TextVectorization) -> bool:
    """Return whether `layer` is of a subclass that changes how a text becomes ids."""
    base = keras.layers.TextVectorization
    return any(
        getattr(type(layer), name) != getattr(base, name) for name in ("call", "_preprocess")
    )


def open_object_sharing_scope() -> AbstractContextManager[Any]:
    """Return the scope within which serialization preserves the identity of a shared object."""
    from keras.src.saving.serialization_lib import ObjectSharingScope

    return ObjectSharingScope()


@contextmanager
def override_calls(overrides: CallOverrides) -> Iterator[None]:
    """Temporarily replace each layer's `call`. Masking and dtype handling are unchanged.

    Rebuilding the graph instead would miss layers that the user's own code calls.
    """
    with _OVERRIDE_LOCK:
        for layer, override in overrides.items():
            vars(layer)["call"] = override
        try:
            yield
        finally:
            for layer in overrides:
                del vars(layer)["call"]
