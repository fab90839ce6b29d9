"""Replace character spans of a text, leaving every other character unchanged."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from steerlib.text.tokenization import Span


@dataclass(frozen=True)
class SpanEdit:
    """Replace `old`, found at `text[start:end]`, with `new`."""

    start: int
    end: int
    old: str
    new: str


def replay(text: str, changes: Iterable[SpanEdit]) -> str:
    """Apply edits sequentially: each span indexes the text produced by the preceding edits.

    Args:
        text: The original text.
        changes: The edits in order, such as `Steering.edits` or a prefix of them.

    Returns:
        The edited text.

    Raises:
        ValueError: An edit's `old` is not the text at its span.

    Example:
        >>> result = steerlib.steer(model, "Awful.")
        >>> steerlib.replay(result.original, result.edits) == result.text
        True
    """
    for edit in changes:
        if text[edit.start : edit.end] != edit.old:
            raise ValueError(
                f"expected {edit.old!r} at {edit.start}, found {text[edit.start : edit.end]!r}"
            )
        text = text[: edit.start] + edit.new + text[edit.end :]
    return text


def iterate_segments(text: str, edits: Iterable[SpanEdit]) -> Iterator[str | SpanEdit]:
    """Yield `text` from left to right, as unchanged substrings and non-overlapping `edits`."""
    position = 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        if edit.start < position or text[edit.start : edit.end] != edit.old:
            raise ValueError(f"{edit} overlaps another edit or does not match the text")
        if edit.start > position:
            yield text[position : edit.start]
        yield edit
        position = edit.end
    if position < len(text):
        yield text[position:]


def apply_edits(text: str, edits: Iterable[SpanEdit]) -> str:
    """Apply non-overlapping `edits` simultaneously: every span indexes `text`."""
    segments = iterate_segments(text, edits)
    return "".join(segment if isinstance(segment, str) else segment.new for segment in segments)


def shift_edit(edit: SpanEdit, offset: int) -> SpanEdit:
    """Return `edit` with its span moved by `offset` characters."""
    return SpanEdit(edit.start + offset, edit.end + offset, edit.old, edit.new)


def merge_edits(text: str, edits: Iterable[SpanEdit]) -> tuple[SpanEdit, ...]:
    """Convert sequential edits, as `replay` takes, to simultaneous ones from left to right."""
    merged: list[SpanEdit] = []
    spans = np.empty((0, 2), int)  # of each merged edit's `new`, in the edited text
    for edit in edits:
        first = int(np.searchsorted(spans[:, 1], edit.start))
        last = int(np.searchsorted(spans[:, 0], edit.end, side="right"))
        # Offsets from `text` to the edited text, before and after the overlapped edits.
        start_shift, end_shift = (
            int(spans[n - 1, 1]) - merged[n - 1].end if n else 0 for n in (first, last)
        )
        overlapped = merged[first:last]
        start = min([edit.start - start_shift, *(other.start for other in overlapped)])
        end = max([edit.end - end_shift, *(other.end for other in overlapped)])
        current = apply_edits(
            text[start:end],
            (shift_edit(other, -start) for other in overlapped),
        )
        offset = start + start_shift
        new = current[: edit.start - offset] + edit.new + current[edit.end - offset :]
        merged[first:last] = [SpanEdit(start, end, text[start:end], new)]
        following = spans[last:] + len(edit.new) - len(edit.old)
        spans = np.concatenate([spans[:first], [(offset, offset + len(new))], following])
    return tuple(edit for edit in merged if edit.old != edit.new)


def compute_sequential_shifts(spans: Sequence[Span], new_lengths: Sequence[int]) -> list[int]:
    """Return how far each of the disjoint `spans` moves once the ones listed before it are
    replaced by sequences of `new_lengths`.
    """
    starts, ends = np.array(spans, int).reshape(-1, 2).T
    length_deltas = np.array(new_lengths, int) - (ends - starts)
    return [
        int(length_deltas[:index] @ (ends[:index] <= start))
        for index, start in enumerate(starts.tolist())
    ]


def shift_spans(spans: Sequence[Span], edits: Sequence[SpanEdit]) -> tuple[Span, ...]:
    """Map `spans` of a text to the text that the simultaneous `edits` produce."""
    if not spans or not edits:
        return tuple(spans)
    edit_ends, deltas = np.array(sorted((e.end, len(e.new) - len(e.old)) for e in edits)).T
    bounds = np.array(spans, int)
    bounds += np.append(0, deltas.cumsum())[np.searchsorted(edit_ends, bounds, side="right")]
    return tuple(map(tuple, bounds.tolist()))
