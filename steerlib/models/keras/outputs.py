"""Convert a classifier's traced output to logits that do not saturate."""

import tensorflow as tf

OUTPUT_TYPES = ("logits", "probabilities")
_PASS_THROUGH_OPS = {"Cast", "EnsureShape", "ExpandDims", "Identity", "Reshape", "Squeeze"}
_PRODUCT_OPS = {"BatchMatMulV2", "Einsum", "MatMul"}
_SUM_OPS = {"Add", "AddV2", "BiasAdd"}


def infer_output_type(output: tf.Tensor) -> str:
    """Return the item of `OUTPUT_TYPES` that the last operation of a traced `output` implies."""
    last_op, column_count = find_source_op(output), _count_columns(output)
    if last_op.type == "Sigmoid" and column_count > 1:
        raise ValueError(
            f"`model` ends in {column_count} separate sigmoids, and steerlib needs mutually "
            "exclusive classes; if they are, pass `output`='probabilities'"
        )
    if last_op.type in ("Sigmoid", "Softmax"):
        return "probabilities"
    terms = map(find_source_op, last_op.inputs) if last_op.type in _SUM_OPS else [last_op]
    if last_op.type == "LogSoftmax" or any(term.type in _PRODUCT_OPS for term in terms):
        return "logits"
    raise ValueError(
        f"`model` does not end in a sigmoid, a softmax or a linear layer, so `output` must be "
        f"one of {OUTPUT_TYPES}"
    )


def to_logits(output: tf.Tensor, output_type: str) -> tf.Tensor:
    """Return shape (batch, class_count) from a traced `output`. One column becomes two."""
    last_op, column_count = find_source_op(output), _count_columns(output)
    if last_op.type == "Softmax" and column_count == 1:
        raise ValueError("`model` ends in a softmax over one unit, which is always 1")
    # A float32 sigmoid is exactly 1 from a logit of 17 on, and its gradient is then zero.
    activation = "Sigmoid" if column_count == 1 else "Softmax"
    skips_activation = output_type == "probabilities" and last_op.type == activation
    values = _to_matrix(last_op.inputs[0] if skips_activation else output, column_count)
    if skips_activation or output_type == "logits":
        return tf.pad(values, [[0, 0], [int(column_count == 1), 0]])
    return tf.math.log(tf.maximum(_add_complement(values), 1e-30))


def to_probabilities(output: tf.Tensor, output_type: str) -> tf.Tensor:
    """Return shape (batch, class_count) from the values of `output` alone, without its graph."""
    values = _to_matrix(output, _count_columns(output))
    if output_type == "logits":
        is_binary = values.shape[1] == 1
        return _add_complement(tf.sigmoid(values)) if is_binary else tf.nn.softmax(values)
    probabilities = _add_complement(values)
    return probabilities / tf.reduce_sum(probabilities, axis=1, keepdims=True)


def find_source_op(tensor: tf.Tensor) -> tf.Operation:
    """Return the operation that computed the values of a traced `tensor`."""
    while tensor.op.type in _PASS_THROUGH_OPS:
        tensor = tensor.op.inputs[0]
    return tensor.op


def _to_matrix(output: tf.Tensor, column_count: int) -> tf.Tensor:
    return tf.reshape(tf.cast(output, tf.float32), [-1, column_count])


def _add_complement(probabilities: tf.Tensor) -> tf.Tensor:
    is_binary = probabilities.shape[1] == 1
    return tf.concat([1 - probabilities, probabilities], 1) if is_binary else probabilities


def _count_columns(output: tf.Tensor) -> int:
    shape = output.shape
    if shape.rank not in (1, 2) or (shape.rank == 2 and shape[1] is None):
        raise ValueError(f"`model` must return one prediction per text. Received: shape {shape}")
    return 1 if shape.rank == 1 else shape[1]
