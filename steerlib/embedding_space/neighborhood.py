"""The gradient path of one word of a text, and the words near both of its ends."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy.special import expit
from threadpoolctl import ThreadpoolController

from steerlib.arrays import Mask, Matrix, Vector, make_read_only, normalize_rows
from steerlib.attribution.explain import explain
from steerlib.embedding_space.gradient_path import (
    compute_path_terms,
    find_first_token_along_gradient,
)
from steerlib.embedding_space.projection import PLANES
from steerlib.models.base import (
    Classifier,
    DifferentiableClassifier,
    Encoding,
    compute_log_odds,
    require_gradients,
)
from steerlib.text.grammar import match_case
from steerlib.text.span_edits import SpanEdit

NEIGHBOR_COUNT = 60  # of the word, and of the point where the path reaches its replacement
STEPS_TO_REPLACEMENT = 20  # path points up to the first other word
PATH_LENGTH_FACTOR = 2  # the path's length, as a multiple of the distance to that point


@dataclass(frozen=True, eq=False)
class Neighborhood:
    """Words projected onto a plane, with the selected word at the origin.

    Attributes:
        encoding: The text.
        word_index: The selected word's index in it.
        target: The class that the gradient points toward.
        plane: The key in `PLANES`.
        words: The selected word, its replacement, the neighbors of both ends of the arrow
            (nearest first), then any other words on the path.
        points: Shape (len(words), 2).
        log_odds: The target's log-odds for the text.
        log_odds_deltas: Shape (len(words),): their change if each word replaces the selected one.
        deletion_delta: Their change if the selected word is deleted. A word with a larger change
            favors the target.
        direction: The unit-norm gradient, shape (embedding_dim,).
        arrow: `direction` projected onto the plane, shape (2,). It points along +x.
        steps: The distance in embedding space of each point of the path.
        nearest: For each step, the index in `words` of the nearest word in embedding space.
    """

    encoding: Encoding
    word_index: int
    target: str
    plane: str
    words: tuple[str, ...]
    points: Matrix
    log_odds: float
    log_odds_deltas: Vector
    deletion_delta: float
    direction: Vector
    arrow: Vector
    steps: Vector
    nearest: tuple[int, ...]

    @property
    def arrow_share(self) -> float:
        """The fraction of the gradient's length that lies in the plane."""
        return float(np.linalg.norm(self.arrow))

    @property
    def path_points(self) -> Matrix:
        """The projected path, of shape (len(steps), 2)."""
        return np.outer(self.steps, self.arrow)

    @property
    def replacement_index(self) -> int:
        """The index in `words` of the post's edit, or 0 if the path reaches no other word."""
        return self.nearest[STEPS_TO_REPLACEMENT]

    @property
    def replacement(self) -> str | None:
        """The first other word on the path, which is the post's edit."""
        return self.words[self.replacement_index] if self.replacement_index else None

    def select_neighbors(self, count: int) -> list[int]:
        """Return the indices of the `count` nearest words, alternately against and for the target.

        The selected word and its replacement are excluded. A larger `count` extends the list.
        """
        indices = np.arange(self.replacement_index + 1, len(self.words))
        favors_target = self.log_odds_deltas[indices] > self.deletion_delta
        ranks = np.where(favors_target, favors_target.cumsum(), (~favors_target).cumsum())
        return indices[np.lexsort((favors_target, ranks))][:count].tolist()


@dataclass(frozen=True)
class PathPoint:
    """The model's output for the target class at one point of a gradient path."""

    step_index: int  # into `Neighborhood.steps`
    word: str  # the nearest word
    log_odds: float  # with the moved embedding in the text
    log_odds_with_word: float  # with the nearest word in the text instead

    @property
    def probability(self) -> float:
        return float(expit(self.log_odds))

    @property
    def probability_with_word(self) -> float:
        return float(expit(self.log_odds_with_word))


