"""Floor as square cells with heights, several of which may lie above one another.

A cell's side is about the width of a player, so it also serves as the unit for steps and tolerances.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import dijkstra

from playfield_plugins.movement.stretches import changes
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes
from playfield_plugins.numerics.compiled import kernel
from playfield_plugins.numerics.graphs import Graph, graph_of

CLIMB = 1.4  # sides: the most that a stair or ramp rises from one cell to the next
LEAST_SHARE_IN_PLAY = 0.005  # of the time, for a stretch of floor that joins no other; less may be stray samples
_BESIDE = [(1, 0), (-1, 0), (0, 1), (0, -1)]
_DIAGONAL = [(1, 1), (1, -1), (-1, 1), (-1, -1)]
AROUND = [(0, 0), *_BESIDE, *_DIAGONAL]  # a column and its neighbours, the nearest first
NOWHERE = -1  # in place of a column or a cell
_SIDE_SECONDS = 0.075  # at running speed
_FEWEST_ACROSS = 30
_MOST_ACROSS = 300
_MARGIN = 2  # columns
_ROUND_NUMBERS = np.array([1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10])
_UNDER_ONE = 1 - 1e-9


@dataclass(frozen=True, eq=False)
class Grid:
    """Its columns are numbered `i * size[1] + j`. Those on the rim stay empty, so every other has eight neighbours."""

    corner: Floats
    side: float
    size: tuple[int, int]

    @classmethod
    def over(cls, low: Floats, high: Floats, speed: float) -> "Grid":
        low = low[:2]
        high = high[:2]
        extent = float((high - low).max()) or 1.0
        wanted = np.clip(_SIDE_SECONDS * speed, extent / _MOST_ACROSS, extent / _FEWEST_ACROSS)
        return cls.with_side(low, high, wanted)

    @classmethod
    def with_side(cls, low: Floats, high: Floats, wanted: float) -> "Grid":
        """Or with a round number near it."""
        side = _nearest_round_number(wanted)
        corner = (np.floor(low / side) - _MARGIN) * side
        size = (high - corner) // side + 1 + _MARGIN
        return cls(corner, side, (int(size[0]), int(size[1])))

    def scaled(self, points: Floats) -> Floats:
        """In sides, with the columns' centres at whole numbers."""
        first_centre = np.append(self.corner + self.side / 2, 0)
        return np.asarray((points - first_centre) / self.side)

    def columns(self, points: Floats) -> Indexes:
        columns = np.empty(len(points), np.intp)
        left, bottom = self.corner
        _find_columns(np.require(points, float, ["C", "W"]), left, bottom, float(self.side), *self.size, columns)
        return columns

    def column(self, i: Indexes, j: Indexes) -> Indexes:
        across, along = self.size
        is_inside = (i > 0) & (i < across - 1)
        is_inside &= (j > 0) & (j < along - 1)
        return np.where(is_inside, i * along + j, NOWHERE)

    def all_columns(self) -> Indexes:
        i, j = np.indices(self.size).reshape(2, -1)
        columns = self.column(i, j)
        return np.asarray(columns[columns != NOWHERE])

    def moved(self, columns: Indexes, by: tuple[int, int]) -> Indexes:
        i, j = np.divmod(columns, self.size[1])
        return self.column(i + by[0], j + by[1])

    def centres(self, columns: Indexes) -> Floats:
        squares = np.column_stack(np.divmod(columns, self.size[1]))
        return np.asarray(self.corner + (squares + 0.5) * self.side)

    def points(self, columns: Indexes, z: Floats) -> Floats:
        return np.column_stack([self.centres(columns), z])


def _nearest_round_number(wanted: float) -> float:
    candidates = _ROUND_NUMBERS * 10 ** np.floor(np.log10(wanted))
    best = candidates[np.abs(np.log(candidates / wanted)).argmin()]
    return float(f"{best:.2g}")


