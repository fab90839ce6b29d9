"""Read the public corpora, and split them into training and evaluation parts."""

import csv
import re
import tarfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from steerlib.atomic import PathLike
from steerlib.training.downloads import IMDB_ARCHIVE, download_file, find_file
from steerlib.training.sentence_corpora import Phrase, read_plot_sentences, read_treebank

LABELS = ("negative", "positive")
VALIDATION_SHARE = 0.08
_REVIEW_PATH = re.compile(r"(?:^|/)(train|test)/(neg|pos|unsup)/(\d+)_\d+\.txt$")
_NON_LETTERS = bytes(code for code in range(128) if not chr(code).isalpha())


class Review(NamedTuple):
    text: str
    label: int  # an index into LABELS


class Pair(NamedTuple):
    original: str
    revision: str
    label: int  # of the original


@dataclass(frozen=True)
class Corpus:
    """`validation`, `test`, `tuning_pairs`, `dev_pairs` and `treebank_dev` are never trained on."""

    train: list[Review]
    validation: list[Review]
    test: list[Review]
    unlabelled: list[str]
    pairs: list[Pair]
    tuning_pairs: list[Pair]  # those of train_paired.tsv whose original is in `validation`
    dev_pairs: list[Pair]
    treebank: list[Phrase] = field(default_factory=list)  # the phrases of SST's training split
    treebank_dev: list[Review] = field(default_factory=list)  # its non-neutral dev sentences
    plot_sentences: list[str] = field(default_factory=list)


def read_corpus(data: PathLike | None = None) -> Corpus:
    """Read IMDB, the crowd's revisions, the sentiment treebank and the plot sentences.

    Args:
        data: The IMDB archive, its extracted directory, or a directory that contains either. The
            other files are searched for beside it. Missing files are downloaded and cached.

    Returns:
        The training and evaluation splits.

    Raises:
        FileNotFoundError: `data` does not exist.
        ValueError: A file is truncated or is not the expected corpus.
        OSError: A download failed.

    Example:
        >>> len(read_corpus().test)  # doctest: +SKIP
        25000
    """
    data_path = None if data is None else Path(data).expanduser()
    if data_path and not data_path.exists():
        raise FileNotFoundError(f"`data` must be an existing file or directory. Received: {data}")
    texts = _read_reviews(_find_imdb(data_path) if data_path else download_file(IMDB_ARCHIVE))
    pairs = read_pairs(find_file("train_paired.tsv", data_path))
    dev_pairs = read_pairs(find_file("dev_paired.tsv", data_path))

    held_out = {compute_review_key(pair.original) for pair in dev_pairs}

    def is_held_out(text: str) -> bool:
        return compute_review_key(text) in held_out

    train, validation, test = [], [], []
    for label, name in enumerate(("neg", "pos")):
        reviews = [Review(text, label) for text in texts["train", name] if not is_held_out(text)]
        # Reviews of one film are adjacent, so a contiguous split separates films, as the test does.
        split_index = len(reviews) - max(round(VALIDATION_SHARE * len(reviews)), 1)
        train += reviews[:split_index]
        validation += reviews[split_index:]
        test += [Review(text, label) for text in texts["test", name]]
    held_out |= {compute_review_key(review.text) for review in validation}
    return Corpus(
        train=[review for review in train if not is_held_out(review.text)],
        validation=validation,
        test=test,
        unlabelled=[text for text in texts["train", "unsup"] if not is_held_out(text)],
        pairs=[pair for pair in pairs if not is_held_out(pair.original)],
        tuning_pairs=[pair for pair in pairs if is_held_out(pair.original)],
        dev_pairs=dev_pairs,
        treebank=read_treebank(find_file("sst/train.txt", data_path)),
        treebank_dev=[
            Review(phrase.text, int(phrase.probability > 0.5))
            for phrase in read_treebank(find_file("sst/dev.txt", data_path))
            if phrase.is_sentence and phrase.probability != 0.5
        ],
        plot_sentences=read_plot_sentences(find_file("subjectivity/subj.objective", data_path)),
    )


def read_pairs(path: Path) -> list[Pair]:
    """Read a file of the counterfactually augmented data, in which rows alternate.

    Raises:
        ValueError: The columns or the rows are not as expected.
    """
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    try:
        return [
            Pair(first["Text"], second["Text"], LABELS.index(first["Sentiment"].lower()))
            for first, second in zip(rows[::2], rows[1::2], strict=True)
        ]
    except (KeyError, ValueError) as error:
        raise ValueError(
            f"Invalid pair file {path}: expected the columns Sentiment and Text, with each review "
            "followed by its revision"
        ) from error


def compute_review_key(text: str) -> bytes:
    """Return a review's letters alone, since copies of it differ in punctuation and spacing."""
    return (
        text.replace("<br />", "").lower().encode("ascii", "ignore").translate(None, _NON_LETTERS)
    )


def _find_imdb(data_path: Path) -> Path:
    candidates = (data_path / name for name in (IMDB_ARCHIVE, "aclImdb"))
    return next(filter(Path.exists, candidates), data_path)


def _read_reviews(path: Path) -> dict[tuple[str, str], list[str]]:
    """Return the reviews of each directory, such as ("train", "neg"), in numeric order."""
    groups: dict[tuple[str, str], list[tuple[int, str]]] = {
        (split, name): [] for split in ("train", "test") for name in ("neg", "pos", "unsup")
    }
    for match, text in _iterate_review_files(path):
        groups[match[1], match[2]].append((int(match[3]), text))
    if not groups["train", "neg"] or not groups["train", "pos"]:
        raise ValueError(f"{path} is not the IMDB corpus: it lacks train/neg or train/pos")
    return {group: [text for _, text in sorted(reviews)] for group, reviews in groups.items()}


def _iterate_review_files(path: Path) -> Iterator[tuple[re.Match[str], str]]:
    if path.is_dir():
        for file_path in path.glob("*/*/*.txt"):
            if match := _REVIEW_PATH.search(file_path.as_posix()):
                yield match, file_path.read_text("utf-8")
        return
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                match = _REVIEW_PATH.search(member.name)
                if match and (file := archive.extractfile(member)):
                    yield match, file.read().decode()
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise ValueError(f"{path} is truncated or is not a tar archive") from error
