"""k-means for many points in three dimensions, and the nearest centre of each.

Points along a track lie close to the one before, and centres move little between iterations. So
the search starts from a guess and tries only the centres within twice the distance to it, which
is exact. Most iterations run on points pooled into small cubes.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

from playfield_plugins.numerics.arrays import Floats
from playfield_plugins.numerics.compiled import helper, kernel
from playfield_plugins.numerics.numbering import Numbering

Labels = NDArray[np.int32]

_SEEDING_POINTS_PER_CENTRE = 80
_CUBE_SIDE = 0.4  # times the root mean square distance to a centre
_POOLED_ITERATIONS, _FULL_ITERATIONS = 40, 4
_NEIGHBOURS = 24


def fit_centres(points: Floats, weights: Floats, count: int, seed: int, trials: int = 3, rough: bool = False) -> Floats:
    """`count` centres for weighted points of shape (n, 3); fewer if there are fewer distinct points.

    Each first guess is the best of `trials`. A `rough` fit makes only the last few iterations.
    """
    random = np.random.default_rng(seed)
    sample = points
    if len(points) > _SEEDING_POINTS_PER_CENTRE * count:
        chosen = np.sort(random.random(_SEEDING_POINTS_PER_CENTRE * count)) * weights.sum()
        sample = points[np.searchsorted(np.cumsum(weights), chosen).clip(max=len(points) - 1)]
    draws = random.random((count, trials))
    centres, spread = _seed(np.ascontiguousarray(sample.T), draws)
    if len(centres) < count:  # the sample missed the rarer places
        centres, spread = _seed(np.ascontiguousarray(points.T), draws)
    if spread > 0 and not rough:
        _iterate(*_pool(points, weights, _CUBE_SIDE * spread), centres, _POOLED_ITERATIONS)
    _iterate(points, weights, centres, _FULL_ITERATIONS)
    return centres


def nearest(points: Floats, centres: Floats) -> Labels:
    """The index of the centre nearest to each point."""
    labels = np.full(len(points), -1, np.int32)
    _relabel(np.require(points, float, ["C", "W"]), np.require(centres, float, ["C", "W"]), labels)
    return labels


def _relabel(points: Floats, centres: Floats, labels: Labels) -> int:
    ranks = list(range(1, min(_NEIGHBOURS, len(centres)) + 1))
    distances, neighbours = cKDTree(centres).query(centres, ranks)
    return _search(points, centres, np.asarray(neighbours), np.asarray(distances) ** 2 / 4, labels)


def _iterate(points: Floats, weights: Floats, centres: Floats, iterations: int) -> None:
    labels = np.full(len(points), -1, np.int32)
    for _ in range(iterations):
        if not _relabel(points, centres, labels):
            return
        sums = np.zeros((len(centres), 4))
        _add_up(points, weights, labels, sums)
        used = sums[:, 3] > 0
        centres[used] = sums[used, :3] / sums[used, 3:]


@helper
def _squared_distance(points: Floats, point: int, centres: Floats, centre: int) -> float:
    x = points[point, 0] - centres[centre, 0]
    y = points[point, 1] - centres[centre, 1]
    z = points[point, 2] - centres[centre, 2]
    return float(x * x + y * y + z * z)


@kernel
def _search(points: Floats, centres: Floats, neighbours: NDArray[np.intp], reach: Floats, labels: Labels) -> int:
    """Update labels (-1 for none yet), and count the changes.

    No point whose squared distance to centre c is below `reach[c, r]` can be nearer to c's r-th neighbour.
    """
    changes, best = 0, 0
    for point in range(len(points)):
        guess = labels[point] if labels[point] >= 0 else best
        best = guess
        radius = least = _squared_distance(points, point, centres, guess)
        for rank in range(neighbours.shape[1]):
            if reach[guess, rank] >= radius:
                break
            distance = _squared_distance(points, point, centres, neighbours[guess, rank])
            if distance < least:
                best, least = neighbours[guess, rank], distance
        else:
            for centre in range(len(centres)):
                distance = _squared_distance(points, point, centres, centre)
                if distance < least:
                    best, least = centre, distance
        changes += best != labels[point]
        labels[point] = best
    return changes


@kernel
def _add_up(points: Floats, weights: Floats, labels: Labels, sums: Floats) -> None:
    for point in range(len(points)):
        for axis in range(3):
            sums[labels[point], axis] += weights[point] * points[point, axis]
        sums[labels[point], 3] += weights[point]


def _seed(axes: Floats, draws: Floats) -> tuple[Floats, float]:
    """Greedy k-means++. Also gives the root mean square distance to the nearest seed."""
    chosen = [int(draws[0, 0] * axes.shape[1])]
    nearest_seed, trial, best = (np.full(axes.shape[1], np.inf) for _ in range(3))
    total = _with_seed(axes, chosen[0], best, nearest_seed)
    for row in draws[1:]:
        if total == 0:
            break
        candidates = np.searchsorted(np.cumsum(nearest_seed), row * total * (1 - 1e-9), "right")
        total, winner = np.inf, 0
        for candidate in candidates.tolist():
            if (potential := _with_seed(axes, candidate, nearest_seed, trial)) < total:
                total, winner, best, trial = potential, candidate, trial, best
        chosen.append(winner)
        nearest_seed, best = best, nearest_seed
    return np.ascontiguousarray(axes[:, chosen].T), float(np.sqrt(total / axes.shape[1]))


def _with_seed(axes: Floats, seed: int, before: Floats, after: Floats) -> float:
    _lower_distances(axes[0], axes[1], axes[2], seed, before, after)
    return float(after.sum())


@kernel
def _lower_distances(x: Floats, y: Floats, z: Floats, seed: int, before: Floats, after: Floats) -> None:
    seed_x, seed_y, seed_z = x[seed], y[seed], z[seed]
    for point in range(len(x)):
        distance = (x[point] - seed_x) ** 2 + (y[point] - seed_y) ** 2 + (z[point] - seed_z) ** 2
        after[point] = distance if distance < before[point] else before[point]


def _pool(points: Floats, weights: Floats, side: float) -> tuple[Floats, Floats]:
    """The centre of mass and the weight of each cube that holds points."""
    cubes, keys = Numbering(), np.empty(len(points), np.int64)
    _cube_keys(points, side, keys)
    numbers = cubes.add(keys).astype(np.int32)
    sums = np.zeros((cubes.count, 4))
    _add_up(points, weights, numbers, sums)
    return sums[:, :3] / sums[:, 3:], sums[:, 3].copy()


@kernel
def _cube_keys(points: Floats, side: float, keys: NDArray[np.int64]) -> None:
    for point in range(len(points)):
        keys[point] = 0
        for axis in range(3):
            keys[point] = (keys[point] << 21) + int(np.floor((points[point, axis] - points[0, axis]) / side))
