"""Labelled documents as a matrix of terms, tagged terms or purpose features."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from classify.arrays import Matrix
from classify.evaluation import Dataset
from classify.hef import HEF_WEIGHT
from classify.purpose import FEATURE_NAMES, PurposeFeatures
from classify.text import Terms, Zone, term_ids
from crawler.errors import UserError
from crawler.reading import read_page, sections, term_names

TEXT_WEIGHTING = "logtfidf"
HIGH_END = Zone.TITLE | Zone.META | Zone.HEADING | Zone.CAPTION | Zone.IMAGE | Zone.LINK
TAGS = {"title": Zone.TITLE, "heading": Zone.HEADING, "bold": Zone.BOLD, "list": Zone.LIST, "anchor": Zone.LINK}
"""The five of James Raj et al. (2016)."""
MARKED_UP = Zone.HEADING | Zone.BOLD | Zone.LIST
"""Plain text has none of these, and is read as words even if tags are asked for."""
NOWHERE = "http://document.invalid/"
"""The reader wants a URL to resolve links against. Nothing is fetched."""


class Document(NamedTuple):
    body: bytes
    content_type: str

    @property
    def response(self) -> tuple[str, bytes, dict[str, str]]:
        return NOWHERE, self.body, {"content-type": self.content_type}


@dataclass
class Documents:
    is_text: ClassVar[bool] = True
    name: str
    documents: Sequence[Document]
    labels: NDArray[np.str_]
    sites: NDArray[np.str_] | None = None

    def dataset(self, features: str | None = None, named: bool = False) -> Dataset:
        if features == "purpose":
            table = PurposeFeatures().transform(sections(*document.response) for document in self.documents)
            return Dataset(self.name, table, self.labels, FEATURE_NAMES, self.sites)
        counts = np.concatenate([terms.counts for terms in self._terms]).astype(np.float64)
        zones = np.concatenate([terms.zones for terms in self._terms])
        if features in ("words", "tags"):
            zones[np.isin(self._ids, term_ids(" ".join(ENGLISH_STOP_WORDS), "en"))] = 0
        if not zones.any():
            raise UserError(f"{self.name} has no words to learn from")
        if features == "tags" and (zones & MARKED_UP).any():
            blocks = {f"{tag}:": counts * (zones & zone != 0) for tag, zone in TAGS.items()}
        else:
            boost = HEF_WEIGHT if features in (None, "hef") else 1.0
            blocks = {"": counts * np.where(zones & HIGH_END, boost, zones != 0)}
        matrices, ids = zip(*map(self._matrix, blocks.values()), strict=True)
        names = None
        if named:
            words = {term: word for document in self.documents for term, word in term_names(*document.response).items()}
            names = [
                tag + words.get(term, f"#{term}") for tag, terms in zip(blocks, ids, strict=True) for term in terms
            ]
        return Dataset(self.name, sparse.hstack(matrices, format="csr"), self.labels, names, self.sites, TEXT_WEIGHTING)

    @cached_property
    def _terms(self) -> list[Terms]:
        return [read_page(*document.response).terms for document in self.documents]

    @cached_property
    def _ids(self) -> NDArray[np.uint32]:
        return np.concatenate([terms.ids for terms in self._terms])

    def _matrix(self, values: NDArray[np.float64]) -> tuple[Matrix, list[int]]:
        """A column for each term that has a value anywhere, and the terms' ids."""
        present = values != 0
        rows = np.repeat(np.arange(len(self._terms)), [len(terms.ids) for terms in self._terms])[present]
        ids, columns = np.unique(self._ids[present], return_inverse=True)
        places = rows.astype(np.int32), columns.astype(np.int32)
        return sparse.csr_array((values[present], places), shape=(len(self._terms), len(ids))), ids.tolist()
