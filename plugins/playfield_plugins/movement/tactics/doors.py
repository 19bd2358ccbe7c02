"""The players' moves from area to area, and the doors that they show the level to have."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from playfield_plugins.numerics.arrays import Flags, Floats, Indexes

_LEAP_SHARE = 0.25  # of a door's crossings; with more, its two directions are not alike
_RETURNED_SHARE = 0.15  # of all moves, that are matched by one the other way


@dataclass(frozen=True)
class Moves:
    """In the order of their paths."""

    player: Indexes
    source: Indexes
    target: Indexes
    first: Flags
    """Whether a path starts with this move."""
    leap: Flags
    """Whether it was made by teleporter, fall or flight."""


@dataclass(frozen=True)
class Doors:
    """A door is a pair of areas in one direction. They are sorted by source."""

    source: Indexes
    target: Indexes
    opposite: Indexes
    """The other direction, or -1."""
    is_level: Flags
    """Whether it is as easy in both directions."""
    taken: Indexes
    """The door of each move."""

    @classmethod
    def of(cls, moves: Moves) -> "Doors":
        """Those that anybody took. One that was walked through opens both ways, even if nobody came back.

        The exception is play that goes to and fro elsewhere: there, such a door may well be one-way.
        """
        areas = int(max(moves.source.max(), moves.target.max())) + 1
        forwards, backwards = moves.source * areas + moves.target, moves.target * areas + moves.source
        pairs = np.union1d(forwards, backwards)
        pair, reverse = pairs.searchsorted(forwards), pairs.searchsorted(pairs % areas * areas + pairs // areas)
        crossings, leaps = (np.bincount(pair, weights, len(pairs)) for weights in (None, moves.leap))
        is_level = leaps <= _LEAP_SHARE * crossings
        if np.minimum(crossings, crossings[reverse]).sum() >= _RETURNED_SHARE * len(pair):
            is_level &= crossings > 0
        is_level &= is_level[reverse]
        is_door = is_level | (crossings > 0)
        number = np.where(is_door, np.cumsum(is_door) - 1, -1)
        return cls(*np.divmod(pairs[is_door], areas), number[reverse][is_door], is_level[is_door], number[pair])

    def __len__(self) -> int:
        return len(self.source)

    @cached_property
    def exits(self) -> Indexes:
        """A row for each door, with the doors out of the area that it leads to, padded with -1."""
        first, end = (self.source.searchsorted(self.target, side) for side in ("left", "right"))
        exits = first[:, None] + np.arange(max((end - first).max(), 1))
        return np.where(exits < end[:, None], exits, -1)

    @cached_property
    def leads_on(self) -> Flags:
        """Which of `exits` do not lead back."""
        return np.asarray((self.exits >= 0) & (self.exits != self.opposite[:, None]))

    @property
    def has_forks(self) -> bool:
        """False of a ring or a row of areas."""
        return bool(self.leads_on.sum(axis=1).max() > 1)

    def fresh_starts(self, first: Flags) -> Flags:
        """The moves that start a path, except after one that ended where no door leads out."""
        return np.asarray(first & np.append(True, self.exits[self.taken[:-1], 0] >= 0))

    def column(self, door: Indexes) -> Indexes:
        """Where a door stands in the rows of `exits` that hold it."""
        return np.asarray(door - self.source.searchsorted(self.source)[door])

    def passes(self, first: Flags) -> Floats:
        """How often each door was followed by each of its `exits`."""
        later, counts = np.flatnonzero(~first), np.zeros(self.exits.shape)
        np.add.at(counts, (self.taken[later - 1], self.column(self.taken[later])), 1)
        return counts
