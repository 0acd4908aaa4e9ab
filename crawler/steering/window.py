"""The latest pages and their links. Whenever the models learn, all that these links say is worked out afresh."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from crawler.reading.page import Cues, Place, TermRows
from crawler.steering.arrays import BUCKETS, Flags, Floats, Integers, fold, grown, logit
from crawler.steering.judge import Lexicon

CLUES = (
    "links",
    "relevance",
    "certainty",
    "size",
    "relevant size",
    "leader",
    "hub",
    "hub share",
    "neighbour hits",
    "neighbour tries",
    "named",
    "anchor leaning",
    "anchor pull",
    "anchor commonness",
    "anchor keywords",
    "anchor avoided",
    "anchor record",
    "nearby leaning",
    "nearby keywords",
    "nearby avoided",
    "nearby record",
    "promise",
    "menu",
)
"""What each link adds to the account of its target."""

_PAGE = np.dtype(
    [("key", "i8"), ("relevance", "f4"), ("topic", "i4"), ("first", "i4"), ("links", "i4"), ("has_text", "?")],
    align=True,
)
_NEARBY_REACH, _NEIGHBOURS = 4, 4
_UNJUDGED = np.float32(0.25)  # the relevance of a sitemap or a frameset, as a source of links
_MOST_PAGES, _MOST_LINKS = 3_000, 50_000


class _Words:
    """A run of words for each link, end to end."""

    def __init__(self, reach: float) -> None:
        """A word counts for half at `reach` words from the middle of its run, where the link stands."""
        self._reach = reach
        self._ids, self._weights, self._starts = np.zeros(0, np.int32), np.zeros(0, np.float32), np.zeros(1, np.int32)
        self._rows = 0

    def extend(self, rows: Sequence[TermRows]) -> None:
        ends = np.cumsum([self._starts[self._rows], *(len(row.ids) for row in rows)])
        starts = np.concatenate([row.starts[1:] + end for row, end in zip(rows, ends.tolist(), strict=False)])
        self._ids, self._starts = grown(self._ids, ends[-1]), grown(self._starts, self._rows + len(starts) + 1)
        self._ids[ends[0] : ends[-1]] = fold(np.concatenate([row.ids for row in rows]))
        self._starts[self._rows + 1 : self._rows + 1 + len(starts)] = starts
        bounds = self._starts[self._rows : self._rows + len(starts) + 1]
        middles = np.repeat((bounds[:-1] + bounds[1:] - 1) / 2, bounds[1:] - bounds[:-1])
        self._weights = grown(self._weights, ends[-1])
        self._weights[ends[0] : ends[-1]] = 1 / (1 + np.abs(np.arange(ends[0], ends[-1]) - middles) / self._reach)
        self._rows += len(starts)

    def drop(self, rows: int) -> None:
        cut = self._starts[rows]
        self._ids, self._weights = self._ids[cut:].copy(), self._weights[cut:].copy()
        self._starts, self._rows = self._starts[rows:] - cut, self._rows - rows

    def matrix(self, first: int, last: int, lexicon: Lexicon) -> csr_array:
        starts = self._starts[first : last + 1]
        columns = lexicon.columns.take(self._ids[starts[0] : starts[-1]])
        shape = (last - first, len(lexicon.table))
        return csr_array((self._weights[starts[0] : starts[-1]], columns, starts - starts[0]), shape=shape)


class Window:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self._learned = np.zeros((2, len(lexicon.table)), np.float32)
        self._pages = np.zeros(64, _PAGE)
        self._rows = np.zeros(BUCKETS, np.int32)
        self._keys, self._places = np.zeros(0, np.int64), np.zeros(0, np.uint8)
        self.tickets = np.zeros(0, np.int64)
        """For each link, its target's ticket in the pool."""
        self._anchors, self._nearby = _Words(np.inf), _Words(_NEARBY_REACH)
        self.pages = self.links = 0
        self._unlearned = False

    @property
    def overflowing(self) -> bool:
        return self.links > 1.5 * _MOST_LINKS

    def adopt(self, lexicon: Lexicon) -> None:
        """Use a new lexicon. The next call of `clues` must be for the whole window, and learns from it."""
        self.lexicon, self._unlearned = lexicon, True

    def holds(self, keys: Integers) -> tuple[Integers, Flags]:
        """Each key's row, and whether it is here at all."""
        rows = self._rows.take(fold(keys))
        return rows, (self._pages["key"][rows] == keys) & (rows < self.pages)

    def append(self, keys: Integers, cues: Sequence[Cues], tickets: Integers) -> None:
        end, counts = self.pages + len(keys), np.array([len(each.keys) for each in cues])
        self._pages = grown(self._pages, end)
        pages = self._pages[self.pages : end]
        pages["key"], pages["links"], pages["first"] = keys, counts, self.links + counts.cumsum() - counts
        pages["relevance"] = pages["topic"] = 0
        self._rows[fold(keys)] = np.arange(self.pages, end)
        new = slice(self.links, self.links + len(tickets))
        self._keys, self._places, self.tickets = (grown(a, new.stop) for a in (self._keys, self._places, self.tickets))
        self._keys[new] = np.concatenate([each.keys for each in cues])
        self._places[new] = np.concatenate([each.places for each in cues])
        self.tickets[new] = tickets
        self._anchors.extend([each.anchors for each in cues])
        self._nearby.extend([each.nearby for each in cues])
        self.pages, self.links = end, new.stop

    def rate(self, keys: Integers, chances: Floats, has_text: Flags) -> None:
        """Set the pages' chances of being on each topic."""
        rows, here = self.holds(keys)
        self._pages["has_text"][rows[here]] = has_text[here]
        self._pages["relevance"][rows[here]] = chances[here].max(1)
        self._pages["topic"][rows[here]] = chances[here].argmax(1)

    def rename(self, old_key: int, new_key: int) -> None:
        """What the new URL turns out to be is credited to the links to the old."""
        self._keys[self._keys == old_key] = new_key

    def surplus(self) -> int:
        """How many of the oldest pages should go."""
        if self.pages <= _MOST_PAGES and self.links <= _MOST_LINKS:
            return 0
        by_links = int(self._pages["first"][: self.pages].searchsorted(self.links - _MOST_LINKS * 0.9))
        return min(max(by_links, self.pages - int(_MOST_PAGES * 0.9)), self.pages)

    def first_link(self, page: int) -> int:
        return int(self._pages["first"][page]) if page < self.pages else self.links

    def drop(self, pages: int) -> None:
        links = self.first_link(pages)
        self._pages = grown(self._pages[pages:].copy(), 64)
        self._keys, self._places, self.tickets = (a[links:].copy() for a in (self._keys, self._places, self.tickets))
        self._anchors.drop(links)
        self._nearby.drop(links)
        self.pages, self.links = self.pages - pages, self.links - links
        self._pages["first"] -= links
        self._rows[fold(self._pages["key"][: self.pages])] = np.arange(self.pages)

    def clues(self, first_page: int) -> tuple[Floats, Integers]:
        """The clues (by row) and likely topic of each link from this page on."""
        pages = self._pages[first_page : self.pages]
        span = slice(self.first_link(first_page), self.links)
        source = np.repeat(np.arange(len(pages)), pages["links"])
        begin, degree = (pages["first"] - span.start)[source], pages["links"][source]
        position = np.arange(len(source))
        relevance = np.where(pages["has_text"], pages["relevance"], _UNJUDGED)[source]
        targets, known = self.holds(self._keys[span])
        hit = self._pages["relevance"][targets] * known
        anchors = self._anchors.matrix(span.start, span.stop, self.lexicon)
        nearby = self._nearby.matrix(span.start, span.stop, self.lexicon)
        running = np.zeros((2, len(source) + 1))
        np.cumsum([hit, known], axis=1, out=running[:, 1:])

        def among(reach: int) -> Floats:
            low, high = np.maximum(position - reach, begin), np.minimum(position + reach + 1, begin + degree)
            return (running.take(high, 1) - running.take(low, 1)).astype(np.float32)

        hits, tries = among(len(source))
        hub = (hits + 2 * (0.1 + 0.5 * relevance)) / (tries + 2)
        if self._unlearned:
            self._learn(anchors, nearby, source, targets, known, hit)
        rarity, leaning, pull, commonness, keywords, avoided = (anchors @ self.lexicon.table).T
        near_rarity, near_leaning, _, _, near_keywords, near_avoided = (nearby @ self.lexicon.table).T
        # Rare words speak for a link: "read more" says next to nothing, and is not counted as a name.
        named, rarity, near_rarity = rarity / (rarity + 0.05), rarity + 0.05, near_rarity + 0.25
        size = np.log(np.clip(degree, 10, 100) / 20)
        neighbour_hits, neighbour_tries = among(_NEIGHBOURS)
        clues = {
            "links": np.ones(len(source)),
            "relevance": relevance,
            "certainty": logit(relevance),
            "size": size,
            "relevant size": size * relevance,
            "leader": np.log1p(np.bincount(targets[known], minlength=self.pages)[first_page:])[source],
            "hub": logit(hub),
            "hub share": hits / (degree + 3),
            "neighbour hits": neighbour_hits,
            "neighbour tries": neighbour_tries,
            "named": named,
            "anchor leaning": leaning / rarity,
            "anchor pull": pull / rarity,
            "anchor commonness": commonness / rarity,
            "anchor keywords": np.minimum(keywords, 1),
            "anchor avoided": np.minimum(avoided, 1),
            "anchor record": anchors @ self._learned[0] / rarity,
            "nearby leaning": near_leaning / near_rarity,
            "nearby keywords": np.minimum(near_keywords, 1.5),
            "nearby avoided": np.minimum(near_avoided, 1.5),
            "nearby record": nearby @ self._learned[1] / near_rarity,
            "promise": np.exp(np.minimum(2 * near_leaning / near_rarity, 4)),
            "menu": (self._places[span] & np.uint8(Place.CONTENT | Place.NAVIGATION)) == np.uint8(Place.NAVIGATION),
        }
        topic = pages["topic"][source]
        if self.lexicon.topics.shape[1] > 1:
            pull = (anchors @ self.lexicon.topics) + 0.1 * (nearby @ self.lexicon.topics)
            pull[position, topic] += relevance
            topic = pull.argmax(1)
        return np.array([clues[name] for name in CLUES], np.float32), topic

    def _learn(
        self, anchors: csr_array, nearby: csr_array, source: Integers, targets: Integers, known: Flags, hit: Floats
    ) -> None:
        """Find which words, in links and round them, have led to the topic or to a hub of it."""
        rows, self._unlearned = np.flatnonzero(known), False
        self._learned = np.zeros((2, len(self.lexicon.table)), np.float32)
        if not len(rows):
            return
        # Each target has one vote, shared among the links to it, or a much-linked page would decide everything.
        share = 1 / np.bincount(targets[rows])[targets[rows]]
        pages = self._pages[: self.pages]
        opened = np.bincount(source[rows], hit[rows] * share, self.pages)
        gateway = 0.8 * np.clip(opened / (3 + 0.1 * pages["links"]) - 0.2, 0, 1)
        worth = np.maximum(pages["relevance"], gateway)[targets[rows]]
        votes = np.array([share * (worth - worth @ share / share.sum()), share], np.float32).T
        for learned, words in zip(self._learned, (anchors, nearby), strict=True):
            surplus, count = (words[rows].T @ votes).T
            learned[1:] = (self.lexicon.table[:, 0] * surplus / (count + 1))[1:]
