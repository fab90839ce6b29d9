"""Add or drop a negation."""

from collections.abc import Iterator
from itertools import pairwise

from steerlib.editing.editors.rules.passage import Passage
from steerlib.editing.editors.rules.proposers.proposal import DOUBT, SURE, Brief, Effort, Proposal
from steerlib.text.grammar import get_inflection_suffix
from steerlib.text.lexicon import FUNCTION_WORDS, NEGATIVE, NEGATORS, POSITIVE, THIRD_PERSON
from steerlib.text.tokenization import is_alphabetic

_COPULAS = frozenset("is was are were am it's that's i'm".split())
_AUXILIARIES = _COPULAS | set("do does did can could will would should has have had".split())
_STEMS = {"can't": "can", "cant": "can", "cannot": "can", "won't": "will"}
_AFFIRMATIVES = {
    "not": ["", "very", "really", "definitely"],
    "never": ["always", "really", "definitely"],
    "no": ["real", "great", "some", "plenty of", "a real"],
    "nothing": ["something", "everything", "so much"],
    "none": ["all"],
    "nobody": ["everybody"],
    "without": ["with"],
    "hardly": ["really", "very"],
    "barely": ["really", "very"],
    "scarcely": ["really"],
}
# Words that only a negation licenses, with what they become without it.
_LICENSED = {
    ("at", "all"): "",
    ("in", "the", "least"): "",
    ("in", "the", "slightest"): "",
    ("one", "bit"): "",
    ("whatsoever",): "",
    ("remotely",): "",
    ("ever",): "",
    ("even",): "",
    ("any",): "some",
    ("anything",): "something",
    ("anyone",): "everyone",
    ("anybody",): "everybody",
    ("anywhere",): "somewhere",
    ("either",): "too",
    ("or", "even"): "and even",
    ("nor",): "and",
}
_FLAT_DENIALS = [("by", "no", "means"), ("in", "no", "way")]
_NARRATING = THIRD_PERSON | {"who", "if", "unless"}
UNLISTED = 0.0  # the prior of dropping a negation that denies no listed opinion
_REPORTING = frozenset("think thought know mean guess saw watched give gave".split())
_COMPARATIVES = frozenset("better worse different more good".split())
_SUBJECTS = frozenset(["i", "we", "you", "they"])


def drop_negation(brief: Brief) -> Iterator[Proposal]:
    passage = brief.passage
    heads = {o.negator: o for o in reversed(brief.opinions) if o.negator is not None}
    for at, term in enumerate(passage.terms):
        if term not in NEGATORS or (at in brief.accounted and at not in heads):
            continue
        if passage.is_compound(at, at + 1) or term == "ain't":  # it could be am, is or are
            continue
        clause = passage.clause(at, 8)
        narrated = not _NARRATING.isdisjoint(passage.terms[clause.start : at])
        if head := heads.get(at):
            if brief.stance(head) >= 0:
                continue
            doubt = head.entry.is_ambiguous * (0.5 + narrated) + (not brief.tone)
            prior, claim = SURE - DOUBT * doubt, head.stop
        else:  # perhaps a fact: "he doesn't know"
            claim = min(at + 2, clause.stop)
            against = brief.pull(clause.start, clause.stop) < 0
            if not (against or (brief.effort and brief.tone == POSITIVE)):
                continue
            if brief.tone == NEGATIVE and not brief.effort:
                continue
            prior = (
                UNLISTED
                + (brief.effort > Effort.OPINIONS)
                - DOUBT * (narrated + (brief.tone != POSITIVE))
            )
            prior -= 0.7 * (term == "no")  # what should stand in its place is a guess
        if (passage.term(at - 1), term, passage.term(at + 1)) in _FLAT_DENIALS:
            for word in ("clearly", "certainly"):
                yield Proposal(at - 1, at + 2, word, prior, claim)
        elif at + 1 < clause.stop:
            rest, stop = _unlicensed(passage, at + 1, clause.stop)
            if not brief.is_free(at + 1, at + 2):
                rest, stop = [], at + 1
            for word in _affirmatives(passage, at, stop):
                if word or rest:
                    yield Proposal(at, stop, " ".join(filter(None, [word, *rest])), prior, claim)


