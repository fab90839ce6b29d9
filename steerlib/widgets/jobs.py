"""The studio's slow computations. Each is a hashable value, and so the key of its own result."""

from dataclasses import dataclass, field

from steerlib.editing.result import Steering
from steerlib.editing.revise import replacements
from steerlib.editing.steer import steer
from steerlib.embedding_space.neighborhood import compute_neighborhood
from steerlib.models.base import Classifier, compute_log_odds
from steerlib.text.span_edits import SpanEdit
from steerlib.text.tokenization import Span
from steerlib.views.gradient_plot import GradientLayout
from steerlib.widgets.incremental import Rewrite, steer_changed_sentences
from steerlib.widgets.overrides import apply_overrides


@dataclass(frozen=True)
class SteerJob:
    """Rewrite a text toward one class, reusing the unchanged sentences of `previous`."""

    text: str
    target: str
    method: str
    kept_spans: tuple[Span, ...]
    previous: Rewrite | None = field(default=None, compare=False)

    def run(self, model: Classifier) -> Steering:
        text, keep = self.text, self.kept_spans
        result = self.previous and steer_changed_sentences(model, self.previous, text, keep)
        return result or steer(model, text, self.target, method=self.method, keep=keep)


@dataclass(frozen=True)
class OverrideJob:
    """Merge the user's replacements into the result of a `SteerJob`."""

    steering: Steering
    overrides: tuple[SpanEdit, ...]

    def run(self, model: Classifier) -> Steering:
        return apply_overrides(model, self.steering, self.overrides)


@dataclass(frozen=True)
class ReplacementsJob:
    """List one word's replacements, each with its change in the target's log-odds."""

    text: str
    target: str
    method: str
    kept_spans: tuple[Span, ...]
    word_index: int

    def run(self, model: Classifier) -> dict[SpanEdit, float]:
        text, method, keep = self.text, self.method, self.kept_spans
        ranked = replacements(model, text, self.word_index, self.target, method=method, keep=keep)
        edits = [SpanEdit(edit.start, edit.end, edit.old, edit.new) for edit in ranked]
        encoding, target = model.encode(text), model.get_label_index(self.target)
        before = compute_log_odds(model.compute_logits([encoding]), target)
        after = compute_log_odds(model.compute_edit_logits(encoding, edits), target)
        return dict(zip(edits, (after - before).tolist(), strict=True))


@dataclass(frozen=True)
class GradientJob:
    """Lay out the plot of one word's neighbors and gradient path."""

    text: str
    target: str | None
    word_index: int
    plane: str

    def run(self, model: Classifier) -> GradientLayout:
        neighborhood = compute_neighborhood(
            model, self.text, self.word_index, self.target, plane=self.plane
        )
        return GradientLayout(neighborhood)
