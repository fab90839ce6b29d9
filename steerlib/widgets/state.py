"""The studio's state and actions, independent of ipywidgets."""

from collections import deque
from dataclasses import replace
from typing import Any

import numpy as np

from steerlib.attribution.explain import explain
from steerlib.attribution.explanation import Explanation
from steerlib.editing.config import EditConfig
from steerlib.editing.registry import DEFAULT_EDITOR
from steerlib.editing.result import Steering
from steerlib.editing.revise import revise
from steerlib.models.base import Classifier, DifferentiableClassifier, validate_classifier
from steerlib.samples import Demo
from steerlib.text.span_edits import SpanEdit, merge_edits
from steerlib.text.tokenization import Span, is_word
from steerlib.text.validation import validate_text
from steerlib.widgets.incremental import Rewrite
from steerlib.widgets.jobs import GradientJob, OverrideJob, ReplacementsJob, SteerJob
from steerlib.widgets.overrides import overlaps_span
from steerlib.widgets.playback import Playback
from steerlib.widgets.runner import Job, JobRunner
from steerlib.widgets.settings import Settings

MAX_UNDO_STEPS = 50
MAX_FAST_CHARACTERS = 4000  # the default editor rewrites this many fast enough to redo them all


class StudioState:
    """An action updates `settings` and `explanation` at once, and leaves the rest to jobs.

    An action that raises changes nothing.

    Attributes:
        settings: The user's inputs.
        explanation: The scores of `settings.text`.
        target: `settings.target`, with its default resolved.
        other: `settings.other`, with its default resolved.
        side: The one of those two that the sliders are on. Replacements steer toward it.
        ranked_indices: The text's words, from the most opposed to `target` to the most supportive.
        selected_index: The selected word, or None if the text has no known word.
        playback: The latest rewrites.
        is_stale: Whether `playback` is for earlier settings.
        plane: The projection of the gradient plot.
    """

    settings: Settings
    explanation: Explanation
    selected_index: int | None

    def __init__(self, model: Classifier, settings: Settings):
        self.runner = JobRunner(validate_classifier(model))
        self.model, self.plane = self.runner.model, "pca"
        self._history: deque[Settings] = deque(maxlen=MAX_UNDO_STEPS)
        self._typing_base: Settings | None = None  # the settings before consecutive keystrokes
        self._latest_rewrites: dict[tuple[str, str], Rewrite] = {}  # by class and editor
        self.target = self.side = ""
        target, other = self._resolve_label(settings.target), self._resolve_label(settings.other)
        if target is not None and target == other:
            raise ValueError(f"`between` must be two different classes. Received: {target!r} twice")
        self._load_settings(replace(settings, target=target, other=other))
        self.wait_for_rewrite(self.target)

    @property
    def has_gradients(self) -> bool:
        return isinstance(self.model, DifferentiableClassifier)

    @property
    def reuses_sentences(self) -> bool:
        """Whether rewriting is slow enough that only the changed sentences are redone."""
        is_long = len(self.settings.text) > MAX_FAST_CHARACTERS
        return is_long or self.settings.method != DEFAULT_EDITOR or self.model.is_expensive

    @property
    def can_undo(self) -> bool:
        return bool(self._history)

    @property
    def selected_span(self) -> Span | None:
        index = self.selected_index
        return None if index is None else self.explanation.spans[index]

    def compute_result(self) -> Steering:
        """Return the up-to-date rewrite, with the edits up to the sliders' position."""
        self.wait_for_rewrite(self.side)
        steering, step = self.playback.steering, self.playback.step
        if step == len(steering.edits):
            return steering
        edits = steering.edits[:step]
        partial = revise(self.model, steering, merge_edits(steering.original, edits))
        return replace(partial, edits=edits, reason="stopped at the slider")

    # Actions

    def set_text(self, text: str) -> None:
        """Consecutive calls are one undo step, and keep spans that they only briefly alter."""
        base, previous = self._typing_base or self.settings, self.settings
        self._load_settings(base.with_text(validate_text(text)))
        if self._typing_base is None:
            self._history.append(previous)
        self._typing_base = base

    def open_demo(self, demo: Demo) -> None:
        method = self.settings.method
        self._push_settings(Settings(demo.text, demo.target, method=method, is_demo=True))
        self.set_side(self.target)

    def set_target(self, target: str | None) -> None:
        target, other = self._resolve_label(target), self.settings.other
        other = self.target if other is not None and other == target else other
        self._push_settings(replace(self.settings, target=target, other=other, is_demo=False))
        self.set_side(self.target)

    def set_other(self, other: str) -> None:
        label = self._resolve_label(other)
        target = self.other if label == self.target else self.target
        self._push_settings(replace(self.settings, target=target, other=label))

    def set_method(self, method: str) -> None:
        self._push_settings(replace(self.settings, method=method))

    def set_side(self, label: str) -> None:
        self.side = label
        self._update_playback()

    def select_word(self, word: str | int, occurrence: int = 0) -> None:
        self.selected_index = self.explanation.encoding.find_word(word, occurrence)
        self.settings = replace(self.settings, selected_span=self.selected_span)
        self._typing_base = None

    def toggle_keep(self) -> None:
        """Lock the selected word against edits toward any class, or unlock it."""
        if span := self.selected_span:
            kept_spans = tuple(sorted({*self.settings.kept_spans} ^ {span}))
            overrides = (
                item for item in self.settings.overrides if not overlaps_span(item[1], span)
            )
            self._push_spans(kept_spans, tuple(overrides))

    def set_override(self, edit: SpanEdit | None) -> None:
        """Replace the selected word with `edit` toward `side`. None restores the editor's edit."""
        settings, spans = self.settings, [self.selected_span, edit and (edit.start, edit.end)]
        overrides = tuple(
            (label, other)
            for label, other in settings.overrides
            if label != self.side or not any(span and overlaps_span(other, span) for span in spans)
        )
        if edit is None:
            self._push_spans(settings.kept_spans, overrides)
        else:
            kept_spans = tuple(s for s in settings.kept_spans if not overlaps_span(edit, s))
            self._push_spans(kept_spans, (*overrides, (self.side, edit)))

    def discard_rewrites(self) -> None:
        """Have the editor redo every sentence of the current text."""
        self.runner.cancel_job()
        for label in (self.target, self.other):
            self.runner.discard_result(self._get_steer_job(label))
        self._latest_rewrites.clear()
        self._update_playback()

    def undo_action(self) -> None:
        if self._history:
            self._load_settings(self._history[-1])
            self._history.pop()
            self._typing_base = None

    # Jobs

    def get_rewrite_job(self, label: str) -> Job[Steering]:
        """Return the job whose result is the rewrite toward `label`, or its prerequisite."""
        job = self._get_steer_job(label)
        steering, overrides = self.runner.get_result(job), self.settings.get_overrides(label)
        return OverrideJob(steering, overrides) if steering and overrides else job

    def get_replacements_job(self) -> ReplacementsJob | None:
        if self.selected_index is None:
            return None
        text, method = self.settings.text, self.settings.method
        kept_spans = tuple(s for s in self.settings.kept_spans if s != self.selected_span)
        return ReplacementsJob(text, self.side, method, kept_spans, self.selected_index)

    def get_gradient_job(self) -> GradientJob | None:
        if self.selected_index is None or not self.has_gradients:
            return None
        return GradientJob(self.settings.text, self.side, self.selected_index, self.plane)

    def get_pending_job(self) -> Job[Any] | None:
        """Return the unfinished job with the highest priority."""
        opposite = self.other if self.side == self.target else self.target
        jobs = (
            self.get_rewrite_job(self.side),
            self.get_gradient_job(),
            self.get_replacements_job(),
            self.get_rewrite_job(opposite),
        )
        return next((job for job in jobs if job and not self.runner.is_finished(job)), None)

    def run_pending_job(self, timeout: float | None) -> bool:
        """Start or await the pending job, and return whether it finished within `timeout`."""
        job = self.get_pending_job()
        if job is None or not self.runner.run_job(job, timeout):
            return False
        self._update_playback()
        return True

    def wait_for_rewrite(self, label: str) -> None:
        """Block until the rewrite toward `label` is current, and raise its error if it failed."""
        while not self.runner.is_finished(job := self.get_rewrite_job(label)):
            self.runner.run_job(job, None)
        if error := self.runner.get_error(job):
            raise error
        self._update_playback()

    def _get_steer_job(self, label: str) -> SteerJob:
        text, method = self.settings.text, self.settings.method
        previous = self._latest_rewrites.get((label, method)) if self.reuses_sentences else None
        return SteerJob(text, label, method, self.settings.kept_spans, previous)

    def _resolve_label(self, label: str | None) -> str | None:
        return None if label is None else self.model.labels[self.model.get_label_index(label)]

    def _push_spans(
        self, kept_spans: tuple[Span, ...], overrides: tuple[tuple[str, SpanEdit], ...]
    ) -> None:
        if (kept_spans, overrides) != (self.settings.kept_spans, self.settings.overrides):
            self._push_settings(replace(self.settings, kept_spans=kept_spans, overrides=overrides))

    def _push_settings(self, settings: Settings) -> None:
        previous = self.settings
        self._load_settings(settings)
        self._history.append(previous)
        self._typing_base = None

    def _load_settings(self, settings: Settings) -> None:
        EditConfig(method=settings.method)  # raises for an unknown editor
        self.runner.cancel_job()
        model, labels = self.model, self.model.labels
        # A binary model's scores always refer to its second class, so that colors never swap.
        explanation = explain(model, settings.text) if len(labels) == 2 else None
        probabilities = (
            explanation.probabilities if explanation else model.probabilities(settings.text)
        )
        likeliest, *rest = (labels[i] for i in np.argsort(-probabilities, kind="stable"))
        target = settings.target or next(c for c in [*rest, likeliest] if c != settings.other)
        other = settings.other or next(c for c in [likeliest, *rest] if c != target)
        explanation = explanation or explain(model, settings.text, target)

        if target != self.target or self.side not in (target, other):
            self.side = target
        self.settings, self.explanation = settings, explanation
        self.target, self.other = target, other
        sign = 1 if explanation.target == target else -1
        order = np.argsort(sign * explanation.pull, kind="stable").tolist()
        self.ranked_indices = [index for index in order if is_word(explanation.words[index])]
        self.selected_index = next((i for i in self.ranked_indices if explanation.known[i]), None)
        if settings.selected_span and settings.selected_span in explanation.spans:
            self.selected_index = explanation.spans.index(settings.selected_span)
        self._update_playback()

    def _update_playback(self) -> None:
        labels = sorted((self.target, self.other), key=self.model.labels.index)
        for job in map(self._get_steer_job, labels):
            if steering := self.runner.get_result(job):
                self._latest_rewrites[job.target, job.method] = Rewrite(steering, job.kept_spans)
        results = {label: self.runner.get_result(self.get_rewrite_job(label)) for label in labels}
        self.is_stale = results[self.side] is None
        if not self.is_stale:
            previous: Playback | None = getattr(self, "playback", None)
            self.playback = Playback(results, self.target, self.side)
            if previous and previous.steering is self.playback.steering:
                self.playback.step = previous.step
