"""Choose which of the weighed edits to make."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from steerlib.editing.editors.rules.connectives import mend_contrasts
from steerlib.editing.editors.rules.passage import Passage
from steerlib.editing.editors.rules.proposers import propose
from steerlib.editing.editors.rules.proposers.proposal import Brief, Effort
from steerlib.editing.editors.rules.request import Request
from steerlib.editing.editors.rules.scoring import REPEAT_COST, SHORTLIST, Option, weigh
from steerlib.editing.goal import Goal
from steerlib.editing.sentiment import get_label_polarity
from steerlib.editing.state import EditState
from steerlib.text.span_edits import SpanEdit, merge_edits

LEAST_GAIN = 0.02
CONVINCED = 0.9995


class Round(NamedTuple):
    effort: Effort
    least_value: float
    least_gain: float
    excusing_gain: float = -np.inf  # what an edit of no value must gain to be made all the same

    def admits(self, option: Option) -> bool:
        helps = option.gain > (-1 if option.trusted else self.least_gain)
        return helps and (option.value > 0 or option.gain > self.excusing_gain)


TURNING = Round(Effort.OPINIONS, 0, LEAST_GAIN)
HINTING = Round(Effort.HINTS, -2, 0.2, excusing_gain=1)
FORCING = Round(Effort.FORCEFUL, -np.inf, LEAST_GAIN)
STRETCHING = [Round(Effort.HINTS, -5, 2.5), Round(Effort.HINTS, -1, 0.2, excusing_gain=0.6)]
STRAYING = [
    Round(Effort.HINTS, -2, 0.2),
    Round(Effort.SIMILAR, -2.5, 1),
    Round(Effort.FORCEFUL, -4, 1),
    *[FORCING] * 4,
]


def options_for(
    brief: Brief, request: Request, keep: int = SHORTLIST, least: float = -np.inf
) -> list[Option]:
    proposals = propose(brief)
    if request.guide:
        proposals += request.guide.propose(brief, proposals)
    return weigh(brief, proposals, request, keep, least)


def edit_fluently(draft: EditState, request: Request) -> EditState:
    """Turn the text's opinions; while that is not enough, stray further."""
    goal = request.goal
    if request.smallest or goal.is_neutral:
        return _prune(draft, _home_in(draft, request), request)
    if not request.thorough and draft.satisfies(goal):
        return draft
    turned = _play(draft, request, TURNING, None if request.thorough else goal)
    edited = turned
    if request.thorough and not draft.satisfies(goal):
        # Edits picked to move the model flatter it, so while good ones last we go for a margin.
        edited = _play(edited, request, HINTING, replace(goal, confidence=CONVINCED))
    request = replace(request, guide=None)  # it is too slow for the last resorts
    if request.thorough and turned.edits and not edited.satisfies(goal):
        firmer = _play(draft, replace(request, fluency=0.3 * request.fluency), TURNING, None)
        if firmer.satisfies(goal):  # stronger words were all that it needed
            return firmer
    for round_ in STRETCHING:
        edited = _play(edited, request, round_, goal)
    if get_label_polarity(draft.model, draft.target) and edited.logits.argmax() == draft.target:
        return edited  # the remaining rounds would raise the probability by breaking the text
    for round_ in STRAYING:
        edited = _play(edited, request, round_, goal)
    if edited.satisfies(goal) or len(edited.edits) >= request.budget:
        return edited
    # The gentle edits have used up the places, so spend them on forceful ones instead.
    for round_ in [FORCING] * 4:
        turned = _play(turned, replace(request, fluency=0.2 * request.fluency), round_, goal)
    return turned if turned.satisfies(goal) or turned.probability > edited.probability else edited


