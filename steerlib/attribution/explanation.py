"""The result of `explain`."""

from dataclasses import dataclass

from steerlib.arrays import Mask, Vector
from steerlib.display import DisplayMixin
from steerlib.models.base import Encoding
from steerlib.text.tokenization import Span


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(DisplayMixin):
    """One score per word. A notebook displays it as colored text.

    Attributes:
        encoding: The text, its words and the model's tokens.
        target: The class that the scores refer to.
        method: The attribution method's name.
        signed: False for a method that gives magnitudes without a direction.
        scores: `pull` standardized over the text, as in the post, so its mean is always zero.
        pull: The raw attributions. A positive value favors `target`.
        labels: The model's classes.
        probabilities: The probability of each of `labels`.
    """

    encoding: Encoding
    target: str
    method: str
    signed: bool
    scores: Vector
    pull: Vector
    labels: tuple[str, ...]
    probabilities: Vector

    @property
    def text(self) -> str:
        return self.encoding.text

    @property
    def words(self) -> tuple[str, ...]:
        """The words and punctuation, as typed."""
        return self.encoding.words

    @property
    def spans(self) -> tuple[Span, ...]:
        """The `(start, end)` of each word in `text`."""
        return self.encoding.spans

    @property
    def known(self) -> Mask:
        """False for an out-of-vocabulary word."""
        return self.encoding.known

    @property
    def probability(self) -> float:
        """The probability of `target`."""
        return float(self.probabilities[self.labels.index(self.target)])

    @property
    def label(self) -> str | None:
        """The predicted class, or None if the text is mostly unknown to the model."""
        return self.labels[self.probabilities.argmax()] if self.encoding.is_classifiable else None

    @property
    def read(self) -> Span:
        """The characters that the model read: all, unless it truncates its input."""
        return self.encoding.read_span

    @property
    def note(self) -> str:
        """A caveat on the scores; usually empty."""
        return self.encoding.note
