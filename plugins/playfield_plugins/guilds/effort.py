"""Making two groups comparable when one was scanned more.

Scanning effort looks like a difference: less of it leaves fewer and noisier guilds. It is not
recorded, so in each season the better-seen group's sightings are dropped at random until its
guilds are seen as often as the other's. A real difference in guild size is taken out with it.
"""

from typing import Any

import numpy as np
from scipy import sparse

from playfield_plugins.guilds.histograms.cells import Cells, row_sums
from playfield_plugins.guilds.histograms.timeline import DAY
from playfield_plugins.numerics.arrays import Floats, Indexes

_SEASON = 30 * DAY
_MOST_GUILDS = 20_000  # to estimate a season's effort from


def seasons(start: int | None, cuts: list[int]) -> Indexes:
    """Each slice's season. Effort is matched by the month, since realms are often scanned on different days."""
    return np.append((np.array([start or 0, *cuts]) - (start or 0)) // _SEASON, -1)


def at_equal_effort(cells: Cells, season_of: Indexes, first: Any, second: Any, random: np.random.Generator) -> Cells:
    """`first` and `second` say which guilds are in each group."""
    sightings, season = row_sums(cells.counts), season_of[cells.slice]
    sides, keep = (first[cells.guild], second[cells.guild]), np.zeros(len(sightings))
    for current in np.unique(season_of):
        rows = [np.flatnonzero(side & (season == current) & (sightings > 0)) for side in sides]
        if all(map(len, rows)):  # a season in which one group was not scanned is dropped for both
            totals = (np.bincount(cells.guild[own], sightings[own]).astype(np.int64) for own in rows)
            some = [random.permutation(seen[seen > 0])[:_MOST_GUILDS] for seen in totals]
            for own, mine, theirs in zip(rows, some, some[::-1], strict=True):
                keep[own] = _thinning(mine, float(np.log(theirs).mean()), random)
    used = np.flatnonzero(keep)
    counts, chances = cells.counts[used], keep[used]
    chances = np.repeat(chances, np.diff(counts.indptr))
    thinned = counts.data.copy()
    thinned[chances < 1] = random.binomial(counts.data[chances < 1], chances[chances < 1])
    counts = sparse.csr_array((thinned, counts.indices, counts.indptr), counts.shape)
    return Cells(counts, cells.guild[used], cells.slice[used], cells.guilds)


def thinned_alike(first: Any, second: Any, random: np.random.Generator) -> list[Any]:
    """Two sparse sets of histograms, with sightings dropped from the one whose guilds are seen more."""
    seen = [totals[totals > 0] for totals in map(row_sums, (first, second))]
    if not all(map(len, seen)):
        return [first, second]
    chances = [_thinning(mine, float(np.log(theirs).mean()), random) for mine, theirs in (seen, seen[::-1])]
    return [
        sparse.csr_array((random.binomial(own.data, chance), own.indices, own.indptr), own.shape)
        for own, chance in zip((first, second), chances, strict=True)
    ]


def _thinning(sightings: Indexes, target: float, random: np.random.Generator) -> float:
    """The chance of keeping a sighting at which the guilds still seen have this mean log count."""
    if np.log(sightings).mean() <= target:
        return 1.0
    low, high, repeated = -9.0, 0.0, np.resize(sightings, len(sightings) * max(2000 // len(sightings), 1))
    for _ in range(10):
        middle = (low + high) / 2
        left: Floats = random.binomial(repeated, np.exp(middle)).astype(float)
        low, high = (low, middle) if left.any() and np.log(left[left > 0]).mean() > target else (middle, high)
    return float(np.exp((low + high) / 2))
