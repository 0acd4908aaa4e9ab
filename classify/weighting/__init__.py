"""Term weighting schemes."""

from classify.weighting.schemes import SCHEMES, TermWeighting

__all__ = ["SCHEMES", "TermWeighting"]
