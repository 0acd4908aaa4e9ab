"""What a robots.txt file allows (RFC 9309)."""

import re
from dataclasses import dataclass
from typing import Self

from protego import Protego

from crawler.limits import ROBOTS_BYTES
from crawler.reading.urls import resolve

PRODUCT_TOKEN = "linkscent"

_LINE_END = re.compile(r"\r\n?|\n")
_RULE = re.compile(r"^\s*di[a-z]+[:\s]+[^\s#:]", re.IGNORECASE | re.MULTILINE)  # Disallow, however misspelt
# A group's name ends with its token: "Linkscent/1.0" names us.
_AGENT = re.compile(r"^(\s*user[- ]?agent\s*:\s*(?:[a-z_-]+|\*(?=\s))).*", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Robots:
    delay: float | None
    """Seconds between requests, from Crawl-delay or Request-rate; None if it asks for neither."""
    sitemaps: list[str]
    _rules: Protego | None
    _token: str

    @classmethod
    def parse(cls, text: str, token: str = PRODUCT_TOKEN, *, url: str | None = None) -> Self:
        """Read the rules for `token`. Given the file's own `url`, relative sitemaps are understood too."""
        lines = _LINE_END.split(text[:ROBOTS_BYTES].lstrip("\ufeff\ufffd"))
        if len(text) > ROBOTS_BYTES:
            lines.pop()  # half a rule would match more than was meant
        text = "\n".join(_AGENT.sub(r"\1", line.strip()) for line in lines if line.strip())
        rules = Protego.parse(text)
        delay, rate = rules.crawl_delay(token), rules.request_rate(token)
        if delay is None and rate is not None:
            delay = min(rate.seconds, 2**32) / rate.requests
        sitemaps = dict.fromkeys(resolve(sitemap, url) for sitemap in rules.sitemaps)
        return cls(delay, [sitemap for sitemap in sitemaps if sitemap], rules if _RULE.search(text) else None, token)

    def allows(self, url: str) -> bool:
        return self._rules is None or self._rules.can_fetch(url, self._token)
