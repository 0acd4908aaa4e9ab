"""A campaign's stored pages as arrays. They are in order of key, so the order of fetching plays no part."""

import copy
from collections.abc import Iterator
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from classify.pages.blocks import INBOUND, WIDTH, Pages, text_block
from classify.text import Terms
from crawler.reading.page import Cues, Place, TermRows
from crawler.reading.urls import hash_name
from graph.measures import in_degrees, link_matrix
from graph.trust import Vouching
from storage import labelling as stored
from storage.database import Database

Rows = NDArray[np.intp]

PAGES_AT_ONCE = 2_000
DESCRIBING_LINKS, LINKS_A_PAGE = 1_500_000, (2, 60)
"""About how many links' words describe their targets: in all, and for each page at the least and the most."""


class Corpus:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._packed: dict[int, bytes] = {}
        rows = sorted((tuple(row) for chunk in stored.stored_pages(database) for row in chunk), key=lambda row: row[1])
        numbers, keys, self.urls, sites, self.titles, self.languages, words, originals = (
            zip(*rows, strict=True) if rows else [()] * 8
        )
        self.numbers, self.keys = np.array(numbers, np.int64), np.array(keys, np.int64)
        self.has_text = np.array(words, np.int64) > 0
        self.copies = np.array([original is not None for original in originals], np.bool_)
        numbered: dict[str, int] = {}
        self.sites = np.array([numbered.setdefault(site or "", len(numbered)) for site in sites], np.int32)
        self._site_hashes = np.array([hash_name(site) for site in numbered], np.int64)[self.sites]
        self.index = stored.PageIndex(database, self.keys)
        self.links, self.vouching = self._read_links()

    def __len__(self) -> int:
        return len(self.keys)

    def _read_links(self) -> tuple[sp.csr_array, Vouching]:
        sources, targets, counts, places = stored.link_arrays(self.database, self.index)
        # The place rides in the lowest bit, so that it stays with its link when the matrix sorts them.
        links = link_matrix(sources, targets, 2 * counts + (places & np.uint8(Place.CONTENT) != 0), len(self))
        in_content = (links.data & 1).astype(np.bool_)
        links.data >>= 1
        return links, Vouching(self.sites, self.copies, in_content)

    def pages(self, rows: Rows) -> Pages:
        numbers = self.numbers[rows].tolist()
        packed = self._packed or stored.packed_terms(self.database, sorted(numbers))
        anchors, nearby, linking, titles = self._inbound
        inbound = dict(zip(INBOUND, (anchors[rows], nearby[rows], linking[rows] @ titles), strict=True))
        terms = Terms.unpack_all(packed[number] for number in numbers)
        return Pages(terms, [self.urls[row] for row in rows], self._site_hashes[rows], inbound)

    def detached(self) -> "Corpus":
        """A copy that holds all its terms, for processes that cannot reach the database."""
        twin = copy.copy(self)
        twin._packed, twin._inbound = stored.packed_terms(self.database, self.numbers.tolist()), self._inbound
        del twin.database
        return twin

    def in_chunks(self, rows: Rows) -> Iterator[Rows]:
        """In the order of storing, which reads the database straight through."""
        rows = rows[np.argsort(self.numbers[rows])]
        return (rows[start : start + PAGES_AT_ONCE] for start in range(0, len(rows), PAGES_AT_ONCE))

    @cached_property
    def _inbound(self) -> tuple[sp.csr_array, ...]:
        """For each page: the anchors of links to it, the text round them, and the pages they are on; all titles."""
        size, inbound = len(self), np.maximum(in_degrees(self.links), 1)
        most = int(np.clip(DESCRIBING_LINKS // size, *LINKS_A_PAGE))
        found: tuple[list[tuple[NDArray[np.int32], NDArray[np.int32]]], ...] = ([], [], [])
        for chunk in stored.packed_cues(self.database):
            cues = Cues.unpack_all(packed for _, packed, _ in chunk)
            keys = np.concatenate([page.keys for page in cues])
            sources = self.index.positions([key for key, _, _ in chunk]).repeat([len(page.keys) for page in cues])
            targets = self.index.positions(keys)
            lot = (keys * 31 + self.keys[sources]) % inbound[targets]  # the same links are drawn on every run
            kept = (targets != stored.NOWHERE) & (sources != stored.NOWHERE) & (targets != sources)
            kept &= (lot < most) & ~self.copies[sources]
            found[0].append(_terms_of([page.anchors for page in cues], targets, kept))
            found[1].append(_terms_of([page.nearby for page in cues], targets, kept))
            found[2].append((targets[kept], sources[kept]))
        matrices = [_counted(parts, (size, width)) for parts, width in zip(found, (WIDTH, WIDTH, size), strict=True)]
        titles = (self.titles[start : start + PAGES_AT_ONCE] for start in range(0, size, PAGES_AT_ONCE))
        return (*matrices, sp.vstack([text_block(texts, len(texts)) for texts in titles], format="csr"))


def _terms_of(
    rows: list[TermRows], targets: NDArray[np.int32], kept: NDArray[np.bool_]
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    sizes = np.concatenate([page.starts[1:] - page.starts[:-1] for page in rows])
    ids = np.concatenate([page.ids for page in rows])
    return targets[kept].repeat(sizes[kept]), ids[kept.repeat(sizes)].astype(np.int32)


def _counted(parts: list[tuple[NDArray[np.int32], NDArray[np.int32]]], shape: tuple[int, int]) -> sp.csr_array:
    rows, columns = (np.concatenate(side) for side in zip(*parts, strict=True))
    parts.clear()
    return sp.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)
