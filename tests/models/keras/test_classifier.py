import json
import pickle
import zipfile

import keras
import numpy as np
import pytest
from keras import layers

import steerlib
from steerlib.editing.resources.language import get_language_resources
from tests.keras_models import (
    CUSTOM_OBJECTS,
    MODEL_BUILDERS,
    SENTIMENT_LABELS,
    TOPIC_LABELS,
    build_text_model,
    build_vectorizer,
    get_trained_model,
)

TEXTS = ["The hotel was AWFUL.<br />I didn't like the storm", "good " * 40, "zxqvy"]


def rewrite_member(path, member, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members[member] = change(members[member].decode())
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)


@pytest.mark.parametrize("kind", MODEL_BUILDERS)
def test_load_reproduces_a_saved_model(kind, tmp_path):
    model = get_trained_model(kind).model
    model.save(tmp_path / "model.steer")
    opened = steerlib.load(tmp_path / "model.steer", custom_objects=CUSTOM_OBJECTS)
    assert opened.labels == model.labels
    assert (get_language_resources(opened).trigrams is None) == (
        get_language_resources(model).trigrams is None
    )
    np.testing.assert_allclose(opened.probabilities(TEXTS), model.probabilities(TEXTS), atol=1e-6)


@pytest.mark.parametrize("kind", ["convolution", "transformer", "word_piece", "legacy_function"])
def test_pickle_includes_custom_objects(kind):
    model = get_trained_model(kind).model
    copy = pickle.loads(pickle.dumps(model))
    assert steerlib.steer(copy, TEXTS[0]).text == steerlib.steer(model, TEXTS[0]).text


@pytest.mark.parametrize(
    ("kind", "name"), [("convolution", "clean_texts"), ("transformer", "TokenAndPosition")]
)
def test_load_names_missing_custom_objects(kind, name, tmp_path):
    (tmp_path / "model.steer").write_bytes(get_trained_model(kind).model.to_bytes())
    with pytest.raises(steerlib.ModelFileError, match=f"custom_objects={{'{name}': {name}}}"):
        steerlib.load(tmp_path / "model.steer")


def test_load_rejects_different_code_under_the_same_name(tmp_path):
    get_trained_model("convolution").model.save(tmp_path / "model.steer")
    with pytest.raises(steerlib.ModelFileError, match="different probabilities"):
        steerlib.load(
            tmp_path / "model.steer", custom_objects={"clean_texts": lambda text: text + "s"}
        )


def test_load_wraps_a_keras_file_with_later_arguments(tmp_path):
    user = get_trained_model("three_topics")
    user.keras_model.save(tmp_path / "topics.keras")
    # As if a later Keras had more settings.
    for kind, setting in [("GlorotUniform", '"new": 1, '), ("Dense", '"new": false, ')]:
        opening = f'"class_name": "{kind}", "config": {{'
        rewrite_member(
            tmp_path / "topics.keras",
            "config.json",
            lambda config, old=opening, more=setting: config.replace(old, old + more),
        )
    model = steerlib.load(tmp_path / "topics.keras", labels=TOPIC_LABELS)
    assert model.labels == tuple(TOPIC_LABELS)
    np.testing.assert_allclose(model.probabilities(TEXTS), user.predict(TEXTS), atol=1e-5)


@pytest.mark.filterwarnings("ignore:.*build")
def test_load_requires_custom_objects_for_a_keras_file(tmp_path):
    user, path = get_trained_model("transformer"), tmp_path / "own.keras"
    user.keras_model.save(path)
    with pytest.raises(steerlib.ModelFileError, match=r"custom_objects=.'TokenAndPosition'"):
        steerlib.load(path)
    model = steerlib.load(path, custom_objects=CUSTOM_OBJECTS)
    np.testing.assert_allclose(model.probabilities(TEXTS), user.predict(TEXTS), atol=1e-5)


def test_load_refers_a_keras_file_of_ids_to_from_keras(tmp_path):
    get_trained_model("imdb_ids").keras_model.save(tmp_path / "ids.keras")
    with pytest.raises(ValueError, match="from_keras needs `vectorizer`"):
        steerlib.load(tmp_path / "ids.keras")


@pytest.mark.filterwarnings("ignore:.*lambda")
def test_save_and_load_reject_a_lambda(tmp_path):
    pool = layers.Lambda(lambda vectors: keras.ops.mean(vectors, axis=1))
    own = build_text_model(build_vectorizer(), layers.Embedding(64, 4), pool, layers.Dense(1))
    with pytest.raises(steerlib.ModelFileError, match="lambda"):
        steerlib.from_keras(own, SENTIMENT_LABELS).save(tmp_path / "model.steer")
    assert not list(tmp_path.iterdir())
    own.save(tmp_path / "own.keras")
    with pytest.raises(steerlib.ModelFileError, match="runs no code"):
        steerlib.load(tmp_path / "own.keras")


def test_load_rejects_a_modified_vocabulary(tmp_path):
    path = tmp_path / "model.steer"
    get_trained_model("average").model.save(path)
    rewrite_member(path, "vocabulary.json", lambda words: json.dumps(json.loads(words)[::-1]))
    with pytest.raises(steerlib.ModelFileError, match="different probabilities"):
        steerlib.load(path)
