"""The main text, date and author of one stored page. Only worker processes import this."""

import logging
import re
from functools import cache

from trafilatura import bare_extraction
from trafilatura.core import determine_returnstring
from trafilatura.settings import Document, Extractor
from w3lib.encoding import html_to_unicode

from crawler.export.bylines import byline
from crawler.reading.media import Format, format_of
from storage.compression import decompress

NOTICE_CHARACTERS = 30_000  # the longest list every vendor
NOTICE_SHARE = 0.5
_COOKIES = re.compile(r"cookie|cooki[ae]|куки|çerez|ciastecz|eväste|süti|クッキー|쿠키|personal data|your privacy")
_CONSENT = re.compile(
    r"accept|consent|agree|opt.out|privacy|akzept|zustimm|einwillig|datenschutz|acept|aceit|accett|privacid|akkoord"
    r"|toestemming|akcept|zgod|souhlas|samtyck|godkänn|hyväks|elfogad|kabul|соглас|принять|同意|동의"
)

logging.getLogger("trafilatura").disabled = True


def extract(url: str, stored: bytes, content_type: str, encoding: str, style: str) -> dict[str, str | None]:
    """`style` is one of trafilatura's formats, "txt" or "markdown", or "visible" for all that a reader sees."""
    body = decompress(stored)
    date = author = text = None
    if style != "visible" and format_of(content_type, body) is Format.HTML:
        html = html_to_unicode(f"charset={encoding}", body)[1]  # a str, so it is never taken for a URL or a file
        try:
            text = _main_text(html, style)
            date, author = byline(html, url)
        except (RecursionError, MemoryError):
            pass
    if text and not is_consent_notice(text):
        return {"date": date, "author": author, "text_from": "trafilatura", "text": text}
    from crawler.reading import visible_text

    return {"date": date, "author": author, "text_from": "visible", "text": visible_text(body, content_type, encoding)}


@cache
def _options(style: str) -> Extractor:
    return Extractor(output_format=style)


def _main_text(html: str, style: str) -> str | None:
    document = bare_extraction(html, options=_options(style))
    return determine_returnstring(document, _options(style)) if isinstance(document, Document) else None


def is_consent_notice(text: str) -> bool:
    """Mostly about cookies, and asking for agreement. A mistake costs little: the visible text holds the main text."""
    if len(text) > NOTICE_CHARACTERS or not (_COOKIES.search(text := text.lower()) and _CONSENT.search(text)):
        return False
    about_it = sum(len(line) for line in text.splitlines() if _COOKIES.search(line) or _CONSENT.search(line))
    return about_it > NOTICE_SHARE * len(text)
