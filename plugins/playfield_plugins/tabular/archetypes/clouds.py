"""Whether rows form kinds, or one cloud. Any cloud has extremes, so finding archetypes does not settle it.

After SigClust (Liu, Hayes, Nobel and Marron, 2008), the statistic is how well k-means splits the rows. The null
keeps the columns' skew as well as their correlations, since players' statistics are seldom Gaussian.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import ndtri
from scipy.stats import rankdata

from playfield_plugins.numerics.arrays import Floats, squared_lengths
from playfield_plugins.numerics.clustering import cluster

CLOUDS = 39
_MARGIN = 1.2  # in odds. No real cloud follows the null exactly, and enough rows would show the least departure
_FEW_VALUES = 12
_STARTS = 3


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
    centres, labels, *_ = cluster(rows, None, k, _STARTS, random)
    total = squared_lengths(rows - rows.mean(axis=0)).sum()
    return float(1 - squared_lengths(rows - centres[labels]).sum() / total) if total else 0.0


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
