"""Make one edit at a time: the one with the most measured progress for its risk.

A masked language model proposes words and estimates each edit's risk of breaking a phrase. The
gradient selects the candidates, and the classifier measures them.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from steerlib.arrays import Matrix, Vector
from steerlib.editing.config import EditConfig
from steerlib.editing.editor import Editor, EditorOutput, EditTask
from steerlib.editing.editors.mlm.candidates import Candidate, Check
from steerlib.editing.editors.mlm.config import MaskedSearchConfig
from steerlib.editing.editors.mlm.deletions import count_words, propose_deletions
from steerlib.editing.editors.mlm.infills import InfillProposer
from steerlib.editing.editors.substitution.candidates import is_name
from steerlib.editing.editors.substitution.gradients import compute_search_gradients
from steerlib.editing.editors.substitution.search import remove_redundant_edits
from steerlib.editing.goal import Goal
from steerlib.editing.registry import EDITORS
from steerlib.editing.sentiment import is_english_sentiment_model
from steerlib.editing.state import EditState
from steerlib.models.base import Classifier, compute_log_odds
from steerlib.models.torch_support import import_torch_module
from steerlib.text.span_edits import SpanEdit
from steerlib.text.tokenization import is_word

if TYPE_CHECKING:
    from steerlib.editing.editors.mlm.language_model import MaskedLanguageModel

DEFAULT_GUIDE = EDITORS["mlm"].default_guide
GRADIENT_NORM_WEIGHT = 0.3  # in the ranking of words, relative to gradient × input
CHECK_CHARACTERS = 40  # of context, on each side of an edit


@dataclass(frozen=True)
class MaskedEditor:
    """`risk_weight` is the exponent of an edit's risk, relative to its progress."""

    language_model: "MaskedLanguageModel"
    config: MaskedSearchConfig
    risk_weight: float

    def edit_batch(self, tasks: Sequence[EditTask]) -> list[EditorOutput]:
        return [EditorOutput(state=_Search(self, task.state, task.goal).run()) for task in tasks]

    def propose_replacements(self, task: EditTask, word_index: int, count: int) -> list[SpanEdit]:
        """Return edits that raise the target's probability, even if the goal is already met."""
        state = task.state
        proposer = InfillProposer(self.language_model, state, self.config)
        gradients = compute_search_gradients(state)
        candidates = proposer.propose_substitutions(state, gradients, [word_index], 1)
        logits = state.compute_edit_logits([candidate.edit for candidate in candidates])
        log_odds = compute_log_odds(np.vstack([state.logits, logits]), state.target)
        gains = log_odds[1:] - log_odds[0]
        values = self.compute_values(gains, [candidate.risk for candidate in candidates])
        return [candidates[i].edit for i in np.argsort(-values, kind="stable") if gains[i] > 0]

    def compute_values(self, progress: Vector, risks: Sequence[float] | Vector) -> Vector:
        """Return the logarithm of each edit's progress per unit of risk."""
        return np.log(np.maximum(progress, 1e-9)) - self.risk_weight * np.asarray(risks)