class Steps(NamedTuple):
    """Pairs of cells that are next to each other, at about one height."""

    first: Indexes
    second: Indexes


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
        order = order[column[order] != NOWHERE]
        column = column[order]
        z = z[order]
        if not len(order):
            return cls(grid, column, z)
        is_well_above = np.diff(z, prepend=0) > gap * grid.side
        firsts = np.flatnonzero(changes(column) | is_well_above)
        if weights is None:
            return cls(grid, column[firsts], np.maximum.reduceat(z, firsts))
        weights = weights[order]
        means = np.add.reduceat(z * weights, firsts) / np.add.reduceat(weights, firsts)
        return cls(grid, column[firsts], means)

    def __len__(self) -> int:
        return len(self.z)

    def only(self, kept: Flags) -> "Cells":
        return Cells(self.grid, self.column[kept], self.z[kept])

    @cached_property
    def positions(self) -> Floats:
        return self.grid.points(self.column, self.z)

    def under(self, column: Indexes, z: Floats) -> Indexes:
        """The highest cell of each column that is no higher than z."""
        if not len(self):
            return np.full(len(column), NOWHERE)
        # One key holds both: the column as its whole part, and the height as its fraction.
        low = self.z.min() - self.grid.side
        span = np.ptp(self.z) + 3 * self.grid.side
        keys = self.column + (self.z - low) / span
        wanted = column + ((z - low) / span).clip(0, _UNDER_ONE)
        found = np.searchsorted(keys, wanted, "right") - 1
        is_in_the_column = (found >= 0) & (self.column[found] == column)
        return np.where(is_in_the_column, found, NOWHERE)

    def at(self, column: Indexes, z: Floats, tolerance: float) -> Indexes:
        """The cell of each column that is within `tolerance` sides of z."""
        reach = tolerance * self.grid.side
        found = self.under(column, z + reach)
        if not len(self):
            return found
        return np.where(self.z[found] >= z - reach, found, NOWHERE)

    def near(self, column: Indexes, z: Floats, tolerance: float) -> Indexes:
        """Like `at`, but failing that in a neighbouring column, since a player can stand on an edge."""
        found = np.full(len(column), NOWHERE)
        for offset in AROUND:
            lost = np.flatnonzero(found == NOWHERE)
            beside = self.grid.moved(column[lost], offset)
            found[lost] = self.at(beside, z[lost], tolerance)
        return found

    def steps(self, axis: int) -> Steps:
        """Along x (0) or y (1)."""
        beside = self.grid.moved(self.column, (1 - axis, axis))
        other = self.at(beside, self.z, CLIMB)
        first = np.flatnonzero(other != NOWHERE)
        return Steps(first, other[first])

    def links(self, steps: list[Steps] | None = None) -> Graph:
        """A symmetric graph of these steps, or of all."""
        steps = steps or [self.steps(axis=0), self.steps(axis=1)]
        first, second = np.hstack(steps)
        one_way = graph_of(first, second, 1, len(self))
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

    @classmethod
    def without_walls(cls, cells: Cells, origin: str) -> "Floor":
        return cls(cells=cells, links=cells.links(), origin=origin, reachable=np.ones(len(cells), bool))

    @property
    def standing_positions(self) -> Floats:
        return np.asarray(self.cells.positions + np.array([0, 0, self.lift]))

    def nearest_on_foot(self, is_goal: Flags) -> Indexes:
        """For each cell, the goal that is the fewest steps away, or NOWHERE if no walk leads to one."""
        goals = np.flatnonzero(is_goal)
        steps, _, goal = dijkstra(self.links, indices=goals, unweighted=True, min_only=True, return_predecessors=True)
        return np.where(np.isfinite(steps), goal, NOWHERE)

    def walls(self, axis: int) -> Flags:
        """The cells that a wall parts from the next along x (0) or y (1)."""
        first, second = self.cells.steps(axis)
        is_parted = np.zeros(len(self.cells), bool)
        if len(first):
            is_parted[first] = self.links[first, second] == 0
        return is_parted


def grown(flags: Flags, links: Graph, steps: int, within: Flags | bool = True) -> Flags:
    for _ in range(steps):
        is_beside = links @ flags > 0
        flags = flags | (is_beside & within)
    return flags


def height_range(lowest: float | None, highest: float | None) -> tuple[float, float]:
    """Tables leave a limit empty where there is none."""
    return -np.inf if lowest is None else lowest, np.inf if highest is None else highest


@kernel
def _find_columns(
    points: Floats, left: float, bottom: float, side: float, across: int, along: int, columns: Indexes
) -> None:
    for point in range(len(points)):
        i = (points[point, 0] - left) / side
        j = (points[point, 1] - bottom) / side
        is_inside = 1 <= i < across - 1 and 1 <= j < along - 1
        columns[point] = int(i) * along + int(j) if is_inside else NOWHERE
