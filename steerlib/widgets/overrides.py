"""Merge the user's replacements into an editor's result."""

from collections.abc import Sequence
from dataclasses import replace

from steerlib.editing.goal import DEFAULT_CONFIDENCE
from steerlib.editing.result import Steering
from steerlib.editing.revise import revise
from steerlib.models.base import Classifier
from steerlib.text.span_edits import SpanEdit
from steerlib.text.tokenization import Span


def overlaps_span(edit: SpanEdit, span: Span) -> bool:
    """Return whether `edit` overlaps `span`, or either is empty and at the other's boundary."""
    start, end = span
    if edit.start == edit.end or start == end:
        return edit.start <= end and start <= edit.end
    return edit.start < end and start < edit.end


def apply_overrides(
    model: Classifier, steering: Steering, overrides: Sequence[SpanEdit]
) -> Steering:
    """Return `steering` with `overrides` first, then its other edits in their original order."""
    remaining = [
        change
        for change in sort_changes_by_step(steering)
        if not any(overlaps_span(change, (edit.start, edit.end)) for edit in overrides)
    ]
    revised = revise(model, steering, [*overrides, *remaining])
    unchanged = tuple(filter(revised.text.__contains__, steering.unchanged_sentences))
    reason = (
        "reached, with your replacements"
        if revised.reached
        else f"with your replacements, the probability is below {DEFAULT_CONFIDENCE}"
    )
    return replace(revised, reason=reason, unchanged_sentences=unchanged)


def sort_changes_by_step(steering: Steering) -> list[SpanEdit]:
    """Return `steering.changes` in the order in which the editor made them."""
    offsets = _compute_original_offsets(steering)

    def get_step(change: SpanEdit) -> int:
        steps = (i for i, offset in enumerate(offsets) if change.start <= offset <= change.end)
        return next(steps, len(offsets))

    return sorted(steering.changes, key=get_step)


def _compute_original_offsets(steering: Steering) -> list[int]:
    """Return the start of each of `steering.edits` as an offset into `steering.original`."""
    offsets = []
    for index, edit in enumerate(steering.edits):
        offset = edit.start
        for earlier in reversed(steering.edits[:index]):
            if offset > earlier.start:
                offset = max(offset - len(earlier.new) + len(earlier.old), earlier.start)
        offsets.append(offset)
    return offsets
