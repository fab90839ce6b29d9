import numpy as np
import pytest
from scipy.special import logit
from sklearn.decomposition import PCA

import steerlib
from steerlib.embedding_space.neighborhood import (
    NEIGHBOR_COUNT,
    STEPS_TO_REPLACEMENT,
    compute_neighborhood,
    evaluate_path_point,
)
from tests.backends import KeywordClassifier, SubwordClassifier

REVIEW = "This is a ridiculous movie and you should never see it"


@pytest.fixture(scope="module")
def neighborhood(model):
    return compute_neighborhood(model, REVIEW, "ridiculous", "positive")


def get_embeddings(model, words):
    return model.embeddings[[model.vocabulary.index[word] for word in words]]


def find_nearest_words(model, point, count):
    token_ids = np.flatnonzero(model.vocabulary.candidate_mask)
    order = np.linalg.norm(model.embeddings[token_ids] - point, axis=1).argsort()
    return [model.vocabulary.words[token_id] for token_id in token_ids[order[:count]]]


def test_neighborhood_contains_the_neighbors_of_both_ends(model, neighborhood):
    assert len(set(neighborhood.words)) == len(neighborhood.words)
    (start,) = get_embeddings(model, ["ridiculous"])
    for end in (start, start + neighborhood.steps[STEPS_TO_REPLACEMENT] * neighborhood.direction):
        assert set(find_nearest_words(model, end, NEIGHBOR_COUNT - 1)) <= set(neighborhood.words)


def test_pca_plane_projects_words_and_arrow_with_the_same_components(model, neighborhood):
    embeddings = get_embeddings(model, neighborhood.words)
    components = PCA(2, svd_solver="full").fit(embeddings).components_
    expected = np.vstack([embeddings - embeddings[0], neighborhood.direction]) @ components.T
    actual = np.vstack([neighborhood.points, neighborhood.arrow])
    # Inner products are invariant under the rotation that aligns the arrow with the x axis.
    np.testing.assert_allclose(actual @ actual.T, expected @ expected.T, atol=1e-3)
    np.testing.assert_allclose(neighborhood.arrow, [neighborhood.arrow_share, 0], atol=1e-5)
    assert 0 < neighborhood.arrow_share < 1


def test_gradient_plane_contains_the_whole_arrow(model):
    arrow = compute_neighborhood(model, REVIEW, "ridiculous", plane="gradient").arrow
    np.testing.assert_allclose(arrow, [1, 0], atol=1e-4)


@pytest.mark.parametrize("index", [0, STEPS_TO_REPLACEMENT - 1, STEPS_TO_REPLACEMENT + 1, -1])
def test_nearest_word_matches_exhaustive_search(model, neighborhood, index):
    (start,) = get_embeddings(model, ["ridiculous"])
    point = start + neighborhood.steps[index] * neighborhood.direction
    assert [neighborhood.words[neighborhood.nearest[index]]] == find_nearest_words(model, point, 1)


def test_replacement_is_the_posts_edit(model):
    (edit,) = steerlib.predict_and_make_it_better(model, REVIEW, "positive").edits
    assert compute_neighborhood(model, REVIEW, edit.old, "positive").replacement == edit.new


def test_log_odds_deltas_match_the_model_on_each_edited_text(model, neighborhood):
    texts = [REVIEW.replace("ridiculous", word) for word in (*neighborhood.words, "")]
    expected = logit(model.probability(texts, "positive"))
    deltas = np.append(neighborhood.log_odds_deltas, neighborhood.deletion_delta)
    np.testing.assert_allclose(neighborhood.log_odds + deltas, expected, atol=1e-3)


def test_neighborhood_replaces_every_token_of_a_subword_word():
    result = compute_neighborhood(SubwordClassifier(), "the awfulness", "awfulness", "positive")
    deltas = dict(zip(result.words, result.log_odds_deltas, strict=True))
    assert (deltas["great"], deltas["bad"], result.deletion_delta) == (7.5, 0.5, 3.5)


def test_neighborhood_has_no_replacement_if_no_word_lies_ahead():
    result = compute_neighborhood(SubwordClassifier(), "great film", "great", "positive")
    assert result.replacement is None and not any(result.nearest)
    assert sorted(result.select_neighbors(99)) == list(range(1, len(result.words)))


def test_select_neighbors_alternates_polarity_and_extends_shorter_lists(neighborhood):
    indices = neighborhood.select_neighbors(6)
    favors_target = neighborhood.log_odds_deltas[indices] > neighborhood.deletion_delta
    assert favors_target.tolist() == [False, True] * 3
    assert indices == neighborhood.select_neighbors(40)[:6]
    assert not {0, neighborhood.replacement_index} & set(neighborhood.select_neighbors(999))


def test_evaluate_path_point_starts_at_the_texts_probability_and_increases(model, neighborhood):
    start, second, boundary = (
        evaluate_path_point(model, neighborhood, index) for index in (0, 1, STEPS_TO_REPLACEMENT)
    )
    assert start.probability == pytest.approx(model.probability(REVIEW, "positive"), rel=1e-3)
    assert second.log_odds > start.log_odds
    expected = model.probability(REVIEW.replace("ridiculous", boundary.word), "positive")
    assert boundary.probability_with_word == pytest.approx(expected, rel=1e-3)


def test_each_occurrence_has_its_own_gradient(model):
    text = "bad acting, bad plot, not bad music"
    first, last = (compute_neighborhood(model, text, "bad", occurrence=n) for n in (0, 2))
    assert (first.word_index, last.word_index) == (0, 7)
    assert not np.allclose(first.direction, last.direction)


@pytest.mark.parametrize(
    ("word", "options", "message"),
    [
        ("zxqvy", {}, "unknown to the model"),
        ("absent", {}, "not a word of the text"),
        ("dreadful", {"plane": "sideways"}, "must be one of"),
    ],
)
def test_compute_neighborhood_rejects_invalid_arguments(model, word, options, message):
    with pytest.raises(ValueError, match=message):
        compute_neighborhood(model, "The zxqvy was dreadful", word, **options)


def test_compute_neighborhood_rejects_a_model_without_gradients():
    with pytest.raises(ValueError, match="needs token embeddings"):
        compute_neighborhood(KeywordClassifier(), "bad film", "bad")
