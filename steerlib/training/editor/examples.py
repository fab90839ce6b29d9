"""Training examples of the rewriting network: their files, variations and token ids."""

import gzip
import json
import random
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from tokenizers import Tokenizer

from steerlib.editing.editors.learned import notation
from steerlib.editing.editors.learned.generator import SentenceInput
from steerlib.text.alignment import diff_phrases, diff_words
from steerlib.text.span_edits import SpanEdit, apply_edits
from steerlib.text.tokenization import get_word_spans
from steerlib.training.editor.config import AugmentationConfig


class Example(NamedTuple):
    """A normalized sentence and its rewrite, which may be the same."""

    sentence: str
    rewrite: str
    to_positive: bool
    opposed: Sequence[int] = ()  # as in `SentenceInput`
    is_auxiliary: bool = False  # a reversed pair: it teaches opposites, but may be incomplete

    @property
    def target(self) -> str:
        return "positive" if self.to_positive else "negative"


def write_examples(path: Path, examples: Iterable[Example]) -> None:
    with gzip.open(path, "wt", compresslevel=3, encoding="utf-8") as file:
        file.writelines(json.dumps(example) + "\n" for example in examples)


def read_examples(path: Path) -> list[Example]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return [Example(*json.loads(line)) for line in file]


def augment_example(
    example: Example, config: AugmentationConfig, rng: random.Random
) -> tuple[SentenceInput, list[SpanEdit]]:
    """Return a random variation of `example`, as an input and the edits expected for it."""
    sentence, rewrite, opposed = example.sentence, example.rewrite, tuple(example.opposed)
    edits = diff_phrases(sentence, rewrite) if sentence != rewrite else []
    applied: list[SpanEdit] = []
    if rng.random() < config.apply_all_edits:
        applied = edits
    elif rng.random() < config.apply_some_edits:
        applied = [edit for edit in edits if rng.random() < 0.5]
    if applied:
        opposed = tuple(
            offset + sum(len(edit.new) - len(edit.old) for edit in applied if edit.end <= offset)
            for offset in opposed
            if not any(edit.start <= offset < edit.end for edit in applied)
        )
        sentence = apply_edits(sentence, applied)
        edits = diff_phrases(sentence, rewrite)

    if edits and sentence.isascii() and rng.random() < config.uppercase_edit:
        edit = edits[index := rng.randrange(len(edits))]
        sentence = sentence[: edit.start] + edit.old.upper() + sentence[edit.end :]
        edits[index] = SpanEdit(edit.start, edit.end, edit.old.upper(), edit.new.upper())
    if sentence.isascii() and (sentence.isupper() or rng.random() < config.lowercase_sentence):
        sentence = sentence.lower()
        edits = [SpanEdit(e.start, e.end, e.old.lower(), e.new.lower()) for e in edits]

    required: tuple[int, ...] = ()
    if edits and rng.random() < config.add_required_marker:
        changed = find_changed_offsets(sentence, apply_edits(sentence, edits))
        candidates = [offset for offset in changed if offset in opposed] or changed
        required = (rng.choice(candidates),) if candidates else ()
    if rng.random() < config.drop_opposed_markers:
        opposed = ()
    return SentenceInput(sentence, example.target, opposed, required), edits


def find_changed_offsets(sentence: str, rewrite: str) -> list[int]:
    """Return the start offsets of the tokens that are replaced, or that follow an insertion."""
    edits = diff_words(sentence, rewrite)
    return [
        start
        for start, _ in get_word_spans(sentence)
        if any(edit.start <= start < (edit.end if edit.old else edit.end + 2) for edit in edits)
    ]


def tag_input_tokens(tokens: Sequence[str], sentence: str, edits: Sequence[SpanEdit]) -> list[int]:
    """Return a tag for each `encode_input` token: 1 starts an edit, 2 continues it, 0 is kept."""

    def count_bytes(end: int) -> int:  # a byte-level token has one character for each byte
        return len(sentence[:end].replace(" ", "").encode())

    spans = [(count_bytes(edit.start), count_bytes(edit.end)) for edit in edits]
    tags, offset = [0] * len(tokens), 0
    for index in range(notation.PREFIX_LENGTH, len(tokens) - 1):
        if tokens[index] not in (notation.OPPOSED_TOKEN, notation.REQUIRED_TOKEN):
            tags[index] = sum(1 + (start < offset) for start, end in spans if start <= offset < end)
            offset += len(tokens[index].replace("Ġ", ""))
    return tags


def encode_output(
    tokenizer: Tokenizer, sentence: str, edits: Sequence[SpanEdit], inline_output: bool
) -> list[str]:
    """Return the tokens that the decoder must write."""
    if inline_output:  # the teacher was pretrained to begin with the start token
        tokens = tokenizer.encode(notation.format_inline_edits(sentence, edits)).tokens
        return [notation.START_TOKEN, *tokens, notation.END_TOKEN]
    return [*tokenizer.encode(notation.format_edits(sentence, edits)).tokens, notation.END_TOKEN]
