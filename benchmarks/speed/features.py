"""The timed features, the models that they run on, and the lower bound of a gradient method."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import tensorflow as tf
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import steerlib
from benchmarks.measures import clear_model_cache, time_call
from benchmarks.studio import measure_rewrite
from steerlib.models.base import Classifier
from steerlib.training.corpus import LABELS, Review

type Feature = Callable[[Classifier, Any], object]  # takes one text; some also take a list


def draw_gradient_plot(model: Classifier, text: str) -> None:
    word_index = int(steerlib.explain(model, text).pull.argmin())
    steerlib.plot_gradient(model, text, word_index).canvas.draw()


def run_studio(model: Classifier, text: str) -> None:
    """Create the widget, and type `text` into it."""
    studio = steerlib.studio(model, "A dull film.", method="post")
    studio.handle_message({"type": "poll"})
    measure_rewrite(studio, text)


FEATURES: dict[str, Feature] = {
    "probability": lambda model, text: model.probability(text, "positive"),
    "explain": steerlib.explain,
    "html": lambda model, text: steerlib.explain(model, text)._repr_html_(),
    "integrated_gradients": lambda *args: steerlib.explain(*args, method="integrated_gradients"),
    "leave_one_out": lambda *args: steerlib.explain(*args, method="leave_one_out"),
    "post": lambda *args: steerlib.steer(*args, method="post"),
    "smallest": lambda *args: steerlib.steer(*args, smallest=True),
    "default": steerlib.steer,
    "survey": lambda model, text: steerlib.survey(model, [text] if isinstance(text, str) else text),
    "plot_gradient": draw_gradient_plot,
    "studio": run_studio,
}


def train_keras_model(reviews: Sequence[Review]) -> Classifier:
    """Return a small convolutional network, as in Keras's tutorials, that reads any length."""
    texts, labels = map(tf.constant, zip(*reviews, strict=True))
    keras.utils.set_random_seed(0)
    vectorizer = keras.layers.TextVectorization(10_000)
    vectorizer.adapt(texts)
    network = keras.Sequential(
        [
            keras.Input((None,), dtype="int64"),
            keras.layers.Embedding(vectorizer.vocabulary_size(), 32),
            keras.layers.Conv1D(32, 3, padding="same", activation="relu"),
            keras.layers.GlobalAveragePooling1D(),
            keras.layers.Dense(1, activation="sigmoid"),
        ]
    )
    network.compile(keras.optimizers.Adam(0.01), "binary_crossentropy")
    network.fit(vectorizer(texts)[:, :200], labels, epochs=2, verbose=0)
    return steerlib.from_keras(network, vectorizer=vectorizer, labels=LABELS)


def train_function_model(reviews: Sequence[Review]) -> Classifier:
    """Return TF-IDF with logistic regression."""
    pipeline = make_pipeline(TfidfVectorizer(), LogisticRegression())
    return steerlib.from_function(pipeline.fit(*zip(*reviews, strict=True)).predict_proba, LABELS)


# Each backend's model, and the features that are timed on it.
BACKENDS: dict[str, tuple[Callable[[Sequence[Review]], Classifier], list[str]]] = {
    "shipped": (lambda _: steerlib.load(), list(FEATURES)),
    "keras": (
        train_keras_model,
        ["probability", "explain", "integrated_gradients", "leave_one_out", "post", "smallest"],
    ),
    "function": (train_function_model, ["probability", "leave_one_out", "smallest"]),
}


def time_feature(name: str, model: Classifier, text: str | Sequence[str]) -> float:
    """Return the seconds that a feature takes on `text`, with nothing of it cached by `model`."""
    clear_model_cache(model)
    return time_call(FEATURES[name], model, text)[1]
