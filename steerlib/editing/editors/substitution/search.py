"""Reach a goal with single-word edits, each of which the classifier verifies.

A round ranks the words by the gradient, has a `Proposer` propose edits of the first few, measures
each edit alone, and applies as many as should reach the goal if their effects add. The number of
words per round grows with the remaining margin, so the number of rounds does not grow with the
length of the text.
"""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from steerlib.arrays import Matrix, Vector
from steerlib.editing.editors.substitution.candidates import ProposalRequest, Proposer, is_name
from steerlib.editing.editors.substitution.config import SearchConfig
from steerlib.editing.editors.substitution.gradients import compute_search_gradients
from steerlib.editing.goal import Goal
from steerlib.editing.sentiment import is_english_sentiment_model
from steerlib.editing.state import EditState
from steerlib.models.base import compute_log_odds
from steerlib.text.span_edits import SpanEdit, merge_edits
from steerlib.text.tokenization import is_word

REPETITION_PENALTY = 2.5  # in naturalness, for each earlier edit that wrote the same word
MAX_PROGRESS_WEIGHT = 200.0
MAX_PRUNING_ROUNDS = 3


class VerifiedEdit(NamedTuple):
    word_index: int
    edit: SpanEdit
    naturalness: float
    progress: float  # the measured decrease of the remaining margin, in log-odds


@dataclass(frozen=True)
class SubstitutionSearch:
    """A greedy search over verified edits.

    Attributes:
        proposer: The source of candidates.
        config: The size of a round.
        progress_weight: The naturalness that the best edit's progress is worth.
        minimizes_edits: Whether fewer edits take precedence over naturalness.
    """

    proposer: Proposer
    config: SearchConfig
    progress_weight: float
    minimizes_edits: bool

    def edit_text(self, initial: EditState, goal: Goal) -> EditState:
        """Return the first state that satisfies `goal`, or else the closest one."""
        state, retry_count, progress_per_edit = initial, 0, np.inf
        while not state.satisfies(goal) and state.remaining_edits > 0:
            margin = float(goal.compute_remaining_margin(state.logits))
            gradients = compute_search_gradients(state)
            potentials = self._select_words(
                state, gradients, margin, retry_count, progress_per_edit
            )
            verified = self._verify_candidates(state, goal, gradients, potentials, retry_count)
            edits = self._select_edits(state, verified, abs(margin))
            if edited := self._apply_edits(state, goal, edits, abs(margin)):
                is_pair = state is initial and len(edited.edits) == 2 and edited.satisfies(goal)
                if is_pair and all(edit.progress < abs(margin) for edit in edits[:2]):
                    return edited  # neither edit reached the goal alone, so neither is redundant
                progress = abs(margin) - abs(float(goal.compute_remaining_margin(edited.logits)))
                progress_per_edit = progress / (len(edited.edits) - len(state.edits))
                state, retry_count = edited, 0
            elif (retry_count := retry_count + 1) > self.config.max_retries:
                break
        # Edits that the caller made earlier are not this search's to revert.
        return state if initial.edits else remove_redundant_edits(initial, state, goal)

    def _verify_candidates(
        self,
        state: EditState,
        goal: Goal,
        gradients: Matrix | None,
        potentials: Mapping[int, float],
        retry_count: int,
    ) -> list[VerifiedEdit]:
        """Return the proposed edits of the selected words that decrease the remaining margin."""
        if not potentials:
            return []
        config, margin = self.config, float(goal.compute_remaining_margin(state.logits))
        request = ProposalRequest(
            state,
            gradients,
            list(potentials),
            margin,
            config.progress_weights * (config.neutral_repeats if goal.is_neutral else 1),
            abs(margin) + 0.2 if goal.is_neutral else config.overshoot * margin + 0.5,
            goal.is_neutral,
            retry_count,
        )
        candidates = [c for c in self.proposer.propose_candidates(request) if state.allows(c.edit)]
        candidates.sort(key=lambda candidate: candidate.word_index)  # a model may share their work
        logits = state.compute_edit_logits([candidate.edit for candidate in candidates])
        progress = (abs(margin) - abs(goal.compute_remaining_margin(logits).astype(float))).tolist()
        # Editing a word that opposes the goal changes the meaning more coherently than editing
        # a neutral one, which leaves the opposing word in the text.
        scale = config.potential_weight / max(*potentials.values(), 1e-9)
        return [
            VerifiedEdit(index, edit, naturalness + scale * max(potentials[index], 0), value)
            for (index, edit, naturalness), value in zip(candidates, progress, strict=True)
            if value >= min(config.min_progress, 0.999 * abs(margin))
        ]

    def _select_words(
        self,
        state: EditState,
        gradients: Matrix | None,
        margin: float,
        retry_count: int,
        progress_per_edit: float,
    ) -> dict[int, float]:
        """Return the most promising words' indices, with the log-odds that each might yield."""
        config, words = self.config, state.encoding.words
        if gradients is not None:
            embeddings = state.word_embeddings
            radius = config.gradient_norm_weight * float(np.median(_compute_norms(embeddings)))
            potentials = -np.sign(margin) * np.vecdot(gradients, embeddings)
            potentials += radius * _compute_norms(gradients)
        else:
            potentials = -np.sign(margin) * state.attributions
        is_eligible = state.editable_mask.copy()
        if state.written_spans and not retry_count:
            is_eligible &= ~state.get_word_mask(sorted(state.written_spans))
        order = np.flatnonzero(is_eligible)
        order = order[np.argsort(-potentials[order], kind="stable")]

        # The gradient overestimates, so the previous round's measured progress caps it.
        estimates = np.clip(potentials[order], 0, progress_per_edit / 2)
        needed = np.searchsorted(estimates.cumsum(), abs(margin)) + 1
        count = int(np.clip(config.words_per_edit * needed, config.min_words, config.max_words))
        indices = iter(order.tolist())
        if is_english_sentiment_model(state.model):
            indices = (
                index
                for index in indices
                if (is_word(words[index]) or unicodedata.category(words[index][0]) == "So")
                and not is_name(state, index)
            )
        return {i: float(potentials[i]) for i in islice(indices, count << retry_count)}

    def _select_edits(
        self, state: EditState, verified: Sequence[VerifiedEdit], margin: float
    ) -> list[VerifiedEdit]:
        """Return edits whose progress sums to about `margin`, the most valuable first."""
        if not verified:
            return []
        min_distance = self.config.min_distance
        strongest = _accumulate_edits(state, verified, margin, MAX_PROGRESS_WEIGHT, min_distance)
        if _sum_progress(strongest) < margin:
            # This round cannot reach the goal, and the next may improve on its weaker edits.
            strongest = strongest[: int(self.config.partial_share * len(strongest)) + 1]
            margin = 0.9 * _sum_progress(strongest)
        max_count = len(strongest) if self.minimizes_edits else state.remaining_edits
        weight = self.progress_weight
        while weight < MAX_PROGRESS_WEIGHT:
            selected = _accumulate_edits(state, verified, margin, weight, min_distance)
            if len(selected) <= max_count and _sum_progress(selected) >= margin:
                return selected
            weight *= 2
        return strongest

    def _apply_edits(
        self, state: EditState, goal: Goal, selected: Sequence[VerifiedEdit], margin: float
    ) -> EditState | None:
        """Apply `selected`, or only the first if together they make less progress than it."""
        edits = [verified.edit for verified in selected[: state.remaining_edits]]
        for attempt in (edits, edits[:1])[: len(edits)]:
            edited = state.apply_edits(attempt, until=goal)
            progress = margin - abs(float(goal.compute_remaining_margin(edited.logits)))
            if progress >= selected[0].progress / 2 and edited.encoding.is_classifiable:
                return edited
        return None


