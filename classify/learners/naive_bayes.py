"""Naive Bayes: multinomial on text, Gaussian on a table."""

import numpy as np
from scipy import sparse
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.preprocessing import StandardScaler

from classify.arrays import Floats, Ints, Matrix
from classify.learners.base import WeightedLearner
from classify.learners.scaling import dense, is_text

VARIANCE_FLOOR = 0.01
"""As a share of the column's variance. Without it, a column that is constant in one class would veto all others."""


class NaiveBayes(WeightedLearner):
    """`alpha` is the pseudo-count of each term in each class.

    Counts are used as they are. Weights that average less than 1, such as TF-IDF, are scaled up to average 1,
    or the pseudo-counts and the priors would drown them.
    """

    def __init__(self, alpha: float = 1.0) -> None:
        self.alpha = alpha

    def _learn(self, X: Matrix, y: Ints, weights: Floats) -> None:
        self.text_ = is_text(X)
        if self.text_:
            sizes = abs(sparse.csr_array(X))
            self.signed_ = bool(X.min() < 0)
            self.unit_ = min(1.0, (weights @ sizes).sum() / (weights @ np.diff(sizes.indptr))) if sizes.nnz else 1.0
            self.model_ = MultinomialNB(alpha=self.alpha).fit(self._prepared(X), y, weights)
        else:
            self.scaler_ = StandardScaler().fit(dense(X), sample_weight=weights)
            self.model_ = GaussianNB(var_smoothing=0).fit(self._prepared(X), y, weights)
            self.model_.var_ += VARIANCE_FLOOR

    def _score(self, X: Matrix) -> Floats:
        return np.asarray(self.model_.predict_proba(self._prepared(X)))

    def _prepared(self, X: Matrix) -> Matrix:
        if not self.text_:
            return self.scaler_.transform(dense(X))
        counts = sparse.csr_array(X) / self.unit_
        # A negative value, as from signed hashing, counts as a term of its own.
        return (sparse.hstack([counts, -counts], format="csr") if self.signed_ else counts).maximum(0)
