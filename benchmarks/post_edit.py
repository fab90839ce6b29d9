"""Does the post's edit write a grammatical sentence of the opposite opinion?

Applies one edit to each of the 300 frozen sentences and looks the result up in the recorded,
model-labeled grades. Results without a grade are listed, ready to be graded and appended.
"""

import argparse
import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import steerlib
from benchmarks.measures import format_proportion, format_table
from steerlib.models.base import Classifier
from steerlib.training.corpus import LABELS
from steerlib.training.evaluation_sets import (
    OPINION_SENTENCES,
    TUNING_OPINION_SENTENCES,
    OpinionSentence,
    read_opinion_sentences,
)

GRADES_PATH = Path(__file__).parent.parent / "data" / "post_edit_grades.tsv"
POST_SENTENCE = "This is a ridiculous movie and you should never see it"
PARTS_OF_SPEECH = ("adjective", "adverb", "verb", "noun")


def read_grades() -> dict[tuple[str, str], str]:
    """Return the grade of each (original, edited) pair: "correct", or the kind of fault."""
    with GRADES_PATH.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t")
        return {(row["original"], row["edited"]): row["grade"] for row in rows}


def edit_sentence(model: Classifier, sentence: OpinionSentence) -> str:
    """Return the sentence after one edit toward the opposite class."""
    target = LABELS[1 - LABELS.index(sentence.label)]
    return steerlib.predict_and_make_it_better(model, sentence.text, target).text


def edit_post_sentence(model: Classifier) -> str:
    """Return the post's own example after one edit."""
    return steerlib.predict_and_make_it_better(model, POST_SENTENCE, "positive").text


def format_grades(model: Classifier, sentences: Sequence[OpinionSentence]) -> str:
    """Return the share of correct edits in each group, and the edits that have no grade."""
    pairs = [(sentence.text, edit_sentence(model, sentence)) for sentence in sentences]
    grades = read_grades()
    is_correct = np.array([grades.get(pair) == "correct" for pair in pairs])
    rows = []
    for group in ("all", "seen", "unseen", *PARTS_OF_SPEECH):
        mask = np.array([group in ("all", one.split, one.part_of_speech) for one in sentences])
        rows.append([group, str(mask.sum()), format_proportion(is_correct[mask])])
    report = format_table(["opinion words", "sentences", "grammatical and opposite"], rows)
    if ungraded := ["\t".join(pair) for pair in pairs if pair not in grades]:
        report += f"\n\n{len(ungraded)} edits count as faults until graded in {GRADES_PATH.name}:\n"
    return report + "\n".join(ungraded)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="a saved model; by default the shipped one")
    parser.add_argument("--tuning", action="store_true", help="use the tuning sentences")
    options = parser.parse_args()

    model = steerlib.load(options.model)
    file = TUNING_OPINION_SENTENCES if options.tuning else OPINION_SENTENCES
    print(format_grades(model, read_opinion_sentences(file)))
    print(f"\n{edit_post_sentence(model)}")


if __name__ == "__main__":
    main()
