"""Minimal NumPy backends that implement the abstract classifiers, for tests of shared code."""

import numpy as np

from steerlib.models.base import Classifier, DifferentiableClassifier, Encoding
from steerlib.text.tokenization import get_normalized_words, split_words
from steerlib.text.vocabulary import Vocabulary

LABELS = ("negative", "positive")
WEIGHTS = {"good": 3.0, "great": 4.0, "bad": -3.0, "awful": -4.0}


class KeywordClassifier(Classifier):
    """Has no tokens or gradients. The positive logit is the sum of the words' `WEIGHTS`."""

    def __init__(self):
        super().__init__(LABELS)
        self.call_count = 0

    def _encode(self, text):
        return Encoding.from_text(text)

    def compute_logits(self, encodings):
        self.call_count += 1
        sums = [sum(WEIGHTS.get(w, 0) for w in get_normalized_words(e.text)) for e in encodings]
        return np.array([[0, total] for total in sums], np.float32).reshape(-1, 2)


class SubwordClassifier(DifferentiableClassifier):
    """A linear model that prepends a special token and splits "-ness" from its stem."""

    def __init__(self):
        tokens = ["[CLS]", "[UNK]", "##ness", "the", "film", *WEIGHTS]
        embeddings = np.zeros((len(tokens), 3))
        embeddings[:, 0] = [0.25, 0, 0.5, 0, 0, *WEIGHTS.values()]
        embeddings[2:, 1:] = [[1, 1], [9, 0], [0, 9], [0, 1], [1, 0], [0, 1], [1, 0]]
        super().__init__(LABELS, Vocabulary(tokens), embeddings)

    def _encode(self, text):
        words, ids, word_indices, known = split_words(text), [0], [-1], []
        for index, word in enumerate(words):
            stem = word.lower().removesuffix("ness")
            word_ids = [self.vocabulary.index.get(stem, 1)] + [2] * (stem != word.lower())
            ids += word_ids
            word_indices += [index] * len(word_ids)
            known.append(1 not in word_ids)
        arrays = np.array(ids, np.int32), np.array(known, bool)
        return Encoding(text, tuple(words), *arrays, range(len(words)), np.array(word_indices))

    def compute_logits(self, encodings):
        sums = [self.embeddings[encoding.token_ids, 0].sum() for encoding in encodings]
        return np.array([[0, total] for total in sums], np.float32).reshape(-1, 2)

    def compute_gradients(self, encodings, target):
        for index, encoding in enumerate(encodings):
            embeddings = self.embeddings[encoding.token_ids][None]
            logits, gradients = self.compute_gradients_from_embeddings(encoding, embeddings, target)
            yield index, logits[0], gradients[0]

    def compute_gradients_from_embeddings(self, encoding, embeddings, target):
        gradients = np.zeros_like(embeddings)
        gradients[..., 0] = 1 if target else -1
        return np.outer(embeddings[..., 0].sum(axis=1), [0, 1]), gradients
