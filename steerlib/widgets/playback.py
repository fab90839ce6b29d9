"""The sliders' position in stored edits. Moving it never calls the model."""

from collections.abc import Mapping

from steerlib.editing.result import Steering
from steerlib.text.span_edits import replay


class Playback:
    """One text's rewrites toward one or two classes, and a step in one of them.

    Attributes:
        results: Each class's rewrite, from left to right on the slider; None while it is pending.
        target: The class whose side the slider's zero belongs to.
        label: The class whose rewrite is displayed. That rewrite is never None.
        step: The number of its edits that are applied.
    """

    def __init__(
        self, results: Mapping[str, Steering | None], target: str, label: str | None = None
    ):
        self.results, self.labels = dict(results), tuple(results)
        self.target, self.label = target, target if label is None else label
        self.step = len(self.steering.edits)

    @property
    def steering(self) -> Steering:
        """The displayed rewrite, with all of its edits."""
        steering = self.results[self.label]
        assert steering is not None
        return steering

    @property
    def bounds(self) -> tuple[int, int]:
        """The range of `position`."""
        *left, right = (len(result.edits) if result else 0 for result in self.results.values())
        return -sum(left), right

    @property
    def position(self) -> int:
        """`step`, negated on the left class's side."""
        return self.step if self.label == self.labels[-1] else -self.step

    @property
    def text(self) -> str:
        """The text after `step` edits."""
        return replay(self.steering.original, self.steering.edits[: self.step])

    def set_position(self, position: int) -> None:
        """Move between the two classes. Zero is the original text."""
        position = min(max(position, self.bounds[0]), self.bounds[1])
        label = self.labels[0] if position < 0 else self.labels[-1] if position else self.target
        if self.results[label] is not None:
            self.label = label
        self.step = abs(position)

    def set_step(self, step: int) -> None:
        """Move within the displayed rewrite."""
        self.step = min(max(step, 0), len(self.steering.edits))
