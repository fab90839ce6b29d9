"""A draft as English: its words, clauses and names, with the model's pull on each."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from steerlib.arrays import Vector
from steerlib.editing.state import EditState
from steerlib.models.base import compute_log_odds
from steerlib.models.builtin.tokenizer import WordTokenizer
from steerlib.models.tensorflow import TensorFlowClassifier
from steerlib.text import tokenization
from steerlib.text.lexicon import NEGATORS, load_lexicon
from steerlib.text.opinions import CLAUSE_ENDS, SENTENCE_ENDS

_OPENERS = SENTENCE_ENDS | frozenset(":-(*")
_BEFORE_EMPHASIS = frozenset("is was it's are were a an very so really just".split())


class Passage:
    """Proposers read this, so they see punctuation even where the model's tokenizer drops it."""

    def __init__(self, draft: EditState):
        self.draft = draft
        assert isinstance(draft.model, TensorFlowClassifier)
        self.model = model = draft.model
        self.text = draft.text
        if isinstance(model.tokenizer, WordTokenizer):
            self.words, self.spans = draft.encoding.words, draft.encoding.spans
            places = np.arange(len(self.words))
        else:
            self.words, self.spans = (
                tuple(tokenization.split_words(self.text)),
                tuple(tokenization.get_word_spans(self.text)),
            )
            ends = [end for _, end in self.spans]
            places = np.searchsorted(ends, [start for start, _ in draft.encoding.spans], "right")
        self.curly = "’" in self.text
        size = len(self.words)
        self.terms = list(map(tokenization.normalize_word, self.words))
        self.pull: list[float] = np.bincount(places, draft.attributions, size)[:size].tolist()
        self.model_token = dict(zip(places.tolist(), range(len(places)), strict=True))
        # Places where a new line starts; no edit reaches across one.
        self.breaks = {
            at
            for at, ((_, end), (start, _)) in enumerate(pairwise(self.spans), 1)
            if start - end > 1 or self.text[end:start] == "\n"
            if not self.text[end:start].isspace() or "\n" in self.text[end:start]
        }
        # What a model of fixed length does not read is left alone, as if it were kept.
        read, spans = draft.encoding.read, draft.encoding.spans
        self.kept = self.covered([*draft.locked_spans, *spans[: read.start], *spans[read.stop :]])
        self.written = self.covered(draft.written_spans)

    def __len__(self) -> int:
        return len(self.terms)

    def term(self, at: int) -> str:
        """The term at a place; beyond either end, a full stop."""
        return self.terms[at] if 0 <= at < len(self.terms) else "."

    def starts_sentence(self, at: int) -> bool:
        return at in self.breaks or self.term(at - 1) in _OPENERS

    def is_name(self, at: int) -> bool:
        """Whether a word's capital shows that it is part of a name or a title."""
        if not self._capitalised(at) or self._title_case:
            return False
        if self.starts_sentence(at):
            return self._capitalised(at + 1) and at + 1 not in self.breaks
        # A capital on one plain opinion, standing alone, is for emphasis: "It's Sublime!"
        entry = load_lexicon().get((self.terms[at],))
        alone = not self._capitalised(at + 1) and self.term(at - 1) in _BEFORE_EMPHASIS
        return not (entry and not entry.is_ambiguous and alone)

    def is_compound(self, start: int, stop: int) -> bool:
        """Whether a hyphen joins these tokens to a neighbour, as in "love-struck"."""
        before, after = self.spans[start][0], self.spans[stop - 1][1]
        return (
            self.text[after : after + 1] == "-" and self.text[after + 1 : after + 2].isalpha()
        ) or (before > 1 and self.text[before - 1] == "-" and self.text[before - 2].isalpha())

    def is_negated(self, at: int, reach: int) -> bool:
        """Whether a negator stands shortly before a token, in its clause."""
        return not NEGATORS.isdisjoint(self.terms[self.clause(at, reach).start : at])

    def is_free(self, start: int, stop: int) -> bool:
        """Whether an edit may replace these tokens."""
        return not any(
            at in self.kept
            or at in self.written
            or self.is_name(at)
            or (at > start and at in self.breaks)
            for at in range(start, stop)
        )

    def clause(self, at: int, reach: int) -> range:
        return self._stretch(at, at + 1, reach, CLAUSE_ENDS)

    def sentence(self, start: int, stop: int, reach: int) -> range:
        return self._stretch(start, stop, reach, SENTENCE_ENDS)

    def _stretch(self, start: int, stop: int, reach: int, ends: frozenset[str]) -> range:
        first, last = max(start - reach, 0), min(stop + reach, len(self))
        while start > first and self.terms[start - 1] not in ends and start not in self.breaks:
            start -= 1
        while stop < last and self.terms[stop] not in ends and stop not in self.breaks:
            stop += 1
        return range(start, stop)

    def _capitalised(self, at: int) -> bool:
        word = self.words[at] if at < len(self) else ""
        return word[:1].isupper() and not word.isupper() and not self.terms[at].startswith("i'")

    @cached_property
    def _title_case(self) -> bool:
        """In A Text Written Like This, capitals say nothing."""
        small = [word for word in self.words if word.islower()]
        capitals = sum(word[0].isupper() for word in self.words)
        return capitals > len(small) and all(len(word) <= 3 for word in small)

    def odds_alone(self, stretches: Sequence[range]) -> Vector:
        """The target's log-odds when the model reads each stretch of tokens by itself."""
        texts = (self.text[self.spans[s.start][0] : self.spans[s.stop - 1][1]] for s in stretches)
        rows = [self.model.tokenizer.get_token_ids(f"{text}.") for text in texts]
        return compute_log_odds(self.model.compute_logits_from_ids(rows), self.draft.target)

    def covered(self, spans: Sequence[tokenization.Span]) -> set[int]:
        """The tokens that overlap any of `spans`."""
        if not spans or not self.spans:
            return set()
        own, wanted = np.array(self.spans), np.array(spans)
        firsts = np.searchsorted(own[:, 1], wanted[:, 0], "right").tolist()
        lasts = np.searchsorted(own[:, 0], wanted[:, 1]).tolist()
        return {at for first, last in zip(firsts, lasts, strict=True) for at in range(first, last)}
