"""What proposers are told, and what they answer."""

from collections.abc import Set
from enum import IntEnum
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from steerlib.editing.editors.rules.passage import Passage
from steerlib.editing.resources.language import get_language_resources
from steerlib.editing.sentiment import get_label_polarity
from steerlib.text.grammar import get_inflection_suffix
from steerlib.text.lexicon import PROFANITY
from steerlib.text.opinions import Opinion, find_opinions
from steerlib.text.tokenization import get_normalized_words

SURE = 2.5  # the prior of a listed opinion
DOUBT = 2.0  # what it costs that a word may be stating a fact
AKIN = 0.83
_VERBS = {"s": ["makes", "goes", "works"], "ed": ["wanted", "started", "liked"]}


class Effort(IntEnum):
    """How far from the text an editor may stray. It strays only while short of its goal."""

    OPINIONS = 0  # turn what is plainly an opinion
    HINTS = 1  # also what may be one, and add an adjective
    SIMILAR = 2  # also trade any word for a similar one
    FORCEFUL = 3  # or for a distant one


class Proposal(NamedTuple):
    """Tokens `start:stop` become the lower-case phrase `new`."""

    start: int
    stop: int
    new: str
    prior: float  # how apt the edit is before any model is asked, in log-odds
    claim: int = 0  # a later token up to which no other edit may be made, lest the two cancel

    @property
    def trusted(self) -> bool:
        """Whether it turns a plain opinion."""
        return self.prior > 1


@lru_cache(maxsize=1 << 14)
def terms_of(phrase: str) -> list[str]:
    return get_normalized_words(phrase)


class Brief:
    """A passage, and which way to push it: `sign` is −1 to move away from the target."""

    def __init__(
        self, passage: Passage, effort: Effort, sign: int = 1, focus: Set[int] = frozenset()
    ):
        self.passage = passage
        self.effort = effort
        self.sign = sign
        self.focus = focus  # if any, the only tokens to find neighbours for
        self.model = passage.model
        self.tone = sign * get_label_polarity(self.model, passage.draft.target)
        fluency = get_language_resources(self.model).trigrams
        self._lexis = fluency.index if fluency else None
        self.is_free = cache(passage.is_free)
        self._foreign = cache(lambda new: {term for term in terms_of(new) if not self.knows(term)})

    def pull(self, start: int, stop: int) -> float:
        """Gradient × input over some tokens; negative if they argue against the push."""
        return self.sign * sum(self.passage.pull[start:stop])

    @cached_property
    def opinions(self) -> list[Opinion]:
        return find_opinions(self.passage.terms, self.passage.breaks)

    def stance(self, opinion: Opinion) -> int:
        """+1 if an opinion argues for the push, −1 if against it, 0 for an idiom."""
        if not opinion.entry.polarities:
            return 0
        if self.tone and opinion.polarity:
            return opinion.polarity * self.tone
        if self.tone:  # faint praise, such as "okay", argues against either side
            return -1 if opinion.negator is None else 0
        first = opinion.start if opinion.negator is None else opinion.negator
        return -1 if self.pull(first, opinion.stop) < 0 else 1

    @cached_property
    def accounted(self) -> set[int]:
        """The tokens of opinions and idioms, which the other proposers leave to the lexicon."""
        return {
            at
            for opinion in self.opinions
            for at in (*range(opinion.start, opinion.stop), opinion.negator)
            if at is not None
        }

    def allows(self, proposal: Proposal) -> bool:
        """Whether its tokens are free, and its words belong to the model's subject."""
        if not self.is_free(proposal.start, proposal.stop):
            return False
        foreign = self._foreign(proposal.new)
        return not foreign or foreign <= set(self.passage.terms[proposal.start : proposal.stop])

    def akin(self, old: str, new: str) -> bool:
        """Whether two words play the same part in a sentence, as far as can be told."""
        syntax = get_language_resources(self.model).word_classes
        return syntax is None or syntax.get_similarity(old, new) >= AKIN

    def is_verb(self, word: str) -> bool:
        """Whether a word is plainly a verb in -s or -ed. Only word classes can tell."""
        plain = _VERBS.get(get_inflection_suffix(word), ())
        return bool(get_language_resources(self.model).word_classes) and any(
            self.akin(word, verb) for verb in plain
        )

    def knows(self, term: str) -> bool:
        """Whether an edit may write `term`."""
        if term in PROFANITY:
            return False
        if self._lexis is not None and term not in self._lexis and not term[0].isdigit():
            return False
        return term[0].isdigit() or self.model.is_in_vocabulary(term)
