"""Several jobs, a step of each at a time.

Reading a page runs more code than a processor's caches hold. One step over many pages finds its code still there.
"""

from collections.abc import Generator, Iterable
from typing import TypeVar

PAGES_IN_LOCKSTEP = 24  # more gain nothing

T = TypeVar("T")
Steps = Generator[None, None, T]
"""A job that yields between its steps, and returns its result."""


def in_lockstep(jobs: Iterable[Steps[T]]) -> list[T]:
    unfinished = dict(enumerate(jobs))
    results: dict[int, T] = {}
    while unfinished:
        for number, job in list(unfinished.items()):
            try:
                next(job)
            except StopIteration as finished:
                results[number] = finished.value
                del unfinished[number]
    return [results[number] for number in range(len(results))]
