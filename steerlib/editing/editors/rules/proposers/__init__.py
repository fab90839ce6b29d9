"""Ways to propose edits. Each is one function in `PROPOSERS`."""

from collections.abc import Callable, Iterable

from steerlib.editing.editors.rules.proposers import (
    clauses,
    lookalikes,
    negation,
    phrases,
    ratings,
    words,
)
from steerlib.editing.editors.rules.proposers.proposal import Brief, Proposal

PROPOSERS: dict[str, Callable[[Brief], Iterable[Proposal]]] = {
    "opposites": phrases.opposites,
    "lookalikes": lookalikes.lookalikes,
    "learned": phrases.learned,
    "drop_negation": negation.drop_negation,
    "add_negation": negation.add_negation,
    "clauses": clauses.clauses,
    "ratings": ratings.ratings,
    "neighbours": words.neighbours,
    "adjectives": words.adjectives,
}


def propose(brief: Brief) -> list[Proposal]:
    """Every proposal that may be made, once each."""
    best: dict[tuple[int, int, str], Proposal] = {}
    for proposer in PROPOSERS.values():
        for proposal in proposer(brief):
            rival = best.get(proposal[:3])
            if (rival is None or rival.prior < proposal.prior) and brief.allows(proposal):
                best[proposal[:3]] = proposal
    return list(best.values())
