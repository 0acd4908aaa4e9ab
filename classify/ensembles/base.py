"""What the ensembles share."""

from typing import Any

import numpy as np
from sklearn.base import MetaEstimatorMixin, clone

from classify.arrays import Floats, Ints, Matrix
from classify.learners.base import Learner, Seed

LARGEST_SEED = 2**31 - 1


class Ensemble(MetaEstimatorMixin, Learner):
    """Up to `n_estimators` copies of `estimator`, each fitted to its own view of the data, in `estimators_`."""

    estimators_: list[Any]

    def __init__(self, estimator: Any, n_estimators: int = 10, random_state: Seed = None) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.random_state = random_state

    def _learn(self, X: Matrix, y: Ints, weights: Floats) -> None:
        if self.n_estimators < 1:
            raise ValueError(f"n_estimators must be at least 1, not {self.n_estimators}")
        self.estimators_ = self._fit_members(X, y)

    def _fit_members(self, X: Matrix, y: Ints) -> list[Any]:
        raise NotImplementedError

    def _new_member(self, random: np.random.RandomState) -> Any:
        member = clone(self.estimator)
        seeds = [name for name in member.get_params() if name.rpartition("__")[2] == "random_state"]
        return member.set_params(**{name: random.randint(LARGEST_SEED) for name in seeds})
