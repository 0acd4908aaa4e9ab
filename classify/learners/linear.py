"""The linear support vector machine and logistic regression, on scaled input."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from classify.arrays import Floats, Ints, Matrix
from classify.learners.base import Learner, Seed
from classify.learners.scaling import Scale

MAX_ITERATIONS = 5000
LOG_ODDS_PER_MARGIN = 4.0
"""The log odds of two classes whose one-against-rest margins differ by 1."""


class LinearSVM(Learner):
    """A linear SVM. On text every class weighs the same, since a crawl's labels are lopsided.

    Probabilities are a softmax of the margins: that needs no held-out rows, so two labels a class are enough.
    """

    def __init__(self, C: float = 1.0, random_state: Seed = None) -> None:
        self.C = C
        self.random_state = random_state

    def decision_function(self, X: ArrayLike) -> Floats:
        rows = self._checked(X)
        if len(self.classes_) == 1:
            return np.zeros(rows.shape[0])
        return np.asarray(self.model_.decision_function(self.scale_(rows)))

    def _learn(self, X: Matrix, y: Ints, weights: Floats) -> None:
        self.scale_ = Scale(X)
        self.model_ = LinearSVC(
            C=self.C,
            dual=self.scale_.text,
            class_weight="balanced" if self.scale_.text else None,
            max_iter=MAX_ITERATIONS,
            random_state=self.random_state,
        ).fit(self.scale_(X), y)

    def _score(self, X: Matrix) -> Floats:
        margins = self.model_.decision_function(self.scale_(X))
        if margins.ndim == 1:
            margins = np.column_stack([-margins, margins]) / 2
        return np.asarray(softmax(LOG_ODDS_PER_MARGIN * margins, axis=1))


class Logistic(Learner):
    """Multinomial logistic regression. The ridge is light, but enough for more terms than documents."""

    def __init__(self, C: float = 30.0) -> None:
        self.C = C

    def _learn(self, X: Matrix, y: Ints, weights: Floats) -> None:
        self.scale_ = Scale(X)
        self.model_ = LogisticRegression(C=self.C, max_iter=MAX_ITERATIONS).fit(self.scale_(X), y)

    def _score(self, X: Matrix) -> Floats:
        return np.asarray(self.model_.predict_proba(self.scale_(X)))
