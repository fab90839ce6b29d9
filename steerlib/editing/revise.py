"""Let the user override the editor: list replacements for one word, and apply chosen edits."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

from steerlib.editing.config import EditConfig, EditOptions
from steerlib.editing.editor import create_editor
from steerlib.editing.pipeline import build_steering, create_task, run_editor
from steerlib.editing.result import Edit, Steering
from steerlib.models.base import Classifier, softmax
from steerlib.text.span_edits import SpanEdit, iterate_segments


def replacements(
    model: Classifier,
    text: str,
    word: str | int,
    target: str | None = None,
    *,
    occurrence: int = 0,
    count: int = 10,
    **options: Unpack[EditOptions],
) -> list[Edit]:
    """List an editor's alternative edits of one word.

    Args:
        model: The classifier.
        text: One text.
        word: A word of the text, or its index.
        target: The class. By default the second likeliest class.
        occurrence: Which occurrence of `word`, from 0.
        count: The maximum number of edits.
        **options: As in `steer`. `method` selects the editor.

    Returns:
        Edits of `text`, the best first. Each has the probability with only that edit applied.
        The list is empty for a kept or protected word.

    Raises:
        TypeError: As in `steer`.
        ValueError: As in `steer`, or the text has no such word.

    Example:
        >>> steerlib.replacements(model, "A dull film", "dull", "positive")[0].probability > 0.5
        True
    """
    config = EditConfig(**options)
    editor, task = create_editor(model, config), create_task(model, text, target, config)
    state = task.state
    word_index = state.encoding.find_word(word, occurrence)
    if not state.encoding.is_classifiable or not state.editable_mask[word_index]:
        return []
    proposed = editor.propose_replacements(task, word_index, count)
    edits = list(filter(state.allows, dict.fromkeys(proposed)))[:count]
    probabilities = softmax(state.compute_edit_logits(edits))[:, state.target].tolist()
    return [
        Edit(edit.start, edit.end, edit.old, edit.new, probability)
        for edit, probability in zip(edits, probabilities, strict=True)
    ]


def revise(
    model: Classifier,
    steering: Steering,
    changes: Sequence[SpanEdit],
    confidence: float | None = None,
    *,
    method: str | None = None,
) -> Steering:
    """Apply edits of your choice to a result's original text.

    Args:
        model: The classifier.
        steering: An earlier result, which gives the original text and the target.
        changes: Non-overlapping edits whose spans index `steering.original`, applied in order.
        confidence: The probability that counts as reached. 0.9 by default.
        method: If given, this editor then edits the rest of the text, and keeps `changes`.

    Returns:
        A new `Steering`.

    Raises:
        ValueError: An edit overlaps another or does not match the text, or `confidence` or
            `method` is invalid.

    Example:
        >>> result = steerlib.steer(model, "A dull film", "positive")
        >>> choices = steerlib.replacements(model, "A dull film", "dull", "positive")
        >>> steerlib.revise(model, result, [choices[1]]).edits[0].new == choices[1].new
        True
    """
    config = EditConfig(method=method, confidence=confidence)
    task = create_task(model, steering.original, steering.target, config)
    state = task.state.apply_edits(changes)
    revised = build_steering(task, state, steering.method, "edits chosen by you")
    if method is None:
        return revised

    keep, position = [], 0
    for segment in iterate_segments(steering.original, changes):
        length = len(segment if isinstance(segment, str) else segment.new)
        if length and not isinstance(segment, str):
            keep.append((position, position + length))
        position += length
    config = replace(config, keep=keep)
    remaining_task = create_task(model, state.text, steering.target, config)
    (rest,) = run_editor(create_editor(model, config), [remaining_task], config)
    return replace(
        rest,
        original=revised.original,
        original_probability=revised.original_probability,
        edits=revised.edits + rest.edits,
        flipped=bool(model.probabilities(rest.text).argmax() != task.state.logits.argmax()),
        reason=rest.reason if rest.edits or not rest.reached else revised.reason,
        read=revised.read,
        note=revised.note,
    )