def compute_neighborhood(
    model: Classifier,
    text: str,
    word: str | int,
    target: str | None = None,
    *,
    occurrence: int = 0,
    plane: str = "pca",
) -> Neighborhood:
    """Find the gradient path of `word` (a word or its index) and the neighbors of its two ends.

    The model is run on the text once for each neighbor, in batches.

    Raises:
        ValueError: `plane` is unknown; `word` is absent, out of vocabulary or has a zero
            gradient; or the model has no gradients.
    """
    model = require_gradients(model, "the gradient path")
    if plane not in PLANES:
        raise ValueError(f"`plane` must be one of {tuple(PLANES)}. Received: plane={plane!r}")
    explanation = explain(model, text, target, method="gradient_x_input")
    encoding = explanation.encoding
    word_index = encoding.find_word(word, occurrence)
    word = encoding.words[word_index]
    if not encoding.known[word_index]:
        raise ValueError(f"{word!r} is unknown to the model, so it has no embedding")
    target_index = model.get_label_index(explanation.target)
    gradient = model.compute_word_gradients(encoding, target_index)[word_index]
    if not gradient.any():
        raise ValueError(f"{word!r} has no gradient: the model ignores it at this position")

    start = model.get_word_embeddings(encoding)[word_index]
    direction = normalize_rows(gradient / abs(gradient).max())
    candidate_mask = model.vocabulary.candidate_mask.copy()
    candidate_mask[encoding.token_ids[encoding.get_token_indices(word_index)]] = False
    if not candidate_mask.any():
        raise ValueError("the model's vocabulary has no other word to plot")
    # On matrices this small, BLAS threads cost more in synchronization than they save.
    with _get_thread_controller().limit(limits=1):
        steps, path_ids = _trace_path(model, start, direction, candidate_mask)
        ends = start + np.outer(steps[[0, STEPS_TO_REPLACEMENT]], direction).astype(start.dtype)
        neighbor_ids = _find_neighbors(model, ends, candidate_mask)
        token_ids = list(dict.fromkeys([*path_ids[:1], *neighbor_ids, *path_ids]))
        offsets = np.vstack([start, model.embeddings[token_ids]]) - start
        axes = PLANES[plane](offsets, direction)

    words = (word, *(model.vocabulary.words[token_id] for token_id in token_ids))
    log_odds = _score_substitutions(model, encoding, word_index, words, target_index)
    deltas = log_odds - log_odds[0]
    return Neighborhood(
        encoding=encoding,
        word_index=word_index,
        target=explanation.target,
        plane=plane,
        words=words,
        points=make_read_only(offsets @ axes.T),
        log_odds=float(log_odds[0]),
        log_odds_deltas=make_read_only(deltas[:-1]),
        deletion_delta=float(deltas[-1]),
        direction=make_read_only(direction),
        arrow=make_read_only(axes @ direction),
        steps=make_read_only(steps),
        nearest=(0,) * (len(steps) - len(path_ids))
        + tuple(token_ids.index(token_id) + 1 for token_id in path_ids),
    )


def evaluate_path_point(
    model: Classifier, neighborhood: Neighborhood, step_index: int
) -> PathPoint:
    """Run the model with the selected word's embedding moved to one point of its path."""
    model = require_gradients(model, "the gradient path")
    encoding, nearest_index = neighborhood.encoding, neighborhood.nearest[step_index]
    target = model.get_label_index(neighborhood.target)
    moved = model.embeddings[encoding.token_ids]  # (tokens, embedding_dim)
    displacement = neighborhood.steps[step_index] * neighborhood.direction
    moved[encoding.get_token_indices(neighborhood.word_index)] += displacement
    logits = model.compute_gradients_from_embeddings(encoding, moved[None], target)[0][0]
    word_delta = float(neighborhood.log_odds_deltas[nearest_index])
    return PathPoint(
        step_index=step_index,
        word=neighborhood.words[nearest_index],
        log_odds=float(compute_log_odds(logits, target)),
        log_odds_with_word=neighborhood.log_odds + word_delta,
    )


def _trace_path(
    model: DifferentiableClassifier, start: Vector, direction: Vector, candidate_mask: Mask
) -> tuple[Vector, list[int]]:
    """Return the path's steps, and the nearest token at each from `STEPS_TO_REPLACEMENT` on.

    The list of tokens is empty if no candidate lies in `direction`.
    """
    embeddings, norms = model.embeddings, model.embedding_norms
    fractions = np.arange(PATH_LENGTH_FACTOR * STEPS_TO_REPLACEMENT + 1) / STEPS_TO_REPLACEMENT
    distances, advances = compute_path_terms(embeddings, start, direction, norms)
    first = find_first_token_along_gradient(embeddings, start, direction, candidate_mask, norms)
    if first is None:
        return fractions * np.sqrt(abs(distances[candidate_mask]).min()), []
    steps = fractions * first[1]
    # From w + t·d, the squared distance to v exceeds that to w by ‖v − w‖² − 2t (v − w)·d.
    reachable = np.flatnonzero(candidate_mask & (distances < 2 * steps[-1] * advances))
    later_steps = steps[STEPS_TO_REPLACEMENT + 1 :]
    excess = distances[reachable] - 2 * np.outer(later_steps, advances[reachable])
    return steps, [first[0], *reachable[excess.argmin(axis=1)].tolist()]


def _find_neighbors(
    model: DifferentiableClassifier, ends: Matrix, candidate_mask: Mask
) -> list[int]:
    """Return the `NEIGHBOR_COUNT` nearest candidates of each row of `ends`, interleaved by rank."""
    candidate_ids = np.flatnonzero(candidate_mask)
    distances = compute_path_terms(model.embeddings, ends, ends, model.embedding_norms)[0]
    distances = distances[:, candidate_ids]  # (ends, candidates)
    count = min(NEIGHBOR_COUNT, len(candidate_ids))
    nearest = np.argpartition(distances, count - 1)[:, :count]
    order = np.take_along_axis(distances, nearest, axis=1).argsort(kind="stable")
    return candidate_ids[np.take_along_axis(nearest, order, axis=1).T.ravel()].tolist()


def _score_substitutions(
    model: Classifier, encoding: Encoding, word_index: int, words: tuple[str, ...], target: int
) -> Vector:
    """Return the log-odds with each of `words` at `word_index`, and last with no word there."""
    text, (start, end) = encoding.text, encoding.spans[word_index]
    old = text[start:end]
    new_words = [old, *(match_case(word, old) for word in words[1:])]
    edits = [SpanEdit(start, end, old, new) for new in new_words]
    edits.append(encoding.get_deletion_edit(word_index))
    return compute_log_odds(model.compute_edit_logits(encoding, edits), target)


@cache
def _get_thread_controller() -> Any:
    return ThreadpoolController()
