from math import hypot, log

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from classify.weighting import SCHEMES, TermWeighting

COUNTS = np.array([[3, 4, 0], [0, 4, 0], [0, 0, 2], [0, 0, 0]])
FIRST_ROWS = {
    "binary": [1, 1],
    "tf": [0.6, 0.8],
    "df": [1 / 4, 2 / 4],
    "tfidf": [0.6 * (log(4) + 1), 0.8 * (log(2) + 1)],
    "glasgow": [log(4) / log(2) * (log(4) + 1), log(5) / log(2) * (log(2) + 1)],
    "entropy": [1 + log(3), (1 + log(4)) / 2],
    "cosine": np.array([3 * log(4), 4 * log(2)]) / hypot(3 * log(4), 4 * log(2)),
}


@pytest.mark.parametrize("scheme", FIRST_ROWS)
def test_formulae(scheme):
    assert TermWeighting(scheme).fit_transform(COUNTS)[0] == pytest.approx([*FIRST_ROWS[scheme], 0])


def test_logtfidf_is_scikit_learns():
    expected = TfidfTransformer(sublinear_tf=True, smooth_idf=False).fit_transform(COUNTS).toarray()
    np.testing.assert_allclose(TermWeighting("logtfidf").fit_transform(COUNTS), expected)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_signs_sparseness_and_unseen_terms(scheme):
    weighting = TermWeighting(scheme).fit(COUNTS[:2])
    weights = weighting.transform(COUNTS)
    assert np.isfinite(weights).all()
    assert not weights[:, 2].any()
    np.testing.assert_allclose(weighting.transform(sparse.csr_array(-COUNTS)).toarray(), -weights)
