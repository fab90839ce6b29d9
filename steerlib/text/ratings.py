"""Find ratings, such as "2/10", "two out of ten", "1 star" and "*** out of ****"."""

import re
from collections.abc import Iterator

NUMBER_NAMES = "zero one two three four five six seven eight nine ten".split()
_NUMBER = rf"(?!0\d)\d{{1,3}}(?:[.,]\d)?|{'|'.join(NUMBER_NAMES)}"
_VALUE = (
    rf"(?<![\w/$*])(?<!\d[.,])(?<! \.)(?P<value>(?:{_NUMBER}|\*{{1,10}})(?: ?1/2| and a half)?)"
)
_SCALE = r"(?P<scale>100|10|5|4|ten|five|four|\*{4,5})(?![\w/*]|[.,]\d)"
_PATTERNS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_VALUE}(?: stars?)?(?:(?P<slash> ?/ ?)| \(?out (?:of )?(?:a possible )?| outta "
        rf"| from (?=\*)){_SCALE}(?! (?:people|times|of|men|women|doctors)\b)"
        r"(?!(?:th|ths)? (?:mile|inch|hour|cup|pound|second|way|full|through|into)s?\b)",
        rf"(?<!the )(?<!its )(?<!these ){_VALUE}(?P<unit> stars?)\b"
        r"(?= *(?:[.!,;)<]|$|for\b|from\b|rating\b|because\b))",
        rf"{_VALUE}(?P<joined>-star (?:rating|review|film|movie))\b",
        rf"\b(?:(?:give|gave|giving|rate|rated|rating|vote|voted|gets)(?: it| this)?"
        rf"(?: one| movie| film)?(?: is|:)?(?: only| just)? an?(?: solid| strong| big)?"
        rf"|(?:rating|vote|score)(?: is|:)) \"?{_VALUE}"
        r"(?=\"? *(?:[!;)<]|[.,](?!\d)|$|for\b|because\b|and\b|but\b))",
    )
]
# A cheap test that most texts fail, which skips the patterns.
_PREFILTER = re.compile(r"/(?!>)|\bout|star|\*|gave|giv|rat[ei]|vote|score|gets a", re.IGNORECASE)
# After these, "2/10" is a date, an identifier or an ordinal position.
_NON_RATING_PREFIX = re.compile(
    r"""(?: \b(?:on|since|from|until|till|by|before|after|through|between|dated?|due|born|room
        |flight|gate|seat|row|floor|page|part|chapter|episode|season|dis[ck]|track|step|volume|day
        |week|order|ticket|invoice|unit|apartment|suite|platform|table|number|size|version|route)
        [ :#]+ | \b(?:mon|tues|wednes|thurs|fri|satur|sun)day[ ,(]+ | \#\ ? )\Z""",
    re.IGNORECASE | re.VERBOSE,
)
_RATING_PREFIX = re.compile(
    r"""(?: \A | [^\w\s] | \n | \b(?:an?|it|this|that|is|was|gets?|gives?|gave|rate[sd]?|rating
        |scores?|vote|grade|verdict|overall|deserves?|worth|solid|strong|weak|generous|perfect|easy
        |only|just|maybe|about|say|me|than|so|but|of|all|with
        |movie|film|acting|plot|story|music) )\s*\Z""",
    re.IGNORECASE | re.VERBOSE,
)
_RATING_SUFFIX = re.compile(r"[ .!)]*(?:\Z|\n|<br)| (?:stars?|points|rating|from me)\b", re.I)
_CONTEXT_LENGTH = 24


def find_ratings(text: str) -> Iterator[re.Match[str]]:
    """Yield a match for each rating. Its groups are `value`, and `scale`, `unit` or `joined`."""
    if not _PREFILTER.search(text):
        return
    starts = set()
    for pattern in _PATTERNS:
        for match in pattern.finditer(text):
            if match.start("value") not in starts and not _is_other_fraction(match):
                starts.add(match.start("value"))
                yield match


def _is_other_fraction(match: re.Match[str]) -> bool:
    """Return whether the context of "N/M" shows, or leaves open, that it is not a rating."""
    if not match.groupdict().get("slash"):
        return False
    text, start = match.string, match.start()
    context = max(start - _CONTEXT_LENGTH, 0), start
    return bool(_NON_RATING_PREFIX.search(text, *context)) or not (
        _RATING_PREFIX.search(text, *context) or _RATING_SUFFIX.match(text, match.end())
    )
