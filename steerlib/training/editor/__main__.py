"""Train the learned editor. Rerunning the command resumes it."""

import argparse
import logging
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from steerlib.models.loading import load
from steerlib.models.torch_support import import_torch_module
from steerlib.training.corpus import read_corpus
from steerlib.training.downloads import find_file
from steerlib.training.editor import splits
from steerlib.training.editor.config import DIRECT_STUDENT_CONFIG, EditorRecipeConfig
from steerlib.training.editor.examples import Example, write_examples
from steerlib.training.editor.public_pairs import read_cebab_pairs


def train_editor(directory: Path, data_path: Path | None, config: EditorRecipeConfig) -> Path:
    """Run the stages that `directory` lacks, and return the path of the editor's archive."""
    stages = import_torch_module("steerlib.training.editor.stages", "training the editor", "editor")
    directory.mkdir(parents=True, exist_ok=True)
    recipe = stages.EditorRecipe(directory, config)
    get_corpus, get_classifier = cache(partial(read_corpus, data_path)), cache(load)
    get_cebab = cache(lambda: read_cebab_pairs(find_file("CEBaB-v1.1.zip", data_path)))

    def write_split(build: Callable[[], list[Example]], path: Path) -> None:
        write_examples(path, splits.mark_examples(build(), get_classifier()))

    for name, build in {
        "written": lambda: splits.build_written_examples(get_corpus(), get_cebab()),
        "held_out": lambda: splits.build_held_out_examples(get_corpus()),
        "unlabeled": lambda: splits.build_unlabeled_examples(
            get_corpus(), get_cebab(), get_classifier(), config.unlabeled_sentence_count
        ),
    }.items():
        recipe.build_once(f"{name}.jsonl.gz", partial(write_split, build))
    return recipe.export_student()


def main() -> None:
    parser = argparse.ArgumentParser("python -m steerlib.training.editor", description=__doc__)
    parser.add_argument("directory", type=Path, help="holds the checkpoints and the result")
    parser.add_argument("--data", type=Path, help="the corpora; downloaded if not given")
    parser.add_argument(
        "--no-teacher", action="store_true", help="train on the written pairs alone, far sooner"
    )
    options = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("steerlib").setLevel(logging.INFO)
    config = EditorRecipeConfig()
    if options.no_teacher:
        config = replace(config, teacher=None, student=DIRECT_STUDENT_CONFIG)
    print(train_editor(options.directory, options.data, config))


if __name__ == "__main__":
    main()
