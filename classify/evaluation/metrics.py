"""How well predictions match the truth."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from classify.arrays import Floats, Ints
from classify.discrete import class_counts


@dataclass(frozen=True)
class Scores:
    """Everything follows from the confusion matrix. Means are macro means, over the classes that truly occur."""

    classes: list[str]
    confusion: Ints
    """A row for each true class, and a column for each predicted one."""

    @classmethod
    def of(cls, truth: ArrayLike, predicted: ArrayLike) -> Self:
        """
        >>> scores = Scores.of(list("aabb"), list("abbb"))
        >>> scores.accuracy, scores.confusion.tolist()
        (0.75, [[1, 1], [0, 2]])
        """
        classes, numbers = np.unique(np.array([truth, predicted]), return_inverse=True)
        true, guessed = numbers.reshape(2, -1)
        confusion = class_counts(true, guessed, len(classes), len(classes)).astype(np.intp)
        return cls([str(name) for name in classes], confusion)

    @property
    def accuracy(self) -> float:
        return float(np.trace(self.confusion) / self.confusion.sum())

    @property
    def precisions(self) -> Floats:
        return self._right_among(self.confusion.sum(axis=0))

    @property
    def recalls(self) -> Floats:
        return self._right_among(self.confusion.sum(axis=1))

    @property
    def f1s(self) -> Floats:
        return 2 * self._right_among(self.confusion.sum(axis=0) + self.confusion.sum(axis=1))

    @property
    def precision(self) -> float:
        return self._mean(self.precisions)

    @property
    def recall(self) -> float:
        return self._mean(self.recalls)

    @property
    def f1(self) -> float:
        return self._mean(self.f1s)

    @property
    def purity(self) -> float:
        """The share of rows that are in the commonest true class of their predicted group."""
        return float(self.confusion.max(axis=0).sum() / self.confusion.sum())

    def _right_among(self, totals: Ints) -> Floats:
        return np.asarray(np.diag(self.confusion) / np.maximum(totals, 1))

    def _mean(self, by_class: Floats) -> float:
        return float(by_class[self.confusion.any(axis=1)].mean())


def purity(truth: ArrayLike, predicted: ArrayLike) -> float:
    """`Scores.purity`, in the form of scikit-learn's metrics."""
    return Scores.of(truth, predicted).purity
