"""The default similarity: how play spreads from each waypoint in a few seconds.

Counts of moves depend on where k-means happened to draw the lines between waypoints. Here each position is shared
among the waypoints around it, and several steps are taken, so that little depends on any one line.
"""

import numpy as np
from scipy import sparse
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from playfield_plugins.movement.waypoints.ticks import Ticks
from playfield_plugins.numerics.arrays import Floats
from playfield_plugins.numerics.graphs import Graph, degree_normalised, graph_of

STRETCH = np.array([1, 1, 1.5])  # height parts places more than distance on the level does
_SHARED_AMONG = 16
_WIDTH = 1.6  # of the sharing, in gaps between waypoints
_LAGS = (1, 2)  # ticks
_DRIFT_SHARE, _DRIFT_REACH = 0.3, 0.25  # the reach is a share of the play's root mean square radius
_STEPS = 8
_MOVES_APART, _FEW_MOVES, _THROUGH_A_WALL = 5, 4, 0.25
_NEGLIGIBLE = 0.03  # of a typical row's largest entry


def diffusion(waypoints: Floats, counts: Graph, ticks: Ticks) -> Graph:
    departures = [ticks.departures(lag) for lag in _LAGS]
    arrivals = [leaving + lag for leaving, lag in zip(departures, _LAGS, strict=True)]
    strides = graph_of(np.concatenate(departures), np.concatenate(arrivals), 1, len(ticks))
    return diffusion_between(waypoints, counts, ticks.position, strides)


def diffusion_between(waypoints: Floats, counts: Graph, places: Floats, strides: Graph) -> Graph:
    """`strides` counts how often players went from each of the places to each."""
    stretched, passable = waypoints * STRETCH, _passable(counts)
    shares = _shares(places * STRETCH, stretched, passable)
    step = (shares.T @ (strides @ shares)).toarray()
    step += np.eye(len(step)) * 1e-3 * (step.sum() or 1) / len(step)  # so that unvisited waypoints drift too
    step = (1 - _DRIFT_SHARE) * step + _DRIFT_SHARE * _drift(stretched, _degrees(step), passable)
    either_way = (step + step.T) / 2 / _degrees(step)
    spread = np.linalg.matrix_power(either_way, _STEPS - 1) @ step
    scale = _degrees(spread) ** -0.5
    relative = spread * scale * scale[:, None]
    return degree_normalised(sparse.csr_array(spread * (relative >= _NEGLIGIBLE * np.median(relative.max(axis=1)))))


def typical_gap(waypoints: Floats) -> float:
    """The median distance from a waypoint to the next."""
    return float(np.median(cKDTree(waypoints).query(waypoints, [2])[0]))


def _passable(counts: Graph) -> Floats:
    """Low between well-visited waypoints that no few moves join: if they are close, a wall or floor parts them."""
    joined = ((counts + counts.T).toarray() + np.eye(counts.shape[0]) > 0).astype(np.float32)
    unknown = np.exp(-(counts.sum(axis=0) + counts.sum(axis=1)) / _FEW_MOVES)
    doubt = np.maximum(unknown, unknown[:, None]).clip(_THROUGH_A_WALL)
    return np.where(np.linalg.matrix_power(joined, _MOVES_APART) > 0, 1.0, doubt)


def _shares(places: Floats, waypoints: Floats, passable: Floats) -> Graph:
    """Each place's share in each waypoint."""
    count = min(_SHARED_AMONG, len(waypoints))
    distances, neighbours = map(np.asarray, cKDTree(waypoints).query(places, list(range(1, count + 1))))
    weights = np.exp((distances[:, :1] ** 2 - distances**2) / (_WIDTH * typical_gap(waypoints) or 1) ** 2)
    weights *= passable[neighbours[:, :1], neighbours]
    weights /= weights.sum(axis=1, keepdims=True)
    rows = np.arange(len(places) + 1) * count
    return sparse.csr_array((weights.ravel(), neighbours.ravel(), rows), (len(places), len(waypoints)))


def _drift(waypoints: Floats, degrees: Floats, passable: Floats) -> Floats:
    """Steps to anywhere close by, with these degrees. They stand for the ways that this play happened not to take."""
    squares, shares = cdist(waypoints, waypoints, "sqeuclidean"), degrees / degrees.sum()
    squared_radius = shares @ squares @ shares / 2
    kernel = passable * np.exp(-(squares / (_DRIFT_REACH**2 * squared_radius or 1)).clip(max=40))
    scale = np.ones(len(degrees))
    for _ in range(8):  # Sinkhorn's balancing
        scale = np.sqrt(scale * degrees / (kernel @ scale))
    return np.asarray(kernel * scale * scale[:, None])


def _degrees(matrix: Floats) -> Floats:
    return np.asarray((matrix.sum(axis=0) + matrix.sum(axis=1)) / 2)
