"""The default similarity: which places play spreads between in a few seconds.

Counts of moves depend on where k-means happened to draw the lines between waypoints, and on where these players
happened to linger. So the spread is worked out between landmarks that take no seed, each position is shared among the
landmarks around it, and busy ground counts little more than quiet ground.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from playfield_plugins.movement.waypoints.ticks import Ticks
from playfield_plugins.numerics.arrays import Flags, Floats
from playfield_plugins.numerics.centres import nearest
from playfield_plugins.numerics.graphs import Graph, Labels, graph_of

STRETCH = np.array([1, 1, 1.5])  # height parts places more than distance on the level does
_LEAST_LANDMARKS = 250
_SHARED_AMONG = 16
_WIDTH = 1.6  # of the sharing, in gaps between landmarks
_LAGS = (1, 2)  # ticks
# A reach is a share of the play's root mean square radius.
_EVENING, _EVENING_REACH = 0.7, 0.15  # at 1, all ground would count alike
_STRAIGHT_SHARE, _STRAIGHT_REACH = 0.4, 0.5  # of the drift as the crow flies
_WALKED_SHARE, _WALKED_REACH = 0.3, 0.5  # of the drift along the shortest walks
_NEXT_DOOR = 2  # gaps between landmarks
_STEPS = 4
_MOST_LIFT = 1.3  # times what chance would give; unbounded, it would make a region of every secluded corner
_LEAST_LIFT = 0.3
_MOVES_APART, _FEW_MOVES, _THROUGH_A_WALL = 5, 4, 0.25
_TRACE = 1e-3  # the weight of a place that nobody visits


class _Spread(NamedTuple):
    weights: Floats
    """From each place to each."""
    mass: Floats
    """Each place's share of the play, once evened out. By chance alone a weight would be the product of two."""

    def similarity(self) -> Graph:
        chance = np.outer(self.mass, self.mass)
        return sparse.csr_array(self.weights * (self.weights >= _LEAST_LIFT * chance) / np.sqrt(chance))


@dataclass(frozen=True)
class Diffusion:
    """The spread of one play, for any waypoints."""

    ticks: Ticks
    landmarks: Floats
    """With height stretched."""
    of_ticks: Labels
    spread: _Spread

    @classmethod
    def of(cls, ticks: Ticks, waypoints: Floats, once: bool) -> "Diffusion":
        """If it is used only `once`, the waypoints can serve as the landmarks, which saves placing any."""
        stretched, landmarks = Ticks(ticks.position * STRETCH, ticks.moved), waypoints * STRETCH
        if not once or len(waypoints) < _LEAST_LANDMARKS:
            landmarks = stretched.centres(max(len(waypoints), _LEAST_LANDMARKS), seed=0)
        of_ticks = nearest(stretched.position, landmarks)
        departures = [ticks.departures(lag) for lag in _LAGS]
        arrivals = [leaving + lag for leaving, lag in zip(departures, _LAGS, strict=True)]
        strides = graph_of(np.concatenate(departures), np.concatenate(arrivals), 1, len(ticks))
        spread = _spread(landmarks, ticks.moves(of_ticks, len(landmarks)), stretched.position, strides)
        return cls(ticks, landmarks, of_ticks, spread)

    def between(self, waypoints: Floats) -> Graph:
        """Each landmark is shared among the waypoints as its ticks are."""
        landmark = np.append(self.of_ticks, nearest(waypoints * STRETCH, self.landmarks))
        waypoint = np.append(nearest(self.ticks.position, waypoints), np.arange(len(waypoints)))
        weights = np.append(np.ones(len(self.ticks)), np.full(len(waypoints), _TRACE))
        weights /= np.bincount(landmark, weights)[landmark]
        shares = sparse.csr_array((weights, (waypoint, landmark)), (len(waypoints), len(self.landmarks)))
        return _Spread(shares @ self.spread.weights @ shares.T, shares @ self.spread.mass).similarity()


def diffusion_of_moves(counts: Graph, waypoints: Floats) -> Graph:
    """For want of ticks, each move is taken to lead from one waypoint's very position to the other's."""
    return _spread(waypoints * STRETCH, counts, waypoints * STRETCH, counts).similarity()


