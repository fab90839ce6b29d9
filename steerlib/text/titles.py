"""Find titles and names in an English sentence, by their capitalization."""

import regex

from steerlib.text.tokenization import Span

_CAPITALIZED = r"(?!I\b)\p{Lu}(?=[\w'’]*\p{Ll})[\w'’]*+"
_UPPERCASE = r"\p{Lu}[\p{Lu}\d'’]*+\b"
_LINK = r"(?:of|the|and|in|on|to|for|&)"
_TITLE_CASE_RUN = rf"{_CAPITALIZED}(?:(?: (?:of|the|A))*+ {_CAPITALIZED})++"
# Capitals also mark emphasis, so they are a title only as a subject or as the thing watched.
_UPPERCASE_TITLE = regex.compile(
    rf"""(?:(?<=^|[,:;(]\ ?|\b(?:[Bb]ut|[Aa]nd|that|think|thought)\ )
           (?!(?:THIS|THAT|IT|YOU|I|THEY)\b){_UPPERCASE}(?:\ {_UPPERCASE})++
           (?=\ (?:is|was|has|had|stars|tells)\b)
        | (?<=\b(?:saw|watched|rented|called|titled)\ )(?!(?:THIS|THAT|IT)\b)
           {_UPPERCASE}(?:\ {_UPPERCASE})++)""",
    regex.VERBOSE,
)
_TITLE_CASE_TITLE = regex.compile(rf"(?<![\w'’]){_TITLE_CASE_RUN}")
_LOWERCASE_CONTENT_WORD = regex.compile(rf"(?<![\w'’])(?!{_LINK}\b|an?\b)\p{{Ll}}")
_HEADING_LABEL = regex.compile(r"(?:review|title|re|film|movie|book|album)\s*:", regex.IGNORECASE)


def find_title_spans(sentence: str) -> list[Span]:
    """Return the spans of the names and titles of two or more words.

    A sentence in title case throughout is a headline, such as "Worst Movie Ever", and holds a
    title only after a label such as "Review:".
    """
    if label := _HEADING_LABEL.match(sentence):
        is_headline = False
    else:
        is_headline = not _LOWERCASE_CONTENT_WORD.search(sentence)
    matches = list(_UPPERCASE_TITLE.finditer(sentence))
    if not is_headline:
        matches += _TITLE_CASE_TITLE.finditer(sentence, label.end() if label else 0)
    return [match.span() for match in matches]
