"""Weigh proposals: how far each moves the model, and how well it reads."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from steerlib.arrays import Ids, Vector
from steerlib.editing.editors.rules.passage import Passage
from steerlib.editing.editors.rules.proposers.proposal import Brief, Proposal, terms_of
from steerlib.editing.editors.rules.request import Request
from steerlib.editing.resources.language import get_language_resources
from steerlib.models.base import compute_log_odds
from steerlib.text import grammar
from steerlib.text.span_edits import SpanEdit

CONTEXT = 6  # tokens each side in which the model is asked about a proposal
SHORTLIST = 3  # proposals for one place that reach the model
GUIDED_SHORTLIST, READ = 16, 12  # the same with a guide, and how many of them it reads
GUIDE_SHARE = 0.6
GUIDE_SAY = 1.7  # among the rivals for one place, for each nat
GUIDE_ALLOWANCE = 2.5  # nats; having read the text before, it expects the old opinion
LIKELY_GAIN = 5.0
ENOUGH_GAIN = 7.0  # in log-odds; more than this earns nothing
FORCE, FIT, WORD_COST, REPEAT_COST = 0.4, 0.45, 0.15, 0.2
# Being common is only partly a merit: good grammar shows in being likelier here than elsewhere.
RARITY_DISCOUNT = 0.15
GRAMMAR, GRAMMATICAL = 1.0, 1.5  # the cost of each nat by which word classes fit worse than this
CUT_COST = 2.8  # nats for each word lost after the first; or the more was cut, the better
TRUST = 2.0
WORD_ALLOWANCE = 1.4  # nats; a phrase is not much better for being shorter


class Option(NamedTuple):
    """A proposal written out and weighed. It is worth making if `value` is above zero."""

    start: int  # the tokens that it claims
    stop: int
    change: SpanEdit
    words: int  # how many words it changes
    trusted: bool  # it turns a plain opinion, whatever the model makes of it
    gain: float
    value: float


def weigh(
    brief: Brief, proposals: Sequence[Proposal], request: Request, keep: int, least: float
) -> list[Option]:
    """The `keep` best proposals for each place, if their value is above `least`; best first."""
    passage, draft = brief.passage, brief.passage.draft
    proposals = [
        agreeing
        for proposal in proposals
        if not (
            draft.constraints.excluded_substitutions
            and draft.constraints.is_excluded(written(passage, proposal))
        )
        if (agreeing := _with_article(brief, proposal))
    ]
    if not proposals:
        return []
    words = np.array([_words_changed(passage, proposal) for proposal in proposals])
    aptness = np.array([proposal.prior for proposal in proposals]) - WORD_COST * words
    fit, slips = _fit(passage, proposals)
    # The old words may be a set phrase that nothing else reads as well as. They must still go.
    aptness += TRUST * np.array([proposal.trusted for proposal in proposals])
    aptness -= 2 * request.fluency * GRAMMAR * slips

    guide = request.guide
    most = max(keep, GUIDED_SHORTLIST) if guide else keep
    force, care = 2 * (1 - request.fluency) * FORCE, 2 * request.fluency * FIT
    merit = aptness + care * fit
    hopeful = merit + force * LIKELY_GAIN > least  # the others are not worth the model's time
    short = [i for i in _best_for_each_place(proposals, merit, most) if hopeful[i]]
    if not short:
        return []
    proposals, words, aptness, fit = (
        [proposals[i] for i in short],
        words[short],
        aptness[short],
        fit[short],
    )
    changes = [written(passage, proposal) for proposal in proposals]
    gain = brief.sign * _gains(passage, proposals, changes)

    def valued(fit: Vector) -> Vector:
        return (
            aptness + force * np.minimum(gain, ENOUGH_GAIN) + care * np.minimum(fit, 1 + 0.3 * fit)
        )

    value, best = valued(fit), list(range(len(proposals)))
    if guide:  # it is slow, so it sees only the best few
        best = [
            i
            for i in _best_for_each_place(proposals, value, max(keep, READ))
            if value[i] > least - 1
        ]
        read = guide.fit(draft.text, [changes[index] for index in best])
        fit[best] += GUIDE_SHARE * (read + GUIDE_ALLOWANCE - fit[best])
        value = valued(fit)
        value[best] = _reordered(value[best], GUIDE_SAY * read, [proposals[i].stop for i in best])
    options = [
        Option(
            p.start,
            max(p.stop, p.claim),
            changes[i],
            int(words[i]),
            p.trusted,
            float(gain[i]),
            float(value[i]),
        )
        for i in best
        if (p := proposals[i]) and changes[i].new != changes[i].old and value[i] > least
    ]
    return sorted(options, key=lambda option: -option.value)


def written(passage: Passage, proposal: Proposal) -> SpanEdit:
    start, stop = proposal.start, proposal.stop
    first, last = passage.spans[start][0], passage.spans[stop - 1][1]
    new = grammar.format_replacement(
        proposal.new, passage.words[start:stop], passage.starts_sentence(start), passage.curly
    )
    return SpanEdit(first, last, passage.text[first:last], new)


def _with_article(brief: Brief, proposal: Proposal) -> Proposal | None:
    """The proposal, widened if it must turn "a" into "an" or back."""
    start, stop, new, prior, claim = proposal
    article = brief.passage.term(start - 1)
    if article not in ("a", "an") or article == grammar.get_indefinite_article(new):
        return proposal
    if not brief.is_free(start - 1, stop):
        return None
    return Proposal(start - 1, stop, f"{grammar.get_indefinite_article(new)} {new}", prior, claim)


def _words_changed(passage: Passage, proposal: Proposal) -> int:
    old, new = passage.terms[proposal.start : proposal.stop], terms_of(proposal.new)
    if len(old) == 1:
        return len(new) - (old[0] in new) or 1
    return max(len(old), len(new)) - sum(term in old for term in new) or 1


def _fit(passage: Passage, proposals: Sequence[Proposal]) -> tuple[Vector, Vector]:
    """In nats: how much better each reads than the old words, and how far its grammar slips."""
    fluency, syntax = (
        get_language_resources(passage.model).trigrams,
        get_language_resources(passage.model).word_classes,
    )
    none = np.zeros(len(proposals))
    if fluency is None:
        return none, none
    padded = [".", ".", *passage.terms, ".", "."]
    places = {place: row for row, place in enumerate({p[:2]: None for p in proposals})}
    windows = [padded[start : stop + 4] for start, stop in places]
    windows += [
        padded[start : start + 2] + terms_of(new) + padded[stop + 2 : stop + 4]
        for start, stop, new, *_ in proposals
    ]
    in_context, alone = fluency.score_windows(windows)
    lengths = np.fromiter(map(len, windows), int)
    fit = in_context - RARITY_DISCOUNT * alone + WORD_ALLOWANCE * lengths
    old, new = [places[proposal[:2]] for proposal in proposals], slice(len(places), None)
    fit = fit[new] - fit[old] - CUT_COST * np.maximum(lengths[old] - lengths[new] - 1, 0)
    if syntax is None:
        return fit, none
    order = syntax.score_windows(windows)
    # A plain opinion is turned in an odd sentence too, so long as that gets no odder.
    trusted = np.array([proposal.trusted for proposal in proposals])
    needed = np.minimum(GRAMMATICAL, np.where(trusted, order[old] - 1, np.inf))
    return fit, np.maximum(needed - order[new], 0) * np.where(trusted, 0.35, 1)


def _best_for_each_place(proposals: Sequence[Proposal], merit: Vector, most: int) -> list[int]:
    by_place = defaultdict(list)
    for index in np.argsort(-merit, kind="stable").tolist():
        by_place[proposals[index].stop].append(index)
    return [index for indices in by_place.values() for index in indices[:most]]


def _reordered(value: Vector, bonus: Vector, places: Sequence[int]) -> Vector:
    """`bonus` settles which edit wins a place, but not whether the place is edited."""
    distinct, place = np.unique(places, return_inverse=True)
    top = np.full((len(distinct), 2), -np.inf)
    np.maximum.at(top, place, np.stack([value, value + bonus], axis=1))
    return value + bonus + (top[:, 0] - top[:, 1])[place]


def _gains(passage: Passage, proposals: Sequence[Proposal], changes: Sequence[SpanEdit]) -> Vector:
    """The rise in the target's log-odds when the model reads only each change's own sentence."""
    model, tokens = passage.model, passage.draft.encoding
    contexts: dict[tuple[int, int], int] = {}
    rows: list[Ids] = []
    pairs = []
    for proposal, change in zip(proposals, changes, strict=True):
        splice = model.get_splice(tokens, change)
        around = passage.sentence(proposal.start, proposal.stop, CONTEXT)
        first = max(splice.start - (proposal.start - around.start), 0)
        last = splice.stop + (around.stop - proposal.stop) + 1
        key = first, last
        if key not in contexts:
            contexts[key] = len(rows)
            rows.append(tokens.token_ids[first:last])
        pairs.append((contexts[key], len(rows)))
        rows.append(splice.apply_to(tokens.token_ids, first, last))
    odds = compute_log_odds(model.compute_logits_from_ids(rows), passage.draft.target)
    before, after = np.array(pairs).T
    return odds[after] - odds[before]
