"""Subword models, and models behind the user's own function."""

import keras
import numpy as np
import pytest
from keras import layers
from tokenizers import ByteLevelBPETokenizer

import steerlib
from tests.keras_models import (
    LENGTH,
    SENTIMENT_LABELS,
    build_masked_model,
    build_word_piece_tokenizer,
    generate_dataset,
    get_trained_model,
)

TRAINING_TEXTS = generate_dataset(SENTIMENT_LABELS, 60)[0]
TEXTS = ["The  hotel was DREADFUL!<br />I didn't", "zxqvy café, good", "", "a good view " * 30]


def build_id_model(length=LENGTH):
    stack = [layers.Embedding(400, 4), layers.GlobalMaxPooling1D(), layers.Dense(2, "softmax")]
    return keras.Sequential([keras.Input((length,), dtype="int32"), *stack])


def assert_probabilities_equal(model, expected):
    np.testing.assert_allclose(model.probabilities(TEXTS), expected, rtol=0, atol=1e-5)


def test_explain_and_steer_treat_word_pieces_as_one_word():
    model, text = get_trained_model("word_piece").model, "The hotel was Dreadful."
    explanation = steerlib.explain(model, text, "positive")
    assert explanation.words == ("The", "hotel", "was", "Dreadful", ".")
    assert explanation.encoding.word_indices.tolist() == [-1, 0, 1, 2, 3, 3, 4, -1]
    assert explanation.pull.argmin() == 3
    result = steerlib.steer(model, text, "positive", method="post")
    assert result.flipped and result.edits[0].old == "Dreadful" and result.edits[0].new.isalpha()


def test_encode_matches_the_offsets_of_byte_level_bpe_without_a_fixed_length():
    tokenizer = ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(TRAINING_TEXTS, 330, show_progress=False)

    def encode_texts(texts):
        return [encoding.ids for encoding in tokenizer.encode_batch(texts)]

    keras_model = build_id_model(None)
    model = steerlib.from_keras(keras_model, vectorizer=encode_texts)
    text = "The  hotel was dreadful, (truly) café!\n" * 3
    encoding, reference = model.encode(text), tokenizer.encode(text)
    assert encoding.token_ids.tolist() == reference.ids
    for word_index, (start, end) in zip(encoding.word_indices, reference.offsets, strict=True):
        if text[start:end].strip():
            assert encoding.spans[word_index][0] < end <= encoding.spans[word_index][1]
    expected = keras_model(np.array([reference.ids]))[0]
    np.testing.assert_allclose(model.probabilities(text), expected, atol=1e-5)


def test_from_keras_takes_a_transformers_tokenizer(tmp_path):
    transformers = pytest.importorskip("transformers")
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=build_word_piece_tokenizer(), pad_token="[PAD]", padding_side="left"
    )

    def encode_texts(texts, **settings):
        return tokenizer(
            texts,
            padding="max_length",
            truncation=True,
            max_length=LENGTH,
            return_tensors="np",
            **settings,
        )

    masked_model, inputs = build_masked_model(), encode_texts(TEXTS)
    expected = masked_model([inputs["input_ids"], inputs["attention_mask"]])
    with pytest.raises(ValueError, match="special tokens"):
        steerlib.from_keras(masked_model, vectorizer=tokenizer)
    arguments = dict(vectorizer=tokenizer, texts=TEXTS, ids=inputs["input_ids"])
    assert_probabilities_equal(steerlib.from_keras(masked_model, **arguments), expected)

    id_model = build_id_model()
    model = steerlib.from_keras(id_model, vectorizer=encode_texts)
    assert_probabilities_equal(model, id_model(inputs["input_ids"]))
    with pytest.raises(ValueError, match="padded `ids`"):
        steerlib.from_keras(id_model, vectorizer=tokenizer)
    ids = encode_texts(TEXTS, add_special_tokens=False)["input_ids"]
    model = steerlib.from_keras(id_model, vectorizer=tokenizer, texts=TEXTS, ids=ids)
    assert_probabilities_equal(model, id_model(ids))
    with pytest.raises(ValueError, match="does not reproduce `ids`"):
        steerlib.from_keras(id_model, vectorizer=tokenizer, texts=TEXTS, ids=ids[:, ::-1])


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda text: [len(word) for word in text.split()], "list of N texts"),
        (lambda texts: [[1] * len(text.split()) for text in texts], "a varying number"),
        (lambda texts: np.array([[len(text) * 99] * LENGTH for text in texts]), "only 400 rows"),
    ],
)
def test_from_keras_rejects_an_invalid_function(function, message):
    with pytest.raises(ValueError, match=message):
        steerlib.from_keras(build_id_model(), vectorizer=function, texts=TRAINING_TEXTS)


def test_from_keras_wraps_and_saves_a_keras_hub_classifier(tmp_path):
    hub = pytest.importorskip("keras_hub")
    ids = build_word_piece_tokenizer().get_vocab()
    tokenizer = hub.tokenizers.BertTokenizer([*sorted(ids, key=ids.get), "[MASK]"], lowercase=True)
    backbone = hub.models.BertBackbone(64, 1, 1, 8, 8, max_sequence_length=LENGTH)
    preprocessor = hub.models.BertTextClassifierPreprocessor(tokenizer, LENGTH)
    classifier = hub.models.BertTextClassifier(backbone, 2, preprocessor, activation="softmax")
    rng = np.random.default_rng(0)
    classifier.set_weights([rng.normal(0, 0.5, w.shape) for w in classifier.get_weights()])
    model = steerlib.from_keras(classifier)
    model.save(tmp_path / "model.steer")
    expected = classifier.predict(TEXTS, verbose=0)
    assert np.ptp(expected[:, 0]) > 1e-3
    for wrapped in (model, steerlib.load(tmp_path / "model.steer")):
        assert_probabilities_equal(wrapped, expected)
    assert model.encode("a Dreadful view").word_indices.tolist() == [-1, 0, 1, 1, 2, -1]
    assert steerlib.explain(model, "a Dreadful view").pull.all()
