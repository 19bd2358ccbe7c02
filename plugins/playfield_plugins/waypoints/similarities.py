"""Similarities between waypoints, from their positions and the counts of moves between them."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

from playfield_plugins.common.graphs import Graph, degree_normalised, graph_of
from playfield_plugins.waypoints.params import Similarity

_NEAREST = 6
_NEARNESS_WEIGHT = 0.3


def similarity(kind: Similarity, counts: Graph, positions: NDArray[np.float64]) -> "Graph | NDArray[np.float64]":
    if kind == "temporal":
        return counts
    return flow(counts, positions) if kind == "flow" else spatial(counts, positions)


def flow(counts: Graph, positions: NDArray[np.float64]) -> Graph:
    """Moves plus a little nearness, degree-normalised.

    On raw counts a factorisation spends its clusters on the few busiest edges; normalising stops
    that. Nearness gives rarely visited waypoints a sensible home.
    """
    size = len(positions)
    ranks = list(range(2, min(_NEAREST + 1, size) + 1))
    neighbours = np.asarray(cKDTree(positions).query(positions, ranks)[1])
    near = graph_of(np.arange(size).repeat(len(ranks)), neighbours.ravel(), 1, size)
    near = near + near.T
    return degree_normalised(counts + near * (_NEARNESS_WEIGHT * counts.sum() / near.sum()))


def spatial(counts: Graph, positions: NDArray[np.float64]) -> NDArray[np.float64]:
    """One minus the shortest path's length as a share of the longest; 0 where there is no path."""
    from scipy.sparse.csgraph import dijkstra

    edges = counts.tocoo()
    lengths = np.linalg.norm(positions[edges.row] - positions[edges.col], axis=1)
    paths = dijkstra(graph_of(edges.row, edges.col, lengths, len(positions)))
    reachable = np.isfinite(paths)
    return np.where(reachable, 1 - paths / (paths[reachable].max() or 1), 0.0)
