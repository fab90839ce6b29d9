"""The posts' procedure as a reader would first write it, in eager TensorFlow."""

from collections import defaultdict

import numpy as np
import tensorflow as tf

from benchmarks.peers.records import Job, Tool
from benchmarks.peers.tools.rewriting import replace_words
from steerlib.arrays import Ids, Mask
from steerlib.editing.goal import DEFAULT_CONFIDENCE
from steerlib.models.base import Classifier

SCORE_STEP = 0.01
STRIDE, MAX_STRIDES = 0.1, 100  # a stride is this fraction of the embedding's norm


class EagerPostBaseline:
    def __init__(self, model: Classifier):
        self.model = model
        self.embeddings = tf.constant(model.embeddings)
        self.squared_norms = tf.reduce_sum(self.embeddings**2, axis=1)

    def explain(self, text: str, target: int) -> object:
        return self.compute_scores(self.model.encode(text).token_ids, target)[0].numpy()

    def edit(self, text: str, target: int) -> str:
        """Replace the most negative word until the goal is met, within `steer`'s budget."""
        encoding, vocabulary = self.model.encode(text), self.model.vocabulary
        ids, words = encoding.token_ids.copy(), list(encoding.words)
        visited: dict[int, list[int]] = defaultdict(list)  # prevents cycles
        for _ in range(10 + len(ids) // 3):
            scores, gradient, probability = self.compute_scores(ids, target)
            if probability >= DEFAULT_CONFIDENCE:
                break
            word_index = int(np.where(vocabulary.word_mask[ids], scores, np.inf).argmin())
            candidate_mask = vocabulary.candidate_mask.copy()
            candidate_mask[visited[word_index]] = False
            visited[word_index].append(ids[word_index])
            ids[word_index] = self.find_next_neighbor(
                ids[word_index], -gradient[word_index], candidate_mask
            )
            words[word_index] = vocabulary.words[ids[word_index]]
        return replace_words(encoding, words)

    def compute_scores(self, ids: Ids, target: int) -> tuple[tf.Tensor, tf.Tensor, float]:
        """Each word's standardised score, the loss's gradient, and the target's probability."""
        inputs = tf.gather(self.embeddings, ids)
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            logits = self.model.network(tf.constant(ids[None]), inputs[None])
            loss = -tf.nn.log_softmax(logits)[0, target]
        gradient = tape.gradient(loss, inputs)
        growth = tf.norm(inputs - SCORE_STEP * gradient, axis=1) - tf.norm(inputs, axis=1)
        scores = (growth - tf.reduce_mean(growth)) / tf.math.reduce_std(growth)
        return scores, gradient, float(tf.exp(-loss))

    def find_next_neighbor(self, token_id: int, direction: tf.Tensor, candidate_mask: Mask) -> int:
        """Move a word's vector in strides until its nearest neighbour is another word."""
        candidate_mask[token_id] = True
        squared_norms = tf.where(candidate_mask, self.squared_norms, np.inf)
        point = self.embeddings[token_id]
        stride = STRIDE * tf.norm(point) * tf.math.l2_normalize(direction)
        for _ in range(MAX_STRIDES):
            point += stride
            nearest = int(tf.argmin(squared_norms - 2 * tf.linalg.matvec(self.embeddings, point)))
            if nearest != token_id:
                break
        return nearest


def create_tools(model: Classifier, job: Job) -> list[Tool]:
    post = EagerPostBaseline(model)
    return [
        Tool("the post's scores, eager", "explain", post.explain),
        Tool("the post's edit, eager", "rewrite", post.edit),
    ]
