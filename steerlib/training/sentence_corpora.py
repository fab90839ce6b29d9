"""Read the Stanford Sentiment Treebank and the subjectivity dataset."""

import re
from pathlib import Path
from typing import NamedTuple

# The probability of the positive class that stands for each of the treebank's labels, 0 to 4.
TREEBANK_PROBABILITIES = (0.02, 0.12, 0.5, 0.88, 0.98)
_TREE_TOKEN = re.compile(r"\((\d)|\)|[^ ()]+")
_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "``": '"', "''": '"', "`": "'"}
_DETACHED_CLITIC = re.compile(r" (?=(?:n't|'s|'re|'ve|'ll|'d|'m)\b)")


class Phrase(NamedTuple):
    text: str
    probability: float  # of the positive class
    is_sentence: bool


def read_treebank(path: Path) -> list[Phrase]:
    """Return each distinct labeled phrase of a file of trees, words and sentences included.

    Raises:
        ValueError: A line is not a labeled tree.
    """
    phrases: dict[str, Phrase] = {}
    for line_number, line in enumerate(path.read_text("utf-8-sig").splitlines(), 1):
        try:
            for phrase in _parse_tree(line):
                if phrase.is_sentence or phrase.text not in phrases:
                    phrases[phrase.text] = phrase
        except IndexError as error:
            raise ValueError(
                f"Invalid treebank file {path}: line {line_number} is not a tree with labels 0 to 4"
            ) from error
    return list(phrases.values())


def _parse_tree(line: str) -> list[Phrase]:
    phrases: list[Phrase] = []
    words: list[str] = []
    stack: list[tuple[float, int]] = []  # each open node's probability and first word index
    for token in _TREE_TOKEN.finditer(line):
        if token[1]:
            stack.append((TREEBANK_PROBABILITIES[int(token[1])], len(words)))
        elif token[0] == ")":
            probability, start = stack.pop()
            text = _DETACHED_CLITIC.sub("", " ".join(words[start:]))
            phrases.append(Phrase(text, probability, is_sentence=not stack))
        else:
            words.append(_ESCAPES.get(token[0], token[0].replace("\\", "")))
    if stack or (words and not phrases):
        raise IndexError("unbalanced parentheses")
    return phrases


def read_plot_sentences(path: Path) -> list[str]:
    """Return the objective sentences of the subjectivity dataset."""
    return [line.strip() for line in path.read_text("latin-1").split("\n") if line.strip()]
