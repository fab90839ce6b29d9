"""Train the editor's small network on growing shares of the written data, with no teacher."""

import argparse
import random
from functools import partial
from pathlib import Path

from steerlib.training.editor.config import DIRECT_STUDENT_CONFIG, EditorRecipeConfig
from steerlib.training.editor.stages import EditorRecipe, compute_edit_f1
from steerlib.training.editor.trainer import generate_rewrites


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="the working directory of the recipe")
    parser.add_argument("--shares", nargs="+", type=float, default=[1 / 16, 1 / 4, 1])
    options = parser.parse_args()

    recipe = EditorRecipe(options.directory, EditorRecipeConfig())
    examples = [example for example in recipe.read_split("written") if not example.is_auxiliary]
    random.Random(0).shuffle(examples)
    held_out = recipe.read_split("held_out")
    print("| examples | F1 of the changed words | identical rewrites |\n| --- | --- | --- |")
    for share in options.shares:
        count = round(share * len(examples))
        network = recipe.train_network(
            f"curve-{count}", DIRECT_STUDENT_CONFIG, partial(list, examples[:count])
        )
        rewrites = generate_rewrites(network, recipe.tokenizer, held_out, False, 512)
        matches = [
            rewrite == example.rewrite
            for example, rewrite in zip(held_out, rewrites, strict=True)
            if example.rewrite != example.sentence
        ]
        f1 = compute_edit_f1(held_out, rewrites)
        print(f"| {count:,} | {f1:.3f} | {sum(matches) / len(matches):.1%} |", flush=True)


if __name__ == "__main__":
    main()
