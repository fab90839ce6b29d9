import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from steerlib.training.embeddings.label_only import LabelOnlyConfig, build_label_only_embeddings
from steerlib.training.embeddings.subspace import join_embeddings


@given(st.integers(0, 1000))
def test_join_embeddings_preserves_coordinates_in_unit_vectors(seed):
    rng = np.random.default_rng(seed)
    coordinates = rng.uniform(-0.5, 0.5, (10, 3))
    embeddings = join_embeddings(rng.normal(size=(10, 6)), coordinates)
    assert not embeddings[:2].any()
    np.testing.assert_allclose(np.linalg.norm(embeddings[2:], axis=1), 1, atol=1e-6)
    np.testing.assert_allclose(embeddings[2:, -3:], coordinates[2:], atol=1e-6)


def test_label_only_embeddings_move_the_class_direction_to_the_last_dimension():
    rng = np.random.default_rng(0)
    signs = np.arange(60) % 2 * 2 - 1
    base = rng.normal(0, 0.1, (60, 16))
    base[:, 0] = 0.5 * signs
    class_ids = np.arange(400) % 2
    # Tokens from 50 on occur in no text.
    sequences = [(2 * rng.integers(1, 25, 4) + class_id).astype(np.int32) for class_id in class_ids]
    embeddings = build_label_only_embeddings(
        base, sequences, np.eye(2, dtype=np.float32)[class_ids], 0, LabelOnlyConfig()
    )
    assert (np.sign(embeddings.build_final_table()[2:, -1]) == signs[2:]).all()
    assert abs(signs @ embeddings.usage[:, 0]) < 0.05 * abs(signs @ base[:, 0])
