"""A sample of characters. Counts of sightings cannot tell many characters from one who is seen again and again."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from playfield import Features
from playfield_plugins.guilds.histograms.cells import row_sums
from playfield_plugins.numerics.arrays import Indexes

SAMPLED_ROWS = 400_000  # at most, by expectation
MOST_ROWS_WITH_NAMES = 10_000_000  # in a larger census, names are read only if a guild's size is needed


@dataclass(frozen=True)
class Members:
    counts: Any
    """Sparse: the sampled members by the bins. A character who was in two guilds is two members."""
    guild: Indexes
    clump: float
    """For the average sighting, how often its character was seen in the same slice of time."""
    turnover: float
    """The same, for what comes and goes: 1 if a guild's members are seen at constant rates, `clump` if each is new."""

    @property
    def sightings_each(self) -> float:
        """For the average sighting, how often its character was seen in all."""
        seen = row_sums(self.counts)
        return float(seen @ seen / seen.sum()) if len(seen) else 1.0

    @classmethod
    def of(cls, sightings: NDArray[np.int32], bins: int) -> "Members":
        """From rows of guild, character, slice and bin."""
        guild, person, piece, level = sightings.T.astype(np.int64)
        keys, member = np.unique(guild << 32 | person & 0xFFFFFFFF, return_inverse=True)
        counts = sparse.csr_array((np.ones(len(member), np.int32), (member, level)), (len(keys), bins))
        visited, visits = np.unique(member << 32 | piece, return_counts=True)
        if not len(visits):
            return cls(counts, keys, 1.0, 1.0)
        clump = float(visits @ visits / len(member))
        excess = _dispersion(visits, visited >> 32, visited & 0xFFFFFFFF, keys >> 32) - 1
        return cls(counts, keys >> 32, clump, float(np.clip(1 + excess * clump / visits.mean(), 1, clump)))

    @classmethod
    def stored_in(cls, features: Features) -> "Members":
        arrays: Any = features.arrays
        return cls(
            arrays["member_counts"], arrays["member_guild"], features.values["clump"], features.values["turnover"]
        )


def _dispersion(counts: Indexes, member: Indexes, piece: Indexes, guild_of: Indexes) -> float:
    """Pearson's chi-squared for each degree of freedom, over every guild's table of members by slices."""
    guild = guild_of[member]
    cells, cell = np.unique(guild << 32 | piece, return_inverse=True)
    expected = np.bincount(member, counts)[member] * np.bincount(cell, counts)[cell] / np.bincount(guild, counts)[guild]
    freedom = (np.bincount(guild_of) - 1).clip(0) @ (np.bincount(cells >> 32) - 1).clip(0)
    return float(np.sum(counts**2 / expected - counts) / freedom) if freedom else np.inf
