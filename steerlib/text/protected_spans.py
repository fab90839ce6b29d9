"""Find the parts of a text that no editor may change."""

import re

from steerlib.text.ratings import find_ratings
from steerlib.text.tokenization import Span

_TOP_LEVEL_DOMAINS = (
    "com|org|net|edu|gov|info|biz|io|co|ly|tv|app|dev|ai|uk|de|fr|ru|cn|jp|eu|ca|au"
)
_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b"
)
_DAY = r"\d{1,2}(?:st|nd|rd|th)?\b"
_URL_TAIL = r"""[^\s<>"]*[^\s<>".,;:!?)\]'’”]"""  # without the sentence's punctuation

# Each pattern has a cheap test for a substring that it needs. Lookbehinds and possessive or
# bounded quantifiers keep every pattern linear in the length of the text.
_PATTERNS = [
    (re.compile(trigger), re.compile(pattern))
    for trigger, pattern in (
        # URLs, bare domains and file paths
        ("://|:[^ ]|[wW]{3}", rf"(?i:\b(?:[a-z]{{2,10}}://|www\.|mailto:|tel:)){_URL_TAIL}"),
        (
            r"\.[a-z]",
            rf"(?<![\w.-])(?:[\w-]++\.){{1,5}}(?:[a-z]{{2,}}+/{_URL_TAIL}"
            rf"|(?:{_TOP_LEVEL_DOMAINS}|html?|pdf|txt|png|jpe?g|docx?|csv|zip|exe|mp[34])\b)",
        ),
        (r"/\w|\\", rf"(?<![^\s(\"'])(?:~?/\w[\w.-]*+/|[A-Z]:\\|/?[ru]/(?=\w)){_URL_TAIL}"),
        # Email addresses and handles
        ("@", r"(?<![\w.+-])[\w.+-]*+@\w++(?:[.@-]\w++)*+"),
        # HTML, entities, BBCode, Markdown link targets and code, and template fields
        ("<", r"(?is)<(script|style|code)\b[^<>]*+>[^<]*+</\1>|<!--(?:(?!<!--).)*?-->"),
        ("<", r"""</?[A-Za-z!?](?:=\s*+"[^"<]*+"|[^<>])*+>"""),
        ("&", r"&#?\w++;"),
        (r"\[", r"(?i)\[/?(?:[bius]|url|img|quote|color|size|code|spoiler)(?:=[^\[\]\s]*+)?\]"),
        (r"\]\(", r"(?<=\])\([^()\s]++\)"),
        ("`", r"(?<![\w`])`{1,3}[^`\s][^`']{0,1000}+`{1,3}(?![\w`])"),
        (r"\{", r"\{\{[^{}]*+\}\}|\{\w++\}"),
        # Dates, times and street addresses
        (
            r"\d",
            rf"\b(?:{_DAY} (?:of )?{_MONTH}|{_MONTH}\.? (?:{_DAY}|(?=\d{{4}})))(?:,? ?\d{{4}}\b)?",
        ),
        (r"\d[-/.:]\d", r"(?<!\d)(?:\d{1,4}([-/.])\d{1,2}\1\d{1,4}|\d{1,2}:\d\d(?: ?[ap]m)?)\b"),
        (r"\d [A-Z]", r"\b\d++ (?:[A-Z][a-z]++ ){1,3}(?:St(?:reet)?|Road|Rd|Ave(?:nue)?|Lane)\b"),
    )
]
_DIGIT = re.compile(r"\d")
_NUMBER = re.compile(r"[$£€¥#]?(?<![A-Za-z\d])[A-Za-z]*+\d[A-Za-z\d]*+(?:[.,:/-]\d++)*+%?")


def find_protected_spans(text: str, *, include_numbers: bool = True) -> list[Span]:
    """Return the spans of URLs, addresses, handles, markup, dates and numbers, which may overlap.

    Args:
        text: The text.
        include_numbers: Whether to include numbers that are not part of a rating. A classifier
            for a task such as spam can depend on them.

    Example:
        >>> find_protected_spans("See bad.com, 2/10")
        [(4, 11)]
    """
    spans = [
        match.span()
        for trigger, pattern in _PATTERNS
        if trigger.search(text)
        for match in pattern.finditer(text)
    ]
    if include_numbers and _DIGIT.search(text):
        in_rating = {index for match in find_ratings(text) for index in range(*match.span())}
        spans += [m.span() for m in _NUMBER.finditer(text) if m.end() - 1 not in in_rating]
    return spans
