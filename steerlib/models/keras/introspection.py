"""Find a Keras model's vectorizer, inputs and token embeddings, and run it from token ids."""

import warnings
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NoReturn

import keras
import numpy as np
import tensorflow as tf

from steerlib.models.keras.inputs import InputSpec
from steerlib.models.keras.private_api import CallOverrides, flatten_layers, override_calls

_CANDIDATE_LENGTHS = [1 << power for power in range(10)]


class _CallIntercepted(BaseException):
    """Carries a layer's input out of a forward pass. Keras would rewrite an `Exception`."""


def list_layers(model: keras.Layer) -> list[keras.Layer]:
    """Return the layers at any depth, without a keras-hub preprocessor, which `call` omits."""
    preprocessor = getattr(model, "preprocessor", None)
    excluded = flatten_layers(preprocessor) if isinstance(preprocessor, keras.Layer) else []
    return [layer for layer in flatten_layers(model) if layer not in excluded]


def list_inputs(model: keras.Model) -> list[keras.KerasTensor]:
    """Return the declared inputs. A subclassed model declares none."""
    return list(getattr(model, "inputs", None) or [])


def list_input_names(model: keras.Model) -> list[str]:
    """Return the keys under which the model accepts its inputs in a dictionary."""
    inputs = list_inputs(model)
    if len(inputs) > 1 and isinstance(model.input, dict):
        return list(model.input)
    return [tensor.name for tensor in inputs]


def find_inner_vectorizer(model: keras.Model) -> keras.layers.TextVectorization | None:
    """Return the model's `TextVectorization` layer, if it has one."""
    kind = keras.layers.TextVectorization
    vectorizers = [layer for layer in list_layers(model) if isinstance(layer, kind)]
    if len(vectorizers) > 1 or (vectorizers and len(list_inputs(model)) > 1):
        raise ValueError(
            f"`model` must take one text. Received: {len(list_inputs(model))} inputs and "
            f"{len(vectorizers)} TextVectorization layers"
        )
    return vectorizers[0] if vectorizers else None


def get_input_length(model: keras.Model) -> int | None:
    """Return the sequence length, if the model takes ids and declares their number."""
    inputs = list_inputs(model)
    takes_ids = inputs and inputs[0].dtype != "string" and len(inputs[0].shape) == 2
    return inputs[0].shape[1] if takes_ids else None


def get_text_input_rank(model: keras.Model) -> int:
    """Return 2 if the model declares strings of shape (batch, 1), and otherwise 1."""
    inputs = list_inputs(model)
    return 2 if inputs and inputs[0].dtype == "string" and len(inputs[0].shape) == 2 else 1


def call_model(model: keras.Model, inputs: Any) -> tf.Tensor:
    """Return the model's only output, in inference mode."""
    if isinstance(inputs, dict) and len(inputs) == len(list_inputs(model)) == 1:
        [inputs] = inputs.values()
    with warnings.catch_warnings():
        # Keras also warns about recurrent layers, which do apply the mask.
        warnings.filterwarnings("ignore", ".*destroy the mask")
        outputs = keras.tree.flatten(model(inputs, training=False))
    if len(outputs) != 1:
        raise ValueError(
            f"`model` has {len(outputs)} outputs; pass keras.Model(model.input, one_output)"
        )
    return outputs[0]


def call_model_on_ids(
    model: keras.Model,
    input_spec: InputSpec,
    ids: tf.Tensor,
    overrides: CallOverrides | None = None,
    mask: tf.Tensor | None = None,
) -> tf.Tensor:
    """Return the model's output for `ids`, which replace the output of an inner vectorizer."""
    overrides = dict(overrides or {})
    if (vectorizer := find_inner_vectorizer(model)) is None:
        mask = tf.ones_like(ids, tf.bool) if mask is None else mask
        values = [
            tf.cast(field.derive_value(ids, mask), field.dtype) for field in input_spec.fields
        ]
        inputs = input_spec.pack_inputs(values)
    else:
        received = []

        def return_ids(texts: tf.Tensor) -> tf.Tensor:
            received.append(texts)
            if texts is not received[0]:
                raise ValueError(f"`model` must apply {vectorizer.name} to one version of the text")
            return tf.cast(ids, tf.int64)

        overrides[vectorizer] = return_ids
        inputs = tf.fill(tf.shape(ids[:, :1])[: get_text_input_rank(model)], "")
    with override_calls(overrides):
        return call_model(model, inputs)


