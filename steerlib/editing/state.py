"""A text partway through its edits, with the model's output for it."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter

import numpy as np

from steerlib.arrays import Mask, Matrix, Vector
from steerlib.attribution.explain import compute_attributions, get_log_odds_method
from steerlib.editing.constraints import Constraints
from steerlib.editing.goal import Goal
from steerlib.editing.result import Edit
from steerlib.models.base import (
    Classifier,
    Encoding,
    require_gradients,
    softmax,
)
from steerlib.text.span_edits import SpanEdit, apply_edits, compute_sequential_shifts, shift_spans
from steerlib.text.tokenization import Span


@dataclass(frozen=True, eq=False)
class EditState:
    """Immutable: `apply_edits` returns a new state. Every span indexes the current `text`.

    Attributes:
        model: The classifier.
        target: The target class index.
        encoding: The current text.
        logits: The model's output for `encoding`, never an estimate.
        constraints: The budget, the locked spans and the excluded substitutions.
        written_spans: The replacement text of each edit so far.
        edits: The edits so far, in order.
    """

    model: Classifier
    target: int
    encoding: Encoding
    logits: Vector
    constraints: Constraints
    written_spans: tuple[Span, ...] = ()
    edits: tuple[Edit, ...] = ()

    @property
    def text(self) -> str:
        return self.encoding.text

    @property
    def probability(self) -> float:
        """The probability of `target`."""
        return float(softmax(self.logits)[self.target])

    @property
    def locked_spans(self) -> tuple[Span, ...]:
        return self.constraints.locked_spans

    @property
    def remaining_edits(self) -> int:
        return self.constraints.max_edits - len(self.edits)

    @cached_property
    def gradients(self) -> Matrix:
        """Shape (word_count, embedding_dim), toward `target`."""
        model = require_gradients(self.model, "this editor")
        return model.compute_word_gradients(self.encoding, self.target)

    @cached_property
    def word_embeddings(self) -> Matrix:
        """Shape (word_count, embedding_dim)."""
        return require_gradients(self.model, "this editor").get_word_embeddings(self.encoding)

    @cached_property
    def attributions(self) -> Vector:
        """Shape (word_count,), toward `target`. See `compute_state_attributions`."""
        return compute_state_attributions([self])[0]

    @cached_property
    def editable_mask(self) -> Mask:
        """Shape (word_count,). True for words that the model reads and that are not locked."""
        encoding = self.encoding
        mask = np.zeros(len(encoding.words), bool)
        mask[encoding.read.start : encoding.read.stop] = True
        return mask & ~self.get_word_mask(self.locked_spans)

    def get_word_mask(self, spans: Sequence[Span]) -> Mask:
        """Shape (word_count,). True for words that overlap one of `spans`."""
        mask = np.zeros(len(self.encoding.words), bool)
        for start, end in spans:
            words = self.encoding.spans
            first = bisect_right(words, start, key=itemgetter(1))
            mask[first : bisect_left(words, end, key=itemgetter(0))] = True
        return mask

    def allows(self, edit: SpanEdit) -> bool:
        """Return whether `edit` changes the text and respects locked spans and exclusions."""
        return not (
            edit.old == edit.new
            or self.constraints.modifies_locked_span(self.text, edit)
            or self.constraints.is_excluded(edit)
        )

    def satisfies(self, goal: Goal) -> bool:
        margin = goal.compute_remaining_margin(self.logits)
        return bool(margin == 0) and self.encoding.is_classifiable

    def compute_edit_logits(self, edits: Sequence[SpanEdit]) -> Matrix:
        """Return shape (len(edits), class_count): the logits with only that edit applied."""
        return self.model.compute_edit_logits(self.encoding, edits)

    def apply_edits(self, edits: Sequence[SpanEdit], until: Goal | None = None) -> "EditState":
        """Apply non-overlapping `edits` in order, stopping early if the goal `until` is met."""
        if not edits:
            return self
        # The final logits come from the re-tokenized text, in another pass unless it is cached.
        scored = edits if self.model.caches_edited_texts else edits[:-1]
        path = self.model.compute_edit_logits(self.encoding, scored, cumulative=True)
        if until and (met := np.flatnonzero(until.compute_remaining_margin(path) == 0)).size:
            edits = edits[: met[0] + 1]
        path = path[: len(edits) - 1]

        encoding = self.model.encode_batch([apply_edits(self.text, edits)])[0]
        logits = self.model.compute_logits([encoding])
        probabilities = softmax(np.concatenate([path, logits]))[:, self.target].tolist()
        spans = [(edit.start, edit.end) for edit in edits]
        shifts = compute_sequential_shifts(spans, [len(edit.new) for edit in edits])
        new_edits = [
            Edit(edit.start + shift, edit.end + shift, edit.old, edit.new, probability)
            for edit, shift, probability in zip(edits, shifts, probabilities, strict=True)
        ]
        # Locked text keeps its length, so an insertion at its end must not extend it.
        starts = shift_spans([(start, start) for start, _ in self.locked_spans], edits)
        locked_spans = tuple(
            (new_start, new_start + end - start)
            for (new_start, _), (start, end) in zip(starts, self.locked_spans, strict=True)
        )
        return replace(
            self,
            encoding=encoding,
            logits=logits[0],
            constraints=replace(self.constraints, locked_spans=locked_spans),
            written_spans=shift_spans((*self.written_spans, *spans), edits),
            edits=(*self.edits, *new_edits),
        )


def compute_state_attributions(states: Sequence[EditState]) -> list[Vector]:
    """Return each state's per-word attributions toward its target, in batched model calls.

    They are in log-odds, by the method that `get_log_odds_method` selects.
    """
    model = states[0].model
    method = get_log_odds_method(model)
    encodings, targets = [state.encoding for state in states], [state.target for state in states]
    return [values for _, values in compute_attributions(model, encodings, targets, method)]
