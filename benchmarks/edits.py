"""Compare crowd revisions, baselines and steerlib's editors under independent judge models."""

import argparse
import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm.auto import tqdm

import steerlib
from benchmarks.hotflip import run_hotflip
from benchmarks.judges import PerplexityJudge, SentimentJudge
from benchmarks.measures import (
    clear_model_cache,
    compute_word_edit_rate,
    format_estimate,
    format_proportion,
    format_table,
    time_call,
    time_gradient_passes,
)
from steerlib.models.base import Classifier
from steerlib.training.corpus import LABELS, Corpus, read_corpus
from steerlib.training.evaluation_sets import ShortText, read_short_texts

DATA = Path(__file__).parent.parent / "data"
VALIDATION_SENTENCES = DATA / "short_sentences_validation.tsv"
HEADER = [
    "editor",
    "own model flips",
    "judge flips",
    "to positive",
    "to negative",
    "words changed",
    "perplexity ratio",
    "ms",
    "gradient passes",
]


class Example(NamedTuple):
    text: str
    label: int
    revision: str | None = None


def _select_opinions(short_texts: Sequence[ShortText]) -> list[Example]:
    return [
        Example(item.text, LABELS.index(item.label)) for item in short_texts if item.label in LABELS
    ]


def _shuffle_reviews(reviews: Sequence[tuple[str, int]]) -> list[Example]:
    return [
        Example(*reviews[index]) for index in np.random.default_rng(0).permutation(len(reviews))
    ]


DATA_SETS: dict[str, Callable[[Corpus], list[Example]]] = {
    "dev": lambda corpus: [Example(old, label, new) for old, new, label in corpus.dev_pairs],
    "test": lambda corpus: _shuffle_reviews(corpus.test)[:1000],
    "opinions": lambda _: _select_opinions(read_short_texts(DATA / "short_opinions.tsv")),
    "sentences": lambda _: _select_opinions(read_short_texts()),
    # Tune on these.
    "tuning": lambda corpus: [Example(old, label, new) for old, new, label in corpus.tuning_pairs],
    "validation": lambda corpus: _shuffle_reviews(corpus.validation),
    "validation-opinions": lambda _: _select_opinions(
        read_short_texts(DATA / "short_opinions_validation.tsv")
    ),
    "validation-sentences": lambda _: _select_opinions(read_short_texts(VALIDATION_SENTENCES)),
}


def _steer_text(model: Classifier, text: str, target: str, **options: Any) -> str:
    return steerlib.steer(model, text, target, **options).text


EDITORS: dict[str, Callable[[Classifier, str, str], str]] = {
    "post": partial(_steer_text, method="post"),
    "hotflip": run_hotflip,
    "smallest": partial(_steer_text, smallest=True),
    "fluent": _steer_text,
    "gpt2": partial(_steer_text, method="gpt2"),
}


def compare_editors(
    model: Classifier,
    examples: Sequence[Example],
    editors: Sequence[str],
    options: argparse.Namespace,
) -> tuple[str, dict[str, Any]]:
    """Return a Markdown table, and the metrics for plotting."""
    sentiment, perplexity = SentimentJudge(options.bfloat16), PerplexityJudge(options.bfloat16)
    originals = [example.text for example in examples]
    is_positive = np.array([example.label == 1 for example in examples])
    is_judged_correctly = (sentiment(originals) > 0.5) == is_positive
    perplexity_rows = slice(options.perplexities)

    rows, metrics = [], {}
    for name in editors:
        timing = ["", ""]
        if name == "crowd":
            edited = [example.revision for example in examples if example.revision]
            if not edited:
                continue
        else:
            edit = partial(EDITORS[name], model)
            edit(originals[0], LABELS[0])  # loading and tracing are not timed
            progress = tqdm(examples, desc=name, leave=False, disable=None)
            clear_model_cache(model)
            # A machine's speed drifts, so each text's pass is timed right after its edit.
            runs = [
                (
                    *time_call(edit, example.text, LABELS[1 - example.label]),
                    time_gradient_passes(model, [example.text], repeats=3),
                )
                for example in progress
            ]
            edited, times = [text for text, *_ in runs], [durations for _, *durations in runs]
            seconds, pass_seconds = np.array(times).T
            timing = [
                format_estimate(1000 * seconds, np.median, ".0f"),
                f"{np.median(seconds / pass_seconds):.1f}",
            ]
        flipped = (sentiment(edited) > 0.5) != is_positive
        edit_rates = list(map(compute_word_edit_rate, originals, edited))
        ratios = perplexity(edited[perplexity_rows]) / perplexity(originals[perplexity_rows])
        rows.append(
            [
                name,
                format_proportion((model.probability(edited, "positive") > 0.5) != is_positive),
                *(
                    format_proportion(flipped[is_judged_correctly & subset])
                    for subset in (is_judged_correctly, ~is_positive, is_positive)
                ),
                format_estimate(edit_rates, np.mean, ".1%"),
                format_estimate(ratios, np.median, ".3f") if len(ratios) else "",
                *timing,
            ]
        )
        metrics[name] = {
            "judge_flips": flipped[is_judged_correctly].mean(),
            "words_changed": np.mean(edit_rates),
        }
    caption = (
        f"{len(examples)} texts, of which the judge reads {is_judged_correctly.sum()} correctly."
    )
    return f"{caption}\n\n{format_table(HEADER, rows)}", metrics


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="the corpus; downloaded if not given")
    parser.add_argument("--model", help="a saved model; by default the shipped one")
    parser.add_argument(
        "--sets", nargs="+", choices=DATA_SETS, default=["dev", "test", "sentences"]
    )
    editors = ["crowd", *EDITORS]
    parser.add_argument("--editors", nargs="+", choices=editors, default=editors)
    parser.add_argument("--limit", type=int, help="the maximum number of texts from each set")
    parser.add_argument("--perplexities", type=int, help="the maximum number of perplexities")
    parser.add_argument("--bfloat16", action="store_true", help="run the judges in half precision")
    parser.add_argument("--json", type=Path, help="also write the metrics to this file")
    options = parser.parse_args()

    model, corpus = steerlib.load(options.model), read_corpus(options.data)
    metrics = {}
    for name in options.sets:
        examples = DATA_SETS[name](corpus)[: options.limit]
        report, metrics[name] = compare_editors(model, examples, options.editors, options)
        print(f"### {name}\n\n{report}\n", flush=True)
    if options.json:
        options.json.write_text(json.dumps(metrics, indent=2) + "\n")


if __name__ == "__main__":
    main()
