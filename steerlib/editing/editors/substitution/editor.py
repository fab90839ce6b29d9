"""The substitution search as an `Editor`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from steerlib.editing.config import EditConfig
from steerlib.editing.editor import EditorOutput, EditTask
from steerlib.editing.editors.substitution.candidates import Candidate, ProposalRequest, Proposer
from steerlib.editing.editors.substitution.config import (
    EXPENSIVE_MODEL_CONFIG,
    SMALLEST_NATURALNESS_CONFIG,
    SMALLEST_SEARCH_CONFIG,
    SearchConfig,
)
from steerlib.editing.editors.substitution.gradients import compute_search_gradients
from steerlib.editing.editors.substitution.proposer import EmbeddingProposer
from steerlib.editing.editors.substitution.search import SubstitutionSearch
from steerlib.editing.editors.substitution.sequential import SequentialSearch
from steerlib.editing.language_model.loading import load_language_model
from steerlib.models.base import Classifier, compute_log_odds
from steerlib.text.span_edits import SpanEdit

GUIDE_WEIGHT = 0.5  # naturalness per nat


class SubstitutionEditor:
    """Replaces or deletes single words until the goal is met. It works on any classifier."""

    def __init__(self, model: Classifier, config: EditConfig):
        proposer: Proposer = EmbeddingProposer()
        search_config = EXPENSIVE_MODEL_CONFIG if model.is_expensive else SearchConfig()
        if config.editor_name == "gpt2":
            proposer = _GuidedProposer(proposer, config)
        elif config.smallest and not model.is_expensive:
            proposer = EmbeddingProposer(SMALLEST_NATURALNESS_CONFIG)
            search_config = SMALLEST_SEARCH_CONFIG
        progress_weight = 40 * 0.04**config.fluency  # 8 by default
        search_class = SequentialSearch if model.is_expensive else SubstitutionSearch
        self.search = search_class(proposer, search_config, progress_weight, config.smallest)

    def edit_batch(self, tasks: Sequence[EditTask]) -> list[EditorOutput]:
        return [EditorOutput(state=self.search.edit_text(task.state, task.goal)) for task in tasks]

    def propose_replacements(self, task: EditTask, word_index: int, count: int) -> list[SpanEdit]:
        """Return edits that raise the target's probability, even if the goal is already met."""
        state, weight = task.state, self.search.progress_weight
        request = ProposalRequest(
            state, compute_search_gradients(state), [word_index], 1.0, [weight] * 2 * count
        )
        candidates = self.search.proposer.propose_candidates(request)
        if len(candidates) < count:
            candidates += self.search.proposer.propose_candidates(replace(request, retry_count=2))
        logits = state.compute_edit_logits([candidate.edit for candidate in candidates])
        gains = compute_log_odds(logits, state.target) - compute_log_odds(
            state.logits, state.target
        )
        values = weight * request.estimate_progress(gains) + [c.naturalness for c in candidates]
        return [candidates[i].edit for i in (-values).argsort(kind="stable") if gains[i] > 0]


@dataclass(frozen=True)
class _GuidedProposer:
    """Adds a causal language model's score to the naturalness of each candidate."""

    proposer: Proposer
    config: EditConfig

    def __post_init__(self) -> None:
        load_language_model(self.config.guide)  # an invalid `guide` fails before any edit

    def propose_candidates(self, request: ProposalRequest) -> list[Candidate]:
        candidates = self.proposer.propose_candidates(request)
        edits = [candidate.edit for candidate in candidates]
        scores = load_language_model(self.config.guide).score_edits(request.state.text, edits)
        return [
            candidate._replace(naturalness=candidate.naturalness + GUIDE_WEIGHT * score)
            for candidate, score in zip(candidates, scores.tolist(), strict=True)
        ]
