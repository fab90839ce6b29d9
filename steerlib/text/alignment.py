"""Convert a rewritten sentence into span edits of the original."""

from difflib import SequenceMatcher
from typing import NamedTuple

from steerlib.text.span_edits import SpanEdit
from steerlib.text.tokenization import Span, get_word_spans


class _Block(NamedTuple):
    """The tokens `old[old_start:old_stop]` become `new[new_start:new_stop]`."""

    old_start: int
    old_stop: int
    new_start: int
    new_stop: int

    @property
    def is_word_swap(self) -> bool:
        return self.old_stop - self.old_start == self.new_stop - self.new_start == 1


def diff_words(old: str, new: str) -> list[SpanEdit]:
    """Return minimal whole-token edits that turn `old` into `new`, from left to right.

    A difference in the amount of whitespace is not an edit. Either side of an edit may be empty.
    """
    old_spans, new_spans = get_word_spans(old), get_word_spans(new)
    blocks = _find_blocks(_get_keys(old, old_spans), _get_keys(new, new_spans))
    return [_build_edit(old, new, old_spans, new_spans, block) for block in blocks]


def diff_phrases(old: str, new: str, *, anchor: bool = True) -> list[SpanEdit]:
    """Return edits like `diff_words`, but merged into phrases.

    Edits one token apart are merged unless both swap a single word, since they usually depend on
    each other. With `anchor`, an insertion or deletion includes an adjacent token, so that neither
    side of an edit is empty.
    """
    old_spans, new_spans = get_word_spans(old), get_word_spans(new)
    old_keys, new_keys = _get_keys(old, old_spans), _get_keys(new, new_spans)
    merged: list[_Block] = []
    for block in _find_blocks(old_keys, new_keys):
        gap = block.old_start - merged[-1].old_stop if merged else 2
        if gap == 1 and not (block.is_word_swap and merged[-1].is_word_swap):
            merged[-1] = merged[-1]._replace(old_stop=block.old_stop, new_stop=block.new_stop)
        else:
            merged.append(block)
    blocks = _anchor_blocks(merged, old_keys, new_keys) if anchor else merged
    return [_build_edit(old, new, old_spans, new_spans, block) for block in blocks]


def _anchor_blocks(blocks: list[_Block], old_keys: list[str], new_keys: list[str]) -> list[_Block]:
    anchored: list[_Block] = []
    for old_start, old_stop, new_start, new_stop in blocks:
        if old_start == old_stop or new_start == new_stop:
            if old_stop < len(old_keys) and (not old_start or old_keys[old_stop][0] == " "):
                old_stop, new_stop = old_stop + 1, new_stop + 1
            elif old_start:
                old_start, new_start = old_start - 1, new_start - 1
            else:
                continue  # `old` or `new` has no tokens
        if old_start and (old_keys[old_start][0] == " ") != (new_keys[new_start][0] == " "):
            old_start, new_start = old_start - 1, new_start - 1
        if anchored and old_start < anchored[-1].old_stop:
            old_start, _, new_start, _ = anchored.pop()
        anchored.append(_Block(old_start, old_stop, new_start, new_stop))
    return anchored


def _get_keys(text: str, spans: list[Span]) -> list[str]:
    """Return each token, after one space if it is the first or does not touch the previous one."""
    previous_ends = [-1, *(end for _, end in spans)]
    return [
        " " * (start != previous_end) + text[start:end]
        for (start, end), previous_end in zip(spans, previous_ends, strict=False)
    ]


def _find_blocks(old_keys: list[str], new_keys: list[str]) -> list[_Block]:
    opcodes = SequenceMatcher(None, old_keys, new_keys, autojunk=False).get_opcodes()
    return [_Block(*opcode[1:]) for opcode in opcodes if opcode[0] != "equal"]


def _build_edit(
    old: str, new: str, old_spans: list[Span], new_spans: list[Span], block: _Block
) -> SpanEdit:
    is_one_sided = block.old_start == block.old_stop or block.new_start == block.new_stop

    def get_span(spans: list[Span], start: int, stop: int) -> Span:
        if start:  # with the whitespace before the tokens
            return spans[start - 1][1], spans[stop - 1][1]
        if not spans:
            return 0, 0
        takes_next_space = is_one_sided and stop < len(spans)
        return spans[0][0], spans[stop][0] if takes_next_space else spans[stop - 1][1]

    start, end = get_span(old_spans, block.old_start, block.old_stop)
    replacement = new[slice(*get_span(new_spans, block.new_start, block.new_stop))]
    if old[start:end][:1].isspace() and replacement[:1].isspace():
        start, replacement = end - len(old[start:end].lstrip()), replacement.lstrip()
    return SpanEdit(start, end, old[start:end], replacement)
