"""The strings that all views share, and the escaping of users' text."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from steerlib.arrays import Vector
from steerlib.attribution.explanation import Explanation
from steerlib.editing.result import Steering
from steerlib.models.base import softmax
from steerlib.text.span_edits import SpanEdit

if TYPE_CHECKING:  # it imports scikit-learn, which text output does not need
    from steerlib.embedding_space.neighborhood import Neighborhood, PathPoint

MAX_LABEL_LENGTH = 40  # characters of a class name
SATURATED_LOG_ODDS = 4.6  # beyond ±4.6, a probability is within 1% of 0 or 1
MIN_VISIBLE_STRENGTH = 0.12  # a weaker normalized attribution gets no direction marker

# Control characters except tab and newline, bidirectional overrides, surrogates, noncharacters.
_CONTROL_CHARACTERS = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


class SignGroup(NamedTuple):
    """The words with the largest attributions of one sign."""

    name: str
    sign: int
    word_indices: list[int]


def escape_control_characters(text: str) -> str:
    r"""Replace each character that a terminal would interpret by its escape, such as `\x1b`."""
    return _CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def truncate_text(text: str, max_length: int = 24) -> str:
    """Return `text` as one escaped line of at most `max_length` characters."""
    line = " ".join(escape_control_characters(text).split())
    return line if len(line) <= max_length else line[: max_length - 1] + "…"


def truncate_label(label: str) -> str:
    """Return a class name as one escaped line."""
    return truncate_text(label, MAX_LABEL_LENGTH)


def format_probability(probability: float) -> str:
    """Return a percentage with one decimal, never rounded to 0% or 100%."""
    if probability < 0.0005:
        return "<0.1%"
    return ">99.9%" if probability >= 0.9995 else f"{probability:.1%}"


def format_label_probability(label: str, probability: float) -> str:
    """Return, for example, "97.3% positive"."""
    return f"{format_probability(probability)} {truncate_label(label)}"


def format_count(count: int, noun: str) -> str:
    """Return `count` with the singular or plural of `noun`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def format_prediction(explanation: Explanation) -> str:
    """Return the predicted class and its probability, or "" if the text is not classifiable."""
    if explanation.label is None:
        return ""
    probability = format_probability(float(explanation.probabilities.max()))
    prediction = f"Predicted: {truncate_label(explanation.label)} ({probability})"
    if len(explanation.labels) == 2 or explanation.label == explanation.target:
        return prediction
    target_probability = format_probability(explanation.probability)
    return f"{prediction}; {truncate_label(explanation.target)} has {target_probability}"


def format_progress(result: Steering) -> str:
    """Return the target's probability before and after the edits."""
    if not result.edits:
        return f"{format_label_probability(result.target, result.probability)}, no edits"
    before = format_probability(result.original_probability)
    after = format_label_probability(result.target, result.probability)
    return f"From {before} to {after} in {format_count(len(result.edits), 'edit')}"


def format_outcome(result: Steering) -> str:
    """Return the reason why the editor stopped, as a sentence."""
    reason = escape_control_characters(result.reason)
    return f"{reason[:1].upper()}{reason[1:]}." if result.reached else f"Not reached: {reason}."


def format_unchanged_heading(result: Steering) -> str:
    """Return the heading of the list of `result.unchanged_sentences`."""
    sentences = format_count(len(result.unchanged_sentences), "sentence")
    return f"No acceptable rewrite for {sentences} against {truncate_label(result.target)}:"


def format_edit(edit: SpanEdit, max_length: int = 24) -> str:
    """Return "old → new", with ∅ for a side that has no word."""
    old, new = (truncate_text(side, max_length) or "∅" for side in (edit.old, edit.new))
    return f"{old} → {new}"


def format_score(explanation: Explanation, word_index: int) -> str:
    """Return one word's score, with its sign if the method is signed."""
    return format(explanation.scores[word_index], "+z.2f" if explanation.signed else ".2f")


def format_log_odds_change(target: str, before: float, after: float) -> str:
    """Return a change as probabilities, or as log-odds if it starts and ends in one tail."""
    if min(before, after) > SATURATED_LOG_ODDS or max(before, after) < -SATURATED_LOG_ODDS:
        change = f"{before:+.1f} → {after:+.1f}".replace("-", "−")
        return f"log-odds of {truncate_label(target)} {change}"
    start, end = softmax(np.array([[before, 0], [after, 0]]))[:, 0]
    return f"{format_probability(start)} → {format_label_probability(target, end)}"


def format_path_point(neighborhood: "Neighborhood", point: "PathPoint") -> tuple[str, str]:
    """Return a heading on the nearest word at `point`, and a sentence on the moved embedding."""
    with_word, with_embedding = (
        format_log_odds_change(neighborhood.target, neighborhood.log_odds, log_odds)
        for log_odds in (point.log_odds_with_word, point.log_odds)
    )
    heading = f"Nearest word: {truncate_text(point.word)}"
    if neighborhood.nearest[point.step_index]:
        heading += f" ({with_word})"
    step = neighborhood.steps[point.step_index]
    return heading, f"With the vector itself moved by {step:.2f}: {with_embedding}."


def format_unknown_words(explanation: Explanation) -> str:
    """Return the distinct out-of-vocabulary words, separated by commas."""
    words = zip(explanation.words, explanation.known, strict=True)
    return ", ".join(dict.fromkeys(word for word, is_known in words if not is_known))


def iterate_word_segments(explanation: Explanation) -> Iterator[tuple[str, int | None]]:
    """Yield the whole text: each word with its index, and each gap with None."""
    text, position = explanation.text, 0
    for word_index, (start, end) in enumerate(explanation.spans):
        if start > position:
            yield text[position:start], None
        # A user's tokenizer may give several words the same span, which is yielded once.
        yield text[max(start, position) : end], word_index
        position = max(end, position)
    yield text[position:], None


def normalize_attributions(explanation: Explanation) -> Vector:
    """Scale the raw attributions to color intensities between -1 and 1."""
    attributions = explanation.pull
    if explanation.label is None:
        return np.zeros(len(attributions))
    # Clip at 4 times the RMS, so that one outlier in a long text does not fade the other words.
    scale = min(abs(attributions).max(), 4 * np.sqrt(np.mean(attributions**2)))
    return (attributions / (scale or 1)).clip(-1, 1)


def group_by_sign(explanation: Explanation, max_words: int = 5) -> list[SignGroup]:
    """Return the `max_words` strongest words of each sign; one group for an unsigned method."""
    target, strengths = truncate_label(explanation.target), normalize_attributions(explanation)
    names = {1: f"toward {target}", -1: f"away from {target}"}
    groups = []
    for sign, name in (names if explanation.signed else {1: "matters"}).items():
        order = np.argsort(-sign * explanation.pull, kind="stable")[:max_words].tolist()
        groups.append(SignGroup(name, sign, [i for i in order if sign * strengths[i] > 0.05]))
    return groups


def select_largest(magnitudes: Vector, count: int) -> list[int]:
    """Return the indices of the `count` largest `magnitudes`, in ascending order of index."""
    return sorted(np.argsort(-magnitudes, kind="stable")[:count].tolist())