def _accumulate_edits(
    state: EditState,
    verified: Sequence[VerifiedEdit],
    margin: float,
    progress_weight: float,
    min_distance: int,
) -> list[VerifiedEdit]:
    """Greedily take edits `min_distance` words apart, until their progress sums to `margin`."""
    progress = np.array([edit.progress for edit in verified])
    naturalness = np.array([edit.naturalness for edit in verified])
    word_indices = np.array([edit.word_index for edit in verified])
    starts, ends = np.array([(item.edit.start, item.edit.end) for item in verified]).T
    new_words = np.array([item.edit.new.lower().rpartition(" ")[2] for item in verified])
    if state.edits:
        written = Counter(edit.new.lower().rpartition(" ")[2] for edit in state.edits[-8:])
        naturalness -= [REPETITION_PENALTY * written[word] * bool(word) for word in new_words]
    selected: list[VerifiedEdit] = []
    while margin > 0 and (is_available := naturalness > -np.inf).any():
        useful = np.minimum(progress, margin)
        best = int((naturalness + progress_weight * useful / useful[is_available].max()).argmax())
        selected.append(verified[best])
        margin -= progress[best]
        distances = abs(word_indices - word_indices[best])
        if new_words[best]:
            naturalness[(new_words == new_words[best]) & (distances < 200)] -= REPETITION_PENALTY
        # Nearby edits were each scored in a context that the other changes.
        naturalness[
            (distances < min_distance) | ((starts <= ends[best]) & (starts[best] <= ends))
        ] = -np.inf
    return selected


def _sum_progress(edits: Sequence[VerifiedEdit]) -> float:
    return sum(edit.progress for edit in edits)


def remove_redundant_edits(initial: EditState, final: EditState, goal: Goal) -> EditState:
    """Revert edits while the text satisfies `goal` without them, and merge repeated edits."""
    for _ in range(MAX_PRUNING_ROUNDS):
        if len(final.edits) < 2 or not final.satisfies(goal):
            break
        changes, reversals, shift = merge_edits(initial.text, final.edits), [], 0
        for change in changes:
            start = change.start + shift
            reversals.append(SpanEdit(start, start + len(change.new), change.new, change.old))
            shift += len(change.new) - len(change.old)
        logits = final.compute_edit_logits(reversals)
        is_redundant = goal.compute_remaining_margin(logits) == 0
        if not is_redundant.any() and len(changes) == len(final.edits):
            break
        # With the most important changes first, stopping at the goal drops the redundant ones.
        order = np.lexsort([compute_log_odds(logits, goal.target), is_redundant])
        reduced = initial.apply_edits([changes[index] for index in order], until=goal)
        if not reduced.satisfies(goal) or len(reduced.edits) == len(final.edits):
            break
        final = reduced
    return final


def _compute_norms(vectors: Vector) -> Vector:
    return np.sqrt(np.vecdot(vectors, vectors))
