"""LIOBC and link measures. `liobc` takes a networkx graph; `graph.deciding.decide` does the same on a sparse matrix."""

from graph.networks import Decision, liobc, roles

__all__ = ["Decision", "liobc", "roles"]
