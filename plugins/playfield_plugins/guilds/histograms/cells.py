"""Any stretch of time's histograms, put together from the stored cells."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from playfield_plugins.numerics.arrays import Indexes


@dataclass(frozen=True)
class Cells:
    counts: Any
    """Sparse: the cells by the bins."""
    guild: NDArray[np.integer[Any]]
    """In rising order."""
    slice: NDArray[np.integer[Any]]
    guilds: int

    def of(self, guilds: Indexes) -> "Cells":
        """Those of some guilds, which are numbered anew in the order given."""
        wanted = np.asarray(guilds, self.guild.dtype)
        first, stop = np.searchsorted(self.guild, wanted), np.searchsorted(self.guild, wanted, "right")
        guild = np.repeat(np.arange(len(guilds)), stop - first)
        cells = np.arange(len(guild)) + (stop - np.cumsum(stop - first))[guild]
        return Cells(self.counts[cells], guild, self.slice[cells], len(guilds))

    def histograms(self, guilds: Indexes, slices: list[int] | None = None) -> Any:
        """Sparse counts for these guilds, from the first of `slices` up to but not including the second."""
        row_of = np.full(self.guilds, -1)
        row_of[guilds] = np.arange(len(guilds))
        wanted = row_of[self.guild] >= 0
        if slices:
            wanted &= (self.slice >= slices[0]) & (self.slice < slices[1])
        cells = np.flatnonzero(wanted).astype(np.int32)
        places = (row_of[self.guild[cells]].astype(np.int32), cells)
        return (
            sparse.csr_array((np.ones(len(cells), self.counts.dtype), places), (len(guilds), len(wanted))) @ self.counts
        )


def as_sparse(counts: Indexes) -> Any:
    return sparse.csr_array(counts)


def row_sums(counts: Any) -> Indexes:
    """SciPy's `sum` takes twice as long."""
    return np.asarray(counts @ np.ones(counts.shape[1], counts.dtype), np.intp)


def scaled(counts: Any, scale: str, dtype: type = np.float64) -> Any:
    """Sparse counts as the features that are factorised."""
    values = counts.data.astype(dtype)
    if scale == "log":
        np.log1p(values, out=values)
    elif scale == "shares":
        values /= np.repeat(row_sums(counts), np.diff(counts.indptr))
    return sparse.csr_array((values, counts.indices, counts.indptr), counts.shape)
