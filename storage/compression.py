"""Bodies are stored as Zstandard frames."""

import zstandard

LEVEL = 1  # higher levels save a few percent for twice the time


def compress(body: bytes) -> bytes:
    return zstandard.compress(body, LEVEL)


def decompress(stored: bytes) -> bytes:
    return zstandard.decompress(stored)
