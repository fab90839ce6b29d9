import numpy as np
import pytest

import steerlib
from tests.backends import KeywordClassifier

TEXTS = ["A good film, an awful cast", "A great film, a bad cast"]


def test_augment_dataset_returns_texts_that_the_model_assigns_their_labels(model):
    texts = ["The acting was terrible and dull.", "A wonderful, brilliant film."]
    new_texts, new_labels = steerlib.augment_dataset(model, texts, ["negative", "positive"])
    assert new_labels == ["positive", "negative"]
    for text, label in zip(new_texts, new_labels, strict=True):
        assert model.probability(text, label) >= 0.9


@pytest.mark.parametrize(
    "labels", [[0, 1], np.array([0.0, 1.0]), np.array([False, True]), ["Negative", "POSITIVE"]]
)
def test_augment_dataset_returns_labels_in_the_form_given(labels):
    _, new_labels = steerlib.augment_dataset(KeywordClassifier(), TEXTS, labels, smallest=True)
    assert new_labels == list(labels)[::-1]


def test_augment_dataset_reads_numbers_as_names_where_classes_are_numbers():
    model = KeywordClassifier()
    model.labels = ("1", "5")
    assert steerlib.augment_dataset(model, TEXTS, [1, 5], smallest=True)[1] == [5, 1]


def test_augment_dataset_omits_misclassified_unreached_and_duplicate_rows():
    texts = [TEXTS[0], TEXTS[0], TEXTS[1], "An awful film", ""]
    result = steerlib.augment_dataset(KeywordClassifier(), texts, [0] * 5, smallest=True)
    assert result == (["A good film, a cast"], [1])
    assert steerlib.augment_dataset(KeywordClassifier(), [], []) == ([], [])


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ([0], {}, "1 labels for 2 texts"),
        ([0, 2], {}, "item 1 is invalid"),
        ([np.nan, 1], {}, "item 0 is invalid"),
        ([0, 1], {"confidence": 0.5}, "above 0.5"),
    ],
)
def test_augment_dataset_names_invalid_arguments(labels, options, message):
    with pytest.raises(ValueError, match=message):
        steerlib.augment_dataset(KeywordClassifier(), TEXTS, labels, **options)
