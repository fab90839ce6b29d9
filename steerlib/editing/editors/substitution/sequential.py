"""The substitution search for a long text and a model whose passes are expensive.

The default search reads the whole text for every candidate. This one measures the candidates on
short excerpts, and reads the whole text once for each edit that it tries, cumulatively.
"""

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace

import numpy as np

from steerlib.arrays import Vector
from steerlib.editing.editors.substitution.candidates import Candidate, ProposalRequest
from steerlib.editing.editors.substitution.gradients import compute_search_gradients
from steerlib.editing.editors.substitution.search import SubstitutionSearch
from steerlib.editing.goal import Goal
from steerlib.editing.state import EditState
from steerlib.models.base import compute_log_odds
from steerlib.text.span_edits import SpanEdit, apply_edits, merge_edits, shift_edit, shift_spans


@dataclass(frozen=True)
class SequentialConfig:
    min_word_count: int = 30  # a shorter text costs about as much as its excerpts
    excerpt_radius: int = 3  # in words, on each side of the edit
    words_per_round: int = 5
    edits_per_round: int = 3  # tried before the gradient is computed again
    min_excerpt_gain: float = 0.5  # in log-odds
    min_progress: float = 0.05  # in log-odds of the whole text
    excerpt_gain_weight: float = 2.0  # naturalness per unit of log-odds
    max_failed_rounds: int = 3  # consecutive; then the default search continues
    max_reversals: int = 2  # attempts to revert an edit that the goal may not need


@dataclass(frozen=True)
class SequentialSearch(SubstitutionSearch):
    """It leaves short texts and neutral goals, which need many candidates, to its base class."""

    sequential_config: SequentialConfig = SequentialConfig()

    def edit_text(self, initial: EditState, goal: Goal) -> EditState:
        """Return the first state that satisfies `goal`, or else the closest one."""
        config = self.sequential_config
        if goal.is_neutral or len(initial.encoding.read) < config.min_word_count:
            return super().edit_text(initial, goal)
        state, failure_count = initial, 0
        failed_indices: set[int] = set()
        while not state.satisfies(goal) and state.remaining_edits > 0:
            edits, tried_indices = self._propose_edits(state, goal, failed_indices)
            if (edited := self._try_edits(state, goal, edits)) is not state:
                state, failure_count, failed_indices = edited, 0, set()
            elif (failure_count := failure_count + 1) < config.max_failed_rounds:
                failed_indices |= tried_indices
            else:
                return super().edit_text(state, goal)
        # Edits that the caller made earlier are not this search's to revert.
        return state if initial.edits else self._revert_weak_edits(initial, state, goal)

    def _propose_edits(
        self, state: EditState, goal: Goal, excluded_indices: Set[int]
    ) -> tuple[list[SpanEdit], set[int]]:
        """Return edits, the most promising first, and the words not to try again if all fail."""
        config, margin = self.sequential_config, float(goal.compute_remaining_margin(state.logits))
        gradients = compute_search_gradients(state)
        word_count = config.words_per_round + len(excluded_indices)
        ranker = replace(
            self, config=replace(self.config, min_words=word_count, max_words=word_count)
        )
        potentials = ranker._select_words(state, gradients, margin, 0, np.inf)
        if not (indices := [index for index in potentials if index not in excluded_indices]):
            return [], set()
        request = ProposalRequest(state, gradients, indices, margin, self.config.progress_weights)
        candidates = [c for c in self.proposer.propose_candidates(request) if state.allows(c.edit)]
        gains = _measure_excerpt_gains(state, candidates, config.excerpt_radius)
        values = config.excerpt_gain_weight * gains + [c.naturalness for c in candidates]
        best_rows = {  # the last row of a word, which has the highest value, is kept
            candidates[row].word_index: row
            for row in values.argsort(kind="stable").tolist()
            if gains[row] >= config.min_excerpt_gain
        }
        priorities = {
            index: max(potentials[index], 1e-3) * np.sqrt(gains[row])
            for index, row in best_rows.items()
        }
        selected: list[int] = []
        for index in sorted(priorities, key=priorities.__getitem__, reverse=True):
            if all(abs(index - other) >= self.config.min_distance for other in selected):
                selected.append(index)
        selected = selected[: config.edits_per_round]
        edits = [candidates[best_rows[index]].edit for index in selected]
        return edits, {*selected, *(index for index in indices if index not in best_rows)}

    def _try_edits(self, state: EditState, goal: Goal, edits: Sequence[SpanEdit]) -> EditState:
        """Apply `edits` in order until `goal` is met, skipping those that make no progress."""
        applied: list[SpanEdit] = []
        for edit in edits[: state.remaining_edits]:
            if any(edit.start <= other.end and other.start <= edit.end for other in applied):
                continue
            ((start, _),) = shift_spans([(edit.start, edit.end)], applied)
            edited = state.apply_edits([shift_edit(edit, start - edit.start)])
            if not edited.encoding.is_classifiable:
                continue
            before, after = goal.compute_remaining_margin(np.array([state.logits, edited.logits]))
            if not after or before - after >= self.sequential_config.min_progress:
                state = edited
                applied.append(edit)
                if not after:
                    break
        return state

    def _revert_weak_edits(self, initial: EditState, final: EditState, goal: Goal) -> EditState:
        """Revert the edits that made the least progress, if `goal` is met without them."""
        changes = merge_edits(initial.text, final.edits)
        if not final.satisfies(goal) or len(changes) != len(final.edits):
            return final
        # Each edit's index in `changes`, which are ordered from left to right.
        order = np.argsort(np.argsort([start for start, _ in final.written_spans])).tolist()
        probabilities = np.array([initial.probability, *(e.probability for e in final.edits)])
        probabilities = probabilities.clip(1e-12, 1 - 1e-12)
        # The last edit met the goal, so it is needed.
        progress = np.diff(np.log(probabilities / (1 - probabilities)))[:-1]
        kept = order
        for index in np.argsort(progress)[: self.sequential_config.max_reversals]:
            trial = [i for i in kept if i != order[index]]
            text = apply_edits(initial.text, [changes[i] for i in trial])
            if goal.compute_remaining_margin(initial.model.compute_text_logits([text])[0]) == 0:
                kept = trial
        if kept is order:
            return final
        reduced = initial.apply_edits([changes[index] for index in kept], until=goal)
        return reduced if reduced.satisfies(goal) else final


def _measure_excerpt_gains(
    state: EditState, candidates: Sequence[Candidate], radius: int
) -> Vector:
    """Return each candidate's change in the target's log-odds, on the words around it alone."""
    spans, pairs = state.encoding.spans, []
    for index, edit, _ in candidates:
        start = min(spans[max(index - radius, 0)][0], edit.start)
        end = max(spans[min(index + radius, len(spans) - 1)][1], edit.end)
        excerpt = state.text[start:end]
        pairs.append((excerpt, apply_edits(excerpt, [shift_edit(edit, -start)])))
    texts = list(dict.fromkeys(text for pair in pairs for text in pair))
    values = compute_log_odds(state.model.compute_text_logits(texts), state.target)
    log_odds = dict(zip(texts, values.tolist(), strict=True))
    return np.array([log_odds[edited] - log_odds[original] for original, edited in pairs])
