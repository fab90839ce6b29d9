"""The result of `steer`."""

from dataclasses import dataclass
from functools import cached_property

from steerlib.display import DisplayMixin
from steerlib.text.span_edits import SpanEdit, merge_edits
from steerlib.text.tokenization import Span


@dataclass(frozen=True)
class Edit(SpanEdit):
    """One step of a `Steering`. Its span indexes the text that the preceding edits produced."""

    probability: float  # of the target, after this edit


@dataclass(frozen=True, repr=False)
class Steering(DisplayMixin):
    """A text before and after its edits. A notebook displays it as marked-up text.

    Attributes:
        original: The input text.
        text: The edited text.
        target: The target class.
        method: The editor's name.
        original_probability: The target's probability for `original`.
        probability: The target's probability for `text`.
        edits: The edits, in the order applied.
        flipped: Whether the predicted class changed.
        reached: Whether the goal is met.
        reason: Why the editor stopped.
        read: The characters of `original` that the model read: all, unless it truncates.
        note: A caveat on the model's prediction for `original`; usually empty.
        unchanged_sentences: Sentences that oppose the target but had no acceptable rewrite.
    """

    original: str
    text: str
    target: str
    method: str
    original_probability: float
    probability: float
    edits: tuple[Edit, ...]
    flipped: bool
    reached: bool
    reason: str
    read: Span
    note: str = ""
    unchanged_sentences: tuple[str, ...] = ()

    @cached_property
    def changes(self) -> tuple[SpanEdit, ...]:
        """The net effect of `edits`, as spans of `original` from left to right."""
        return merge_edits(self.original, self.edits)

    @property
    def path(self) -> tuple[float, ...]:
        """The target's probability before any edit, then after each."""
        return (self.original_probability, *(edit.probability for edit in self.edits))
