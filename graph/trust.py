"""LIOBC's `auto`: followers inherit only from leaders that have earned it.

Everything links to "United States", and students link to courses, so a leader is trusted only if its *other*
followers mostly share its class. Pages are then ranked by how strongly their leaders' followers point to one class,
and the graph decides as many as it can before the model expects that to cost accuracy.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from graph.measures import in_degrees, link_sources, with_values

NO_CLASS = -1
TRUST = 0.5
PRIOR_FOLLOWERS = 2.0
"""Each leader starts with so many imagined followers of the usual classes, so that two real ones prove little."""
ACCEPTED_LOSS = 0.003
"""Of accuracy over all pages, as the model expects it. The true loss is less, since the graph is often the one right."""
STRENGTHS = np.arange(12, 0.9, -0.25)
"""The cuts that are tried, in log odds. They are coarse, so that no one page's prediction moves the cut."""
SITE_WIDE_SHARE, SITE_WIDE_PAGES = 0.6, 20
LINKS_AT_ONCE = 2**23


@dataclass(frozen=True)
class Vouching:
    """What tells a real recommendation from a menu or a link farm. Each part is optional."""

    sites: NDArray[np.integer] | None = None
    """A small number for each page's site."""
    copies: NDArray[np.bool_] | None = None
    """Which pages are duplicates."""
    in_content: NDArray[np.bool_] | None = None
    """For each stored link of the matrix, whether it stands outside navigation."""

    def without_copies(self, links: sp.csr_array) -> sp.csr_array:
        if self.copies is None or not self.copies.any():
            return links
        return with_values(links, links.data * ~(self.copies[link_sources(links)] | self.copies[links.indices]))

    def content_links(self, links: sp.csr_array) -> sp.csr_array:
        """Less navigation, marked up or not: a link that most of a site carries is a menu."""
        kept = np.ones(links.nnz, np.bool_) if self.in_content is None else self.in_content.copy()
        sites = np.zeros(links.shape[0], np.int32) if self.sites is None else self.sites
        size = np.bincount(sites)[sites][link_sources(links)]
        kept &= (size < SITE_WIDE_PAGES) | (_alike_links(links, sites) < SITE_WIDE_SHARE * size)
        return with_values(links, links.data * kept)

    def weights(self, links: sp.csr_array) -> NDArray[np.float32]:
        """Copies vouch for nothing, and all the pages of another site vouch as one."""
        sources, weights = link_sources(links), np.ones(links.nnz, np.float32)
        if self.sites is not None:
            foreign = self.sites[sources] != self.sites[links.indices]
            weights[foreign] /= _alike_links(links, self.sites)[foreign]
        return weights if self.copies is None else weights * ~self.copies[sources]


def _alike_links(links: sp.csr_array, sites: NDArray[np.integer]) -> NDArray[np.int32]:
    """For each link, how many pages of its source's site link to its target."""
    if not links.nnz or sites.min() == sites.max():
        return in_degrees(links).astype(np.int32)[links.indices]
    pairs = sites[link_sources(links)].astype(np.int64) * links.shape[0] + links.indices
    order = pairs.argsort()
    pairs.sort()
    runs = np.diff(np.flatnonzero(np.r_[True, pairs[1:] != pairs[:-1], True])).astype(np.int32)
    counts = np.empty(links.nnz, np.int32)
    counts[order] = runs.repeat(runs)
    return counts


class Following(NamedTuple):
    th1: int
    th2: int
    votes: NDArray[np.float32]
    deciding: sp.csr_array
    confidence: NDArray[np.float32]


class _Opinion(NamedTuple):
    """What each page's leaders say of it."""

    classes: NDArray[np.intp]
    strength: NDArray[np.float32]
    trusted_links: NDArray[np.float64]
    """To trusted leaders of that class; `contrary_links` is to trusted leaders of others."""
    contrary_links: NDArray[np.float64]


