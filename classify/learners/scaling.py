"""Telling text from a numeric table, and putting each on the scale that distances and gradients need."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import StandardScaler, normalize

from classify.arrays import Floats, Matrix

FULLEST_SPARSE_TEXT = 0.75
"""A few selected terms may each be in most documents."""
FULLEST_DENSE_TEXT = 0.1
"""An array is a table unless it is emptier than indicator columns usually make one."""


def is_text(X: Matrix) -> bool:
    """Whether zeros are so common that they mean "absent" and the columns share one unit."""
    cells = X.shape[0] * X.shape[1]
    if sparse.issparse(X):
        return bool(X.nnz < FULLEST_SPARSE_TEXT * cells)
    return bool(np.count_nonzero(X) < FULLEST_DENSE_TEXT * cells)


def dense(X: Matrix) -> Floats:
    return np.asarray(X.toarray() if sparse.issparse(X) else X)


class Scale:
    """Documents to unit length, still sparse; a table's columns by `scaler`, which standardises by default."""

    def __init__(self, X: Matrix, scaler: Any = None) -> None:
        self.text = is_text(X)
        self._columns: Any = None if self.text else (scaler or StandardScaler()).fit(dense(X))

    def __call__(self, X: Matrix) -> Matrix:
        return normalize(sparse.csr_array(X)) if self.text else self._columns.transform(dense(X))
