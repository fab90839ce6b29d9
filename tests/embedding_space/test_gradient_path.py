import numpy as np
import pytest

from steerlib.embedding_space.gradient_path import find_first_token_along_gradient


def walk_in_small_steps(embeddings, token_id, direction, step):
    """The post's loop."""
    point, step_count = embeddings[token_id].astype(np.float64), 0
    squared_norms = np.square(embeddings).sum(axis=1)
    while (nearest := (squared_norms - 2 * embeddings @ point).argmin()) == token_id:
        point, step_count = point + step * direction, step_count + 1
    return nearest, step_count * step


@pytest.mark.parametrize("seed", range(10))
def test_find_first_token_matches_small_steps_on_random_embeddings(seed):
    random = np.random.default_rng(seed)
    embeddings, direction = random.normal(size=(300, 6)), random.normal(size=6)
    embeddings[0] *= 0.3  # inside the cloud, so that some word lies ahead
    actual = find_first_token_along_gradient(
        embeddings, embeddings[0], direction, np.ones(300, bool)
    )
    assert actual == pytest.approx(walk_in_small_steps(embeddings, 0, direction, 1e-4), abs=2e-4)


def test_find_first_token_matches_small_steps_on_the_shipped_embeddings(model):
    ids = model.encode("a ridiculous movie").token_ids
    gradient = model.compute_word_gradients(model.encode("a ridiculous movie"), 1)[1]
    candidate_ids = np.flatnonzero(model.vocabulary.candidate_mask)[:4000]
    embeddings, start = (
        model.embeddings[candidate_ids].astype(np.float64),
        candidate_ids.tolist().index(ids[1]),
    )
    word, step = find_first_token_along_gradient(
        embeddings, embeddings[start], gradient, np.ones(4000, bool)
    )
    assert walk_in_small_steps(embeddings, start, gradient, step / 300.5)[0] == word


def test_find_first_token_returns_none_when_no_token_is_ahead():
    embeddings = np.array([[0.0, 0], [1, 0]])
    assert (
        find_first_token_along_gradient(
            embeddings, embeddings[0], np.array([-1.0, 0]), np.ones(2, bool)
        )
        is None
    )
