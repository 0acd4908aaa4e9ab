"""LIOBC on networkx graphs."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from graph.deciding import Mode, Role, Route, decide
from graph.measures import link_matrix
from graph.trust import NO_CLASS, Vouching


class Decision(NamedTuple):
    topic: Hashable | None
    """None if nothing speaks for any class."""
    confidence: float
    shares: dict[Hashable, float]
    role: str
    decided_by: str
    leaders: list[Hashable]


def liobc(
    graph: Any,
    predictions: Mapping[Hashable, Mapping[Hashable, float]],
    labels: Mapping[Hashable, Hashable] | None = None,
    *,
    mode: Mode = "auto",
    th1: int | None = None,
    th2: int | None = None,
) -> dict[Hashable, Decision]:
    """Each node's class, from a model's `predictions` (node to class to probability) and the links of a directed graph.

    Parallel edges, and an edge's attribute `count`, are repeated links. The node attributes `site` and `duplicate_of`
    are used if present. The graph is left unchanged.

    >>> import networkx as nx
    >>> web = nx.DiGraph([("a", "owl"), ("b", "owl"), ("b", "cod"), ("c", "cod")])
    >>> found = liobc(web, {"owl": {"bird": 1.0}, "cod": {"fish": 1.0}}, mode="paper", th1=1, th2=0)
    >>> found["a"].topic, found["a"].decided_by, found["b"].shares
    ('bird', 'graph', {'bird': 0.5, 'fish': 0.5})
    """
    if not graph.is_directed():
        raise ValueError("LIOBC needs a directed graph")
    labels, nodes = labels or {}, list(graph)
    number = {node: i for i, node in enumerate(nodes)}
    if strangers := [node for node in (*predictions, *labels) if node not in number]:
        raise ValueError(f"{strangers[0]!r} is not in the graph")
    names = sorted({*labels.values(), *(name for row in predictions.values() for name in row)}, key=str)
    column = {name: i for i, name in enumerate(names)}
    probabilities = np.zeros((len(nodes), len(names)))
    for node, row in predictions.items():
        probabilities[number[node], [column[name] for name in row]] = list(row.values())
    known = np.array([column[labels[node]] if node in labels else NO_CLASS for node in nodes], np.intp)
    edges = np.array([(number[a], number[b], n) for a, b, n in graph.edges(data="count", default=1)], np.int64)
    vouching = Vouching(
        np.unique([str(site) for _, site in graph.nodes(data="site")], return_inverse=True)[1],
        np.array([bool(original) for _, original in graph.nodes(data="duplicate_of")], np.bool_),
    )
    sources, targets, counts = edges.reshape(-1, 3).T
    found = decide(link_matrix(sources, targets, counts, len(nodes)), probabilities, known, mode, th1, th2, vouching)
    starts = found.leaders.indptr
    return {
        node: Decision(
            None if top == NO_CLASS else names[top],
            float(found.confidence[i]),
            {name: share for name, share in zip(names, found.shares[i].tolist(), strict=True) if share},
            Role(found.roles[i]).name.lower(),
            Route(found.routes[i]).name.lower(),
            [nodes[leader] for leader in found.leaders.indices[starts[i] : starts[i + 1]]],
        )
        for i, (node, top) in enumerate(zip(nodes, found.classes.tolist(), strict=True))
    }


def roles(graph: Any, th1: int | None = None, th2: int | None = None) -> dict[Hashable, str]:
    """Whether each node is a "leader", a "follower" or "independent"."""
    return {node: found.role for node, found in liobc(graph, {}, mode="off", th1=th1, th2=th2).items()}