def _affirmatives(passage: Passage, at: int, stop: int) -> list[str]:
    term, before = passage.terms[at], passage.term(at - 1)
    if term == "no" and passage.term(at + 1) == "one":
        return []
    if term == "no" and passage.term(at + 1) in _COMPARATIVES:
        return ["much", "very"]
    if term in _AFFIRMATIVES:
        verbal = before in _AUXILIARIES - _COPULAS  # "did not like" is never "did very like"
        return [word for word in _AFFIRMATIVES[term] if not (verbal and word == "very")]
    if term in ("neither", "nor"):
        return ["both"] if term == "neither" and "nor" in passage.terms[at:stop] else []
    stem = _STEMS.get(term) or term.removesuffix("n't").removesuffix("nt")
    if stem == "do" and before in _SUBJECTS | {"just", "really"}:
        return ["", "really", "do"]
    return [stem, f"really {stem}" if stem in ("does", "did") else f"{stem} really"]


def _unlicensed(passage: Passage, start: int, stop: int) -> tuple[list[str], int]:
    """The words after a dropped negator, up to the last that must change, and where they end."""
    words: list[str] = []
    needed, end, at = 1, start + 1, start
    while at < stop and passage.terms[at] not in NEGATORS - {"nor"}:
        phrase = next((p for p in _LICENSED if tuple(passage.terms[at : at + len(p)]) == p), None)
        if not is_alphabetic(passage.terms[at]) or passage.is_name(at):
            break
        words.append(_LICENSED[phrase] if phrase else passage.terms[at])
        at += len(phrase) if phrase else 1
        if phrase:
            needed, end = len(words), at
    if not words:
        return [], start
    if not any(words[:needed]) and len(words) > needed:  # keep a word to carry the capital
        needed, end = needed + 1, end + 1
    return [word for word in words[:needed] if word], end


def add_negation(brief: Brief) -> Iterator[Proposal]:
    """Negate the verb before words that argue against the push."""
    passage = brief.passage
    if brief.tone == POSITIVE and not brief.effort:
        return  # "not awful" is faint praise
    prior = -DOUBT / 2 if brief.effort and brief.tone != POSITIVE else -DOUBT
    for at, (term, following) in enumerate(pairwise(passage.terms)):
        verb = brief.effort and at and term not in FUNCTION_WORDS and brief.is_verb(term)
        if not verb and term not in _AUXILIARIES and term not in _SUBJECTS:
            continue
        clause = passage.clause(at, 5)
        claim = min(at + 4, clause.stop)
        if claim <= at + 1 or brief.pull(at + (not verb), claim) >= 0 or not following.isalpha():
            continue
        if not NEGATORS.isdisjoint(passage.terms[clause.start : clause.stop]):
            continue
        rest = range(at, clause.stop)
        if not passage.written.isdisjoint(rest) or not brief.accounted.isdisjoint(rest):
            continue
        if verb:
            if passage.terms[at - 1] == "always":
                yield Proposal(at - 1, at, "never", prior + 1, claim)
            elif brief.pull(at, at + 1) < 0:
                yield Proposal(at, at + 1, f"never {term}", prior, claim)
        elif term in _AUXILIARIES:
            if term in ("has", "have", "had") and not following.endswith(("ed", "en")):
                continue
            for negator in ("not", "never") if term[-1] in "dl" else ("not",):
                yield Proposal(at, at + 1, f"{term} {negator}", prior, claim)
        elif (
            following not in FUNCTION_WORDS | _REPORTING
            and get_inflection_suffix(following) != "ly"
        ):
            for negator in (
                ("never",) if get_inflection_suffix(following) == "ed" else ("never", "don't")
            ):
                yield Proposal(at, at + 1, f"{term} {negator}", prior, claim)
