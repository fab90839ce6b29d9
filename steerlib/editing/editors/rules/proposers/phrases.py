"""Swap a phrase for its opposite, from the lexicon or from what people did."""

import math
from collections.abc import Iterator

from steerlib.editing.editors.rules.proposers.proposal import (
    DOUBT,
    SURE,
    Brief,
    Effort,
    Proposal,
    terms_of,
)
from steerlib.editing.resources.language import get_language_resources
from steerlib.text.grammar import get_inflection_suffix
from steerlib.text.lexicon import FUNCTION_WORDS, NEGATORS, POSITIVE, LexiconEntry, load_lexicon

_EXCESS = frozenset(["too", "overly"])
_ASIDES = frozenset(["well", "ok", "okay", "alright", "sorry"])  # as in "Well, so what?"
_JOINING = frozenset(["well", "poorly", "badly", "beautifully"])  # as in "well-made"


def opposites(brief: Brief) -> Iterator[Proposal]:
    for opinion in brief.opinions:
        start, stop, entry, negator = opinion
        aside = brief.passage.terms[start] in _ASIDES and len(brief.passage.clause(start, 1)) == 1
        if negator is None and not aside and brief.stance(opinion) < 0:
            unsupported = brief.pull(start, stop) > 0 and len(entry.polarities) == 1
            prior = SURE - DOUBT * (entry.is_ambiguous + 0.5 * unsupported + (not brief.tone))
            yield from turned(brief, start, stop, entry, prior)


def turned(
    brief: Brief, start: int, stop: int, entry: LexiconEntry, prior: float
) -> Iterator[Proposal]:
    """The entry's opposites in place of some tokens, with the word before them if it must go."""
    passage = brief.passage
    if passage.is_compound(start, stop) and passage.terms[start] not in _JOINING:
        return
    people = get_language_resources(brief.model).swaps.get(" ".join(passage.terms[start:stop]), {})
    before = passage.term(start - 1)
    for (new, tone), rank in entry.opposites.items():
        if tone == -brief.tone:
            continue
        aptness = prior + rank + 0.2 * math.log1p(people.get(new, 0))
        if tone == POSITIVE and before in _EXCESS:  # not "too clever"
            yield Proposal(start - 1, stop, f"very {new}", aptness)
            yield Proposal(start - 1, stop, f"so {new}", aptness)
        elif get_inflection_suffix(before) == "ly" and not NEGATORS.isdisjoint(
            terms_of(new)
        ):  # "warmly not"
            yield Proposal(start - 1, stop, new, aptness)
        else:
            yield Proposal(start, stop, new, aptness)


def learned(brief: Brief) -> Iterator[Proposal]:
    """What people put in place of phrases that the lexicon lacks."""
    passage, language = brief.passage, get_language_resources(brief.model)
    least_rate = 0.45 if brief.effort == Effort.OPINIONS else 0.3
    rates = [language.edit_rates.get(term, 0) for term in passage.terms]
    for head, rate in enumerate(rates):
        if rate < least_rate or head in brief.accounted or passage.terms[head] in FUNCTION_WORDS:
            continue
        if passage.is_negated(head, 3):
            continue
        for start, stop in ((head, head + 1), (head - 1, head + 1), (head, head + 2)):
            people = language.swaps.get(" ".join(passage.terms[start:stop]))
            if not people or stop > len(passage) or brief.pull(start, stop) >= 0:
                continue
            if not brief.accounted.isdisjoint(range(start, stop)):
                continue
            for new, times in people.items():
                entry = load_lexicon().get(tuple(terms_of(new)))
                tones = entry.polarities if entry else set()
                # One person's swap is often a slip of alignment, unless it is plainly an opinion.
                sound = -brief.tone not in tones and times + (brief.tone in tones) >= 2
                if sound and brief.akin(passage.terms[stop - 1], new.split()[-1]):
                    yield Proposal(start, stop, new, math.log(rate) + 0.4 * math.log(times) - 1)
