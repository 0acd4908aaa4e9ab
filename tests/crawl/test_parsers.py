"""A page that kills its parser."""

import asyncio

from crawler.stewarding.parsers import Parsers
from storage.records import Entry
from tests.loopback import page


def test_a_fatal_page_is_set_aside_and_its_neighbours_are_read():
    async def read_all():
        woken, done = asyncio.Event(), {}
        parsers = Parsers(woken.set)
        for key in range(6):
            body = [None] if key == 2 else page(f"page {key}").encode()  # what is not bytes makes the parser raise
            parsers.submit(Entry(key, f"http://example.org/{key}", 0), body, {"content-type": "text/html"})
        while True:
            woken.clear()
            done |= {entry.id: reading and reading.page.title for entry, reading in parsers.collect()}
            if not parsers.unjudged:
                parsers.close()
                return done
            await woken.wait()

    assert asyncio.run(read_all()) == {key: None if key == 2 else f"page {key}" for key in range(6)}
