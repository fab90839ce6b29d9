"""A last training stage that makes the input gradient meaningful, and preserves predictions.

It adds two penalties, both on the gradient of the log-odds with respect to the embeddings:

- Deletion. A convolution depends on position, so deleting even a neutral word shifts its
  neighbors and changes the logit in a way that no gradient shows. The penalty is the difference
  between that change and gradient × input.
- Direction. The penalty is the share of an opinion word's squared gradient that lies outside the
  class coordinates. That share points at whatever occurs near the word, and misleads the walk.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import tensorflow as tf
from scipy.special import softmax

from steerlib.arrays import Ids, Matrix
from steerlib.training.batches import Batch, ExampleStream, StreamConfig
from steerlib.training.input_gradients import compute_input_gradients, compute_off_axis_share
from steerlib.training.optimization import minimize_loss
from steerlib.training.trainer import Trainer, Weights, compute_cross_entropy, get_weights

LOG_ODDS = (-1.0, 1.0)  # of class 1, as weights on the logits


@dataclass(frozen=True)
class RegularizationConfig:
    step_count: int = 2500
    learning_rate: float = 1.4e-3
    deletion_weight: float = 7.0
    window_direction_weight: float = 0.3
    sentence_direction_weight: float = 1.0
    window_count: int = 28  # per step
    window_width: int = 40
    deletions_per_window: int = 2
    sentence_count: int = 24  # per step, for the direction penalty on short texts
    review_count: int = 20_000  # whose predictions are preserved
    distillation_weight: float = 55.0
    distillation_temperature: float = 3.0  # a saturated target would constrain nothing
    stream_weight: float = 2.5  # on the labeled streams, since negation is forgotten first


def regularize_attributions(
    trainer: Trainer,
    weights: Weights,
    logit_scale: float,
    reviews: Sequence[Ids],
    streams: Sequence[ExampleStream],
    config: RegularizationConfig,
    description: str | None,
) -> Weights:
    """Fine-tune a two-class network under both penalties, and return its new weights.

    Args:
        trainer: The trainer that produced `weights`.
        weights: The starting point, whose predictions on `reviews` are distilled.
        logit_scale: The factor that calibrates `weights`.
        reviews: Whole texts. Random windows of them get both penalties.
        streams: Labeled examples on which training continues. The last one, of sentences, also
            gets the direction penalty.
        config: The hyperparameters.
        description: The label of the progress bar, or None.
    """
    rng = np.random.default_rng(trainer.seed)
    reviews = [reviews[index] for index in rng.permutation(len(reviews))[: config.review_count]]
    logits = trainer.build_classifier(weights, logit_scale).compute_logits_from_ids(reviews)
    distilled = ExampleStream(
        reviews,
        softmax(logits / config.distillation_temperature, axis=1),
        np.zeros(len(reviews), np.int32),
        StreamConfig(),
    )
    network = trainer.build_network(weights, logit_scale)
    table = tf.Variable(trainer.embeddings.build_final_table(), trainable=False)

    def compute_mean_loss(batch: Batch, temperature: float = 1) -> tf.Tensor:
        batch = batch._replace(fold_ids=0 * batch.fold_ids)
        return tf.reduce_mean(compute_cross_entropy(network, table[None], batch, temperature))

    def compute_loss(
        windows: tuple[tf.Tensor, ...], distilled_batch: Batch, *batches: Batch
    ) -> tf.Tensor:
        token_ids, deletion_mask, shortened_ids = windows
        embeddings = tf.gather(table, token_ids)
        log_odds, gradients = compute_input_gradients(network, token_ids, embeddings, LOG_ODDS)
        shortened_logits = network(shortened_ids, tf.gather(table, shortened_ids))
        actual_change = log_odds - (shortened_logits[:, 1] - shortened_logits[:, 0])
        predicted_change = tf.reduce_sum(gradients * embeddings * deletion_mask[..., None], [1, 2])
        # An absolute error, not a squared one: ranks are decided among the many small scores.
        errors = tf.sqrt((actual_change - predicted_change) ** 2 + 1e-4)
        loss = config.deletion_weight * tf.reduce_mean(errors)

        sentence_ids = batches[-1].token_ids[: config.sentence_count]
        sentence_embeddings = tf.gather(table, sentence_ids)
        _, sentence_gradients = compute_input_gradients(
            network, sentence_ids, sentence_embeddings, LOG_ODDS
        )
        # In a long text the gradient may use every class coordinate; in a short one, polarity only.
        coordinate_count = trainer.embeddings.coordinates.shape[-1]
        window_share = compute_off_axis_share(gradients, embeddings[..., -1:], coordinate_count)
        sentence_share = compute_off_axis_share(
            sentence_gradients, sentence_embeddings[..., -1:], 1
        )
        loss += config.window_direction_weight * window_share
        loss += config.sentence_direction_weight * sentence_share

        temperature = config.distillation_temperature
        loss += config.distillation_weight * compute_mean_loss(distilled_batch, temperature)
        for stream, batch in zip(streams, batches, strict=True):
            loss += config.stream_weight * stream.config.loss_weight * compute_mean_loss(batch)
        return loss

    batches = zip(
        _generate_windows(np.concatenate(reviews), config, rng),
        *(stream.generate_batches(rng) for stream in (distilled, *streams)),
        strict=True,
    )
    step_count = min(config.step_count, len(reviews) // distilled.config.batch_size)
    minimize_loss(
        compute_loss, network.variables, batches, step_count, config.learning_rate, description
    )
    return get_weights(network)


def _generate_windows(
    token_ids: Ids, config: RegularizationConfig, rng: np.random.Generator
) -> Iterator[tuple[Ids, Matrix, Ids]]:
    """Yield random windows of `token_ids`, a deletion mask, and the windows after deletion."""
    shape = config.window_count, config.window_width
    while True:
        starts = rng.integers(len(token_ids), size=(config.window_count, 1))
        windows = token_ids.take(starts + np.arange(config.window_width), mode="wrap")
        is_deleted = rng.random(shape).argsort(axis=1) < config.deletions_per_window
        shortened = windows[~is_deleted].reshape(config.window_count, -1)
        yield windows, is_deleted.astype(np.float32), shortened