def capture_layer_input(layer: keras.Layer, run_model: Callable[[], Any]) -> Any:
    """Call `run_model` until it reaches `layer`, and return that layer's input."""

    def intercept(inputs: Any, *_: Any, **__: Any) -> NoReturn:
        raise _CallIntercepted(inputs)

    try:
        with override_calls({layer: intercept}):
            run_model()
    except _CallIntercepted as intercepted:
        return intercepted.args[0]
    raise ValueError(f"`model` never calls its layer {layer.name}")


def make_probe_ids(length: int) -> tf.Tensor:
    """Return shape (1, length): ids that differ from positions, segment ids and a mask."""
    return tf.constant(np.resize(np.array([2, 1, 1], np.int32), (1, length)))


def find_min_length(model: keras.Model, input_spec: InputSpec) -> int:
    """Return the shortest sequence that the model accepts; a valid convolution needs several."""

    def reject_empty_output(call: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        output = call(*args, **kwargs)
        shapes = [tensor.shape for tensor in keras.tree.flatten(output) if tf.is_tensor(tensor)]
        if any(shape.rank and 0 in shape[1:].as_list() for shape in shapes):
            raise ValueError("a layer's output is empty")
        return output

    overrides = {layer: partial(reject_empty_output, layer.call) for layer in list_layers(model)}

    def accepts_length(length: int) -> bool:
        # Traced, not run: oneDNN returns arbitrary values for an input shorter than the kernel.
        function = tf.function(
            lambda ids: call_model_on_ids(model, input_spec, ids, overrides), autograph=False
        )
        try:
            function.get_concrete_function(tf.TensorSpec([1, length], tf.int32))
        except ValueError:
            return False
        return True

    accepted = next(filter(accepts_length, _CANDIDATE_LENGTHS), None)
    if accepted is None:
        # An eager call raises any error that does not depend on the length.
        call_model_on_ids(model, input_spec, make_probe_ids(_CANDIDATE_LENGTHS[-1]))
        raise ValueError(
            f"`model` accepts none of the sequence lengths {_CANDIDATE_LENGTHS}; give its "
            "vectorizer the length that it was trained with"
        )
    return bisect_left(range(accepted), True, lo=accepted // 2 + 1, key=accepts_length)


def find_token_embeddings(
    model: keras.Model, input_spec: InputSpec, length: int, embedding: object
) -> list[keras.Layer]:
    """Return the embedding layers whose input is the token ids, not positions or segments."""
    ids, layers = make_probe_ids(length), list_layers(model)
    matches: dict[keras.Layer, None] = {}
    if embedding is None:
        candidates = [layer for layer in layers if isinstance(layer, keras.layers.Embedding)]
    else:
        candidates = [layer for layer in layers if embedding is layer or embedding == layer.name]

    def record_match(
        layer: keras.Layer, call: Callable[..., Any], inputs: Any, *args: Any, **kwargs: Any
    ) -> Any:
        if np.array_equal(inputs, ids):
            matches[layer] = None
        return call(inputs, *args, **kwargs)

    overrides = {layer: partial(record_match, layer, layer.call) for layer in candidates}
    call_model_on_ids(model, input_spec, ids, overrides)
    if not matches and embedding is not None:
        name = getattr(embedding, "name", embedding)
        raise ValueError(f"`embedding`={name!r} is not a layer of `model` that receives the ids")
    if not matches:
        raise ValueError(
            "`model` has no Embedding layer that receives the token ids, and steerlib needs a "
            "vector for each token; if another layer looks them up, pass it as `embedding`"
        )
    return list(matches)


def get_embedding_row_count(layers: Sequence[keras.Layer]) -> int | None:
    """Return the size of the smallest table, if any of `layers` declares it."""
    kind = keras.layers.Embedding
    return min((layer.input_dim for layer in layers if isinstance(layer, kind)), default=None)
