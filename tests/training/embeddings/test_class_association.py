import numpy as np

from steerlib.training.embeddings.class_association import (
    assign_folds,
    compute_class_associations,
    compute_fold_associations,
)
from steerlib.training.embeddings.cooccurrence import build_presence_matrix

CLASS_IDS = np.arange(2000) % 2
TARGETS = np.eye(2, dtype=np.float32)[CLASS_IDS]
# Tokens 2 and 3 give the label in every text; token 4 is a name in five texts of class 1.
SEQUENCES = [
    np.array([2 + class_id, *[4] * (class_id and index < 10)], np.int32)
    for index, class_id in enumerate(CLASS_IDS.tolist())
]


def test_compute_class_associations_shrinks_rare_tokens_only():
    presence = build_presence_matrix(SEQUENCES, 5)
    plain = compute_class_associations(presence, TARGETS)[..., 0].T
    shrunk = compute_class_associations(presence, TARGETS, rare_token_count=50)[..., 0].T
    assert plain[4, 0] > 0.1 * plain[3, 0] > 0
    assert (abs(shrunk[4]) < 0.02 * abs(plain[4])).all()
    np.testing.assert_allclose(shrunk[2:4], plain[2:4], rtol=0.05)


def test_compute_fold_associations_hides_each_folds_own_labels():
    associations = compute_fold_associations(SEQUENCES, TARGETS, 5)[:, 0, 4, 0]
    (own_fold,) = set(assign_folds(len(SEQUENCES))[:10])
    assert associations[own_fold] == 0 and (np.delete(associations, own_fold) > 0).all()
