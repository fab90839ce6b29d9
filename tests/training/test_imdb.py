import numpy as np
import pytest

import steerlib
from steerlib.training import imdb
from steerlib.training.corpus import read_corpus
from steerlib.training.evaluation import evaluate
from steerlib.training.imdb import train_imdb, train_imdb_baseline
from tests.tiny_corpus import ADJECTIVES


@pytest.fixture(scope="module")
def corpus(tiny_corpus_folder):
    return read_corpus(tiny_corpus_folder)


@pytest.fixture(scope="module")
def checkpoint_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("checkpoints")


@pytest.fixture(scope="module")
def trained(corpus, checkpoint_directory):
    return train_imdb(corpus, progress=False, checkpoint_directory=checkpoint_directory)


def get_saved_bytes(model, path):
    model.save(path)
    return path.read_bytes()


def compute_test_accuracy(model, corpus):
    texts, labels = zip(*corpus.test, strict=True)
    return np.mean((model.probability(texts, "positive") > 0.5) == labels)


def test_train_imdb_learns_the_corpus(trained, corpus):
    evaluation = evaluate(trained, corpus)
    assert evaluation.model["review accuracy"] > 0.9
    assert evaluation.baseline["review accuracy"] > 0.9
    assert "crowd revisions" in repr(evaluation) and "SST" in repr(evaluation)


def test_train_imdb_makes_the_post_edit_reach_an_antonym(trained):
    for adjective in ADJECTIVES["neg"]:
        text = f"The plot is {adjective}."
        (edit,) = steerlib.predict_and_make_it_better(trained, text, "positive").edits
        assert edit.old == adjective and edit.new in ADJECTIVES["pos"]


def test_train_imdb_is_deterministic(trained, corpus, tmp_path):
    repeated = train_imdb(corpus, progress=False)
    assert get_saved_bytes(repeated, tmp_path / "a") == get_saved_bytes(trained, tmp_path / "b")


def test_train_imdb_resumes_without_training_again(
    trained, corpus, checkpoint_directory, tmp_path, monkeypatch
):
    monkeypatch.delattr(imdb.Trainer, "fit")
    resumed = train_imdb(corpus, progress=False, checkpoint_directory=checkpoint_directory)
    assert get_saved_bytes(resumed, tmp_path / "a") == get_saved_bytes(trained, tmp_path / "b")


def test_train_imdb_baseline_learns_the_corpus(trained, corpus, checkpoint_directory):
    baseline = train_imdb_baseline(corpus, checkpoint_directory=checkpoint_directory)
    assert compute_test_accuracy(baseline, corpus) > 0.9


def test_recurrent_network_learns_saves_and_steers(corpus, checkpoint_directory, tmp_path):
    model = train_imdb(
        corpus, "recurrent", progress=False, checkpoint_directory=checkpoint_directory
    )
    model.save(tmp_path / "model.steer")
    loaded, texts = steerlib.load(tmp_path / "model.steer"), [text for text, _ in corpus.test]
    assert compute_test_accuracy(loaded, corpus) > 0.9
    assert loaded.probabilities(texts) == pytest.approx(model.probabilities(texts), abs=1e-6)
    assert steerlib.steer(model, texts[0], "positive").flipped


@pytest.mark.parametrize("options", [{"network": "lstm"}, {"seed": -1}, {"seed": 0.5}])
def test_train_imdb_rejects_invalid_options(corpus, options):
    with pytest.raises(ValueError, match=f"`{next(iter(options))}` must be"):
        train_imdb(corpus, **options)
