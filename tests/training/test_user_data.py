import itertools
import pickle

import numpy as np
import pytest

import steerlib
from steerlib.text.tokenization import get_normalized_words

SUBJECTS = {
    "billing": ["invoice", "refund", "payment", "receipt"],
    "delivery": ["parcel", "courier", "shipment", "package"],
    "login": ["password", "username", "passcode", "login"],
}
TEMPLATES = [
    "Please check my {}.",
    "Where is the {}?",
    "I need a new {} today",
    "The {} is missing.",
]
TICKETS = [
    (template.format(word), label)
    for label, words in SUBJECTS.items()
    for word, template in itertools.product(words, TEMPLATES)
]
RUSSIAN = [
    (f"{thing} был {adjective}.", label)
    for label, adjectives in ((0, ["ужасный", "холодный"]), (1, ["вкусный", "отличный"]))
    for thing, adjective in itertools.product(["Суп", "Чай", "Обед", "Ужин", "Пирог"], adjectives)
]


@pytest.fixture(scope="module")
def tickets():
    return steerlib.train(*zip(*TICKETS, strict=True))


def test_train_learns_three_classes_of_short_texts(tickets):
    assert tickets.labels == tuple(SUBJECTS)
    for label, words in SUBJECTS.items():
        assert tickets.probability(f"Where is my {words[0]} today?", label) > 0.5
    assert tickets.report.accuracy > tickets.report.baseline
    assert all(metrics.texts for metrics in tickets.report.classes)


def test_steer_uses_words_of_the_training_texts(tickets):
    result = steerlib.steer(tickets, "Please check my invoice.", "delivery")
    assert result.flipped
    assert set(get_normalized_words(result.text)) <= {
        term for text, _ in TICKETS for term in get_normalized_words(text)
    }


def test_post_edit_reaches_a_word_of_the_target_class(tickets):
    for label in ("delivery", "login"):
        (edit,) = steerlib.predict_and_make_it_better(tickets, "Where is the refund?", label).edits
        assert edit.old == "refund" and edit.new in SUBJECTS[label]


def test_report_survives_pickling(model, tickets):
    copy = pickle.loads(pickle.dumps(tickets))
    assert copy.report == tickets.report and model.report is None
    np.testing.assert_allclose(copy.probabilities("my parcel"), tickets.probabilities("my parcel"))


def test_train_learns_twenty_cyrillic_texts():
    model = steerlib.train(*zip(*RUSSIAN, strict=True), vectors=None)
    assert model.probability("Вкусный чай", "1") > 0.5 > model.probability("Ужасный чай", "1")
    assert steerlib.steer(model, "Суп был ужасный.", "1").flipped


def test_train_generalizes_to_words_of_an_embedding_file(tmp_path):
    rng = np.random.default_rng(0)
    groups = {**SUBJECTS, "delivery": [*SUBJECTS["delivery"], "lorry", "New_York"]}
    lines = [
        f"{word} {' '.join(map(str, center + rng.normal(0, 0.1, 16)))}\n"
        for words, center in zip(groups.values(), rng.normal(size=(3, 16)), strict=True)
        for word in words
    ]
    (tmp_path / "glove.txt").write_text("".join(lines))
    model = steerlib.train(*zip(*TICKETS, strict=True), vectors=tmp_path / "glove.txt")
    assert steerlib.explain(model, "Where is the lorry?").label == "delivery"
    assert "new_york" not in model.vocabulary.index


@pytest.mark.parametrize(
    ("texts", "labels", "cause"),
    [
        (list("abcde"), "xxxyy", "2 of the class 'y'"),
        (list("!?.,;:"), "xxxyyy", "no words"),
        (list("aaabbb"), "xxxyyy", "two different texts"),
    ],
)
def test_train_rejects_unusable_texts(texts, labels, cause):
    with pytest.raises(ValueError, match=cause):
        steerlib.train(texts, list(labels), vectors=None)
