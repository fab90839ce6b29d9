"""The sentiment editor for a classifier that it cannot search with directly.

The rule editor needs one token per word and hundreds of cheap predictions. For a transformer or a
function, it searches with the shipped classifier instead, and the user's classifier verifies the
edits. If they fall short, the substitution editor continues with the user's classifier alone.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from steerlib.editing.config import EditConfig
from steerlib.editing.editor import EditorOutput, EditTask
from steerlib.editing.editors.rules.editor import RuleEditor
from steerlib.editing.editors.substitution.editor import SubstitutionEditor
from steerlib.editing.goal import DEFAULT_CONFIDENCE, Goal
from steerlib.editing.sentiment import get_label_polarity
from steerlib.editing.state import EditState
from steerlib.models.base import Classifier, compute_log_odds
from steerlib.models.loading import load
from steerlib.text.span_edits import SpanEdit, merge_edits
from steerlib.text.tokenization import split_words

# With a goal that any text meets, the rule editor inverts the plain opinions and nothing else.
SURROGATE_CONFIDENCES = (1e-30, DEFAULT_CONFIDENCE)


class SurrogateEditor:
    """For tasks whose target is a positive or negative class."""

    def __init__(self, config: EditConfig, fallback: SubstitutionEditor):
        self.surrogate = _load_surrogate()
        self.rule_editor = RuleEditor(self.surrogate, replace(config, confidence=None))
        self.config, self.fallback = config, fallback

    def edit_batch(self, tasks: Sequence[EditTask]) -> list[EditorOutput]:
        return [EditorOutput(state=self._edit_text(task)) for task in tasks]

    def propose_replacements(self, task: EditTask, word_index: int, count: int) -> list[SpanEdit]:
        return self.fallback.propose_replacements(task, word_index, count)

    def _edit_text(self, task: EditTask) -> EditState:
        initial, goal, best = task.state, task.goal, task.state
        until = goal if self.config.stops_at_goal else None
        if until and initial.satisfies(until):
            return initial
        previous: list[SpanEdit] = []
        for confidence in SURROGATE_CONFIDENCES:
            if (edits := self._propose_edits(initial, confidence)) != previous:
                edited, previous = initial.apply_edits(edits, until), edits
                best = max(best, edited, key=lambda s: float(compute_log_odds(s.logits, s.target)))
            if best.satisfies(goal):
                return best
        return self.fallback.search.edit_text(best, goal)

    def _propose_edits(self, state: EditState, confidence: float) -> list[SpanEdit]:
        """Return the rule editor's edits that the user's classifier reads and has words for."""
        model, surrogate = state.model, self.surrogate
        is_positive = get_label_polarity(model, state.target) > 0
        target = surrogate.get_label_index("positive" if is_positive else "negative")
        encoding = surrogate.encode(state.text)
        if not encoding.is_classifiable:
            return []
        logits = surrogate.compute_logits([encoding])[0]
        start = EditState(surrogate, target, encoding, logits, state.constraints)
        (output,) = self.rule_editor.edit_batch([EditTask(start, Goal(target, confidence))])
        first, last = state.encoding.read_span
        return [
            edit
            for edit in merge_edits(state.text, (output.state or start).edits)
            if first <= edit.start and edit.end <= last and state.allows(edit)
            if all(map(model.is_in_vocabulary, {*split_words(edit.new)} - {*split_words(edit.old)}))
        ]


@cache
def _load_surrogate() -> Classifier:
    return load()
