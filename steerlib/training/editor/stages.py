"""The stages from examples to the editor's archive. Each skips what its directory already holds."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import batched
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer
from transformers import BartForConditionalGeneration

from steerlib.training.editor import networks, trainer
from steerlib.training.editor.config import EditorRecipeConfig, NetworkConfig
from steerlib.training.editor.examples import (
    Example,
    find_changed_offsets,
    read_examples,
    write_examples,
)

SHARD_SIZE = 50_000  # sentences that the teacher rewrites between checkpoints

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class EditorRecipe:
    """`directory` holds the `written`, `held_out` and `unlabeled` examples, and all outputs."""

    directory: Path
    config: EditorRecipeConfig

    def build_once(self, name: str, build: Callable[[Path], object]) -> Path:
        """Return the path of the output `name`, after `build` has written it if it is missing."""
        path = self.directory / name
        if not path.exists():
            logger.info("Building %s", path)
            build(partial_path := path.with_name(f"partial-{name}"))
            partial_path.replace(path)
        return path

    def read_split(self, name: str) -> list[Example]:
        return read_examples(self.directory / f"{name}.jsonl.gz")

    @cached_property
    def tokenizer(self) -> Tokenizer:
        def build(path: Path) -> None:
            texts = [text for example in self.read_split("written") for text in example[:2]]
            texts += [example.sentence for example in self.read_split("unlabeled")]
            pretrained, size = self.config.student.pretrained, self.config.vocabulary_size
            networks.build_tokenizer(pretrained, texts, size).save(str(path))

        return Tokenizer.from_file(str(self.build_once(networks.TOKENIZER_FILE, build)))

    def initialize_network(self, config: NetworkConfig) -> Path:
        return self.build_once(
            f"{Path(config.pretrained).name}-{config.decoder_layer_count}",
            lambda path: networks.build_network(config, self.tokenizer).save_pretrained(path),
        )

    def train_network(
        self, name: str, config: NetworkConfig, get_examples: Callable[[], Sequence[Example]]
    ) -> Any:
        def build(path: Path) -> None:
            examples = get_examples()
            initial_path = self.initialize_network(config)
            network = BartForConditionalGeneration.from_pretrained(initial_path)
            checkpoint_path = self.directory / f"{name}.checkpoint"
            augmentation, seed = self.config.augmentation, self.config.seed
            trainer.fit_network(
                network, self.tokenizer, examples, config, augmentation, checkpoint_path, seed
            )
            network.save_pretrained(path)
            checkpoint_path.unlink(missing_ok=True)

        return BartForConditionalGeneration.from_pretrained(self.build_once(name, build))

    def distill_examples(self, config: NetworkConfig) -> list[Example]:
        """Return the unlabeled sentences with the teacher's rewrites."""

        @cache
        def load_teacher() -> Callable[[Sequence[Example]], list[str | None]]:
            generate = partial(
                trainer.generate_rewrites,
                self.train_network("teacher", config, lambda: self.read_split("written")),
                self.tokenizer,
                inline_output=config.inline_output,
                batch_size=self.config.generation_batch_size,
            )
            held_out = self.read_split("held_out")
            scores = {
                bias: compute_edit_f1(held_out, generate(held_out, edit_bias=bias))
                for bias in self.config.edit_biases
            }
            logger.info("The teacher's held-out F1 for each edit bias: %s", scores)
            return partial(generate, edit_bias=max(scores, key=scores.__getitem__))

        def build(shard: Sequence[Example], path: Path) -> None:
            pairs = zip(shard, load_teacher()(shard), strict=True)
            write_examples(path, (e._replace(rewrite=rewrite) for e, rewrite in pairs if rewrite))

        unlabeled = sorted(self.read_split("unlabeled"), key=lambda example: len(example.sentence))
        paths = [
            self.build_once(f"distilled-{index}.jsonl.gz", partial(build, shard))
            for index, shard in enumerate(batched(unlabeled, SHARD_SIZE, strict=False))
        ]
        return [example for path in paths for example in read_examples(path)]

    def train_student(self) -> Any:
        def get_examples() -> list[Example]:
            written = self.read_split("written")
            if self.config.teacher is None:
                return written
            primary = [example for example in written if not example.is_auxiliary]
            return self.distill_examples(self.config.teacher) + primary * self.config.written_copies

        return self.train_network("student", self.config.student, get_examples)

    def export_student(self) -> Path:
        def build(path: Path) -> None:
            student = self.train_student()
            networks.round_weights(student, self.config.quantization_levels)
            networks.export_network(student, self.tokenizer, path)

        return self.build_once("editor.zip", build)


def compute_edit_f1(examples: Sequence[Example], rewrites: Sequence[str | None]) -> float:
    """Return the F1 score of the tokens that `rewrites` change, against the examples' own."""
    shared_count = total_count = 0
    for example, rewrite in zip(examples, rewrites, strict=True):
        expected = set(find_changed_offsets(example.sentence, example.rewrite))
        actual = set(find_changed_offsets(example.sentence, rewrite or example.sentence))
        shared_count += len(expected & actual)
        total_count += len(expected) + len(actual)
    return 2 * shared_count / max(total_count, 1)
