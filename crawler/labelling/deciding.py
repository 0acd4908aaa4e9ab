"""The model's probabilities, the user's labels and the links, put together."""

import numpy as np
import scipy.sparse as sp

from classify.names import Method
from classify.pages.calibration import Calibration
from classify.pages.learning import Learner
from crawler.campaign.config import OTHER, ClassifySettings
from crawler.labelling.corpus import Corpus
from crawler.labelling.training import Brief, Trained
from graph.deciding import Decisions, Route, decide, top_class
from graph.measures import in_degrees

LINKS_FOR_A_DESCRIPTION = 3
DESCRIBED_PAGES = (50, 1_500)
"""How many pages it takes to learn what links say of a page, and how many are enough."""
SURE_GRAPH = 0.7


def decisions_for(corpus: Corpus, brief: Brief, trained: Trained, settings: ClassifySettings) -> Decisions:
    found = decide(
        corpus.links, trained.probabilities, brief.labels, settings.liobc, settings.th1, settings.th2, corpus.vouching
    )
    blank = ~corpus.has_text & (found.routes != Route.LABEL)
    if blank.any():
        doubted = (found.routes == Route.NONE) | ((found.confidence < SURE_GRAPH) & (settings.liobc == "auto"))
        described = in_degrees(corpus.links) >= LINKS_FOR_A_DESCRIPTION
        _read_links(corpus, brief, trained, found, blank & doubted & described, described)
    if OTHER in brief.classes:  # that a page has no text does not make it off topic
        unread = blank & (found.classes == brief.classes.index(OTHER))
        found.shares[unread], found.confidence[unread], found.routes[unread] = 0, 0, Route.NONE
    return found


def _read_links(
    corpus: Corpus, brief: Brief, trained: Trained, found: Decisions, wanted: np.ndarray, described: np.ndarray
) -> None:
    """Classes pages without text by their URLs and what links to them say, as learned from the pages with text."""
    if not wanted.any() or trained.model is None or trained.sample is None or trained.matrix is None:
        return
    outside = sp.diags_array((~trained.model.features.own_columns).astype(np.float32), format="csr")
    classes = top_class(trained.probabilities[trained.sample])
    usable = np.flatnonzero(described[trained.sample] & (classes >= 0))
    teaching, checking = np.array_split(usable[: 2 * DESCRIBED_PAGES[1]], 2)
    if len(teaching) < DESCRIBED_PAGES[0] or len(np.unique(classes[teaching])) < 2:
        return
    X = trained.matrix @ outside
    if not X[teaching].nnz:
        return
    learner = Learner(len(brief.classes), Method(), brief.seed).fit(X[teaching], classes[teaching], tuned=False)
    learner.calibration = Calibration.fit(
        learner.scores(X[checking]), trained.probabilities[trained.sample[checking]].astype(float)
    )
    for rows in corpus.in_chunks(np.flatnonzero(wanted)):
        shares = learner.predict_proba(trained.model.matrix(corpus.pages(rows)) @ outside)
        found.shares[rows], found.confidence[rows], found.routes[rows] = shares, shares.max(axis=1), Route.MODEL
