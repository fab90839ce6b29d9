"""Time steerlib beside its peers, interleaved, on the same model, texts and cores."""

import argparse
import os
import pickle
import sys
from collections.abc import Sequence
from itertools import islice

import numpy as np

import steerlib
from benchmarks.edits import DATA_SETS, Example
from benchmarks.judges import SentimentJudge
from benchmarks.peers.launcher import run_interleaved
from benchmarks.peers.records import Job, Request
from benchmarks.peers.registry import PEERS
from benchmarks.peers.tables import (
    Columns,
    create_completeness_columns,
    create_edit_columns,
    format_comparison,
)
from steerlib.models.base import require_gradients
from steerlib.models.huggingface.source import is_huggingface_source
from steerlib.training.corpus import read_corpus

FIRST_WARMUP_EXAMPLES = [
    Example("This is a ridiculous movie and you should never see it", 0),
    Example("A superb film.", 1),
]
HEADINGS = {
    "explain": "Explaining",
    "integrate": "Integrated gradients",
    "flip": "Editing until the model flips",
    "rewrite": "Rewriting",
}


def parse_timeout(text: str) -> tuple[str, float]:
    name, _, seconds = text.partition("=")
    if name not in PEERS or not 0 < float(seconds) < 1e6:
        raise ValueError(text)
    return name, float(seconds)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    parser.add_argument("--data", help="the corpus; downloaded if not given")
    parser.add_argument("--model", help="a saved or Hugging Face model; by default the shipped one")
    parser.add_argument("--set", choices=DATA_SETS, default="dev", help="the texts")
    parser.add_argument("--limit", type=int, default=100, help="how many texts; 100 by default")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--tasks", nargs="+", choices=HEADINGS, default=list(HEADINGS))
    parser.add_argument(
        "--caps",
        nargs="+",
        type=parse_timeout,
        default=[],
        metavar="PEER=SECONDS",
        help="the timeout for each tool of a peer; by default "
        + " ".join(f"{name}={peer.timeout_seconds}" for name, peer in PEERS.items()),
    )
    parser.add_argument("--bfloat16", action="store_true", help="run the judge in half precision")
    parser.add_argument("--no-judge", action="store_true", help="omit the judge's column")
    options = parser.parse_args()
    if options.limit < 1:
        parser.error("--limit must be at least 1")
    return options


def create_requests(examples: Sequence[Example]) -> list[Request]:
    return [(example.text, 1 - example.label) for example in examples]


def main() -> None:
    options = parse_options()
    model, corpus = steerlib.load(options.model), read_corpus(options.data)
    backend = "torch" if options.model and is_huggingface_source(options.model) else "tensorflow"
    # Shuffled, so that the texts completed before a timeout are a fair sample. A text that the
    # model misclassifies would count as flipped with no edit.
    pool = DATA_SETS[options.set](corpus)
    shuffled = (pool[index] for index in np.random.default_rng(0).permutation(len(pool)))
    scored = ((example, model.probabilities(example.text)) for example in shuffled)
    correct = ((example, p.tolist()) for example, p in scored if p.argmax() == example.label)
    examples, probabilities = map(list, zip(*islice(correct, options.limit), strict=True))
    requests = create_requests(examples)
    warmup_requests = create_requests([*FIRST_WARMUP_EXAMPLES, *DATA_SETS["tuning"](corpus)])

    source = options.model if backend == "torch" else pickle.dumps(model)
    jobs = [
        Job(name, source, options.tasks, requests, warmup_requests, probabilities)
        for name in dict.fromkeys(["steerlib", *options.peers])
        if backend in PEERS[name].backends and set(PEERS[name].tasks) & set(options.tasks)
    ]
    timeouts = {name: peer.timeout_seconds for name, peer in PEERS.items()} | dict(options.caps)
    runs = run_interleaved(jobs, timeouts)
    if errors := [run.error for run in runs if run.peer == "steerlib" and run.error]:
        sys.exit(f"steerlib itself failed: {errors[0]}")

    words = np.median([len(example.text.split()) for example in examples])
    print(
        f"{len(examples)} correctly classified texts with a median of {words:.0f} words, one at a "
        f"time, on {os.process_cpu_count()} cores. Brackets hold 95% intervals. Words changed "
        "counts the texts that both tools flip; judge flips, those that the judge first reads "
        "correctly."
    )
    has_judge = not options.no_judge and options.model != SentimentJudge.name
    edit_columns = create_edit_columns(
        model, requests, SentimentJudge(options.bfloat16) if has_judge else None
    )
    for task in options.tasks:
        task_runs = [run for run in runs if run.task == task]
        if task == "rewrite":  # what a peer's flip costs, beside the default editor's rewrite
            task_runs += [run for run in runs if run.peer == "textattack"]
        columns = Columns() if task == "explain" else edit_columns
        if task == "integrate":
            columns = create_completeness_columns(require_gradients(model, task), requests)
        print(f"\n### {HEADINGS[task]}\n\n{format_comparison(task_runs, columns)}", flush=True)


if __name__ == "__main__":
    main()
