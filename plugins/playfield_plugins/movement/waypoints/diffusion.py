"""The default similarity: which places play spreads between in a few seconds.

Counts of moves depend on where k-means happened to draw the lines between waypoints, and on where these players
happened to linger. So the spread is worked out between landmarks that take no seed, each position is shared among the
landmarks around it, and busy ground counts little more than quiet ground.

The constants were chosen by the benchmark `quality`, on the maps that it names.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from playfield_plugins.movement.waypoints.ticks import Ticks
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes
from playfield_plugins.numerics.centres import nearest
from playfield_plugins.numerics.compiled import kernel
from playfield_plugins.numerics.graphs import Graph, Labels, graph_of

STRETCH = np.array([1, 1, 1.5])  # height parts places more than distance on the level does
_LEAST_LANDMARKS = 250
_SHARED_AMONG = 16  # landmarks, for each position
_SHARING_WIDTH = 1.6  # gaps between landmarks
_NEXT_DOOR = 2  # gaps between landmarks
_LAGS = (1, 2)  # ticks in a stride
_STEPS = 4  # strides that play spreads over

# A reach is a share of the play's root mean square radius.
_EVENING = 0.7  # at 1, all ground would count alike
_EVENING_REACH = 0.15
_STRAIGHT_SHARE = 0.4  # of each step, that is drift as the crow flies
_STRAIGHT_REACH = 0.5
_WALKED_SHARE = 0.3  # of each step, that is drift along the shortest walks
_WALKED_REACH = 0.5

# A lift is a weight as a multiple of what chance would give.
_MOST_LIFT = 1.3  # unbounded, it would make a region of every secluded corner
_LEAST_LIFT = 0.3  # weaker links are dropped, which keeps the matrix sparse

_MOVES_APART = 5  # landmarks that more moves part have something between them
_FEW_MOVES = 4  # with no more to and from a place, its ways are hardly known
_THROUGH_A_WALL = 0.25  # what is left of a link
_TRACE = 1e-3  # the weight of a place that nobody visits
_FAINTEST_EXPONENT = 15  # so that no kernel has an empty row
_BALANCING_SWEEPS = 8


class _Spread(NamedTuple):
    weights: Floats
    """From each place to each."""
    mass: Floats
    """Each place's share of the play, once evened out. By chance alone a weight would be the product of two."""

    def similarity(self) -> Graph:
        chance = np.outer(self.mass, self.mass)
        is_strong = self.weights >= _LEAST_LIFT * chance
        return sparse.csr_array(self.weights * is_strong / np.sqrt(chance))


class _Shares(NamedTuple):
    """For each place, the landmarks around it, and its share in each."""

    landmarks: Indexes
    weights: Floats
    out_of: int


@dataclass(frozen=True)
class Diffusion:
    """The spread of one play, for any waypoints."""

    ticks: Ticks
    landmarks: Floats
    """With height stretched."""
    landmark_of_tick: Labels
    spread: _Spread

    @classmethod
    def of(cls, ticks: Ticks, waypoints: Floats, once: bool) -> "Diffusion":
        """If it is used only `once`, the waypoints can serve as the landmarks, which saves placing any."""
        stretched = Ticks(ticks.position * STRETCH, ticks.moved)
        if once and len(waypoints) >= _LEAST_LANDMARKS:
            landmarks = waypoints * STRETCH
        else:
            landmarks = stretched.centres(max(len(waypoints), _LEAST_LANDMARKS), seed=0)
        landmark_of_tick = nearest(stretched.position, landmarks)
        counts = ticks.moves(landmark_of_tick, len(landmarks))
        spread = _spread(landmarks, counts, stretched.position, _strides(ticks))
        return cls(ticks, landmarks, landmark_of_tick, spread)

    def between(self, waypoints: Floats) -> Graph:
        """Each landmark is shared among the waypoints as its ticks are."""
        count = len(waypoints)
        # A trace at each waypoint itself leaves none without a share.
        landmark = np.append(self.landmark_of_tick, nearest(waypoints * STRETCH, self.landmarks))
        waypoint = np.append(nearest(self.ticks.position, waypoints), np.arange(count))
        weights = np.append(np.ones(len(self.ticks)), np.full(count, _TRACE))
        weights /= np.bincount(landmark, weights)[landmark]
        shares = sparse.csr_array((weights, (waypoint, landmark)), (count, len(self.landmarks)))
        spread = _Spread(weights=shares @ self.spread.weights @ shares.T, mass=shares @ self.spread.mass)
        return spread.similarity()


def diffusion_of_moves(counts: Graph, waypoints: Floats) -> Graph:
    """For want of ticks, each move is taken to lead from one waypoint's very position to the other's."""
    stretched = waypoints * STRETCH
    return _spread(stretched, counts, stretched, counts).similarity()


def typical_gap(waypoints: Floats) -> float:
    """The median distance from a waypoint to the next."""
    distances, _ = KDTree(waypoints).query(waypoints, [2])
    return float(np.median(distances))


def unexplored(counts: Graph) -> Floats:
    """For each place: 1 if nobody came or went, and near 0 if many did, so that a missing move means something."""
    moves = counts.sum(axis=0) + counts.sum(axis=1)
    return np.asarray(np.exp(-moves / _FEW_MOVES))


def _strides(ticks: Ticks) -> Graph:
    """From each tick to those just after it."""
    departures = [ticks.departures(lag) for lag in _LAGS]
    arrivals = [leaving + lag for leaving, lag in zip(departures, _LAGS, strict=True)]
    return graph_of(np.concatenate(departures), np.concatenate(arrivals), 1, len(ticks))


