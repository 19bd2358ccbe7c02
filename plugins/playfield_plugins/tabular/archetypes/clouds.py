"""Whether rows form kinds, or one cloud. Any cloud has extremes, so finding archetypes does not settle it.

After SigClust (Liu, Hayes, Nobel and Marron, 2008), the statistic is how well k-means splits the rows. The null
keeps the columns' skew as well as their correlations, since players' statistics are seldom Gaussian.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import ndtri
from scipy.stats import rankdata

from playfield_plugins.numerics.arrays import Floats, Matrix, squared_lengths

CLOUDS = 39
_MARGIN = 1.2  # in odds. No real cloud follows the null exactly, and enough rows would show the least departure
_FEW_VALUES = 12
_STARTS, _MOST_ITERATIONS = 4, 20
_SEEDING_TRIES = 3


class Separation(NamedTuple):
    """The share of the variation that lies between k groups: of the rows, and of each cloud."""

    rows: float
    clouds: Floats

    @property
    def is_distinct(self) -> bool:
        usual = float(np.median(self.clouds))
        return bool(self.rows > self.clouds.max() and self.rows * (1 - usual) > _MARGIN * usual * (1 - self.rows))


def separation(rows: Floats, k: int, random: np.random.Generator) -> Separation:
    scores = ndtri(rankdata(rows, axis=0) / (len(rows) + 1))
    scores -= scores.mean(axis=0)
    _, spreads, axes = np.linalg.svd(scores, full_matrices=False)
    marginals = np.column_stack([_with_one_peak(column) for column in np.sort(rows, axis=0).T])

    def cloud() -> Floats:
        gaussian = random.standard_normal((len(rows), len(spreads))) @ (spreads[:, None] * axes)
        drawn = np.empty_like(marginals)
        np.put_along_axis(drawn, gaussian.argsort(axis=0), marginals, axis=0)
        return drawn

    return Separation(_between(rows, k, random), np.array([_between(cloud(), k, random) for _ in range(CLOUDS)]))


def _between(rows: Floats, k: int, random: np.random.Generator) -> float:
    """By k-means, with all starts at once. For so many small fits, scikit-learn's takes several times as long."""
    rows = rows - rows.mean(axis=0)
    if not (total := squared_lengths(rows).sum()):
        return 0.0
    unit = (rows / total**0.5).astype(np.float32)
    centres, explained = np.array([_seeds(unit, k, random) for _ in range(_STARTS)]), np.zeros(_STARTS)
    for _ in range(_MOST_ITERATIONS):
        nearness = (centres.reshape(_STARTS * k, -1) @ unit.T).reshape(_STARTS, k, -1)
        nearness -= (centres**2).sum(axis=2, keepdims=True) / 2
        members = (nearness.argmax(axis=1)[:, None] == np.arange(k)[:, None]).astype(np.float32)
        sizes = members.sum(axis=2, keepdims=True)
        centres = (members.reshape(_STARTS * k, -1) @ unit).reshape(centres.shape) / sizes.clip(1)
        before, explained = explained, (sizes * centres**2).sum(axis=(1, 2))
        if (explained <= before * (1 + 1e-4)).all():
            break
    return min(float(explained.max()), 1.0)


def _seeds(rows: Matrix, k: int, random: np.random.Generator) -> Matrix:
    """Greedy k-means++: each is the best of a few rows, drawn by their squared distance from those before."""
    lengths, chosen, nearest = squared_lengths(rows), [], np.full(len(rows), np.inf)
    tried = random.integers(len(rows), size=1)
    for _ in range(k):
        distances = np.minimum(lengths + lengths[tried, None] - 2 * rows[tried] @ rows.T, nearest).clip(0)
        best = distances.sum(axis=1).argmin()
        chosen.append(tried[best])
        nearest = distances[best]
        so_far = nearest.cumsum()
        tried = np.searchsorted(so_far, random.random(_SEEDING_TRIES) * so_far[-1])
    return rows[chosen]


def _with_one_peak(ordered: Floats) -> Floats:
    """Sorted values with any valley filled in: the gaps between them only widen away from the densest stretch.

    A flag or a small count stays as it is, since its gaps say nothing about kinds.
    """
    gaps, width = np.diff(ordered), max(len(ordered) // 10, 2)
    if np.count_nonzero(gaps) < _FEW_VALUES:
        return ordered
    peak = int((ordered[width:] - ordered[:-width]).argmin()) + width // 2
    sides = isotonic_regression(gaps[:peak], increasing=False).x, isotonic_regression(gaps[peak:]).x
    filled = np.concatenate([[0], *sides]).cumsum()
    return np.asarray((filled - filled.mean()) * ordered.std() / filled.std() + ordered.mean())
