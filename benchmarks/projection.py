"""How much of the gradient does the default plane of `plot_gradient` show?

For the opinion word of each of the 300 frozen sentences, measures the share of the arrow's length
that lies in the PCA plane, and whether the arrow ends among words that favor the target.
"""

import argparse
from collections.abc import Sequence

import numpy as np

import steerlib
from benchmarks.measures import format_estimate, format_proportion, format_table
from steerlib.embedding_space.neighborhood import (
    STEPS_TO_REPLACEMENT,
    Neighborhood,
    compute_neighborhood,
)
from steerlib.models.base import Classifier
from steerlib.training.corpus import LABELS
from steerlib.training.evaluation_sets import (
    OPINION_SENTENCES,
    TUNING_OPINION_SENTENCES,
    OpinionSentence,
    read_opinion_sentences,
)

TIP_WORD_COUNT = 10


def ends_among_target_words(neighborhood: Neighborhood) -> bool:
    """Return whether most of the words plotted nearest to the arrow's tip favor the target."""
    tip = neighborhood.path_points[STEPS_TO_REPLACEMENT]
    nearest = np.linalg.norm(neighborhood.points - tip, axis=1).argsort()[:TIP_WORD_COUNT]
    return bool(np.mean(neighborhood.log_odds_deltas[nearest] > neighborhood.deletion_delta) > 0.5)


def format_projection_report(model: Classifier, sentences: Sequence[OpinionSentence]) -> str:
    """Return a table over the sentences whose opinion word is in the model's vocabulary."""
    neighborhoods = [
        compute_neighborhood(
            model, sentence.text, sentence.word, LABELS[sentence.label == LABELS[0]]
        )
        for sentence in sentences
        if model.is_in_vocabulary(sentence.word)
    ]
    shares = [neighborhood.arrow_share for neighborhood in neighborhoods]
    header = ["sentences", "arrow in the PCA plane, median", "tip among words for the target"]
    row = [
        f"{len(neighborhoods)} of {len(sentences)}",
        format_estimate(shares, np.median, ".1%"),
        format_proportion(list(map(ends_among_target_words, neighborhoods))),
    ]
    return format_table(header, [row])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="a saved model; by default the shipped one")
    parser.add_argument("--tuning", action="store_true", help="use the tuning sentences")
    options = parser.parse_args()
    file = TUNING_OPINION_SENTENCES if options.tuning else OPINION_SENTENCES
    print(format_projection_report(steerlib.load(options.model), read_opinion_sentences(file)))


if __name__ == "__main__":
    main()