class _Standing:
    """For each link to a possible leader, the classes of that leader's other followers."""

    def __init__(self, links: sp.csr_array, probabilities: NDArray[np.float32], vouching: Vouching) -> None:
        self.links, self.sources, self._probabilities = links, link_sources(links), probabilities
        known = probabilities.any(axis=1)
        self.classes = np.where(known, probabilities.argmax(axis=1), NO_CLASS)
        self._prior = (probabilities.sum(axis=0) + 1) / (known.sum() + probabilities.shape[1])
        self._weights = vouching.weights(links)
        self._followers = sp.csr_array((self._weights, links.indices, links.indptr), links.shape).T @ probabilities
        self._followers += PRIOR_FOLLOWERS * self._prior + probabilities

    def hear(self, leading: NDArray[np.bool_], asking: NDArray[np.bool_]) -> tuple[_Opinion, NDArray[np.intp]]:
        """The opinions of the asking pages' leaders, and the links to those leaders."""
        size, class_count = self._probabilities.shape
        heard = np.flatnonzero((leading & (self.classes != NO_CLASS))[self.links.indices] & asking[self.sources])
        evidence, trusted = np.zeros((size, class_count), np.float32), [heard[:0]]
        for chunk in np.array_split(heard, 1 + len(heard) * class_count // LINKS_AT_ONCE):
            pages, leaders = self.sources[chunk], self.links.indices[chunk]
            others = self._followers[leaders] - self._weights[chunk, None] * self._probabilities[pages]
            others /= others.sum(axis=1, keepdims=True)
            own = others[np.arange(len(chunk)), self.classes[leaders]]
            trusted.append(chunk[own > np.maximum(TRUST, self._prior[self.classes[leaders]])])
            for number, odds in enumerate(np.log(np.maximum(others, 1e-6) / self._prior).T):
                evidence[:, number] += np.bincount(pages, odds, size)
        # Leaders of one page are far from independent witnesses.
        evidence /= np.sqrt(np.maximum(np.bincount(self.sources[heard], minlength=size), 1))[:, None]
        evidence += np.log(self._prior) / 2
        classes, links = evidence.argmax(axis=1), np.concatenate(trusted)
        best = np.sort(evidence, axis=1)[:, -2:]
        agrees = self.classes[self.links.indices[links]] == classes[self.sources[links]]
        counts = (np.bincount(self.sources[links], self.links.data[links] * which, size) for which in (agrees, ~agrees))
        return _Opinion(classes, best[:, -1] - best[:, 0], *counts), heard


def follow(
    links: sp.csr_array,
    probabilities: NDArray[np.float32],
    labelled: NDArray[np.bool_],
    inbound: NDArray[np.intp],
    th1_choices: Sequence[int],
    th2_choices: Sequence[int],
    vouching: Vouching,
) -> Following:
    """With the thresholds that let the graph decide most pages."""
    size, class_count = probabilities.shape
    content = vouching.content_links(links)
    standing = _Standing(with_values(content, content.data * (inbound > min(th1_choices))[content.indices]), probabilities, vouching)
    judged = probabilities.any(axis=1)
    best = None
    for th1 in th1_choices:
        leading = inbound > th1
        opinion, heard = standing.hear(leading, ~leading | ~judged)
        expected = probabilities[np.arange(size), opinion.classes]
        for th2 in th2_choices:
            eligible = judged & (opinion.trusted_links > th2) & (opinion.contrary_links == 0)
            loss = probabilities.max(axis=1) - expected
            decided = _affordable(opinion.strength, eligible, loss, ACCEPTED_LOSS * judged.sum()) & ~labelled
            if best is None or decided.sum() > best[0].sum():
                best = decided, th1, th2, opinion, heard, expected, ~leading & judged
    assert best is not None
    decided, th1, th2, opinion, heard, expected, witnesses = best
    agreeing = heard[standing.classes[standing.links.indices[heard]] == opinion.classes[standing.sources[heard]]]
    values = np.zeros(standing.links.nnz, np.float32)
    values[agreeing] = 1
    deciding = with_values(standing.links, values)
    led = np.diff(deciding.indptr) > 0
    # A page without text has nothing to lose, so it follows its leaders however weakly they point.
    outbound = np.bincount(standing.sources[heard], standing.links.data[heard], size)
    decided |= ~judged & led & (outbound > (th2 if len(th2_choices) == 1 else 0))
    votes = (decided[:, None] & (opinion.classes[:, None] == np.arange(class_count))).astype(np.float32)
    return Following(th1, th2, votes, deciding, _confidence(opinion.strength, expected, witnesses & led))


def _affordable(
    strength: NDArray[np.float32], eligible: NDArray[np.bool_], loss: NDArray[np.float32], allowance: float
) -> NDArray[np.bool_]:
    strengths, losses = strength[eligible], loss[eligible]
    cuts = [cut for cut in STRENGTHS if losses[strengths >= cut].sum() <= allowance]
    return eligible & (strength >= min(cuts, default=np.inf))


def _confidence(
    strength: NDArray[np.float32], expected: NDArray[np.float32], witnesses: NDArray[np.bool_]
) -> NDArray[np.float32]:
    """How often the model expects the leaders to be right, on pages where they point as strongly."""
    bins = np.minimum(2 * strength, 12).astype(np.intp)
    right, total = (np.bincount(bins[witnesses], weights, 13)[bins] for weights in (expected[witnesses], None))
    return np.asarray((right + 1 / (1 + np.exp(-strength))) / (total + 1), np.float32)
