"""Small Keras classifiers as people write them, trained on sentences written for the project."""

import random
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers
from keras.src.legacy.preprocessing.text import Tokenizer, text_to_word_sequence
from tokenizers import BertWordPieceTokenizer
from tokenizers import Tokenizer as SubwordTokenizer

import steerlib

WORDS = {
    "negative": "bad awful terrible poor worst horrible boring dreadful".split(),
    "positive": "good great excellent wonderful best amazing perfect lovely".split(),
    "sport": "match goal striker league coach stadium".split(),
    "money": "bank profit market shares loan budget".split(),
    "weather": "rain storm snow wind frost cloud".split(),
}
SENTIMENT_LABELS, TOPIC_LABELS = ["negative", "positive"], ["sport", "money", "weather"]
ASPECTS = "hotel room service food staff view price trip".split()
TEMPLATES = {
    "negative": [
        "The {aspect} was {}.",
        "What a {} {aspect}!",
        "I didn't expect such a {} {aspect}.",
    ],
    "sport": ["They talked about the {} today.", "A report on the {}!", "Is the {} in the news?"],
}
LENGTH = 24


def generate_dataset(labels: list[str], count: int = 480) -> tuple[list[str], np.ndarray]:
    rng = random.Random(0)
    classes = np.arange(count) % len(labels)

    def generate_sentence(label: str) -> str:
        form = rng.choice(TEMPLATES[labels[0]])
        return form.format(rng.choice(WORDS[label]), aspect=rng.choice(ASPECTS))

    texts = [
        " ".join(generate_sentence(labels[c]) for _ in range(rng.randint(1, 3))) for c in classes
    ]
    return texts, classes


@dataclass
class UserModel:
    """A user's model, and their function from texts to its input."""

    keras_model: keras.Model
    labels: list[str]
    inputs: Callable[[list[str]], Any] = tf.constant
    arguments: dict[str, Any] = field(default_factory=dict)
    logits: bool = False

    @cached_property
    def model(self) -> steerlib.Classifier:
        return steerlib.from_keras(self.keras_model, self.labels, **self.arguments)

    def fit(self, epochs: int = 6) -> "UserModel":
        texts, classes = generate_dataset(self.labels)
        is_binary = self.keras_model(self.inputs(texts[:1])).shape[-1] == 1
        loss = (
            keras.losses.BinaryCrossentropy
            if is_binary
            else keras.losses.SparseCategoricalCrossentropy
        )
        self.keras_model.compile(keras.optimizers.Adam(0.03), loss(from_logits=self.logits))
        self.keras_model.fit(self.inputs(texts), classes, epochs=epochs, batch_size=48, verbose=0)
        return self

    def predict(self, texts: list[str]) -> np.ndarray:
        """(texts, classes) probabilities, from Keras alone."""
        raw = self.keras_model.predict(self.inputs(texts), verbose=0).astype(float)
        if self.logits:
            odds = np.exp(np.hstack([0 * raw, raw]) if raw.shape[1] == 1 else raw)
            return odds / odds.sum(axis=1, keepdims=True)
        return np.hstack([1 - raw, raw]) if raw.shape[1] == 1 else raw


def build_vectorizer(
    labels: list[str] = SENTIMENT_LABELS, **settings: Any
) -> layers.TextVectorization:
    layer = layers.TextVectorization(**{"output_sequence_length": LENGTH} | settings)
    layer.adapt(generate_dataset(labels)[0])
    return layer


def build_text_model(*stack: keras.Layer) -> keras.Sequential:
    return keras.Sequential([keras.Input((), dtype="string"), *stack])


def clean_texts(texts):
    """Removes line breaks, keeps punctuation as tokens, and spells out "n't"."""
    texts = tf.strings.regex_replace(tf.strings.lower(texts), "<br />", " ")
    texts = tf.strings.regex_replace(texts, "n't", " not")
    return tf.strings.regex_replace(texts, "([.,!?])", r" \1 ")


