import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from steerlib.models.report import Report


@given(st.integers(0, 1000))
def test_report_matches_metrics_computed_from_the_predictions(seed):
    actual, predicted = np.random.default_rng(seed).integers(3, size=(2, 12))
    report = Report(("a", "b", "c"), confusion_matrix(actual, predicted, labels=range(3)).tolist())
    expected = precision_recall_fscore_support(
        actual, predicted, labels=[0, 1, 2], average=None, zero_division=0
    )
    np.testing.assert_allclose([metrics[1:] for metrics in report.classes], np.transpose(expected))
    interval = binomtest(int((actual == predicted).sum()), 12).proportion_ci(method="wilson")
    assert report.interval == pytest.approx(tuple(interval), abs=1e-4)


def test_report_views_escape_labels():
    report = Report(("<b>", "\x1b[2J"), ((3, 1), (0, 4)))
    assert "87.5%" in repr(report) and "\x1b" not in repr(report)
    assert "&lt;b&gt;" in report._repr_html_()
    assert report.to_dict()["classes"][0]["recall"] == 0.75
