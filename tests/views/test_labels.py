from itertools import combinations

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from steerlib.views.drawing import Box
from steerlib.views.labels import LabelPlacer

BOUNDS = Box(0, 0, 300, 200)
LABELS = st.tuples(st.integers(0, 300), st.integers(0, 200), st.integers(5, 120))


@settings(max_examples=30)
@given(st.lists(LABELS, min_size=1, max_size=40))
def test_placed_labels_are_disjoint_and_within_bounds(labels):
    points = np.array(labels, float)[:, :2]
    placer, boxes = LabelPlacer(BOUNDS, points, np.ones(len(points)), 10), []
    for x, y, width in labels:
        if placement := placer.place_label((x, y), (width, 12), 0.4):
            boxes.append(placement.center + np.outer([-0.5, 0.5], (width, 12)))
    assert boxes
    assert all((low >= BOUNDS[:2]).all() and (high <= BOUNDS[2:]).all() for low, high in boxes)
    assert all((a[1] <= b[0]).any() or (b[1] <= a[0]).any() for a, b in combinations(boxes, 2))