def _spread(landmarks: Floats, counts: Graph, places: Floats, strides: Graph) -> _Spread:
    """`counts` has the moves between the landmarks, and `strides` those between the places."""
    passable = _passable(counts)
    straight = cdist(landmarks, landmarks)
    is_next_door = (straight < _NEXT_DOOR * typical_gap(landmarks)) & (passable == 1)
    walks = _shortest_walks(straight, counts, is_next_door)

    step = _observed_step(_shares(places, landmarks, passable), strides)
    radius = _radius(straight, _degrees(step))
    crowding = _gaussian(straight, _EVENING_REACH * radius) @ _degrees(step)
    evening = crowding ** (-_EVENING / 2)
    step *= evening * evening[:, None]

    # Steps to anywhere close by stand for the ways that this play happened not to take.
    degrees = _degrees(step)
    straight_drift = _balanced(passable**2 * _gaussian(straight, _STRAIGHT_REACH * radius), degrees)
    walked_drift = _balanced(_gaussian(walks, _WALKED_REACH * radius), degrees)
    drift = _STRAIGHT_SHARE * straight_drift + _WALKED_SHARE * walked_drift
    observed_share = 1 - _STRAIGHT_SHARE - _WALKED_SHARE
    return _after_some_steps((observed_share * step + drift) / step.sum())


def _observed_step(shares: _Shares, strides: Graph) -> Floats:
    """From each landmark to each, with a trace of staying put."""
    step = np.zeros((shares.out_of, shares.out_of))
    pairs = strides.tocoo()
    departures, arrivals = np.array(pairs.coords, np.intp)
    _add_strides(departures, arrivals, pairs.data.astype(float), shares.landmarks, shares.weights, step)
    trace = _TRACE * (step.sum() or 1) / len(step)
    step += trace * np.eye(len(step))
    return step


@kernel
def _add_strides(
    departures: Indexes, arrivals: Indexes, counts: Floats, landmarks: Indexes, weights: Floats, step: Floats
) -> None:
    """A product of sparse matrices takes several times as long."""
    for stride in range(len(counts)):
        here = departures[stride]
        there = arrivals[stride]
        for first in range(landmarks.shape[1]):
            source = landmarks[here, first]
            leaving = counts[stride] * weights[here, first]
            for second in range(landmarks.shape[1]):
                step[source, landmarks[there, second]] += leaving * weights[there, second]


def _after_some_steps(step: Floats) -> _Spread:
    """Only one of the steps keeps its direction."""
    mass = _degrees(step)
    either_way = (step + step.T) / 2 / mass
    weights = np.linalg.matrix_power(either_way, _STEPS - 1) @ step
    weights /= 1 + weights / (_MOST_LIFT * np.outer(mass, mass))
    return _Spread(weights / weights.sum(), mass)


def _passable(counts: Graph) -> Floats:
    """Low between well-visited landmarks that no few moves join: if they are close, a wall or floor parts them."""
    one_move = _are_joined(counts) | np.eye(counts.shape[0], dtype=bool)
    few_moves = np.linalg.matrix_power(one_move.astype(np.float32), _MOVES_APART) > 0
    doubt = unexplored(counts)
    left = np.maximum(doubt, doubt[:, None]).clip(_THROUGH_A_WALL)
    return np.where(few_moves, 1.0, left)


def _are_joined(counts: Graph) -> Flags:
    return np.asarray((counts + counts.T).toarray() > 0)


def _shares(places: Floats, landmarks: Floats, passable: Floats) -> _Shares:
    count = min(_SHARED_AMONG, len(landmarks))
    ranks = list(range(1, count + 1))
    distances, neighbours = KDTree(landmarks).query(places, ranks)
    width = _SHARING_WIDTH * typical_gap(landmarks) or 1
    squares = distances**2
    weights = np.exp((squares[:, :1] - squares) / width**2)
    weights *= passable[neighbours[:, :1], neighbours]
    weights /= weights.sum(axis=1, keepdims=True)
    return _Shares(neighbours, weights, len(landmarks))


def _shortest_walks(straight: Floats, counts: Graph, is_next_door: Flags) -> Floats:
    """Their lengths, by moves that were seen in either direction and by steps next door; infinite if there is none."""
    lengths = straight * (is_next_door | _are_joined(counts))
    return np.asarray(dijkstra(sparse.csr_array(lengths)))


def _radius(distances: Floats, degrees: Floats) -> float:
    shares = degrees / degrees.sum()
    mean_square = shares @ distances**2 @ shares / 2
    return float(np.sqrt(mean_square)) or 1.0


def _gaussian(distances: Floats, reach: float) -> Floats:
    exponent = (distances / reach) ** 2
    return np.asarray(np.exp(-exponent.clip(max=_FAINTEST_EXPONENT)))


def _balanced(weights: Floats, degrees: Floats) -> Floats:
    """Scaled to these degrees, as Sinkhorn does."""
    scale = np.ones(len(degrees))
    for _ in range(_BALANCING_SWEEPS):
        scale = np.sqrt(scale * degrees / (weights @ scale))
    return np.asarray(weights * scale * scale[:, None])


def _degrees(matrix: Floats) -> Floats:
    return np.asarray((matrix.sum(axis=0) + matrix.sum(axis=1)) / 2)