@dataclass
class _Search:
    """The search on one text, with its caches."""

    editor: MaskedEditor
    initial: EditState
    goal: Goal
    neighbor_scores: dict[tuple[str, str, str], Vector] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.config = self.editor.config
        self.proposer = InfillProposer(self.editor.language_model, self.initial, self.config)
        share = self.config.min_kept_share * count_words(self.initial.text)
        self.min_word_count = max(int(np.ceil(share)), self.config.min_kept_words)

    def run(self) -> EditState:
        """Return the first state that satisfies the goal, or else the closest one."""
        state, retry_count = self.initial, 0
        while not state.satisfies(self.goal) and state.remaining_edits > 0:
            edit = self._select_edit(state, retry_count)
            if edit and (edited := state.apply_edits([edit])).encoding.is_classifiable:
                state, retry_count = edited, 0
            elif (retry_count := retry_count + 1) > self.config.max_retries:
                break
        return remove_redundant_edits(self.initial, state, self.goal)

    def _select_edit(self, state: EditState, retry_count: int) -> SpanEdit | None:
        config, margin = self.config, float(self.goal.compute_remaining_margin(state.logits))
        gradients, sign = compute_search_gradients(state), float(np.sign(margin))
        if gradients is None:
            deletion_gains = -state.attributions
        else:
            deletion_gains = -np.vecdot(gradients, state.word_embeddings)
        count = config.words_per_round << retry_count
        indices = _rank_words(state, gradients, sign * deletion_gains, count)
        max_deleted_words = count_words(state.text) - self.min_word_count
        candidates = self.proposer.propose_substitutions(state, gradients, indices, sign)
        candidates += propose_deletions(state, indices, deletion_gains, max_deleted_words, config)
        best = self._select_candidate(state, candidates, margin, retry_count)
        if best is None or best[0].risk > config.max_risk:
            indices = indices[: config.insertions_per_round << retry_count]
            candidates = self.proposer.propose_insertions(state, gradients, indices, sign)
            other = self._select_candidate(state, candidates, margin, retry_count)
            best = max(filter(None, (best, other)), key=lambda pair: pair[1], default=None)
        return best[0].edit if best else None

    def _select_candidate(
        self, state: EditState, candidates: Sequence[Candidate], margin: float, retry_count: int
    ) -> tuple[Candidate, float] | None:
        """Return the best candidate, with its final risk, and its value."""
        config, compute_values = self.config, self.editor.compute_values
        candidates = [candidate for candidate in candidates if state.allows(candidate.edit)]
        estimates = np.clip([np.sign(margin) * c.gain for c in candidates], 0.01, abs(margin) + 1)
        order = np.argsort(-compute_values(estimates, [c.risk for c in candidates]), kind="stable")
        count = (
            config.expensive_verified_count if state.model.is_expensive else config.verified_count
        )
        # In the order of the text, so that a model can share the work on one span.
        candidates = sorted(
            (candidates[index] for index in order[: count << retry_count]),
            key=lambda candidate: candidate.edit.start,
        )
        logits = state.compute_edit_logits([candidate.edit for candidate in candidates])
        progress = abs(margin) - abs(self.goal.compute_remaining_margin(logits))
        is_useful = progress >= min(config.min_progress, 0.999 * abs(margin))
        if not is_useful.any():
            return None
        candidates = [candidates[index] for index in np.flatnonzero(is_useful)]
        progress, risks = progress[is_useful], np.array([c.risk for c in candidates])

        progress *= np.exp(config.completion_bonus * (progress >= 0.999 * abs(margin)))

        # A check only adds risk, so checking can stop once a checked candidate is the best.
        is_final = np.array([candidate.check is Check.NONE for candidate in candidates])
        for check_count in range(0, config.max_checks, config.checks_per_pass):
            values = compute_values(progress, risks)
            best_risk = risks[np.where(is_final, values, -np.inf).argmax()]
            if check_count >= config.min_checks and best_risk <= config.max_risk:
                break
            order = np.argsort(-values, kind="stable")
            batch = order[values[order] > values[is_final].max(initial=-np.inf)]
            if not len(batch := batch[: config.checks_per_pass]):
                break
            risks[batch] += self._check_candidates(state.text, [candidates[i] for i in batch])
            is_final[batch] = True
        values = np.where(is_final, compute_values(progress, risks), -np.inf)
        best = int(values.argmax())
        return candidates[best]._replace(risk=float(risks[best])), float(values[best])

    def _check_candidates(self, text: str, candidates: Sequence[Candidate]) -> list[float]:
        """Return the risk that each candidate's `check` adds."""
        config, groups = self.config.risk, []
        for edit, _, _, check in candidates:
            before = text[max(edit.start - CHECK_CHARACTERS, 0) : edit.start]
            after = text[edit.end : edit.end + CHECK_CHARACTERS]
            if check is Check.SENTENCE_END:
                groups.append([("", before, ".")])
            else:
                groups.append([(before, edit.new, after), (before, edit.old, after)])
        contexts = dict.fromkeys(context for group in groups for context in group)
        missing = [context for context in contexts if context not in self.neighbor_scores]
        scores = self.editor.language_model.score_neighbors(missing)
        self.neighbor_scores.update(zip(missing, scores, strict=True))
        risks = []
        for group in groups:
            edited, *original = (self.neighbor_scores[context] for context in group)
            if original:
                risks.append(config.neighbor_weight * np.maximum(original[0] - edited, 0).sum())
            else:
                risks.append(-config.sentence_end_weight * edited[1])
        return risks


def _rank_words(
    state: EditState, gradients: Matrix | None, deletion_gains: Vector, count: int
) -> list[int]:
    """Return the `count` editable words whose replacement could make the most progress."""
    potentials = deletion_gains
    if gradients is not None:
        radius = GRADIENT_NORM_WEIGHT * np.median(np.linalg.norm(state.word_embeddings, axis=1))
        potentials = potentials + radius * np.linalg.norm(gradients, axis=1)
    keeps_names, indices = is_english_sentiment_model(state.model), []
    for index in np.argsort(-potentials, kind="stable").tolist():
        word = state.encoding.words[index]
        if not state.editable_mask[index] or word in ".,;:?()\"'-":
            continue
        if not (keeps_names and is_word(word) and is_name(state, index)):
            indices.append(index)
        if len(indices) == count:
            break
    return indices


def create_masked_editor(model: Classifier, config: EditConfig) -> Editor:
    """Return the editor for `method="mlm"`. `config.guide` names the masked language model."""
    if callable(config.guide):
        raise TypeError("`guide` must be a hub name or a directory for method='mlm'")
    language_model = load_masked_language_model(os.fspath(config.guide or DEFAULT_GUIDE))
    return MaskedEditor(language_model, MaskedSearchConfig(), 2 * config.fluency)


@lru_cache(maxsize=2)
def load_masked_language_model(name: str) -> "MaskedLanguageModel":
    module = import_torch_module("steerlib.editing.editors.mlm.language_model", "method='mlm'")
    return module.MaskedLanguageModel(name)
