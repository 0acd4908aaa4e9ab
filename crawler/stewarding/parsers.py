"""The pool of parser processes. A page that kills its parser twice is set aside."""

from __future__ import annotations

import asyncio
import os
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from crawler.errors import UserError
from crawler.stewarding.channel import PARSER, Channel, spawn
from storage.records import Entry

if TYPE_CHECKING:
    from crawler.stewarding.storing import Reading

MOST_PARSERS = 4  # more would outrun the one steward
PAGES_AT_ONCE = 12
TRIES = 2
DEATHS_IN_A_ROW = 20


@dataclass(slots=True)
class Unread:
    entry: Entry
    body: bytes
    headers: dict[str, str]
    deaths: int = 0


class Parser:
    def __init__(self, pool: Parsers) -> None:
        self.pages: deque[Unread] = deque()
        self.process, end = spawn(PARSER)
        self.channel = Channel(lambda readings: pool.received(self, readings), lambda: pool.replace(self))
        self.connecting = asyncio.ensure_future(self.channel.connect(end))


class Parsers:
    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._most = min(MOST_PARSERS, os.cpu_count() or 1)
        self._waiting: deque[Unread] = deque()
        self._parsers = [Parser(self)]
        self._done: list[tuple[Entry, Reading | None]] = []
        self._deaths = 0
        self._collected_at = 0.0
        self.unjudged = 0

    @property
    def unread(self) -> int:
        return self.unjudged - len(self._done)

    def submit(self, entry: Entry, body: bytes, headers: dict[str, str]) -> None:
        self._waiting.append(Unread(entry, body, headers))
        self.unjudged += 1

    def collect(self, batch: int = 1, patience: float = 0.0) -> list[tuple[Entry, Reading | None]]:
        """Hands out the waiting pages, and returns those that have been read; None for one that cannot be.

        For `patience` seconds after the last time, it returns none until there is a `batch` of them.
        """
        if self._deaths > DEATHS_IN_A_ROW:
            raise UserError("the parser processes keep dying. Is the machine out of memory?")
        self._feed()
        if len(self._done) < batch and time.monotonic() - self._collected_at < patience:
            return []
        done, self._done, self._collected_at = self._done, [], time.monotonic()
        self.unjudged -= len(done)
        return done

    def _feed(self) -> None:
        for parser in sorted(self._parsers, key=lambda parser: len(parser.pages)):
            # A suspect goes alone, so that the blame for a second death is certain.
            while self._waiting and len(parser.pages) < 4 * PAGES_AT_ONCE:
                if parser.pages and (parser.pages[0].deaths or self._waiting[0].deaths):
                    break
                page = self._waiting.popleft()
                parser.pages.append(page)
                parser.channel.send((page.entry.id, page.entry.url, page.body, page.headers))
                if len(parser.pages) % PAGES_AT_ONCE == 0:
                    parser.channel.flush()
            parser.channel.flush()
        if self._waiting and len(self._parsers) < self._most:
            self._parsers.append(Parser(self))

    def received(self, parser: Parser, readings: list[Reading]) -> None:
        self._deaths = 0
        self._done += [(parser.pages.popleft().entry, reading) for reading in readings]
        self._wake()

    def replace(self, parser: Parser) -> None:
        parser.process.kill()
        parser.process.wait()
        if parser not in self._parsers:
            return
        self._deaths += 1
        for page in parser.pages:
            page.deaths += 1
            if page.deaths < TRIES:
                self._waiting.append(page)
            else:
                self._done.append((page.entry, None))
        self._parsers[self._parsers.index(parser)] = Parser(self)
        self._wake()

    def close(self) -> None:
        parsers, self._parsers = self._parsers, []
        for parser in parsers:
            parser.process.kill()
            parser.process.wait()
