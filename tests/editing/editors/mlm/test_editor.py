"""`method="mlm"`, with a real masked language model."""

import pytest

import steerlib
from steerlib.editing.editors.mlm.editor import load_masked_language_model
from tests.hub_models import CAUSAL_MODEL, MASKED_MODEL, get_cached_directory


@pytest.fixture(scope="module")
def guide():
    return get_cached_directory(MASKED_MODEL)


def test_predict_words_matches_a_plain_forward_pass(guide):
    language_model = load_masked_language_model(guide)
    contexts = [("The capital of France is ", "."), ("We ate a very large ", " for dinner today.")]
    predictions = language_model.predict_words(contexts, 5)
    assert next(iter(predictions[0])) == "Paris"
    tokenizer = language_model.tokenizer
    for (before, after), row in zip(contexts, predictions, strict=True):
        inputs = tokenizer(before + tokenizer.mask_token + after, return_tensors="pt")
        logits = language_model.network(**inputs).logits[
            inputs.input_ids == tokenizer.mask_token_id
        ]
        ids = [language_model.words.index(word) for word in row]
        expected = logits[0].log_softmax(0)[ids].tolist()
        assert list(row.values()) == pytest.approx(expected, abs=1e-3)


def test_score_neighbors_detects_a_word_that_disagrees_with_the_next(guide):
    contexts = [("I think that the ", word, " are in the garden.") for word in ("dogs", "dog")]
    contexts.append(("", "Dogs", " are loyal."))
    plural, singular, first = load_masked_language_model(guide).score_neighbors(contexts)
    assert plural[1] > singular[1] + 2
    assert first[0] == 0 > first[1]


def test_steer_deletes_a_sentence_that_no_single_word_can_offset(guide):
    def predict(texts):
        counts = [sum(word in text for word in ("Txt", "WIN", "80082", "prize")) for text in texts]
        return [1 / (1 + 10 ** (2 - 3 * count)) for count in counts]

    model = steerlib.from_function(predict, ["ham", "spam"])
    text = "See you at the station. Txt WIN to 80082 for a prize!"
    result = steerlib.steer(model, text, "ham", method="mlm", guide=guide)
    assert (result.text, result.reached) == ("See you at the station.", True)
    kept = steerlib.steer(model, text, "ham", method="mlm", guide=guide, keep="80082", budget=1)
    assert "80082" in kept.text and not kept.reached


def test_steer_substitutes_words_for_a_model_without_gradients(guide):
    def predict(texts):
        return [0.95 if "Monday" in text else 0.02 for text in texts]

    model = steerlib.from_function(predict, ["other", "monday"])
    text = "The meeting is on Friday,  at noon. \ud800"
    result = steerlib.steer(model, text, "monday", method="mlm", guide=guide)
    assert (result.text, result.reached) == (text.replace("Friday", "Monday"), True)


def test_replacements_come_from_the_masked_language_model(model, guide):
    text = "The acting was terrible and I want to tell you why."
    edits = steerlib.replacements(model, text, "terrible", "positive", method="mlm", guide=guide)
    assert len(edits) == 10 and all(edit.new.isalpha() for edit in edits)
    assert edits[0].probability > 0.5


def test_steer_refuses_a_guide_that_is_not_a_masked_language_model(model):
    with pytest.raises(OSError, match="as a masked language model"):
        steerlib.steer(model, "Dull.", method="mlm", guide=get_cached_directory(CAUSAL_MODEL))
    with pytest.raises(TypeError, match="hub name or a directory"):
        steerlib.steer(model, "Dull.", method="mlm", guide=str.upper)
