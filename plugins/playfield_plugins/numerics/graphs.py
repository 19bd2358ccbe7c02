"""Measures of weighted, directed graphs and of their partitions."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Graph: TypeAlias = "sparse.csr_array[np.float64]"
Labels: TypeAlias = NDArray[np.integer[Any]]


def graph_of(sources: Any, targets: Any, weights: Any, size: int) -> Graph:
    """Repeated edges add up."""
    edges = (np.asarray(sources), np.asarray(targets))
    return sparse.csr_array((np.broadcast_to(weights, len(edges[0])).astype(np.float64), edges), (size, size))


def degree_normalised(graph: Graph) -> Graph:
    """Each weight divided by the root of both ends' total weight, in and out."""
    degrees = graph.sum(axis=0) + graph.sum(axis=1)
    scale = sparse.diags_array(np.divide(1, np.sqrt(degrees), out=np.zeros(len(degrees)), where=degrees > 0))
    return sparse.csr_array(scale @ graph @ scale)


def between_clusters(graph: Graph, labels: Labels, clusters: int | None = None) -> NDArray[np.float64]:
    """The total weight from each cluster to each."""
    clusters = clusters or int(labels.max()) + 1
    edges = graph.tocoo()
    pairs = labels[edges.row].astype(np.int64) * clusters + labels[edges.col]
    return np.bincount(pairs, edges.data, clusters**2).reshape(clusters, clusters).astype(np.float64)


def modularity(graph: Graph, labels: Labels) -> float:
    """The share of weight inside clusters, less the share that chance would put there."""
    shares = between_clusters(graph, labels) / (graph.sum() or 1)
    return float(np.trace(shares) - shares.sum(axis=0) @ shares.sum(axis=1))


def in_largest_piece(graph: Graph, labels: Labels) -> NDArray[np.bool_]:
    """For each node, whether it lies in its cluster's largest connected piece, direction ignored."""
    return _is_largest(_pieces(graph, labels), labels)


def strays_rejoined(graph: Graph, labels: Labels, most: float) -> Labels:
    """A piece that is cut off from its cluster, and is at most that share of it, joins the one it is most tied to."""
    pieces = _pieces(graph, labels)
    is_main, edges = _is_largest(pieces, labels), (graph + graph.T).tocoo()
    is_stray = ~is_main & (np.bincount(pieces)[pieces] <= most * np.bincount(labels)[labels])
    ties, leads_home = np.zeros((pieces.max() + 1, labels.max() + 1)), is_stray[edges.row] & is_main[edges.col]
    np.add.at(ties, (pieces[edges.row[leads_home]], labels[edges.col[leads_home]]), edges.data[leads_home])
    return np.where(ties[pieces].any(axis=1), ties[pieces].argmax(axis=1), labels)


def _pieces(graph: Graph, labels: Labels) -> Labels:
    from scipy.sparse.csgraph import connected_components

    edges = graph.tocoo()
    inside = (labels[edges.row] == labels[edges.col]) & (edges.data > 0)
    return np.asarray(connected_components(graph_of(edges.row[inside], edges.col[inside], 1, len(labels)), False)[1])


def _is_largest(pieces: Labels, labels: Labels) -> NDArray[np.bool_]:
    return np.isin(pieces, [np.bincount(pieces[labels == label]).argmax() for label in np.unique(labels)])


def leading_eigenvectors(
    symmetric: Graph, count: int, by_magnitude: bool = False, tolerance: float = 1e-6
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The largest eigenvalues, largest first, and their vectors as columns."""
    size = symmetric.shape[0]
    if size <= 600 or count > size // 10 or not symmetric.count_nonzero():
        from scipy.linalg import eigh

        values, vectors = eigh(symmetric.toarray(), subset_by_index=None if by_magnitude else (size - count, size - 1))
    else:
        from scipy.sparse.linalg import eigsh

        start = np.random.default_rng(0).random(size)
        values, vectors = eigsh(symmetric, count, which="LM" if by_magnitude else "LA", v0=start, tol=tolerance)
    order = np.argsort(-(np.abs(values) if by_magnitude else values), kind="stable")[:count]
    return values[order], np.ascontiguousarray(vectors[:, order])


def row_shares(matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each row scaled to sum to one. A cluster with no link at all stays with itself."""
    totals = matrix.sum(axis=1, keepdims=True)
    return np.asarray(np.divide(matrix, totals, out=np.eye(len(matrix)), where=totals > 0))
