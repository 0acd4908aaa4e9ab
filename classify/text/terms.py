"""A document as counts of hashed terms, with the zones in which each appears."""

from dataclasses import dataclass
from enum import IntFlag
from typing import Self

import numpy as np
from numpy.typing import NDArray

TERM_BITS = 22
"""Term ids are below 2**TERM_BITS. They are stored, so the hash is part of the format."""


class Zone(IntFlag):
    BODY = 1
    """Anywhere outside navigation, headers and footers."""
    TITLE = 2
    META = 4
    HEADING = 8
    BOLD = 16
    LIST = 32
    CAPTION = 64
    IMAGE = 128
    LINK = 256


@dataclass(slots=True)
class Terms:
    """Lower-cased, stemmed words. A number is replaced by its shape, so 537 and 302 are one term."""

    ids: NDArray[np.uint32]
    """Distinct and sorted."""
    counts: NDArray[np.uint8]
    """Occurrences of each, stopping at 255."""
    zones: NDArray[np.uint16]
    """The `Zone` flags of each; 0 for a term found only in navigation."""
    lead: NDArray[np.uint32]
    """The first few hundred terms in reading order, title first, for word pairs and position."""

    def pack(self) -> bytes:
        raise NotImplementedError

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        raise NotImplementedError
