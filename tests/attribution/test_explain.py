import numpy as np
import pytest

import steerlib

RIDICULOUS = "This is a ridiculous movie and you should never see it"
MIXED = "I loved this film, but the main actor sucks."


def test_explain_scores_ridiculous_lowest_as_in_the_post(model):
    explanation = steerlib.explain(model, RIDICULOUS, "positive")
    assert explanation.words[explanation.scores.argmin()] == "ridiculous"
    assert explanation.scores.min() < -2
    assert explanation.probability < 0.5


def test_explain_scores_loved_highest_and_sucks_lowest_as_in_the_post(model):
    explanation = steerlib.explain(model, MIXED, "positive")
    assert (
        explanation.words[explanation.scores.argmax()],
        explanation.words[explanation.scores.argmin()],
    ) == ("loved", "sucks")


def test_explain_matches_the_posts_formula_for_a_small_step(model):
    ids = model.encode(RIDICULOUS).token_ids
    embeddings = model.embeddings[ids].astype(np.float64)
    loss_gradient = -model.compute_word_gradients(model.encode(RIDICULOUS), 1)
    growth = np.linalg.norm(embeddings - 1e-6 * loss_gradient, axis=1) - np.linalg.norm(
        embeddings, axis=1
    )
    expected = (growth - growth.mean()) / growth.std(ddof=1)
    assert steerlib.explain(model, RIDICULOUS).scores == pytest.approx(expected, abs=1e-3)


def test_explain_negates_scores_for_the_other_target(model):
    positive, negative = (
        steerlib.explain(model, MIXED, label) for label in ("positive", "negative")
    )
    assert positive.scores == pytest.approx(-negative.scores, abs=1e-4)
    assert positive.probability == pytest.approx(1 - negative.probability)


def test_explain_norm_scales_by_the_maximum(model):
    explanation = steerlib.explain(model, MIXED, method="norm")
    assert explanation.scores.max() == 1
    assert explanation.scores.min() >= 0
    assert not explanation.signed


def test_explain_keeps_raw_attributions_positive_in_an_all_positive_text(model):
    explanation = steerlib.explain(model, "wonderful brilliant superb excellent")
    assert (explanation.pull > 0).all()
    assert explanation.scores.mean() == pytest.approx(0, abs=1e-9)


def test_explain_scores_each_occurrence_of_a_word_separately(model):
    explanation = steerlib.explain(model, "bad acting, bad plot, not bad music")
    indices = [index for index, word in enumerate(explanation.words) if word == "bad"]
    assert [explanation.spans[index] for index in indices] == [(0, 3), (12, 15), (26, 29)]
    assert len(set(explanation.scores[indices])) == 3


def test_explain_shows_an_unknown_word_as_typed_with_zero_attribution(model):
    explanation = steerlib.explain(model, "The Zxqvy was dreadful")
    assert explanation.words[1] == "Zxqvy"
    assert explanation.known.tolist() == [True, False, True, True]
    assert explanation.pull[1] == 0


@pytest.mark.parametrize("text", ["", "  ", "?!", "😀", "これは映画です"])
def test_explain_gives_no_label_without_known_words(model, text):
    explanation = steerlib.explain(model, text)
    assert "Nothing known here" in explanation.note
    assert explanation.label is None
    assert np.isfinite(explanation.scores).all()


@pytest.mark.parametrize(("word", "score"), [("awful", -1), ("wonderful", 1)])
def test_explain_gives_a_single_word_the_sign_of_its_attribution(model, word, score):
    assert steerlib.explain(model, word).scores.tolist() == [score]


def test_explain_ranks_words_when_the_probability_is_saturated(model):
    explanation = steerlib.explain(model, "A wonderful, superb, excellent film. 10/10. " * 12)
    assert explanation.probability > 0.999999
    assert explanation.words[explanation.scores.argmax()] in (
        "wonderful",
        "superb",
        "excellent",
        "10/10",
    )


def test_explain_is_independent_of_the_batch(model):
    single = steerlib.explain(model, MIXED)
    batched = steerlib.explain(model, [RIDICULOUS * 60, MIXED])[1]
    assert batched.scores == pytest.approx(single.scores, abs=1e-4)
    assert batched.probability == pytest.approx(single.probability, abs=1e-6)


def test_explanation_arrays_are_read_only(model):
    with pytest.raises(ValueError, match="read-only"):
        steerlib.explain(model, MIXED).scores[0] = 1
