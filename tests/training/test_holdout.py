import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from steerlib.training.holdout import select_holdout


@given(st.lists(st.integers(0, 30), min_size=8).filter(lambda texts: len(set(texts)) > 3))
def test_select_holdout_keeps_duplicates_together_and_every_class_in_training(texts):
    texts = np.array(texts)
    is_held_out = select_holdout(list(texts[:, None]), texts % 3, seed=0)
    assert is_held_out.any() and not set(texts[is_held_out]) & set(texts[~is_held_out])
    assert set(texts[~is_held_out] % 3) == set(texts % 3)
