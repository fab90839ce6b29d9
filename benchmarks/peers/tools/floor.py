"""The lower bound for a gradient method: one compiled forward and backward pass."""

import tensorflow as tf

from benchmarks.peers.records import Job, Tool
from steerlib.models.base import Classifier


def create_tools(model: Classifier, job: Job) -> list[Tool]:
    def compute_forward_backward(
        ids: tf.Tensor, embeddings: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        logits = model.network(ids, embeddings)
        return logits, tf.gradients(logits[:, 1] - logits[:, 0], embeddings)[0]

    compiled = tf.function(compute_forward_backward, autograph=False).get_concrete_function(
        tf.TensorSpec([None, None], tf.int32),
        tf.TensorSpec([None, None, model.embeddings.shape[1]], tf.float32),
    )
    inputs = {}  # made beforehand, so that the pass alone is timed
    for text, _ in job.warmup_requests + job.requests:
        ids = model.tokenizer.pad(model.encode(text).token_ids).token_ids[None]
        inputs[text] = tf.constant(ids), tf.constant(model.embeddings[ids])

    def run_pass(text: str, target: int) -> object:
        return [output.numpy() for output in compiled(*inputs[text])]

    return [Tool("the floor: one compiled pass, forward and back", "explain", run_pass)]
