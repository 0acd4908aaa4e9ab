"""Small integer arrays as compact bytes, the same on every machine."""

import struct
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
import zstandard
from numpy.typing import NDArray

_LEVEL = 1


class _Codecs(threading.local):
    """Making one takes a third as long as using it, and threads may not share one."""

    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(_LEVEL).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


_codecs = _Codecs()


def pack_arrays(arrays: Sequence[NDArray[Any]], types: Sequence[str]) -> bytes:
    """Each array is laid out a byte plane at a time, so that its unused high bytes compress to nothing."""
    parts = [struct.pack(f"<{len(arrays)}I", *map(len, arrays))]
    for array, kind in zip(arrays, types, strict=True):
        stored = np.ascontiguousarray(array, kind)
        parts.append(stored.view(np.uint8).reshape(-1, stored.itemsize).T.tobytes())
    return _codecs.compress(b"".join(parts))


def unpack_arrays(packed: bytes, types: Sequence[str]) -> list[NDArray[Any]]:
    try:
        data = _codecs.decompress(packed)
        lengths = struct.unpack_from(f"<{len(types)}I", data)
    except (zstandard.ZstdError, struct.error) as error:
        raise ValueError(f"not packed arrays: {error}") from error
    arrays, offset = [], 4 * len(types)
    for length, kind in zip(lengths, types, strict=True):
        width = np.dtype(kind).itemsize
        planes = np.frombuffer(data, np.uint8, length * width, offset).reshape(width, length)
        arrays.append(planes.T.copy().view(kind).ravel())
        offset += length * width
    return arrays
