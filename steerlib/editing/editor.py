"""The protocol that every editor implements. `registry.py` has the table of editors."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Protocol

from steerlib.editing.config import EditConfig
from steerlib.editing.goal import Goal
from steerlib.editing.registry import EDITORS
from steerlib.editing.state import EditState
from steerlib.models.base import Classifier, validate_classifier
from steerlib.text.span_edits import SpanEdit


@dataclass(frozen=True)
class EditTask:
    """One text to edit. `state` has no edits yet, and carries the text's constraints."""

    state: EditState
    goal: Goal


@dataclass(frozen=True)
class EditorOutput:
    """An editor's result for one task. Shared code builds the `Steering` from it.

    That code drops every edit that violates the constraints, applies the rest in order within
    the budget, stops at the goal if `config.stops_at_goal`, and computes the probabilities.

    Attributes:
        edits: Non-overlapping edits, the most important first. Their spans index `state.text`.
        state: The state that an iterative editor reached with `apply_edits`. By default the
            task's initial state.
        unchanged_sentences: Sentences that oppose the target but had no acceptable rewrite.
    """

    edits: Sequence[SpanEdit] = ()
    state: EditState | None = None
    unchanged_sentences: Sequence[str] = ()


class Editor(Protocol):
    """Created for each call from `(model, config)`, so it caches expensive resources elsewhere."""

    def edit_batch(self, tasks: Sequence[EditTask]) -> Iterable[EditorOutput]:
        """Return one output per task, in order. Each must be independent of the other tasks.

        `tasks` is never empty. Each text is classifiable, and has a budget of at least one edit.
        """

    def propose_replacements(
        self, task: EditTask, word_index: int, count: int
    ) -> Sequence[SpanEdit]:
        """Return about `count` alternative edits that each cover one word, the best first."""


def create_editor(model: Classifier, config: EditConfig) -> Editor:
    """Instantiate the editor that `config` names."""
    return resolve_name(EDITORS[config.editor_name].factory)(validate_classifier(model), config)
