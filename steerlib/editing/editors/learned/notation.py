"""The input and output notation of the rewriting network.

Input:  `<s> positive : The plot is ^ dull and ~ far too long . </s>`
Output: `dull | gripping } far too | never too } </s>`

`^` precedes a word whose gradient opposes the target, and `~` a word that must change. The output
lists only the edits, so decoding is short and the rest of the sentence cannot be corrupted.
"""

from collections.abc import Iterable, Sequence

import regex
from tokenizers import Tokenizer

from steerlib.editing.editors.learned.generator import (
    RESERVED_CHARACTERS,
    SentenceInput,
    normalize_sentence,
)
from steerlib.text.span_edits import SpanEdit
from steerlib.text.tokenization import Span

MAX_TOKENS = 256  # of an input or an output
PREFIX_LENGTH = 3  # the input tokens before the sentence
START_TOKEN, END_TOKEN, EDIT_END_TOKEN = "<s>", "</s>", "Ġ}"
OPPOSED_TOKEN, REQUIRED_TOKEN = "Ġ^", "Ġ~"  # Ġ is a space in byte-level BPE
_INSIDE_WORD = regex.compile(r"(?<=[^\W_]'?)[^\W_]|(?<=[^\W_])'[^\W_]")


def encode_input(tokenizer: Tokenizer, request: SentenceInput, separator: str = ":") -> list[str]:
    """Return the input tokens. Training marks auxiliary examples with another `separator`."""
    encoding = tokenizer.encode(" " + normalize_sentence(request.sentence))
    markers = dict.fromkeys(request.opposed, OPPOSED_TOKEN)
    markers |= dict.fromkeys(request.required, REQUIRED_TOKEN)
    pending = sorted(markers, reverse=True)
    tokens = [START_TOKEN, f"Ġ{request.target}", separator]
    for token, (_, end) in zip(encoding.tokens, encoding.offsets, strict=True):
        while pending and pending[-1] + 1 < end:  # + 1 for the leading space
            tokens.append(markers[pending.pop()])
        if token != "Ġ":
            tokens.append(token)
    return [*tokens, END_TOKEN]


def format_edits(sentence: str, edits: Iterable[SpanEdit]) -> str:
    """Return the output for the `diff_phrases` edits of a normalized sentence.

    An edit is extended to the left until `parse_edits` would find it at the right offset.
    """
    resolved: list[tuple[int, int, str]] = []
    for edit in edits:
        start, new = edit.start, edit.new
        while True:
            offset = resolved[-1][1] if resolved else 0
            match = _find_phrase(sentence, sentence[start : edit.end], offset)
            if not start or (match and match[0] == start):
                break
            first = sentence[:start].rstrip().rfind(" ") + 1
            if first < offset:
                first, previous_end, previous_new = resolved.pop()
                new = previous_new + sentence[previous_end:start] + new
            else:
                new = sentence[first:start] + new
            start = first
        resolved.append((start, edit.end, new))
    return "".join(
        " " + " ".join(f"{sentence[start:end]} | {new} }}".split()) for start, end, new in resolved
    )


def parse_edits(sentence: str, output: str) -> list[SpanEdit] | None:
    """Return the edits that `output` makes in a normalized sentence, or None if it is invalid."""
    *items, remainder = output.split("}")
    edits: list[SpanEdit] = []
    for item in items:
        old, _, new = (part.strip() for part in item.partition("|"))
        match = old and _find_phrase(sentence, old, edits[-1].end if edits else 0)
        if not match or not new or any(character in new for character in RESERVED_CHARACTERS):
            return None
        edits.append(SpanEdit(*match, sentence[slice(*match)], new))
    return None if remainder.strip() else edits


def format_inline_edits(sentence: str, edits: Sequence[SpanEdit]) -> str:
    """Return the teacher's output: the whole sentence, as in `It is { dull | fun }.`"""
    for edit in reversed(edits):
        sentence = f"{sentence[: edit.start]} {{ {edit.old} | {edit.new} }}{sentence[edit.end :]}"
    return " " + " ".join(sentence.split())


def parse_inline_edits(sentence: str, output: str) -> list[SpanEdit] | None:
    """Invert `format_inline_edits`. Return None if `output` does not copy `sentence`."""
    offsets = [offset for offset, character in enumerate(sentence) if not character.isspace()]
    copied, edits = "", []
    parts = regex.split(r"\{([^{|}]*)\|([^{|}]*)\}", output)
    for index, part in enumerate(parts):
        if index % 3 != 2:
            first, copied = len(copied), copied + "".join(part.split())
        elif first < len(copied) <= len(offsets) and part.strip():
            start, end = offsets[first], offsets[len(copied) - 1] + 1
            edits.append(SpanEdit(start, end, sentence[start:end], part.strip()))
        else:
            return None
    return edits if copied == "".join(sentence.split()) else None


def _find_phrase(sentence: str, phrase: str, offset: int) -> Span | None:
    """Return the first whole-word occurrence of `phrase` from `offset`, with any spacing."""
    words = phrase.split()
    start = sentence.find(words[0], offset)
    while start >= 0:
        end = start
        for word in words:
            end = len(sentence) - len(sentence[end:].lstrip())
            if not sentence.startswith(word, end):
                break
            end += len(word)
        else:
            if not _INSIDE_WORD.match(sentence, start) and not _INSIDE_WORD.match(sentence, end):
                return start, end
        start = sentence.find(words[0], start + 1)
    return None
