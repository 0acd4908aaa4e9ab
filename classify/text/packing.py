"""Small integer arrays as compact bytes, the same on every machine."""

import struct
import threading
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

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


class Runs(NamedTuple):
    """Several arrays end to end: the ith is `values[starts[i]:starts[i + 1]]`."""

    values: NDArray[Any]
    starts: list[int]

    def split(self) -> list[NDArray[Any]]:
        return [self.values[start:end] for start, end in pairwise(self.starts)]


def unpack_arrays(packed: Iterable[bytes], types: Sequence[str]) -> list[Runs]:
    """For each of `types`, that array of every packet. Many packets at once cost a third as much each."""
    head = struct.Struct(f"<{len(types)}I")
    try:
        packets = list(map(_codecs.decompress, packed))
        lengths = np.array(list(map(head.unpack_from, packets)), np.intp).reshape(-1, len(types))
    except (zstandard.ZstdError, struct.error) as error:
        raise ValueError(f"not packed arrays: {error}") from error
    found, offsets = [], np.full(len(packets), head.size)
    for sizes, kind in zip(lengths.T, types, strict=True):
        values = np.empty(sizes.sum(), kind)
        for plane in values.view(np.uint8).reshape(-1, values.itemsize).T:
            spans = zip(packets, offsets.tolist(), (offsets := offsets + sizes).tolist(), strict=True)
            plane[:] = np.frombuffer(b"".join([packet[start:end] for packet, start, end in spans]), np.uint8)
        found.append(Runs(values, [0, *sizes.cumsum().tolist()]))
    return found
