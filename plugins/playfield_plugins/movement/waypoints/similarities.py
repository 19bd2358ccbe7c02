"""Similarities between waypoints, from their positions and the counts of moves between them."""

import numpy as np
from scipy.spatial import cKDTree

from playfield_plugins.movement.waypoints.diffusion import Diffusion, diffusion_of_moves
from playfield_plugins.movement.waypoints.params import Similarity
from playfield_plugins.movement.waypoints.ticks import Ticks
from playfield_plugins.numerics.arrays import Floats, Matrix
from playfield_plugins.numerics.graphs import Graph, degree_normalised, graph_of

MOST_FOR_DIFFUSION = 1000  # waypoints; it is dense, and its cost grows as their cube
_NEAREST = 16
_HEIGHT_STRETCH = np.array([1, 1, 2])
_NEARNESS_WEIGHT = 3.0
_THROUGH_A_WALL = 0.05
_FEW_MOVES = 4


class Similarities:
    """One kind of similarity of one play, for any waypoints."""

    def __init__(self, kind: Similarity, ticks: Ticks | None = None, once: bool = False) -> None:
        self._kind, self._ticks, self._once = kind, ticks, once
        self._diffusion: Diffusion | None = None

    def between(self, positions: Floats, counts: Graph) -> Matrix:
        if self._kind == "temporal":
            return counts
        if self._kind == "spatial":
            return spatial(counts, positions)
        if self._kind == "flow" or len(positions) > MOST_FOR_DIFFUSION:
            return flow(counts, positions)
        if self._ticks is None or not self._ticks.moved.any():
            return diffusion_of_moves(counts, positions)
        self._diffusion = self._diffusion or Diffusion.of(self._ticks, positions, self._once)
        return self._diffusion.between(positions)


def flow(counts: Graph, positions: Floats) -> Graph:
    """The roots of the counts plus nearness, degree-normalised.

    On raw counts a factorisation spends its clusters on the few busiest edges; roots and normalising
    stop that. Nearness steadies the regions where play is thin.
    """
    moves, near = counts.sqrt(), nearness(counts, positions)
    return degree_normalised(moves + near * (_NEARNESS_WEIGHT * (moves.sum() or 1) / near.sum()))


def nearness(counts: Graph, positions: Floats) -> Graph:
    """Links to the nearest waypoints, with height counting double.

    Two well-visited waypoints that no four moves join must have a wall or floor between them, and
    their link all but vanishes.
    """
    size, stretched = len(positions), positions * _HEIGHT_STRETCH
    distances, neighbours = cKDTree(stretched).query(stretched, list(range(2, min(_NEAREST + 1, size) + 1)))
    weights = np.exp(-((distances / distances[:, min(5, size - 2), None].clip(1e-300)) ** 2)).ravel()
    here, there = np.arange(size).repeat(neighbours.shape[1]), neighbours.ravel()

    within_one = (counts + counts.T + graph_of(np.arange(size), np.arange(size), 1, size)).astype(bool)
    within_two = within_one @ within_one
    apart = within_two[here].multiply(within_two[there]).sum(axis=1) == 0
    unknown = np.exp(-(counts.sum(axis=0) + counts.sum(axis=1)) / _FEW_MOVES)
    weights[apart] *= np.maximum(unknown[here], unknown[there]).clip(_THROUGH_A_WALL)[apart]
    near = graph_of(here, there, weights, size)
    return near + near.T


def spatial(counts: Graph, positions: Floats) -> Floats:
    """One minus the shortest path's length as a share of the longest; 0 where there is no path."""
    from scipy.sparse.csgraph import dijkstra

    edges = counts.tocoo()
    lengths = np.linalg.norm(positions[edges.row] - positions[edges.col], axis=1)
    paths = dijkstra(graph_of(edges.row, edges.col, lengths, len(positions)))
    reachable = np.isfinite(paths)
    return np.where(reachable, 1 - paths / (paths[reachable].max() or 1), 0.0)
