"""The form that every format is read into: one string, with marks where zones and links begin and end.

A mark is NUL and a control character. No parser lets NUL through, so a page cannot forge one.
"""

import re
from dataclasses import dataclass, field
from enum import IntEnum

from crawler.limits import TEXT_LENGTH

_MARK = re.compile(r"\x00.", re.DOTALL)
_UNPRINTABLE = re.compile(r"\x00.?|[\x01-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", re.DOTALL)


class Span(IntEnum):
    TITLE = 0
    META = 1
    HEADING = 2
    BOLD = 3
    LIST = 4
    CAPTION = 5
    IMAGE = 6
    LINK = 7
    NAVIGATION = 8
    NOSCRIPT = 9
    MAIN = 10

    @property
    def opening(self) -> str:
        return f"\0{2 * self + 2:c}"

    @property
    def closing(self) -> str:
        return f"\0{2 * self + 3:c}"

    def around(self, text: str) -> str:
        return self.opening + text.replace("\0", " ") + self.closing


def tidy(text: str, length: int | None = None) -> str:
    """One line that any database or file can hold: no marks, control characters or lone surrogates."""
    line = " ".join(text.split())
    if not line.isprintable():
        line = " ".join(_UNPRINTABLE.sub(" ", text).split())
    return line[:length]


@dataclass(slots=True)
class Document:
    text: str = ""
    title: str = ""
    encoding: str = ""
    language: str = ""
    """As declared."""
    hrefs: list[str] = field(default_factory=list)
    """One for each LINK span, in order."""
    rels: dict[int, str] = field(default_factory=dict)
    """By position in `hrefs`, for the links that have one."""
    frames: list[int] = field(default_factory=list)
    """Positions in `hrefs`."""
    base: str | None = None
    canonical: str | None = None
    refresh: str | None = None
    listings: list[str] = field(default_factory=list)
    robots: list[str] = field(default_factory=list)
    """The content of each robots meta tag that applies to us."""
    is_listing: bool = False
    has_script: bool = False
    asks_password: bool = False

    def bounded_text(self) -> str:
        """The text up to its limit, and only the marks of the rest."""
        if len(self.text) <= TEXT_LENGTH:
            return self.text
        kept = self.text[:TEXT_LENGTH].removesuffix("\0")
        return kept + "".join(_MARK.findall(self.text, len(kept)))


class UnreadableError(Exception):
    """A body that cannot be read; `outcome` says why."""

    def __init__(self, outcome: str) -> None:
        super().__init__(outcome)
        self.outcome = outcome
