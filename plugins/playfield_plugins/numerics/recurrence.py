"""Whether the rows of a fitted basis come back when the data is resampled, and the largest k for which all do.

Recurring shows that a fit is steady, not that the data has distinct kinds: the ends of any long cloud recur.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from playfield_plugins.numerics.arrays import Floats, Indexes, Matrix, random_stream

Fitter = Callable[[Floats, int], Floats]
"""From rows and k to a basis of k rows."""

MOST_ROWS = 5000  # in one refit
SAME_KIND = 0.5  # the distance of `matched` below which two rows are alike
RECURS = 0.7  # the share of resamples in which a row must come back; a lone outlier is in 63% of them
_SURELY_RECURS = 0.8  # to choose k by, since one of many that are tried may pass by luck


class Recurrence(NamedTuple):
    """For each row of a basis: the share of resamples that found it again, and its median distance."""

    recurs: Floats
    distance: Floats


def matched(basis: Floats, other: Floats) -> tuple[Indexes, Floats]:
    """For each row of `basis`, the row of `other` that is paired with it, and how far off that is.

    The distance is a share of the way to the nearest other row of `basis`. `other` has at least as many rows.
    """
    distances = cdist(basis, other)
    partner = linear_sum_assignment(distances)[1]
    apart = cdist(basis, basis) + np.diag(np.full(len(basis), np.inf))
    spacing = apart.min(axis=1) if len(apart) > 1 else np.linalg.norm(basis, axis=1)
    paired = distances[np.arange(len(partner)), partner]
    return partner, np.divide(paired, spacing, out=np.ones(len(basis)), where=spacing > 0)  # a twin is no kind


def recurrence(matrix: Matrix, basis: Floats, fit: Fitter, resamples: int, seed: int) -> Recurrence:
    """By refitting on bootstrap samples of the dense `matrix`."""
    distances = np.array(list(_distances(matrix, basis, fit, resamples, seed)))
    return Recurrence((distances < SAME_KIND).mean(axis=0), np.median(distances, axis=0))


def largest_recurring_k(matrix: Matrix, fit: Fitter, sizes: Iterable[int], resamples: int, seed: int) -> int | None:
    """The largest of `sizes` at which every row of the basis recurs, if any. A size is given up once it must fail."""
    some = random_stream(seed, "choosing k").permutation(matrix.shape[0])[: 4 * MOST_ROWS]
    rows, allowed = _taken(matrix, some), round((1 - _SURELY_RECURS) * resamples)

    def all_recur(k: int) -> bool:
        misses = np.zeros(k, int)
        for distance in _distances(matrix, fit(rows, k), fit, resamples, seed):
            misses += distance >= SAME_KIND
            if misses.max() > allowed:
                return False
        return True

    return next(filter(all_recur, sorted(sizes, reverse=True)), None)


def _distances(matrix: Matrix, basis: Floats, fit: Fitter, resamples: int, seed: int) -> Iterator[Floats]:
    random, count = random_stream(seed, "archetype trust"), matrix.shape[0]
    for _ in range(resamples):
        rows = _taken(matrix, random.integers(count, size=min(count, MOST_ROWS)))
        yield matched(basis, fit(rows, len(basis)))[1]


def _taken(matrix: Matrix, rows: Indexes) -> Floats:
    return np.asarray(matrix[np.sort(rows)], np.float64)
