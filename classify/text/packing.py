"""Small integer arrays as compact bytes, the same on every machine."""

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
import zstandard
from numpy.typing import NDArray

_LEVEL = 1


def pack_arrays(arrays: Sequence[NDArray[Any]], types: Sequence[str]) -> bytes:
    """Each array is laid out a byte plane at a time, so that its unused high bytes compress to nothing."""
    parts = [struct.pack(f"<{len(arrays)}I", *map(len, arrays))]
    for array, kind in zip(arrays, types, strict=True):
        stored = np.ascontiguousarray(array, kind)
        parts.append(stored.view(np.uint8).reshape(-1, stored.itemsize).T.tobytes())
    return zstandard.compress(b"".join(parts), _LEVEL)


def unpack_arrays(packed: bytes, types: Sequence[str]) -> list[NDArray[Any]]:
    try:
        data = zstandard.decompress(packed)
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