def typical_gap(waypoints: Floats) -> float:
    """The median distance from a waypoint to the next."""
    return float(np.median(cKDTree(waypoints).query(waypoints, [2])[0]))


def _spread(landmarks: Floats, counts: Graph, places: Floats, strides: Graph) -> _Spread:
    """`counts` has the moves between the landmarks, and `strides` those between the places."""
    passable = _passable(counts)
    shares = _shares(places, landmarks, passable)
    step = (shares.T @ (strides @ shares)).toarray()
    step += np.eye(len(step)) * _TRACE * (step.sum() or 1) / len(step)
    straight = cdist(landmarks, landmarks)
    walks = _shortest_walks(straight, counts, (straight < _NEXT_DOOR * typical_gap(landmarks)) & (passable == 1))
    radius = _radius(straight, _degrees(step))
    evening = (_gaussian(straight, _EVENING_REACH * radius) @ _degrees(step)) ** (-_EVENING / 2)
    step *= evening * evening[:, None]
    # Steps to anywhere close by stand for the ways that this play happened not to take.
    drift = _STRAIGHT_SHARE * _balanced(passable**2 * _gaussian(straight, _STRAIGHT_REACH * radius), _degrees(step))
    drift += _WALKED_SHARE * _balanced(_gaussian(walks, _WALKED_REACH * radius), _degrees(step))
    step = ((1 - _STRAIGHT_SHARE - _WALKED_SHARE) * step + drift) / step.sum()
    mass = _degrees(step)
    weights = np.linalg.matrix_power((step + step.T) / 2 / mass, _STEPS - 1) @ step
    weights /= 1 + weights / (_MOST_LIFT * np.outer(mass, mass))
    return _Spread(weights / weights.sum(), mass)


def _passable(counts: Graph) -> Floats:
    """Low between well-visited landmarks that no few moves join: if they are close, a wall or floor parts them."""
    joined = ((counts + counts.T).toarray() + np.eye(counts.shape[0]) > 0).astype(np.float32)
    unknown = np.exp(-(counts.sum(axis=0) + counts.sum(axis=1)) / _FEW_MOVES)
    doubt = np.maximum(unknown, unknown[:, None]).clip(_THROUGH_A_WALL)
    return np.where(np.linalg.matrix_power(joined, _MOVES_APART) > 0, 1.0, doubt)


def _shares(places: Floats, landmarks: Floats, passable: Floats) -> Graph:
    """Each place's share in each landmark."""
    count = min(_SHARED_AMONG, len(landmarks))
    distances, neighbours = map(np.asarray, cKDTree(landmarks).query(places, list(range(1, count + 1))))
    weights = np.exp((distances[:, :1] ** 2 - distances**2) / (_WIDTH * typical_gap(landmarks) or 1) ** 2)
    weights *= passable[neighbours[:, :1], neighbours]
    weights /= weights.sum(axis=1, keepdims=True)
    rows = np.arange(len(places) + 1) * count
    return sparse.csr_array((weights.ravel(), neighbours.ravel(), rows), (len(places), len(landmarks)))


def _shortest_walks(straight: Floats, counts: Graph, next_door: Flags) -> Floats:
    """Their lengths, by moves that were seen in either direction and by steps next door; infinite if there is none."""
    return np.asarray(dijkstra(sparse.csr_array(straight * (next_door | ((counts + counts.T).toarray() > 0)))))


def _radius(distances: Floats, degrees: Floats) -> float:
    shares = degrees / degrees.sum()
    return float(np.sqrt(shares @ distances**2 @ shares / 2)) or 1.0


def _gaussian(distances: Floats, reach: float) -> Floats:
    return np.asarray(np.exp(-((distances / reach) ** 2).clip(max=15)))


def _balanced(kernel: Floats, degrees: Floats) -> Floats:
    """Scaled to these degrees, as Sinkhorn does."""
    scale = np.ones(len(degrees))
    for _ in range(8):
        scale = np.sqrt(scale * degrees / (kernel @ scale))
    return np.asarray(kernel * scale * scale[:, None])


def _degrees(matrix: Floats) -> Floats:
    return np.asarray((matrix.sum(axis=0) + matrix.sum(axis=1)) / 2)
