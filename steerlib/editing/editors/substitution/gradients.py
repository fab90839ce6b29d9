"""The gradients that rank words and their replacements."""

from weakref import WeakKeyDictionary

import numpy as np

from steerlib.arrays import Matrix, Vector, normalize_rows
from steerlib.editing.state import EditState
from steerlib.models.base import DifferentiableClassifier

PROBE_WORD_COUNT = 128
PROBE_VOCABULARY_SIZE = 12_000
LOCAL_WEIGHT = 0.5  # of the text's own gradient, relative to the mean gradient
CONTEXT_DISCOUNT = 0.4  # a word moves a text less than it moves the model alone

_MEAN_GRADIENT_CACHE: WeakKeyDictionary[DifferentiableClassifier, dict[int, tuple[Vector, Vector]]]
_MEAN_GRADIENT_CACHE = WeakKeyDictionary()


def compute_search_gradients(state: EditState) -> Matrix | None:
    """Return shape (word_count, embedding_dim), or None for a model without gradients.

    A transformer's gradient at a word shows how much the word matters, but its direction holds
    only for steps far shorter than a substitution. So it is mixed with the mean gradient over
    single-word inputs, which points toward the words that favor the target in general.
    """
    model = state.model
    if not isinstance(model, DifferentiableClassifier):
        return None
    if not model.is_expensive:
        return state.gradients
    cache = _MEAN_GRADIENT_CACHE.setdefault(model, {})
    if state.target not in cache:
        cache[state.target] = _compute_mean_gradient(model, state.target)
    mean_gradient, common_direction = cache[state.target]
    norms = np.linalg.norm(state.gradients, axis=1, keepdims=True)
    max_norm = max(float(norms.max(initial=0)), 1e-30)
    mixed = np.sqrt(norms / max_norm) * mean_gradient
    mixed += LOCAL_WEIGHT * np.linalg.norm(mean_gradient) * (state.gradients / max_norm)
    # Without the direction that all embeddings share, an average word has a product of zero.
    return CONTEXT_DISCOUNT * (mixed - np.outer(mixed @ common_direction, common_direction))


def _compute_mean_gradient(model: DifferentiableClassifier, target: int) -> tuple[Vector, Vector]:
    """Return the mean gradient over a sample of words, and the direction of their mean."""
    ids = np.flatnonzero(model.vocabulary.candidate_mask)[:PROBE_VOCABULARY_SIZE]
    sample = ids[:: len(ids) // PROBE_WORD_COUNT + 1].tolist()
    encodings = model.encode_batch(model.vocabulary.words[token_id] for token_id in sample)
    total = np.zeros(model.embeddings.shape[1], np.float32)
    for index, _, gradients in model.compute_gradients(encodings, target):
        total += encodings[index].sum_by_word(gradients).sum(axis=0)
    return total / max(len(sample), 1), normalize_rows(model.embeddings[ids].sum(axis=0))
