"""Rewrite an opinion that no one word carries: "it belongs in the bin" becomes "it is great"."""

from collections.abc import Iterator
from itertools import groupby

from steerlib.editing.editors.rules.passage import Passage
from steerlib.editing.editors.rules.proposers.proposal import Brief, Effort, Proposal
from steerlib.editing.resources.language import get_language_resources
from steerlib.text.grammar import get_inflection_suffix
from steerlib.text.lexicon import (
    ADJECTIVES,
    FUNCTION_WORDS,
    MODALS,
    NEGATIVE,
    POSITIVE,
    THIRD_PERSON,
)
from steerlib.text.opinions import SENTENCE_ENDS
from steerlib.text.tokenization import is_alphabetic

LONGEST = 12  # tokens in a clause
PLAIN = {Effort.OPINIONS: 2.6, Effort.HINTS: 0.9}  # the log-odds that show a clause to be opinion
_JOINTS = SENTENCE_ENDS | {"but", ";"}
_FEELINGS = {
    POSITIVE: ["loved it", "really enjoyed it"],
    NEGATIVE: ["hated it", "really disliked it"],
}
_COPULA_FOR = {
    verb: copula
    for copula, verbs in {
        "is": "is isn't has hasn't does doesn't",
        "are": "are aren't have haven't do don't",
        "was": "was wasn't had hadn't did didn't",
        "were": "were weren't",
    }.items()
    for verb in verbs.split()
}
_OPENERS = frozenset("the this these its it everything all".split())
_ADVERBS = frozenset(
    "never always just only really simply hardly barely totally absolutely completely".split()
)
_NARRATION = THIRD_PERSON | {"they", "them", "their"}
_NO_JOINT = {  # "nothing but", "Mr. Bean"
    *((word, "but") for word in "nothing anything everything all help".split()),
    *((word, ".") for word in "mr mrs ms dr st vs jr b c d e f g h j k l m n p r s t v w".split()),
}


def clauses(brief: Brief) -> Iterator[Proposal]:
    """The model must take the clause for an opinion even when it reads it alone."""
    passage = brief.passage
    if not brief.tone:
        return
    idioms = {opinion.start for opinion in brief.opinions if not opinion.entry.polarities}
    found = [
        clause
        for clause in _whole_clauses(passage)
        if brief.pull(clause.start, clause.stop) < 0
        and _NARRATION.isdisjoint(words := passage.terms[clause.start : clause.stop])
        and (
            words[0] in FUNCTION_WORDS or words[0] not in get_language_resources(brief.model).names
        )
        and (brief.effort or brief.accounted.isdisjoint(clause))
        and idioms.isdisjoint(clause)
    ]
    for clause, odds in zip(found, passage.odds_alone(found).tolist(), strict=True):
        margin = -brief.sign * odds - PLAIN.get(brief.effort, PLAIN[Effort.HINTS])
        start, choices = _verdicts(brief, clause)
        # In a whole review, a clause that has no subject to judge may well be plot.
        suspect = start == clause.start and len(passage) > 3 * LONGEST
        if margin > 0.5 * brief.effort * (1 if suspect else -1):
            for new in choices:
                yield Proposal(start, clause.stop, new, min(2 * margin, 1) - 1)


def _whole_clauses(passage: Passage) -> Iterator[range]:
    """Short sentences, and each side of a "but", that hold nothing but words."""
    line = 0

    def side(at: int) -> int | None:
        nonlocal line
        line += at in passage.breaks
        pair = passage.term(at - 1), passage.terms[at]
        return None if pair[1] in _JOINTS and pair not in _NO_JOINT else line

    for key, group in groupby(range(len(passage)), side):
        places = list(group)
        clause = range(places[0], places[-1] + (passage.terms[places[-1]] != ","))
        words = passage.terms[clause.start : clause.stop]
        asked = passage.term(clause.stop) == "?"
        whole = key is not None and not asked and 2 < len(clause) <= LONGEST
        if whole and all(is_alphabetic(word) or word == "-" for word in words):
            yield clause


def _verdicts(brief: Brief, clause: range) -> tuple[int, list[str]]:
    """Where the new words start, and the choices. A subject stays if it can be told."""
    terms, adjectives = brief.passage.terms, ADJECTIVES[brief.tone]
    if terms[clause.start] in ("i", "we"):
        return clause.start + 1, _FEELINGS[brief.tone]
    for at in clause[1:6] if terms[clause.start] in _OPENERS else ():
        if terms[at] in ("that", "which", "who", "i", "you", "to"):
            break
        if copula := _copula(brief, terms[at - 1], terms[at]):
            while terms[at - 1] in _ADVERBS:
                at -= 1
            return at, [f"{copula} {adjective}" for adjective in adjectives]
    whole = [f"it is {adjective}" for adjective in adjectives]
    return clause.start, [*whole, *(f"i {feeling}" for feeling in _FEELINGS[brief.tone])]


def _copula(brief: Brief, before: str, word: str) -> str | None:
    """The form of "be" that could stand for `word`, if that is a finite verb."""
    plural = get_inflection_suffix(before) == "s" and before not in _ADVERBS
    if before in _OPENERS - {"it", "this", "everything"}:
        return None
    if word.removesuffix("n't") in MODALS or word in ("can't", "cannot", "won't"):
        return "are" if plural else "is"
    if word in FUNCTION_WORDS or not brief.is_verb(word):
        return _COPULA_FOR.get(word)
    return "is" if get_inflection_suffix(word) == "s" else "were" if plural else "was"
