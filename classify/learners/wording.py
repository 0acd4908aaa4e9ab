"""Conditions as people read them."""

import numpy as np

from classify.arrays import Floats


def interval(name: str, low: float, high: float) -> str:
    """Above `low`, and up to and including `high`."""
    if low == -np.inf:
        return f"{name} <= {high:g}"
    return f"{name} > {low:g}" if high == np.inf else f"{low:g} < {name} <= {high:g}"


def verdict(counts: Floats, classes: list[str]) -> str:
    """The commonest class, and how many of the training rows here it has."""
    return f"{classes[counts.argmax()]} ({counts.max():g} of {counts.sum():g})"
