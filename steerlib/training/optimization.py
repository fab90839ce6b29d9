"""The gradient descent loop that every training stage shares."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import keras
import tensorflow as tf
from tqdm.auto import trange


def minimize_loss(
    compute_loss: Callable[..., tf.Tensor],
    variables: Sequence[keras.Variable],
    batches: Iterator[tuple[Any, ...]],
    step_count: int,
    learning_rate: float,
    description: str | None,
) -> None:
    """Update `variables` with Adam, under a short warmup and a cosine decay.

    Args:
        compute_loss: Takes the items of a batch, as tensors, and returns a scalar. It is traced
            once, with every dimension unknown.
        variables: The variables to update.
        batches: Yields a tuple of arrays, or of tuples of arrays, for each step.
        step_count: The number of updates.
        learning_rate: The peak learning rate.
        description: The label of the progress bar, or None for no progress bar.
    """
    warmup_steps = max(step_count // 50, 1)
    schedule = keras.optimizers.schedules.CosineDecay(
        0.0,
        max(step_count - warmup_steps, 1),
        warmup_target=learning_rate,
        warmup_steps=warmup_steps,
    )
    optimizer = keras.optimizers.Adam(schedule)
    optimizer.build(variables)

    def apply_gradients(*batch: Any) -> None:
        with tf.GradientTape() as tape:
            loss = compute_loss(*batch)
        gradients = map(tf.convert_to_tensor, tape.gradient(loss, variables))
        optimizer.apply(list(gradients), variables)

    train_step = None
    for _ in trange(
        step_count, desc=description, disable=None if description else True, leave=False
    ):
        batch = next(batches)
        if train_step is None:
            signature = tf.nest.map_structure(
                lambda array: tf.TensorSpec([None] * array.ndim, array.dtype), batch
            )
            train_step = tf.function(apply_gradients, input_signature=signature, autograph=False)
        train_step(*batch)
