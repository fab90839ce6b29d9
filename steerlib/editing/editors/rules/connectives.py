"""Once one side of a "but" is turned, the two sides agree, and it should read "and"."""

from collections.abc import Sequence

from steerlib.editing.editors.rules.proposers.proposal import Brief, Proposal
from steerlib.editing.editors.rules.scoring import Option, written
from steerlib.text.span_edits import SpanEdit

REACH = 12
_WISHING = frozenset("could would might should wanted hoped expected nothing".split())


def mend_contrasts(brief: Brief, chosen: Sequence[Option]) -> list[SpanEdit]:
    passage = brief.passage
    if not brief.tone or not brief.knows("and"):
        return []
    turned = {at for option in chosen for at in range(option.start, option.stop)}
    agreeing = {
        opinion.start
        for opinion in brief.opinions
        if brief.stance(opinion) > 0 and not opinion.entry.is_ambiguous
    }
    changes = []
    for at, term in enumerate(passage.terms):
        if term != "but" or at in turned or not brief.is_free(at, at + 1):
            continue
        around = passage.sentence(at, at + 1, REACH)
        sides = range(around.start, at), range(at + 1, around.stop)
        if not _WISHING.isdisjoint(passage.terms[around.start : at]):
            continue
        if any(
            turned.intersection(one) and agreeing.intersection(other) and turned.isdisjoint(other)
            for one, other in (sides, sides[::-1])
        ):
            changes.append(written(passage, Proposal(at, at + 1, "and", 0)))
    return changes
