"""Adapt replacement words to their context: letter case, "a"/"an" and apostrophes."""

import re
from collections.abc import Sequence
from functools import lru_cache

from steerlib.text.span_edits import SpanEdit
from steerlib.text.tokenization import get_normalized_words, normalize_word

_VOWEL_SOUND = re.compile(
    r"(?!uni[qtfvo]|unan|us[eu]|ut[io]|eu|one\b|once)[aeiou8]|hon[eo]|hour|heir"
)
_INFLECTION_SUFFIX = re.compile(r"(?<=..)(ing|ly|ed|est|(?<![su])s)$")
_TRAILING_ARTICLE = re.compile(r"(?<![\w'’.-])(an?)( +)\Z", re.IGNORECASE)


def get_indefinite_article(word: str) -> str:
    """Return "a" or "an", by the initial sound of `word`."""
    return "an" if _VOWEL_SOUND.match(word.lower()) else "a"


def correct_article(text: str, edit: SpanEdit) -> SpanEdit:
    """Extend `edit` over a preceding "a" or "an" if its replacement needs the other article."""
    match = _TRAILING_ARTICLE.search(text, max(edit.start - 8, 0), edit.start)
    following = (edit.new + text[edit.end : edit.end + 8]).lstrip()
    if not match or not following[:1].isalnum():
        return edit
    article = get_indefinite_article(following)
    if article == match[1].lower():
        return edit
    is_uppercase = match[1].isupper() and following.split()[0].isupper()
    article = article.upper() if is_uppercase else match_case(article, match[1].capitalize())
    article = article if match[1][0].isupper() else article.lower()
    return SpanEdit(match.start(), edit.end, match[0] + edit.old, article + match[2] + edit.new)


@lru_cache(maxsize=1 << 16)
def get_inflection_suffix(word: str) -> str:
    """Return the English inflectional suffix of `word`, or an empty string."""
    match = _INFLECTION_SUFFIX.search(word)
    return match[0] if match else ""


def normalize_phrase(phrase: str) -> str:
    """Lowercase `phrase` and remove a leading "a" or "an", for comparing substitutions."""
    return phrase.lower().removeprefix("a ").removeprefix("an ")


def match_case(new: str, old: str) -> str:
    """Return `new` in uppercase or capitalized, if `old` is."""
    if old.isupper() and len(old) > 1:
        return new.upper()
    return new[:1].upper() + new[1:] if old[:1].isupper() else new


def format_replacement(
    new: str, old_words: Sequence[str], starts_sentence: bool, curly_apostrophes: bool
) -> str:
    """Give the lowercase phrase `new` the case of the typed `old_words` that it replaces."""
    if curly_apostrophes:
        new = new.replace("'", "’")
    if all(word.islower() for word in old_words) and "i" not in new.split():
        return new
    first_old = old_words[0]
    typed_forms = {normalize_word(word): word for word in old_words}
    new_words = set(get_normalized_words(new))
    removed = [w for w in old_words if normalize_word(w) not in new_words and len(w) > 1]
    removed = removed or list(old_words)
    is_uppercase = all(w == w.upper() for w in removed) and any(len(w) > 1 for w in removed)
    words = []
    for word in new.split(" "):
        retained = typed_forms.get(normalize_word(word))
        if retained is None:
            words.append(word.upper() if is_uppercase or word == "i" else word)
        elif retained is first_old and words and starts_sentence and retained.istitle():
            words.append("I" if word == "i" else word)  # no longer sentence-initial
        else:
            words.append(retained)
    phrase = " ".join(words)
    is_capitalized = first_old[:1].isupper() and (
        starts_sentence or (first_old.istitle() and first_old != "I")
    )
    return phrase[:1].upper() + phrase[1:] if is_capitalized else phrase
