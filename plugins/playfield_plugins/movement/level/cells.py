"""Floor as square cells with heights, several of which may lie above one another.

A cell's side is about the width of a player, so it also serves as the unit for steps and tolerances.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from playfield_plugins.numerics.arrays import Flags, Floats, Indexes
from playfield_plugins.numerics.graphs import Graph

CLIMB = 1.4  # sides: the most that a stair or ramp rises from one cell to the next
LEAST_SHARE_IN_PLAY = 0.005  # of the time, for a stretch of floor that joins no other; less may be stray samples
AROUND = [(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)]
_SIDE_SECONDS = 0.075  # at running speed
_FEWEST_ACROSS, _MOST_ACROSS = 30, 300
_ROUND_NUMBERS = np.array([1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10])


@dataclass(frozen=True, eq=False)
class Grid:
    """Its columns are numbered `i * size[1] + j`. Those on the rim stay empty, so every other has eight neighbours."""

    corner: Floats
    side: float
    size: tuple[int, int]

    @classmethod
    def over(cls, low: Floats, high: Floats, speed: float) -> "Grid":
        extent = float((high - low)[:2].max()) or 1.0
        wanted = np.clip(_SIDE_SECONDS * speed, extent / _MOST_ACROSS, extent / _FEWEST_ACROSS)
        sides = _ROUND_NUMBERS * 10 ** np.floor(np.log10(wanted))
        side = float(f"{sides[np.abs(np.log(sides / wanted)).argmin()]:.2g}")
        corner = (np.floor(low[:2] / side) - 2) * side
        across, along = ((high[:2] - corner) // side + 3).astype(int).tolist()
        return cls(corner, side, (across, along))

    def scaled(self, points: Floats) -> Floats:
        """In sides, with the columns' centres at whole numbers."""
        return np.asarray((points - [*(self.corner + self.side / 2), 0]) / self.side)

    def columns(self, points: Floats) -> Indexes:
        """-1 outside."""
        i, j = np.floor((points[:, :2] - self.corner) / self.side).clip(0, self.size).astype(np.intp).T
        return self.column(i, j)

    def column(self, i: Indexes, j: Indexes) -> Indexes:
        return np.where((i > 0) & (j > 0) & (i < self.size[0] - 1) & (j < self.size[1] - 1), i * self.size[1] + j, -1)

    def moved(self, columns: Indexes, by: tuple[int, int]) -> Indexes:
        i, j = np.divmod(columns, self.size[1])
        return self.column(i + by[0], j + by[1])

    def centres(self, columns: Indexes) -> Floats:
        return np.asarray(self.corner + (np.column_stack(np.divmod(columns, self.size[1])) + 0.5) * self.side)


@dataclass(frozen=True, eq=False)
class Cells:
    """In order of column, then of height."""

    grid: Grid
    column: Indexes
    z: Floats

    @classmethod
    def merged(cls, grid: Grid, column: Indexes, z: Floats, gap: float, weights: Floats | None = None) -> "Cells":
        """Heights within `gap` sides of the next become one cell: at their weighted mean, or else the highest."""
        order = np.lexsort((z, column))
        order = order[column[order] >= 0]
        column, z = column[order], z[order]
        firsts = np.flatnonzero((np.diff(column, prepend=-1) != 0) | (np.diff(z, prepend=0) > gap * grid.side))
        if not len(firsts):
            return cls(grid, column, z)
        if weights is None:
            return cls(grid, column[firsts], np.maximum.reduceat(z, firsts))
        totals = np.add.reduceat(weights[order], firsts)
        return cls(grid, column[firsts], np.add.reduceat(z * weights[order], firsts) / totals)

    def __len__(self) -> int:
        return len(self.z)

    def only(self, kept: Flags) -> "Cells":
        return Cells(self.grid, self.column[kept], self.z[kept])

    @cached_property
    def positions(self) -> Floats:
        return np.column_stack([self.grid.centres(self.column), self.z])

    def under(self, column: Indexes, z: Floats) -> Indexes:
        """The highest cell of each column that is no higher than z, or -1."""
        if not len(self):
            return np.full(len(column), -1)
        low, span = self.z.min() - self.grid.side, np.ptp(self.z) + 3 * self.grid.side
        keys, wanted = self.column + (self.z - low) / span, column + ((z - low) / span).clip(0, 1 - 1e-9)
        found = np.searchsorted(keys, wanted, "right") - 1
        return np.where((found >= 0) & (self.column[found] == column), found, -1)

    def at(self, column: Indexes, z: Floats, tolerance: float) -> Indexes:
        """The cell of each column that is within `tolerance` sides of z, or -1."""
        found = self.under(column, z + tolerance * self.grid.side)
        return np.where(self.z[found] >= z - tolerance * self.grid.side, found, -1) if len(self) else found

    def near(self, column: Indexes, z: Floats, tolerance: float) -> Indexes:
        """Like `at`, but failing that in a neighbouring column, since a player can stand on an edge."""
        found = np.full(len(column), -1)
        for offset in AROUND:
            lost = np.flatnonzero(found < 0)
            found[lost] = self.at(self.grid.moved(column[lost], offset), z[lost], tolerance)
        return found

    def steps(self, axis: int) -> tuple[Indexes, Indexes]:
        """The pairs of cells that are next to each other along x (0) or y (1), at about one height."""
        other = self.at(self.grid.moved(self.column, (1 - axis, axis)), self.z, CLIMB)
        return np.flatnonzero(other >= 0), other[other >= 0]

    def links(self, steps: list[tuple[Indexes, Indexes]] | None = None) -> Graph:
        """A symmetric graph of these steps, or of all."""
        first, second = np.hstack(steps or [self.steps(0), self.steps(1)])
        one_way = sparse.csr_array((np.ones(len(first)), (first, second)), shape=(len(self), len(self)))
        return one_way + one_way.T


@dataclass(frozen=True, eq=False, kw_only=True)
class Floor:
    """The floor of one map, wherever it came from."""

    cells: Cells
    links: Graph
    origin: str
    """`geometry`, `picture` or `tracks`."""
    reachable: Flags
    """False for ledges and roofs that players only touched, or that hold an item."""
    lift: float = 0.0
    """How far a standing player's position is above a cell's height."""

    def walls(self, axis: int) -> Flags:
        """The cells that a wall parts from the next along x (0) or y (1)."""
        first, second = self.cells.steps(axis)
        is_parted = np.zeros(len(self.cells), bool)
        if len(first):
            is_parted[first] = self.links[first, second] == 0
        return is_parted


def grown(flags: Flags, links: Graph, steps: int, within: Flags | bool = True) -> Flags:
    for _ in range(steps):
        flags = flags | ((links @ flags > 0) & within)
    return flags
