"""Find the lexicon's opinion phrases in normalized words, and the negators that invert them."""

from collections.abc import Sequence, Set
from typing import NamedTuple

from steerlib.text.lexicon import NEGATORS, LexiconEntry, get_max_phrase_lengths, load_lexicon

SENTENCE_ENDS = frozenset([".", "...", "..", "!", "?"])
CLAUSE_ENDS = SENTENCE_ENDS | frozenset(
    [*",;:()", "but", "because", "although", "though", "while", "however", "yet", "except"]
)
_MAX_SCOPE = 4  # words between a negator and its phrase; doubled after "don't think"
_NEG_RAISING_VERBS = frozenset(
    "think say believe find found call consider considered thought".split()
)
_SCOPE_ENDS = CLAUSE_ENDS | set(
    "and just only than who which when until if - short less save".split()
)
_FILLERS = frozenset(
    """a an any one single much enough very real really actual actually even ever quite at all
    be been have has had seem to of in the way kind sort discernible apparent make makes made
    get got feel felt""".split()
)
# "Couldn't be better" and "never seen such rubbish" intensify their phrase instead of negating it.
_EMPHATIC_NEGATORS = frozenset("never can't cannot couldn't haven't nothing".split())
DEGREES = frozenset(
    """more so such as enough better worse funnier finer happier stronger smarter greater sweeter
    nicer lovelier duller dumber weaker lamer poorer uglier cheesier stupider sillier""".split()
)


class Opinion(NamedTuple):
    start: int
    stop: int
    entry: LexiconEntry
    negator: int | None

    @property
    def polarity(self) -> int:
        """POSITIVE or NEGATIVE, after negation; 0 for an idiom or a neutral opinion."""
        return sum(self.entry.polarities) * (1 if self.negator is None else -1)


def find_opinions(words: Sequence[str], line_starts: Set[int] = frozenset()) -> list[Opinion]:
    """Return the longest lexicon matches, idioms included. Negation ends at `line_starts`."""
    entries, max_lengths = load_lexicon(), get_max_phrase_lengths()
    opinions: list[Opinion] = []
    matched: set[int] = set()
    for start, word in enumerate(words):
        if word not in max_lengths or start in matched:
            continue
        for stop in range(min(start + max_lengths[word], len(words)), start, -1):
            if entry := entries.get(tuple(words[start:stop])):
                negator = _find_negator(words, start, stop, matched, line_starts)
                if entry.is_desirable and (
                    negator is None or not _FILLERS.issuperset(words[negator + 1 : start])
                ):
                    continue
                opinions.append(Opinion(start, stop, entry, negator))
                matched.update(range(start, stop))
                break
    return opinions


def _find_negator(
    words: Sequence[str], start: int, stop: int, matched: Set[int], line_starts: Set[int]
) -> int | None:
    for index in reversed(range(max(start - 2 * _MAX_SCOPE, 0), start)):
        if words[index] in _SCOPE_ENDS or index + 1 in line_starts:
            return None
        if words[index] in NEGATORS and index not in matched:
            between = words[index + 1 : start]
            is_emphatic = words[index] in _EMPHATIC_NEGATORS or (
                index > 0 and words[index - 1] in ("could", "can")
            )
            is_emphatic |= "get" in between  # "it doesn't get better than this"
            if is_emphatic and not DEGREES.isdisjoint(words[index + 1 : stop]):
                return None
            return (
                index
                if len(between) <= _MAX_SCOPE or _NEG_RAISING_VERBS.intersection(between[:2])
                else None
            )
    return None
