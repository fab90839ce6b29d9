import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steerlib.training.labels import MAX_CLASS_COUNT, encode_labels


@pytest.mark.parametrize(
    ("labels", "names", "classes"),
    [
        (["Positive", "positive ", "POSITIVE", "no"], ("no", "positive"), [1, 1, 1, 0]),
        (["Spam", "spam.", "Spam", "Ham"], ("Ham", "Spam"), [1, 1, 1, 0]),
        (["caf\u00e9", "cafe\u0301", "NA"], ("caf\u00e9", "NA"), [0, 0, 1]),
        ([10, 2, "2.0", 10.0, -1], ("-1", "2", "10"), [2, 1, 1, 2, 0]),
        (np.array([True, False]), ("False", "True"), [1, 0]),
        (pd.Series(["b", "a"], index=[7, 3], dtype="category"), ("a", "b"), [1, 0]),
    ],
)
def test_encode_labels_merges_spellings(labels, names, classes):
    class_names, indices = encode_labels(labels, len(labels))
    assert (class_names, indices.tolist()) == (names, classes)


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA, " ", [0, 1]])
def test_encode_labels_rejects_a_missing_label(missing):
    with pytest.raises(ValueError, match=r"labels\[2\]"):
        encode_labels(["a", "b", missing], 3)


def test_encode_labels_rejects_invalid_columns():
    with pytest.raises(ValueError, match="3 texts and 2 labels"):
        encode_labels(["a", "b"], 3)
    with pytest.raises(ValueError, match="two or more classes"):
        encode_labels(["a", "A"], 2)
    with pytest.raises(ValueError, match="limit"):
        encode_labels(range(MAX_CLASS_COUNT + 1), MAX_CLASS_COUNT + 1)
    with pytest.raises(TypeError, match="one column"):
        encode_labels(np.eye(2), 2)


@given(st.permutations(["Yes", "yes", "YES", "no ", "No", "maybe"]))
def test_encode_labels_is_invariant_to_row_order(labels):
    names, classes = encode_labels(labels, len(labels))
    assert names == ("maybe", "no", "yes")
    assert [names[index] for index in classes] == [label.strip().lower() for label in labels]
