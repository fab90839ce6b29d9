"""Aggregate word attributions and edits over many texts, in memory independent of their count."""

import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from steerlib.analysis.result import FragileText, Survey, Swap, WordAttribution
from steerlib.arrays import Ids
from steerlib.attribution.explain import compute_attributions, get_log_odds_method
from steerlib.editing.steer import steer
from steerlib.models.base import (
    Classifier,
    DifferentiableClassifier,
    Encoding,
    chunk_texts,
    validate_classifier,
)
from steerlib.text.grammar import normalize_phrase
from steerlib.text.tokenization import normalize_word
from steerlib.text.validation import iterate_texts

TEXTS_PER_BATCH = 512


def survey(
    model: Classifier,
    texts: Iterable[str],
    *,
    count: int = 10,
    min_texts: int | None = None,
    sample: int = 200,
) -> Survey:
    """Find the words that favor each class, the substitutions that flip texts, and fragile texts.

    Args:
        model: The classifier.
        texts: Iterated once, so a generator of any length works. No labels are needed.
        count: The number of words to list for each class, and of substitutions.
        min_texts: List only words that occur in this many texts. By default 1% of the texts,
            from 2 to 20.
        sample: The number of texts to steer, sampled uniformly. Attribution covers every text.

    Returns:
        A `Survey`.

    Raises:
        TypeError: `model` is not a `Classifier`, or a text is not a string.
        ValueError: `texts` is empty, `count` is less than 1, or `sample` is negative.

    Example:
        >>> steerlib.survey(model, ["A dull film.", "A dull plot."]).words["negative"][0].word
        'dull'
    """
    for name, value, minimum in (("count", count, 1), ("sample", sample, 0)):
        if value < minimum:
            raise ValueError(f"`{name}` must be at least {minimum}. Received: {name}={value}")
    totals, generator = _AttributionTotals(validate_classifier(model)), random.Random(0)
    reservoir: list[tuple[int, str]] = []
    for chunk in chunk_texts(iterate_texts(texts), TEXTS_PER_BATCH):
        # Reservoir sampling, so that a file sorted by class is still sampled uniformly.
        for row, text in enumerate(chunk, totals.text_count):
            if row < sample:
                reservoir.append((row, text))
            elif (index := generator.randrange(row + 1)) < sample:
                reservoir[index] = row, text
        totals.add_encodings(model.encode_batch(chunk))
    if not totals.text_count:
        raise ValueError("there are no texts to survey")
    if min_texts is None:
        min_texts = min(max(totals.text_count // 100, 2), 20, totals.text_count)

    reservoir.sort()
    results = steer(model, [text for _, text in reservoir], smallest=True) if reservoir else []
    swap_counts: Counter[tuple[str, str, str]] = Counter()
    single_edit_counts: Counter[tuple[str, str, str]] = Counter()
    fragile = []
    for (row, _), result in zip(reservoir, results, strict=True):
        if not result.flipped:
            continue
        swaps = {
            (normalize_phrase(change.old), normalize_phrase(change.new), result.target)
            for change in result.changes
        }
        swap_counts.update(swaps)
        if len(result.edits) == 1:
            single_edit_counts.update(swaps)
            fragile.append(FragileText(row, result))
    ranked = sorted(swap_counts, key=lambda key: (-swap_counts[key], -single_edit_counts[key], key))
    return Survey(
        texts=totals.text_count,
        words=totals.get_top_words(count, min_texts),
        steered=len(reservoir),
        flipped=sum(result.flipped for result in results),
        swaps=tuple(
            Swap(*key, swap_counts[key], single_edit_counts[key]) for key in ranked[:count]
        ),
        fragile=tuple(sorted(fragile, key=lambda item: item.steering.original_probability)),
    )


class _AttributionTotals:
    """Running sums for each distinct word: a vocabulary entry, or else a normalized word."""

    def __init__(self, model: Classifier):
        self.model = model
        self.text_count = 0
        vocabulary = model.vocabulary if isinstance(model, DifferentiableClassifier) else None
        self.words = list(vocabulary.words) if vocabulary else []
        self.reserved_ids = list(vocabulary.reserved_ids) if vocabulary else []
        self.word_ids: dict[str, int] = {}  # for encodings without one token per word
        self.sums = np.zeros((len(model.labels), 0))  # (classes, words)
        self.counts = np.zeros((2, 0), int)  # occurrences, and texts that contain the word

    def add_encodings(self, encodings: Sequence[Encoding]) -> None:
        model = self.model
        self.text_count += len(encodings)
        sequences = list(map(self._get_word_ids, encodings))
        padding = (0, 0), (0, len(self.words) - self.sums.shape[1])
        self.sums, self.counts = np.pad(self.sums, padding), np.pad(self.counts, padding)
        for encoding, ids in zip(encodings, sequences, strict=True):
            read = slice(encoding.read.start, encoding.read.stop)
            known_ids = ids[read][encoding.known[read]]
            np.add.at(self.counts[0], known_ids, 1)
            self.counts[1, known_ids] += 1  # once, even if an id repeats
        is_binary, method = len(model.labels) == 2, get_log_odds_method(model)
        for target in range(int(is_binary), len(model.labels)):
            results = compute_attributions(model, encodings, [target] * len(encodings), method)
            for ids, (_, attributions) in zip(sequences, results, strict=True):
                np.add.at(self.sums[target], ids, attributions.astype(float))
        if is_binary:
            self.sums[0] = -self.sums[1]

    def get_top_words(
        self, count: int, min_texts: int
    ) -> Mapping[str, tuple[WordAttribution, ...]]:
        occurrences, text_counts = self.counts
        is_listed = text_counts >= max(min_texts, 1)
        is_listed[self.reserved_ids] = False
        means = self.sums / np.maximum(occurrences, 1) * is_listed
        return {
            label: tuple(
                WordAttribution(self.words[index], float(mean[index]), int(text_counts[index]))
                for index in np.argsort(-mean, kind="stable")[:count].tolist()
                if mean[index] > 0
            )
            for label, mean in zip(self.model.labels, means, strict=True)
        }

    def _get_word_ids(self, encoding: Encoding) -> Ids:
        if encoding.word_indices is None:
            return encoding.token_ids
        words = list(map(normalize_word, encoding.words))
        for word in words:
            if self.word_ids.setdefault(word, len(self.words)) == len(self.words):
                self.words.append(word)
        return np.array([self.word_ids[word] for word in words], np.int32)
