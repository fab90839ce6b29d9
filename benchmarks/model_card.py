"""Print every figure of docs/model-card.md. This takes about ten minutes, and needs torch."""

import argparse
import os

import steerlib
from benchmarks.edits import DATA_SETS, compare_editors
from benchmarks.post_edit import edit_post_sentence, format_grades
from benchmarks.projection import format_projection_report
from steerlib.training.corpus import read_corpus
from steerlib.training.evaluation import evaluate
from steerlib.training.evaluation_sets import read_opinion_sentences


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default=os.environ.get("STEERLIB_DATA"), help="the corpus")
    parser.add_argument("--model", help="a saved model; by default the shipped one")
    parser.add_argument("--bfloat16", action="store_true", help="run the judges in half precision")
    parser.set_defaults(perplexities=None)
    options = parser.parse_args()

    model, corpus = steerlib.load(options.model), read_corpus(options.data)
    sentences = read_opinion_sentences()
    print(format_grades(model, sentences), edit_post_sentence(model), sep="\n\n", end="\n\n")
    print(format_projection_report(model, sentences), end="\n\n")
    print(evaluate(model, corpus), end="\n\n", flush=True)
    print(compare_editors(model, DATA_SETS["dev"](corpus), ["post"], options)[0])


if __name__ == "__main__":
    main()
