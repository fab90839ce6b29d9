"""Write blind sheets of edited texts for a reader to grade, or score the grades."""

import argparse
import random
from pathlib import Path

from tqdm.auto import tqdm

import steerlib
from benchmarks.edits import DATA_SETS, EDITORS
from benchmarks.reading.released_rules import steer_with_released_rules
from benchmarks.reading.sheets import score_sheets, write_sheets
from steerlib.training.corpus import LABELS, read_corpus


def write_reading(options: argparse.Namespace) -> None:
    examples = DATA_SETS[options.set](read_corpus(options.data))
    examples = random.Random(options.seed).sample(examples, min(options.count, len(examples)))
    texts = [example.text for example in examples]
    targets = [LABELS[1 - example.label] for example in examples]
    versions = {"rules of 0.1.0": steer_with_released_rules(texts, targets)}
    if revisions := [example.revision for example in examples if example.revision]:
        versions["crowd"] = revisions
    model = steerlib.load()
    for name in options.editors:
        cases = tqdm(list(zip(texts, targets, strict=True)), desc=name, disable=None)
        versions[name] = [EDITORS[name](model, *case) for case in cases]
    for path in options.learned:
        results = steerlib.steer(model, texts, targets, method="learned", guide=path)
        versions[str(path)] = [result.text for result in results]
    write_sheets(options.directory, texts, targets, versions, options.sheet_size, options.seed)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.reading", description=__doc__)
    parser.add_argument("command", choices=["write", "score"])
    parser.add_argument("directory", type=Path, help="give the reader only its sheets/")
    parser.add_argument("--data", help="the corpus; downloaded if not given")
    parser.add_argument("--set", choices=DATA_SETS, default="tuning", help="publish on dev")
    parser.add_argument("--editors", nargs="+", choices=EDITORS, default=["fluent"])
    parser.add_argument("--learned", nargs="+", type=Path, default=[], help="editor archives")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--sheet-size", type=int, default=25, help="items on a sheet")
    parser.add_argument("--seed", type=int, default=0, help="of the sample and the letters")
    options = parser.parse_args()
    if options.command == "write":
        write_reading(options)
    else:
        print(score_sheets(options.directory))


if __name__ == "__main__":
    main()
