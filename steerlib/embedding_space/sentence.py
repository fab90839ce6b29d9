"""A whole text in embedding space: its gradient by dimension, and its cumulative embedding."""

from dataclasses import dataclass

import numpy as np

from steerlib.arrays import Ids, Matrix, make_read_only
from steerlib.attribution.explain import explain
from steerlib.attribution.explanation import Explanation
from steerlib.embedding_space.projection import compute_pca_plane
from steerlib.models.base import Classifier, require_gradients


@dataclass(frozen=True, eq=False)
class GradientGrid:
    """Each word's gradient toward the target, in selected embedding dimensions."""

    explanation: Explanation
    dimensions: Ids  # the selected dimensions, ascending
    gradient: Matrix  # (words, len(dimensions))
    embedding_dim: int


@dataclass(frozen=True, eq=False)
class EmbeddingChain:
    """The cumulative sums of a text's word embeddings, projected onto a plane."""

    explanation: Explanation
    joints: Matrix  # (words + 1, 2), starting at the origin


def compute_gradient_grid(
    model: Classifier, text: str, target: str | None = None, dimensions: int = 24
) -> GradientGrid:
    """Return the gradient in the `dimensions` embedding dimensions where its norm is largest."""
    model = require_gradients(model, "the gradient by dimension")
    if dimensions < 1:
        raise ValueError(f"`dimensions` must be at least 1. Received: dimensions={dimensions}")
    explanation = _explain_classifiable_text(model, text, target)
    target_index = model.get_label_index(explanation.target)
    gradients = model.compute_word_gradients(explanation.encoding, target_index)
    selected = np.sort(np.argsort(-np.linalg.norm(gradients, axis=0), kind="stable")[:dimensions])
    return GradientGrid(
        explanation,
        make_read_only(selected.astype(np.int32)),
        make_read_only(gradients[:, selected]),
        gradients.shape[1],
    )


def compute_embedding_chain(
    model: Classifier, text: str, target: str | None = None
) -> EmbeddingChain:
    """Return the cumulative sums of the word embeddings, in their own PCA plane."""
    model = require_gradients(model, "the embedding chain")
    explanation = _explain_classifiable_text(model, text, target)
    sums = np.pad(model.get_word_embeddings(explanation.encoding).cumsum(axis=0), ((1, 0), (0, 0)))
    joints = sums @ compute_pca_plane(sums).T
    # Orient the axes so that the chain runs from left to right.
    return EmbeddingChain(explanation, make_read_only(np.where(joints[-1] < 0, -joints, joints)))


def _explain_classifiable_text(model: Classifier, text: str, target: str | None) -> Explanation:
    explanation = explain(model, text, target)
    if explanation.label is None:
        raise ValueError(explanation.note)
    return explanation
