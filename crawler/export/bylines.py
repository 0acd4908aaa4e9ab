"""A page's date and author.

trafilatura's search for them adds a third to the cost of a page, most of it in copying and walking the whole tree.
So lexbor picks out the few elements that could hold them, and trafilatura reads only those.
"""

import re
from html import escape

from selectolax.lexbor import LexborHTMLParser, LexborNode
from trafilatura.metadata import extract_metadata

ELEMENT_CHARACTERS = 3_000  # a longer one is a wrapper, not a byline
MOST_ELEMENTS = 40
_WORDS = (
    "auth",
    "byl",
    "writer",
    "username",
    "date",
    "datum",
    "time",
    "publi",
    "posted",
    "created",
    "meta",
    "submitted",
)
_CANDIDATES = ", ".join(
    [
        *(f"[class*={word} i]" for word in _WORDS),
        *(f"[id*={word} i]" for word in _WORDS[:7]),
        "time, abbr, author, [rel=author], [itemprop*=author], [itemprop*=date]",
    ]
)
_DECLARATIONS = ", ".join(
    [
        *(f"meta[{name}*={word} i]" for name in ("name", "property", "itemprop") for word in ("auth", "creat", "date")),
        *(f"meta[{name}*={word} i]" for name in ("name", "property") for word in ("time", "byl", "pub", "issued")),
        "script[type*=json]",
    ]
)
_YEAR = re.compile(r"(?:19|20)\d\d")
_STATED_DATES_ONLY = {"extensive_search": False}  # the extensive search takes a copyright year for a date


def byline(html: str, url: str) -> tuple[str | None, str | None]:
    tree = LexborHTMLParser(html)
    head = "".join(node.html or "" for node in tree.css(_DECLARATIONS))
    taken: dict[int, str] = {}
    for node in tree.css(_CANDIDATES)[: MOST_ELEMENTS * 2]:
        if len(taken) < MOST_ELEMENTS and (placed := _in_its_place(node, taken)):
            taken[node.mem_id] = placed
    if not (head or taken or _YEAR.search(url.partition("://")[2].partition("/")[2])):
        return None, None
    excerpt = f"<html><head>{head}</head><body><div>{''.join(taken.values())}</div></body></html>"
    found = extract_metadata(excerpt, url, _STATED_DATES_ONLY)
    return found.date, found.author


def _in_its_place(node: LexborNode, taken: dict[int, str]) -> str | None:
    """The element inside its named ancestors, by which trafilatura tells a commenter from the author."""
    markup = node.html or ""
    if len(markup) > ELEMENT_CHARACTERS:
        return None
    ancestor = node.parent
    while ancestor is not None and ancestor.tag != "body":
        if ancestor.mem_id in taken:
            return None
        names = ancestor.attributes if ancestor.is_element_node else {}
        if _ASIDE.search(f"{names.get('class')} {names.get('id')}"):
            markup = (
                f'<div class="{escape(names.get("class") or "")}" id="{escape(names.get("id") or "")}">{markup}</div>'
            )
        ancestor = ancestor.parent
    return markup


_ASIDE = re.compile(r"comment|sidebar|hidden|related|is-|quote|embed|title", re.IGNORECASE)
