import pytest

import steerlib
from tests.widgets.gated_editor import register_gated_editor


@pytest.fixture(scope="session")
def topic_model():
    """A Keras model with three classes, none of which is a sentiment."""
    import keras

    topic_words = {
        "food": "soup bread cheese pasta",
        "sport": "football tennis goal match",
        "weather": "rain snow wind storm",
    }
    rows = [
        (f"we talked about {first} and {second}", index)
        for index, words in enumerate(topic_words.values())
        for first in words.split()
        for second in words.split()
    ]
    texts, classes = map(list, zip(*rows, strict=True))
    keras.utils.set_random_seed(0)
    vectorizer = keras.layers.TextVectorization(output_sequence_length=8)
    vectorizer.adapt(texts)
    network = keras.Sequential(
        [
            keras.layers.Embedding(vectorizer.vocabulary_size(), 8),
            keras.layers.GlobalAveragePooling1D(),
            keras.layers.Dense(3, activation="softmax"),
        ]
    )
    network.compile(keras.optimizers.Adam(0.1), "sparse_categorical_crossentropy")
    for _ in range(30):
        network.train_on_batch(vectorizer(texts), keras.ops.array(classes))
    text_model = keras.Sequential([keras.Input((), dtype="string"), vectorizer, network])
    return steerlib.from_keras(text_model, labels=list(topic_words))


@pytest.fixture
def gate_path(tmp_path, monkeypatch):
    """Registers `method="gated"`, which blocks while this file exists."""
    path = tmp_path / "gate"
    register_gated_editor(path, monkeypatch.setitem)
    yield path
    path.unlink(missing_ok=True)
