"""One sentence of a text during the search, and the conversion of hypotheses to its edits."""

from bisect import bisect_left
from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter

from steerlib.editing.editors.learned.generator import Hypothesis, SentenceInput, normalize_sentence
from steerlib.editing.editors.learned.markers import MarkedSentence
from steerlib.editing.state import EditState
from steerlib.text.alignment import diff_phrases, diff_words
from steerlib.text.grammar import correct_article
from steerlib.text.span_edits import SpanEdit, apply_edits, shift_edit
from steerlib.text.titles import find_title_spans
from steerlib.text.tokenization import Span, split_words


@dataclass(frozen=True)
class Candidate:
    """A rewrite that satisfies the constraints. The spans of `edits` index the original."""

    text: str
    edits: tuple[SpanEdit, ...]
    log_probability: float
    is_partial: bool = False  # whether an edit was dropped for violating a constraint


@dataclass(eq=False)
class Sentence:
    """`original` is `state.text[start:end]`; `current` is its best rewrite so far."""

    state: EditState
    start: int
    end: int
    target: str  # as in `SentenceInput`
    initial: MarkedSentence
    marks: MarkedSentence = field(init=False)  # of `current`
    current: Candidate = field(init=False)
    has_rejected_rewrite: bool = False

    def __post_init__(self) -> None:
        self.marks, self.current = self.initial, Candidate(self.original, (), 0.0)

    @cached_property
    def original(self) -> str:
        return self.state.text[self.start : self.end]

    @cached_property
    def title_spans(self) -> list[Span]:
        return find_title_spans(self.original)

    def build_input(self, required: tuple[int, ...] = ()) -> SentenceInput:
        spans = self.state.locked_spans
        first = bisect_left(spans, self.start + 1, key=itemgetter(1))
        last = bisect_left(spans, self.end, key=itemgetter(0))
        locked = tuple(self.state.text[start:end] for start, end in spans[first:last])
        return SentenceInput(self.current.text, self.target, self.marks.opposed, required, locked)

    def build_candidate(self, hypothesis: Hypothesis) -> Candidate:
        """Apply `hypothesis` to `current`, without the edits that violate a constraint."""
        if not hypothesis.edits:
            return Candidate(self.current.text, self.current.edits, hypothesis.log_probability)
        rewrite = apply_hypothesis(self.current.text, hypothesis)
        edits, is_partial = [], False
        for phrase in diff_phrases(self.original, rewrite, anchor=False):
            parts = [phrase]
            if self._modifies_fixed_text(phrase):  # a kept word may lie between two of its changes
                parts = [shift_edit(e, phrase.start) for e in diff_words(phrase.old, phrase.new)]
            if any(map(self._modifies_fixed_text, parts)) or self._is_excluded([phrase, *parts]):
                is_partial = True
            else:
                edits += parts
        text = apply_edits(self.original, edits)
        return Candidate(text, tuple(edits), hypothesis.log_probability, is_partial)

    def _modifies_fixed_text(self, edit: SpanEdit) -> bool:
        return any(
            start < edit.end and edit.start < end for start, end in self.title_spans
        ) or self.state.constraints.modifies_locked_span(
            self.state.text, shift_edit(edit, self.start)
        )

    def _is_excluded(self, edits: list[SpanEdit]) -> bool:
        return any(map(self.state.constraints.is_excluded, edits))


def apply_hypothesis(sentence: str, hypothesis: Hypothesis) -> str:
    """Return the typed `sentence` with only the words that `hypothesis` changes replaced.

    The new words take the case and the apostrophes of the sentence, and the right article.
    """
    normalized = normalize_sentence(sentence)
    edits: list[SpanEdit] = []
    for edit in diff_words(normalized, apply_edits(normalized, hypothesis.edits)):
        old, new = sentence[edit.start : edit.end], edit.new
        if "’" in sentence:
            new = new.replace("'", "’")
        has_emphasis = any(len(word) > 2 and word.isupper() for word in split_words(old))
        is_emphatic = has_emphasis and (old.isupper() or (new.islower() and len(new.split()) <= 2))
        if is_emphatic or sentence.isupper():
            new = new.upper()
        elif old[:1].isupper() and (old.split()[0] != "I" or not edit.start):
            new = new[:1].upper() + new[1:] if old.istitle() or not edit.start else new
        typed = SpanEdit(edit.start, edit.end, old, new)
        corrected = correct_article(sentence, typed) if old[:1].isalnum() else typed
        edits.append(typed if edits and corrected.start < edits[-1].end else corrected)
    return apply_edits(sentence, edits)
