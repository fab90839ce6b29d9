"""Streams of training examples, and their padded batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from steerlib.arrays import Ids, Matrix, Vector

MAX_EXAMPLE_LENGTH = 1600  # in tokens; a longer text is trained on its start and its end


class Batch(NamedTuple):
    token_ids: Ids  # (batch_size, width), padded with 0
    fold_ids: Ids  # (batch_size,)
    targets: Matrix  # (batch_size, class_count)


@dataclass(frozen=True)
class StreamConfig:
    batch_size: int = 8
    loss_weight: float = 1.0
    token_dropout: float = 0.0  # the share of tokens deleted each time an example is drawn


@dataclass(frozen=True)
class ExampleStream:
    """One source of training examples. Every training step takes a batch from each stream."""

    sequences: Sequence[Ids]
    targets: Matrix  # (example_count, class_count) probabilities
    fold_ids: Ids  # the embedding table of each example
    config: StreamConfig

    def count_steps(self, epochs: float) -> int:
        """Return the number of batches, at least 1, in `epochs` passes over the examples."""
        return max(round(epochs * len(self.sequences) / self.config.batch_size), 1)

    def generate_batches(self, rng: np.random.Generator) -> Iterator[Batch]:
        """Yield shuffled batches without end, each of sequences of similar length."""
        lengths = np.array([len(sequence) for sequence in self.sequences])
        batch_size = self.config.batch_size
        # A small stream needs more jitter, or its batches would be the same in every epoch.
        jitter = 0.05 if len(lengths) > 200 * batch_size else 0.5
        while True:
            order = np.argsort(lengths * rng.uniform(1 - jitter, 1 + jitter, len(lengths)))
            for start in rng.permutation(range(0, len(order), batch_size)):
                indices = order[start : start + batch_size]
                sequences = [self._drop_tokens(self.sequences[index], rng) for index in indices]
                targets = self.targets[indices].astype(np.float32)
                yield Batch(_pad_sequences(sequences), self.fold_ids[indices], targets)

    def _drop_tokens(self, sequence: Ids, rng: np.random.Generator) -> Ids:
        if len(sequence) > MAX_EXAMPLE_LENGTH:
            half = MAX_EXAMPLE_LENGTH // 2
            sequence = np.concatenate([sequence[:half], sequence[-half:]])
        dropout = self.config.token_dropout
        return sequence[rng.random(len(sequence)) >= dropout] if dropout else sequence


def build_binary_targets(probabilities: Vector | Sequence[float]) -> Matrix:
    """Return (example_count, 2) targets from the probabilities of class 1."""
    positive = np.asarray(probabilities, np.float32)
    return np.stack([1 - positive, positive], axis=1)


def _pad_sequences(sequences: Sequence[Ids]) -> Ids:
    """Pad to one of a few widths, so that TensorFlow reuses its kernels."""
    length = max(1, *map(len, sequences))
    multiple = 2 if length <= 32 else 8
    token_ids = np.zeros((len(sequences), -(-length // multiple) * multiple), np.int32)
    for row, sequence in zip(token_ids, sequences, strict=True):
        row[: len(sequence)] = sequence
    return token_ids
