"""Ensembles that average their members' probabilities: Bagging, Random Subspace and Dagging."""

from typing import Any, ClassVar

import numpy as np
from sklearn.ensemble import BaggingClassifier
from sklearn.utils import check_random_state

from classify.arrays import Floats, Ints, Matrix
from classify.ensembles.base import Ensemble

LEAST_ROWS_A_CLASS = 2


class Bagging(Ensemble):
    """Breiman (1996): each member sees a bootstrap sample of the rows."""

    _sampling: ClassVar[dict[str, Any]] = {"bootstrap": True}

    def _fit_members(self, X: Matrix, y: Ints) -> list[Any]:
        self.model_ = BaggingClassifier(
            self.estimator, self.n_estimators, random_state=self.random_state, **self._sampling
        )
        return list(self.model_.fit(X, y).estimators_)

    def _score(self, X: Matrix) -> Floats:
        return np.asarray(self.model_.predict_proba(X))


class RandomSubspace(Bagging):
    """Ho (1998): each member sees every row, and a random half of the features."""

    _sampling: ClassVar[dict[str, Any]] = {"bootstrap": False, "max_features": 0.5}


class Dagging(Ensemble):
    """Ting and Witten (1997): each member sees one of several disjoint, stratified parts of the rows.

    With few rows there are fewer parts, so that a part has two rows for each class, on average.
    """

    def _fit_members(self, X: Matrix, y: Ints) -> list[Any]:
        random = check_random_state(self.random_state)
        parts = max(1, min(self.n_estimators, len(y) // (LEAST_ROWS_A_CLASS * len(self.classes_))))
        by_class = np.lexsort((random.permutation(len(y)), y))
        dealt = [np.sort(by_class[part::parts]) for part in range(parts)]
        return [self._new_member(random).fit(X[rows], y[rows]) for rows in dealt]

    def _score(self, X: Matrix) -> Floats:
        scores = np.zeros((X.shape[0], len(self.classes_)))
        for member in self.estimators_:
            if hasattr(member, "predict_proba"):
                scores[:, member.classes_] += member.predict_proba(X)
            else:
                scores[np.arange(len(scores)), member.predict(X)] += 1
        return scores
