"""Turn a rating: "2/10", "two out of ten", "1 star", "*** out of ****", "I give it a 3"."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from operator import itemgetter

from steerlib.editing.editors.rules.proposers.proposal import Brief, Effort, Proposal
from steerlib.text.lexicon import POSITIVE
from steerlib.text.ratings import NUMBER_NAMES, find_ratings

CERTAIN = 6.0  # a rating is an opinion even to a model that has never seen its number


def ratings(brief: Brief) -> Iterator[Proposal]:
    passage = brief.passage
    # The search for hints follows one for plain opinions, which has seen every rating.
    if not brief.tone or brief.effort == Effort.HINTS:
        return
    for match in find_ratings(passage.text):
        first, last = match.span("value")
        parts, value = match.groupdict(), _number(match["value"])
        starred = "unit" in parts or "joined" in parts
        scale = _number(parts.get("scale") or ("5" if starred and value <= 5 else "10"))
        share = value / scale
        if share > 1 or (share >= 0.7 if brief.tone == POSITIVE else share <= 0.4):
            continue
        if brief.tone == POSITIVE:
            turned = max(round(scale - value), round(0.9 * scale))
        else:
            turned = min(max(round(scale - value), 1), max(round(0.2 * scale), 1))
        new = _spelled(turned, like=match["value"])
        if "unit" in parts:
            new, last = f"{new} star{'s' * (turned != 1)}", match.end("unit")
        start = bisect_left(passage.spans, first, key=itemgetter(0))
        stop = bisect_left(passage.spans, last, key=itemgetter(0))
        if start < stop and passage.spans[start][0] == first:
            tail = passage.text[last : passage.spans[stop - 1][1]]  # the "/10" of one token
            yield Proposal(start, stop, new + tail, CERTAIN)


def _number(written: str) -> float:
    if whole := re.fullmatch(r"(.+?)(?: ?1/2| and a half)", written, re.IGNORECASE):
        return _number(whole[1]) + 0.5
    if written.startswith("*"):
        return len(written)
    return float(written.replace(",", ".")) if written[0].isdigit() else _named(written)


def _named(written: str) -> int:
    # Ignoring case, a pattern also matches such spellings as "ſix".
    return next(
        n for n, name in enumerate(NUMBER_NAMES) if re.fullmatch(name, written, re.IGNORECASE)
    )


def _spelled(number: int, like: str) -> str:
    if like.startswith("*") and number <= 10:
        return "*" * number
    return NUMBER_NAMES[number] if like[0].isalpha() and number <= 10 else str(number)
