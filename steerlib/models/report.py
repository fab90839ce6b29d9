"""A classifier's metrics on held-out texts."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from steerlib.display import DisplayMixin


class ClassMetrics(NamedTuple):
    label: str
    precision: float
    recall: float
    f1: float
    texts: int


@dataclass(frozen=True, repr=False)
class Report(DisplayMixin):
    """`confusion[i][j]` counts the held-out texts of class `i` that were predicted as `j`."""

    labels: tuple[str, ...]
    confusion: tuple[tuple[int, ...], ...]

    @property
    def texts(self) -> int:
        """The number of held-out texts."""
        return sum(map(sum, self.confusion))

    @property
    def accuracy(self) -> float:
        return int(np.trace(self.confusion)) / self.texts

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% Wilson interval of the accuracy."""
        from scipy.stats import binomtest  # slow to import

        test = binomtest(int(np.trace(self.confusion)), self.texts)
        low, high = test.proportion_ci(method="wilson")
        return float(low), float(high)

    @property
    def baseline(self) -> float:
        """The accuracy of always predicting the majority class."""
        return max(map(sum, self.confusion)) / self.texts

    @property
    def classes(self) -> tuple[ClassMetrics, ...]:
        """Precision, recall, F1 and support for each class."""
        from sklearn.metrics import precision_recall_fscore_support  # slow to import

        counts = np.array(self.confusion)
        true_classes, predicted_classes = np.indices(counts.shape).reshape(2, -1)
        *metrics, _ = precision_recall_fscore_support(
            true_classes,
            predicted_classes,
            average=None,
            sample_weight=counts.ravel(),
            zero_division=0,
        )
        columns = [column.tolist() for column in (*metrics, counts.sum(axis=1))]
        return tuple(map(ClassMetrics, self.labels, *columns))
