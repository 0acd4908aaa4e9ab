"""What the crawl tells the frontier, and what it hears back."""

from dataclasses import dataclass

from classify.text.terms import Terms
from crawler.reading.page import Cues


@dataclass(slots=True)
class Candidate:
    """A URL that may be fetched."""

    key: int
    url: str
    host: int
    site: int
    depth: int
    score: float = 0.0
    evidence: bytes = b""
    """What the frontier knew of it when last saved; empty for a new URL."""


@dataclass(slots=True)
class Visit:
    """A page that was read, in this run or an earlier one."""

    key: int
    url: str
    host: int
    site: int
    title: str
    language: str
    terms: Terms
    cues: Cues
    anchors: list[str]
    """The text of each link in `cues`; may be empty for a page read back from the database."""
    seed: bool = False
    label: str | None = None
    """The user's own class for it, from the labels file or a topic's examples."""
    duplicate: bool = False
    listing: bool = False
    """A sitemap or feed: it supplies links but has no topic."""


@dataclass(slots=True)
class Verdict:
    """The steering model's first opinion of a page. The final labelling replaces it."""

    topic: str | None
    """A topic's name, "other", or None if the page has no text."""
    confidence: float


def explain_evidence(evidence: bytes) -> dict[str, float]:
    """A saved score, by signal."""
    return {}
