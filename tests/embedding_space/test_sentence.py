import numpy as np

from steerlib.embedding_space.sentence import compute_embedding_chain, compute_gradient_grid


def test_gradient_grid_changes_sign_with_the_target(model):
    negative, positive = (
        compute_gradient_grid(model, "I hate this film", label, 5) for label in model.labels
    )
    assert negative.gradient.shape == (4, 5)
    np.testing.assert_allclose(negative.gradient, -positive.gradient, atol=1e-5)


def test_embedding_chain_of_two_words_preserves_their_norms(model):
    joints = compute_embedding_chain(model, "awful film").joints
    lengths = np.linalg.norm(np.diff(joints, axis=0), axis=1)
    np.testing.assert_allclose(
        lengths, model.embedding_norms[model.encode("awful film").token_ids], rtol=1e-3
    )
