"""The queue of URLs, best first."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from classify.text import term_ids
from crawler.campaign.config import OTHER, Topic
from crawler.steering.evidence import Candidate, Verdict, Visit


class Frontier:
    """Ranks URLs by the keywords of their links and of the pages that link to them."""

    def __init__(
        self, topics: Mapping[str, Topic], classes: Sequence[str] = (), semantic: bool | str = False, seed: int = 0
    ) -> None:
        self._words = {name: term_ids(" ".join(topic.keywords)) for name, topic in topics.items()}
        self._held: dict[int, Candidate] = {}
        self._heaps: defaultdict[int, list[tuple[float, int, int]]] = defaultdict(list)
        self._paused: set[int] = set()
        self._stale: set[int] = set()
        self._turn = 0
        self.exhausted = False

    def __len__(self) -> int:
        return len(self._held)

    def __contains__(self, key: int) -> bool:
        return key in self._held

    def add(self, candidates: Iterable[Candidate]) -> None:
        for candidate in candidates:
            if candidate.key not in self._held:
                self.put_back(candidate)

    def put_back(self, candidate: Candidate) -> None:
        self._held[candidate.key] = candidate
        self._turn += 1
        heapq.heappush(self._heaps[candidate.host], (-candidate.score, self._turn, candidate.key))

    def observe(self, visits: Sequence[Visit]) -> list[Verdict]:
        return [self._observe(visit) for visit in visits]

    def _observe(self, visit: Visit) -> Verdict:
        self._held.pop(visit.key, None)
        terms, cues = visit.terms, visit.cues
        relevance, topic = 0.0, OTHER
        linked = np.zeros(len(cues.keys))
        for name, words in self._words.items():
            density = min(1.0, 50 * float(terms.counts[np.isin(terms.ids, words)].sum()) / (terms.counts.sum() + 1.0))
            if density > max(relevance, 0.3):
                relevance, topic = density, name
            linked += np.diff(np.append(0, np.isin(cues.anchors.ids, words).cumsum())[cues.anchors.starts])
        for key, score in zip(cues.keys.tolist(), (linked + relevance).tolist(), strict=True):
            if (candidate := self._held.get(key)) and score > candidate.score:
                candidate.score = score
                self._stale.add(key)
                self.put_back(candidate)
        return Verdict(visit.label or (topic if len(terms.ids) else None), max(relevance, 1 - relevance))

    def take(self, count: int) -> Iterator[Candidate]:
        while count:
            heads = [(heap[0], host) for host, heap in self._heaps.items() if heap and host not in self._paused]
            if not heads:
                return
            if candidate := self._held.pop(heapq.heappop(self._heaps[min(heads)[1]])[2], None):
                count -= 1
                yield candidate

    def pause(self, host: int) -> None:
        self._paused.add(host)

    def resume(self, host: int) -> None:
        self._paused.discard(host)

    def discard(self, keys: Iterable[int], failed: bool = False) -> None:
        for key in keys:
            self._held.pop(key, None)

    def redirect(self, old_key: int, new_key: int) -> None:
        self._held.pop(old_key, None)

    def drop_host(self, host: int) -> list[Candidate]:
        return [found for *_, key in self._heaps.pop(host, []) if (found := self._held.pop(key, None))]

    def spill(self) -> list[Candidate]:
        return []

    def changed(self, limit: int | None = None) -> list[Candidate]:
        stale = [self._held[key] for key in self._stale if key in self._held]
        self._stale.clear()
        return stale

    def save(self) -> bytes:
        return b""

    def restore(self, state: bytes) -> None:
        """Nothing is learned yet."""
