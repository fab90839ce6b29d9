"""Rewrite only the sentences that differ from those of an earlier rewrite."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import replace
from operator import itemgetter
from typing import NamedTuple

from steerlib.editing.result import Steering
from steerlib.editing.revise import revise
from steerlib.editing.steer import steer
from steerlib.models.base import Classifier
from steerlib.text.sentences import find_sentence_spans
from steerlib.text.span_edits import SpanEdit
from steerlib.text.tokenization import Span
from steerlib.widgets.overrides import sort_changes_by_step

type SentenceKey = tuple[str, tuple[Span, ...]]  # the sentence, and its kept spans
type RankedEdits = list[tuple[int, SpanEdit]]  # each with its rank in the rewrite's order


class Rewrite(NamedTuple):
    """A result, and the spans of its original text that the editor had to keep."""

    steering: Steering
    kept_spans: tuple[Span, ...]


def steer_changed_sentences(
    model: Classifier, previous: Rewrite, text: str, kept_spans: tuple[Span, ...]
) -> Steering | None:
    """Steer `text` like `previous`, reusing its edits of each sentence that is unchanged.

    Returns:
        None if there is no edit to reuse, or if the result misses a goal that `previous` met.
    """
    edits_by_sentence = _group_edits_by_sentence(previous)
    ranked_edits: RankedEdits = []
    locked_spans: list[Span] = []  # in the text with `ranked_edits` applied
    shift = 0
    for start, end in find_sentence_spans(text):
        key = _get_sentence_key(text, start, end, kept_spans)
        if not edits_by_sentence[key]:
            locked_spans += [(start + shift + a, start + shift + b) for a, b in key[1]]
            continue
        edits = edits_by_sentence[key].pop(0)
        ranked_edits += [(rank, _shift_edit(edit, start)) for rank, edit in edits]
        growth = sum(len(edit.new) - len(edit.old) for _, edit in edits)
        locked_spans.append((start + shift, end + shift + growth))
        shift += growth
    if not ranked_edits:
        return None

    earlier = previous.steering
    reused_edits = [edit for _, edit in sorted(ranked_edits, key=itemgetter(0))]
    reused = revise(model, replace(earlier, original=text), reused_edits)
    keep = [(start, end) for start, end in locked_spans if start < end]
    rest = steer(model, reused.text, earlier.target, method=earlier.method, keep=keep)
    if earlier.reached and not rest.reached:
        return None
    before, after = model.probabilities([text, rest.text]).argmax(axis=1)
    unchanged = (*earlier.unchanged_sentences, *rest.unchanged_sentences)
    return replace(
        reused,
        text=rest.text,
        probability=rest.probability,
        edits=reused.edits + rest.edits,
        flipped=bool(before != after),
        reached=rest.reached,
        reason=rest.reason.replace("already there", "reached"),
        unchanged_sentences=tuple(dict.fromkeys(filter(text.__contains__, unchanged))),
    )


def _group_edits_by_sentence(rewrite: Rewrite) -> defaultdict[SentenceKey, list[RankedEdits]]:
    """Return the edits of each occurrence of each sentence, with spans relative to its start.

    A sentence is omitted if an edit crosses its boundary.
    """
    text = rewrite.steering.original
    spans = find_sentence_spans(text)
    groups: dict[int, RankedEdits] = {index: [] for index in range(len(spans))}
    for rank, edit in enumerate(sort_changes_by_step(rewrite.steering)):
        index = bisect_right(spans, edit.start, key=itemgetter(0)) - 1
        if index < 0 or edit.end > spans[index][1]:
            for crossed in range(index, bisect_left(spans, edit.end + 1, key=itemgetter(0))):
                groups.pop(crossed, None)
        elif index in groups:
            groups[index].append((rank, _shift_edit(edit, -spans[index][0])))
    edits_by_sentence = defaultdict(list)
    for index, edits in groups.items():
        edits_by_sentence[_get_sentence_key(text, *spans[index], rewrite.kept_spans)].append(edits)
    return edits_by_sentence


def _get_sentence_key(text: str, start: int, end: int, kept_spans: tuple[Span, ...]) -> SentenceKey:
    relative_spans = tuple((a - start, b - start) for a, b in kept_spans if a < end and start < b)
    return text[start:end], relative_spans


def _shift_edit(edit: SpanEdit, shift: int) -> SpanEdit:
    return replace(edit, start=edit.start + shift, end=edit.end + shift)