def _play(draft: EditState, request: Request, round_: Round, goal: Goal | None) -> EditState:
    """Make the round's edits, best first, as far as `goal`; with no goal, all of them."""
    room = request.budget - len(draft.edits)
    if room <= 0 or (goal and draft.satisfies(goal)):
        return draft
    brief = Brief(Passage(draft), round_.effort)
    options = options_for(brief, request, least=round_.least_value)
    chosen = _compatible(_varied(list(filter(round_.admits, options))))
    changes = [option.change for option in chosen]
    if goal is None:
        return draft.apply_edits((changes + mend_contrasts(brief, chosen))[:room])
    edited = draft.apply_edits(changes[:room], goal)
    # Edits that help their own sentences can still fail the whole, as past a fixed length.
    return (
        edited
        if goal.compute_remaining_margin(edited.logits)
        < goal.compute_remaining_margin(draft.logits)
        else draft
    )


def _varied(options: Sequence[Option]) -> list[Option]:
    """The best option for each place, marking down words that better edits have just used."""
    by_place = defaultdict(list)
    for option in options:
        by_place[option.stop].append(option)
    used: defaultdict[int, Counter[str]] = defaultdict(Counter)
    ranked, rest = [], []
    for place, rivals in by_place.items():
        nearby = used[place // 200]
        rivals.sort(key=lambda o: REPEAT_COST * nearby[o.change.new.lower()] - o.value)
        nearby[rivals[0].change.new.lower()] += 1
        ranked.append(rivals[0])
        rest += rivals[1:]
    return ranked + rest


def _compatible(options: Iterable[Option]) -> list[Option]:
    """Each option, in order, that claims no token of an earlier one."""
    claimed: set[int] = set()
    chosen = []
    for option in options:
        if claimed.isdisjoint(range(option.start, option.stop)):
            claimed.update(range(option.start, option.stop))
            chosen.append(option)
    return chosen


def _home_in(draft: EditState, request: Request) -> EditState:
    """Reach the goal in few edits and without passing it, by asking about the whole text."""
    goal, effort = request.goal, Effort.SIMILAR
    while not draft.satisfies(goal) and len(draft.edits) < request.budget:
        gap = float(goal.compute_remaining_margin(draft.logits))
        brief = Brief(Passage(draft), effort, sign=1 if gap > 0 else -1)
        options = options_for(brief, request, keep=12 if goal.is_neutral else 6)
        gaps = goal.compute_remaining_margin(
            draft.compute_edit_logits([option.change for option in options])
        )
        closer = [
            option._replace(gain=abs(gap) - abs(left))
            for option, left in zip(options, gaps.tolist(), strict=True)
            if abs(left) < abs(gap) - LEAST_GAIN or left == 0
        ]
        if not closer and effort == Effort.FORCEFUL:
            break
        if not closer:
            effort = Effort.FORCEFUL
            continue
        if arriving := [option for option in closer if option.gain == abs(gap)]:
            best = max(arriving, key=lambda o: o.value - (o.words if request.smallest else 0))
            draft = draft.apply_edits([best.change])
            continue
        # Far from the goal, many edits can be made at once with no risk of passing it.
        ranked = _compatible(sorted(closer, key=lambda o: -o.gain * np.exp(0.2 * min(o.value, 0))))
        count = int((np.cumsum([option.gain for option in ranked]) < 0.6 * abs(gap)).sum())
        count = min(max(min(count, len(ranked) // 3), 1), request.budget - len(draft.edits))
        draft = draft.apply_edits([option.change for option in ranked[:count]])
    return draft


def _prune(start: EditState, end: EditState, request: Request) -> EditState:
    """Take back each edit that the goal turns out not to need."""
    while end.satisfies(request.goal) and len(end.edits) > 1:
        changes, undoing, shift = merge_edits(start.text, end.edits), [], 0
        for change in changes:
            first = change.start + shift
            undoing.append(SpanEdit(first, first + len(change.new), change.new, change.old))
            shift += len(change.new) - len(change.old)
        spare = np.flatnonzero(
            request.goal.compute_remaining_margin(end.compute_edit_logits(undoing)) == 0
        )
        if not spare.size:
            break
        end = start.apply_edits([c for index, c in enumerate(changes) if index != spare[0]])
    return end