class TokenAndPosition(layers.Layer):
    def __init__(self, length: int, **settings: Any):
        super().__init__(**settings)
        # Positions come first and have more rows, so neither order nor size identifies `tokens`.
        self.positions = layers.Embedding(100, 8)
        self.tokens = layers.Embedding(64, 8)
        self.length = length

    def call(self, ids):
        return self.positions(keras.ops.arange(self.length)) + self.tokens(ids)

    def get_config(self):
        return super().get_config() | {"length": self.length}


class Subclassed(keras.Model):
    """Two channels of embeddings, as in Kim's CNN."""

    def __init__(self, **settings: Any):
        super().__init__(**settings)
        self.channels = [layers.Embedding(64, 4), layers.Embedding(64, 6)]
        self.output_layer = layers.Dense(2)

    def call(self, ids):
        vectors = keras.ops.concatenate([channel(ids) for channel in self.channels], axis=-1)
        return self.output_layer(keras.ops.sum(keras.ops.tanh(vectors), axis=1))


def build_average() -> UserModel:
    pool = [layers.Embedding(64, 8), layers.GlobalAveragePooling1D(), layers.Dropout(0.1)]
    return UserModel(
        build_text_model(build_vectorizer(), *pool, layers.Dense(1, "sigmoid")), SENTIMENT_LABELS
    )


def build_three_topics() -> UserModel:
    text = keras.Input((1,), dtype="string")
    vectors = layers.Embedding(64, 8, mask_zero=True)(build_vectorizer(TOPIC_LABELS)(text))
    output = layers.Dense(3, "softmax")(layers.GlobalAveragePooling1D()(vectors))
    return UserModel(
        keras.Model(text, output),
        TOPIC_LABELS,
        arguments={"texts": generate_dataset(TOPIC_LABELS)[0]},
    )


def build_convolution() -> UserModel:
    """Any length, but no fewer ids than its kernel; a custom standardizer; one logit."""
    vectorizer = build_vectorizer(standardize=clean_texts, output_sequence_length=None)
    ids = keras.Input((None,), dtype="int64")
    features = layers.Conv1D(8, 3, activation="relu")(layers.Embedding(64, 8)(ids))
    model = keras.Model(ids, layers.Dense(1)(layers.GlobalMaxPooling1D()(features)))
    return UserModel(model, SENTIMENT_LABELS, vectorizer, {"vectorizer": vectorizer}, logits=True)


WORD_INDEX = {
    word: rank
    for rank, word in enumerate(
        ["the", "was", "a", "didn't", *ASPECTS, *WORDS["negative"], *WORDS["positive"], "expect"], 1
    )
}


def encode_like_imdb(texts: list[str]) -> np.ndarray:
    """What `imdb.load_data(num_words=32)` and `pad_sequences` make of texts."""
    rows = [[1] + [WORD_INDEX.get(w, 99) + 3 for w in text_to_word_sequence(t)] for t in texts]
    return keras.utils.pad_sequences([[i if i < 32 else 2 for i in row] for row in rows], LENGTH)


def build_imdb_ids() -> UserModel:
    """Flatten makes every position matter, so an offset of one index changes the output."""
    stack = [layers.Embedding(32, 8), layers.Flatten(), layers.Dense(1, "sigmoid")]
    arguments = {
        "vectorizer": steerlib.WordIndex(WORD_INDEX),
        "ids": encode_like_imdb([*generate_dataset(SENTIMENT_LABELS)[0], "good " * 50]),
    }
    return UserModel(keras.Sequential(stack), SENTIMENT_LABELS, encode_like_imdb, arguments)


def build_nested_lstm() -> UserModel:
    """The text tutorial's export: a trained model of ids between a vectorizer and a sigmoid."""
    embedding = layers.Embedding(64, 8, mask_zero=True)
    inner = keras.Sequential([embedding, layers.LSTM(6), layers.Dense(1)])
    return UserModel(
        build_text_model(build_vectorizer(), inner, layers.Activation("sigmoid")), SENTIMENT_LABELS
    )


def build_variable_length_gru() -> UserModel:
    vectorizer = build_vectorizer(output_sequence_length=None)
    stack = [layers.Embedding(64, 8, mask_zero=True), layers.GRU(6)]
    return UserModel(
        build_text_model(vectorizer, *stack, layers.Dense(2), layers.Softmax()), SENTIMENT_LABELS
    )


