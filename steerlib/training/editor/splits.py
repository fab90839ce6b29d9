"""Build the editor's examples from the corpora, with the classifier's gradient markers."""

from collections.abc import Iterator, Sequence
from itertools import batched, islice, permutations

from steerlib.editing.editors.learned.generator import normalize_sentence
from steerlib.editing.editors.learned.markers import mark_sentences
from steerlib.models.base import Classifier
from steerlib.text.sentences import find_sentence_spans
from steerlib.training import rewrites
from steerlib.training.corpus import Corpus
from steerlib.training.editor.examples import Example
from steerlib.training.editor.public_pairs import TextPair, select_clean_pairs

HELD_OUT_SHARE = 0.02  # of the rewritten reviews


def build_written_examples(corpus: Corpus, cebab_pairs: Sequence[TextPair]) -> list[Example]:
    """Return the training examples that a model or a crowd worker wrote."""
    examples = _split_reviews(_read_reviews(corpus)[1])
    examples += [
        Example(example.rewrite, example.sentence, not example.to_positive, is_auxiliary=True)
        for example in examples
        if example.rewrite != example.sentence
    ]
    for _, negative, neutral, positive in rewrites.read_short_variants():
        sides = [(negative, False), (positive, True)]
        if not negative:
            examples += [Example(neutral, neutral, to_positive) for _, to_positive in sides]
            continue
        for (opposite, _), (rewrite, to_positive) in permutations(sides):
            examples += [
                Example(text, rewrite, to_positive) for text in (opposite, neutral) if text
            ]
    crowd_pairs = [TextPair(pair.original, pair.revision, not pair.label) for pair in corpus.pairs]
    return examples + [Example(*pair) for pair in select_clean_pairs([*cebab_pairs, *crowd_pairs])]


def build_held_out_examples(corpus: Corpus) -> list[Example]:
    """Return the sentences of the rewritten reviews that are set aside from training."""
    return _split_reviews(_read_reviews(corpus)[0])


def build_unlabeled_examples(
    corpus: Corpus, cebab_pairs: Sequence[TextPair], classifier: Classifier, count: int
) -> list[Example]:
    """Return `count` sentences for the teacher. Short reviews come first: they hold less plot."""

    def generate_texts() -> Iterator[tuple[str, bool]]:
        for pair in cebab_pairs:
            yield from ((text, side) for text in pair[:2] for side in (False, True))
        rewritten = {rewrite.text for part in _read_reviews(corpus) for rewrite in part}
        labels = {review.text: review.label for review in corpus.train}
        reviews = [text for text in [*labels, *corpus.unlabelled] if text not in rewritten]
        for batch in batched(sorted(reviews, key=len), 1000, strict=False):
            predictions = classifier.probabilities(batch).argmax(axis=1).tolist()
            for text, prediction in zip(batch, predictions, strict=True):
                yield text, not labels.get(text, prediction)

    def generate_examples() -> Iterator[Example]:
        seen = set()
        for text, to_positive in generate_texts():
            for start, end in find_sentence_spans(text):
                if (key := (text[start:end], to_positive)) not in seen:
                    seen.add(key)
                    yield Example(text[start:end], "", to_positive)

    return list(islice(generate_examples(), count))


def mark_examples(examples: Sequence[Example], classifier: Classifier) -> Iterator[Example]:
    """Yield `examples` normalized, and with the offsets of the words that oppose the target."""
    for batch in batched(examples, 10_000, strict=False):
        targets = [int(example.to_positive) for example in batch]
        marked = mark_sentences(classifier, [example.sentence for example in batch], targets)
        for example, (_, opposed) in zip(batch, marked, strict=True):
            sentence, rewrite = map(normalize_sentence, example[:2])
            yield example._replace(sentence=sentence, rewrite=rewrite, opposed=opposed)


def _read_reviews(corpus: Corpus) -> tuple[list[rewrites.Rewrite], list[rewrites.Rewrite]]:
    """Return the held-out rewrites and the training rewrites."""
    reviews = rewrites.read_review_rewrites(review.text for review in corpus.train)
    held_out_count = round(HELD_OUT_SHARE * len(reviews))
    return reviews[:held_out_count], reviews[held_out_count:]


def _split_reviews(reviews: Sequence[rewrites.Rewrite]) -> list[Example]:
    return [
        Example(sentence.text, sentence.rewritten_text, sentence.to_positive)
        for review in reviews
        for sentence in rewrites.split_into_sentences(review)
    ]
