"""GPT-2 as a guide: it proposes words for a place, and judges them by both sides of it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from steerlib.arrays import Vector, normalize_rows
from steerlib.editing.editors.rules.proposers.proposal import Brief, Proposal
from steerlib.text.lexicon import FUNCTION_WORDS
from steerlib.text.span_edits import SpanEdit

if TYPE_CHECKING:
    from steerlib.editing.language_model.scorer import LanguageModelScorer

PER_PLACE = 5
LIKELY_WORDS = 150


class Guide:
    def __init__(self, language_model: "LanguageModelScorer"):
        self.language_model = language_model

    def fit(self, text: str, changes: Sequence[SpanEdit]) -> Vector:
        """How much better each change reads than the words it replaces, in nats."""
        return self.language_model.score_edits(text, changes)

    def propose(self, brief: Brief, proposals: Sequence[Proposal]) -> list[Proposal]:
        """More words for the single words that `proposals` would replace."""
        passage = brief.passage
        priors: defaultdict[int, float] = defaultdict(lambda: -np.inf)
        for proposal in proposals:
            if proposal.stop == proposal.start + 1 and not proposal.claim:
                priors[proposal.start] = max(priors[proposal.start], proposal.prior)
        places = [
            at
            for at in sorted(priors)
            if at in passage.model_token
            and passage.terms[at].isalpha()
            and passage.terms[at] not in FUNCTION_WORDS
        ]
        starts = [passage.spans[at][0] for at in places]
        likely = self.language_model.predict_words(passage.text, starts, LIKELY_WORDS)
        made = {proposal[:3] for proposal in proposals}
        return [
            proposal
            for at, words in zip(places, likely, strict=True)
            for word in list(_turning(brief, at, words))[:PER_PLACE]
            if (proposal := Proposal(at, at + 1, word, priors[at] - 0.5))[:3] not in made
            and brief.allows(proposal)
        ]


def _turning(brief: Brief, at: int, words: Sequence[str]) -> Iterator[str]:
    """Those of `words` that are like the word at `at` but lie along the gradient from it."""
    model, draft = brief.model, brief.passage.draft
    opinion = next((o for o in brief.opinions if (o.start, o.stop) == (at, at + 1)), None)
    if opinion and brief.tone:
        fitting = {
            phrase[0]
            for phrase, tone in opinion.entry.related
            if tone == brief.tone and len(phrase) == 1
        }
        yield from (word for word in words if word in fitting)
        return
    token, index = brief.passage.model_token[at], model.vocabulary.index
    words = [word for word in words if word in index and word not in FUNCTION_WORDS]
    new = normalize_rows(model.embeddings[[index[word] for word in words]])
    old, wanted = (
        normalize_rows(model.embeddings[draft.encoding.token_ids[token]]),
        normalize_rows(brief.sign * draft.gradients[token]),
    )
    suits = ((new - old) @ wanted > 0.2) & (
        new @ normalize_rows(old - (old @ wanted) * wanted) > 0.4
    )
    yield from (word for word, suited in zip(words, suits.tolist(), strict=True) if suited)