def build_transformer() -> UserModel:
    text = keras.Input((), dtype="string")
    vectors = TokenAndPosition(LENGTH)(build_vectorizer()(text))
    attended = vectors + layers.MultiHeadAttention(1, 4)(vectors, vectors)
    output = layers.Dense(2, "softmax")(layers.GlobalAveragePooling1D()(attended))
    return UserModel(keras.Model(text, output), SENTIMENT_LABELS)


def build_subclassed() -> UserModel:
    vectorizer = build_vectorizer()
    return UserModel(
        Subclassed(), SENTIMENT_LABELS, vectorizer, {"vectorizer": vectorizer}, logits=True
    )


def build_word_piece_tokenizer():
    """Splits "dreadful" and "wonderful" into two tokens each."""
    words = sorted(set(text_to_word_sequence(" ".join(generate_dataset(SENTIMENT_LABELS)[0]))))
    words = [word for word in words if word not in ("dreadful", "wonderful", "didn't")]
    tokens = [
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[PAD]",
        *words,
        "dread",
        "wonder",
        "##ful",
        "didn",
        *"'t.!,",
    ]
    vocabulary = {token: index for index, token in enumerate(tokens)}
    tokenizer = SubwordTokenizer.from_str(BertWordPieceTokenizer(vocabulary).to_str())
    tokenizer.enable_padding(length=LENGTH, pad_id=3)
    tokenizer.enable_truncation(LENGTH)
    return tokenizer


def build_masked_model():
    ids, mask = (keras.Input((LENGTH,), dtype="int32", name=n) for n in ("ids", "padding_mask"))
    pooled = layers.GlobalAveragePooling1D()(
        layers.Embedding(64, 8)(ids), mask=keras.ops.cast(mask, "bool")
    )
    return keras.Model([ids, mask], layers.Dense(2, "softmax")(pooled))


def build_word_piece() -> UserModel:
    """Subword tokens, special tokens and a padding mask."""
    tokenizer = build_word_piece_tokenizer()

    def encode_texts(texts):
        encodings = tokenizer.encode_batch(texts)
        return [
            np.array([getattr(e, name) for e in encodings]) for name in ("ids", "attention_mask")
        ]

    texts = generate_dataset(SENTIMENT_LABELS)[0]
    arguments = {"vectorizer": tokenizer, "texts": texts, "ids": encode_texts(texts)[0]}
    return UserModel(build_masked_model(), SENTIMENT_LABELS, encode_texts, arguments)


LEGACY_TOKENIZER = Tokenizer(oov_token="<OOV>")
LEGACY_TOKENIZER.fit_on_texts(generate_dataset(SENTIMENT_LABELS)[0])


def encode_legacy(texts):
    return keras.utils.pad_sequences(LEGACY_TOKENIZER.texts_to_sequences(texts), LENGTH)


def build_legacy_function() -> UserModel:
    """The user's own function from texts to padded ids."""
    stack = [layers.Embedding(64, 8), layers.GlobalAveragePooling1D(), layers.Dense(1, "sigmoid")]
    return UserModel(
        keras.Sequential(stack), SENTIMENT_LABELS, encode_legacy, {"vectorizer": encode_legacy}
    )


CUSTOM_OBJECTS = {
    code.__name__: code for code in (clean_texts, TokenAndPosition, Subclassed, encode_legacy)
}
MODEL_BUILDERS = {
    build.__name__.removeprefix("build_"): build
    for build in (
        build_average,
        build_three_topics,
        build_convolution,
        build_imdb_ids,
        build_nested_lstm,
        build_variable_length_gru,
        build_transformer,
        build_subclassed,
        build_word_piece,
        build_legacy_function,
    )
}


@cache
def get_trained_model(kind: str) -> UserModel:
    """Each kind is trained once for the whole test run."""
    keras.utils.set_random_seed(0)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*destroy the mask")
        return MODEL_BUILDERS[kind]().fit()
