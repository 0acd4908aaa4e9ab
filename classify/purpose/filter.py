"""A yes-or-no judgement of pages by their purpose, learned from examples."""

from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from classify.arrays import Floats, Mask
from classify.purpose.entities import EntityExtractor
from classify.purpose.features import PurposeFeatures
from classify.purpose.sections import Page

INVERSE_PENALTY = 0.1
"""Strong, because the features repeat each other and users label few pages."""


class PurposeFilter(ClassifierMixin, BaseEstimator):
    """Learns which pages suit a purpose, such as teaching. A page is HTML, plain text or `Sections`.

    The default `model` is a logistic regression, which works from one example of each kind. For the paper's own,
    which needs hundreds, pass `classify.registry.build(*PRESETS["panel"])`.

    >>> lesson = "<h1>Photosynthesis</h1>Photosynthesis is the conversion of radiation into chemical energy."
    >>> shop = "<h1>Sale</h1>Buy now at Joe Bloggs Ltd in Leeds!"
    >>> purpose = PurposeFilter().fit([lesson, shop], [True, False])
    >>> purpose.predict(["<h1>Respiration</h1>Respiration is the oxidation of organic molecules."]).tolist()
    [True]
    """

    def __init__(self, model: BaseEstimator | None = None, extractor: EntityExtractor | None = None) -> None:
        self.model = model
        self.extractor = extractor

    def fit(self, X: Iterable[Page], y: ArrayLike) -> Self:
        """`y` is true for each suitable page."""
        self.classes_ = np.unique(np.asarray(y))
        if self.classes_.tolist() != [False, True]:
            raise ValueError("a purpose needs at least one suitable page (true) and one unsuitable page (false)")
        model = self.model
        if model is None:
            logistic = LogisticRegression(C=INVERSE_PENALTY, class_weight="balanced", max_iter=1_000)
            model = make_pipeline(FunctionTransformer(np.sqrt), StandardScaler(), logistic)
        self.model_ = make_pipeline(PurposeFeatures(self.extractor), clone(model)).fit(X, y)
        return self

    def predict_proba(self, X: Iterable[Page]) -> Floats:
        check_is_fitted(self)
        features = self.model_[0].transform(X)
        return np.asarray(self.model_[-1].predict_proba(features)) if len(features) else np.empty((0, 2))

    def suitability(self, X: Iterable[Page]) -> Floats:
        """The probability that each page is suitable."""
        return self.predict_proba(X)[:, 1]

    def predict(self, X: Iterable[Page]) -> Mask:
        return self.suitability(X) > 0.5

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        tags.classifier_tags.multi_class = False
        return tags
