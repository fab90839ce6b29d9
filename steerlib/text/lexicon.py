"""A lexicon of English opinion phrases and their opposites, and lists of function words."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files

from steerlib.text.tokenization import get_normalized_words

type Phrase = tuple[str, ...]

POSITIVE, NEGATIVE = 1, -1
ADJECTIVES = {  # applicable to any subject
    POSITIVE: ["great", "wonderful", "excellent", "brilliant", "superb"],
    NEGATIVE: ["terrible", "awful", "boring", "dreadful", "poor"],
}
NEGATORS = frozenset(
    """not never no nothing none nobody without hardly barely scarcely neither nor cannot
    isn't wasn't aren't weren't don't doesn't didn't can't couldn't won't wouldn't shouldn't
    hasn't haven't hadn't ain't isnt wasnt dont doesnt didnt cant couldnt wouldnt""".split()
)

MODALS = frozenset("can could will would should may might must".split())
THIRD_PERSON = frozenset("he she him his her he's she's".split())
PROFANITY = frozenset(  # an edit may replace these, but never writes them
    "shit shitty shite bullshit fuck fucking fucked retarded retard bollocks abortion turd".split()
)

FUNCTION_WORDS = NEGATORS | frozenset(
    """a an the this that these those i me my we us our you your he him his she her it its they
    them their who whom whose which what where when why how there here is was are were am be been
    being do does did has have had will would can could shall should may might must of in on at to
    for from by with about as into onto than then and or but if so because while though although
    up down out off over under again all any some each both own same such too very just also even
    only one it's i'm i've i'd that's there's he's she's they're you're you'll i'll we're s t
    """.split()
)


@dataclass
class LexiconEntry:
    """The properties of one phrase. An idiom has no polarity and no opposites."""

    polarities: set[int] = field(default_factory=set)
    is_ambiguous: bool = False  # often factual, not an opinion
    is_desirable: bool = False  # an opinion only when negated, as in "no plot"
    opposites: dict[tuple[str, int], float] = field(default_factory=dict)  # values are log priors
    related: list[tuple[Phrase, int]] = field(default_factory=list)  # interchangeable phrases


@cache
def load_lexicon() -> dict[Phrase, LexiconEntry]:
    entries: defaultdict[Phrase, LexiconEntry] = defaultdict(LexiconEntry)
    for line in files(__package__).joinpath("opposites.txt").read_text("utf-8").splitlines():
        if line.startswith("="):
            entries.update(
                {
                    tuple(get_normalized_words(idiom)): LexiconEntry()
                    for idiom in line[1:].split(",")
                }
            )
        elif line.startswith("!"):
            qualities = {
                tuple(get_normalized_words(one.rstrip("?"))): one[-1] == "?"
                for one in line[1:].split(",")
            }
            related = [(phrase, POSITIVE) for phrase in qualities]
            for phrase, is_ambiguous in qualities.items():
                entries.setdefault(
                    phrase,
                    LexiconEntry({POSITIVE}, is_ambiguous, is_desirable=True, related=related),
                )
        elif line and not line.startswith("#"):
            negative, positive = (
                [entry.strip().split("/") for entry in side.split(",")] for side in line.split("|")
            )
            for form in range(len(negative[0])):
                _add_entries(
                    entries,
                    {NEGATIVE: [e[form] for e in negative], POSITIVE: [e[form] for e in positive]},
                )
    return dict(entries)


def _add_entries(entries: defaultdict[Phrase, LexiconEntry], sides: dict[int, list[str]]) -> None:
    ranked = sorted(
        (rank, tuple(get_normalized_words(spelling.strip("~?"))), polarity, spelling)
        for polarity, side in sides.items()
        for rank, spelling in enumerate(side)
    )
    related = [(phrase, polarity) for _, phrase, polarity, _ in ranked]
    for _, phrase, polarity, spelling in ranked:
        if all(other.startswith("~") for other in sides[-polarity]):
            continue
        entry = entries[phrase]
        entry.polarities.add(polarity)
        entry.is_ambiguous |= spelling.endswith("?")
        entry.related = entry.related or related
        for rank, other in enumerate(sides[-polarity]):
            if not other.startswith("~"):
                entry.opposites.setdefault((other.strip("?"), -polarity), -0.4 * math.log1p(rank))


@cache
def get_max_phrase_lengths() -> dict[str, int]:
    """Map each entry's first word to the length of the longest entry that starts with it."""
    return {phrase[0]: len(phrase) for phrase in sorted(load_lexicon(), key=len)}
