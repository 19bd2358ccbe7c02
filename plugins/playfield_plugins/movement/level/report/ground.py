"""The floor that every figure of movement is drawn on."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.spatial import KDTree

from playfield import View
from playfield_plugins.movement.level.cells import AROUND, CLIMB
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes
from playfield_plugins.numerics.rows import positions_in

_CELLS_ACROSS = 80  # of a floor that is made from trails
_LEAST_NAMED = 0.004  # of the floor; a name on less would point at nothing
_of_views: WeakKeyDictionary[View, "Ground"] = WeakKeyDictionary()


class Name(NamedTuple):
    text: str
    at: Floats
    is_dead_zone: bool = False


@dataclass(frozen=True, eq=False)
class Ground:
    side: float
    lift: float
    cells: pa.Table
    """Rows of `floor_cells`."""
    origin: str = "tracks"

    @classmethod
    def of(cls, view: View) -> "Ground":
        """The same one for all sections, so that what is traced from it is traced once."""
        if view not in _of_views:
            _of_views[view] = _as_stored(view) or _along_trails(view)
        return _of_views[view]

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def positions(self) -> Floats:
        """Of a player who stands on each cell."""
        return np.asarray(positions_in(self.cells) + np.array([0, 0, self.lift]))

    @cached_property
    def squares(self) -> Indexes:
        """Each cell's lowest x and y, in sides."""
        return np.floor(self.positions[:, :2] / self.side).astype(np.intp)

    @cached_property
    def places(self) -> NDArray[np.str_]:
        """Empty where nothing names a cell."""
        return np.array(self.cells["place"].fill_null("").to_pylist(), str)

    def numbers(self, column: str) -> Indexes:
        """Each cell's `region` or `dead_zone`, or 0."""
        return np.asarray(self.cells[column].fill_null(0), np.intp)

    def spread(self, waypoints: Floats, labels: Any) -> Indexes:
        """The nearest waypoint's label for each cell that is in a region, and 0 for the rest."""
        nearest = KDTree(waypoints).query(self.positions)[1]
        return np.where(self.numbers("region") > 0, np.asarray(labels)[nearest], 0)

    def only(self, kept: Flags | Indexes) -> "Ground":
        return replace(self, cells=self.cells.take(np.arange(len(self))[kept]))

    def within(self, low: float | None, high: float | None) -> Flags:
        return is_between(self.positions[:, 2], low, high)

    def from_above(self) -> "Ground":
        """The highest cell of each square."""
        highest_first = np.argsort(-self.positions[:, 2], kind="stable")
        return self.only(highest_first[np.unique(self.squares[highest_first] @ [1 << 32, 1], return_index=True)[1]])

    def coarser(self) -> "Ground":
        """With cells of twice the side."""
        layer = layers(self.squares // 2, self.positions[:, 2], CLIMB * self.side)
        kept = self.only(np.unique(layer, return_index=True)[1])
        x, y = ((kept.squares // 2 + 0.5) * 2 * self.side).T
        cells = kept.cells.drop_columns(["x", "y"]).append_column("x", [x]).append_column("y", [y])
        return replace(self, side=2 * self.side, cells=cells)

    def middle(self, members: Flags) -> Floats:
        """The member that is nearest their mean."""
        own = self.positions[members]
        return np.asarray(own[np.linalg.norm((own - own.mean(axis=0))[:, :2], axis=1).argmin()])

    def names(self) -> list[Name]:
        """What to call each dead zone and each other place, and where: dead zones first, then the largest."""
        zones, places = self.numbers("dead_zone"), self.places
        named, told = [], {""}
        for zone in np.unique(zones[zones > 0]).tolist():
            place = Counter(places[zones == zone].tolist()).most_common(1)[0][0]
            named.append(Name(f"{place}\ndead zone {zone}".strip(), self.middle(zones == zone), is_dead_zone=True))
            if np.mean(zones[places == place] > 0) > 0.5:
                told.add(place)
        for place, size in Counter(places[zones == 0].tolist()).most_common():
            if place not in told and size >= _LEAST_NAMED * len(self):
                named.append(Name(place, self.middle((places == place) & (zones == 0))))
        return named


def is_between(heights: Floats, low: float | None, high: float | None) -> Flags:
    return (heights >= (-np.inf if low is None else low)) & (heights < (np.inf if high is None else high))


def layers(squares: Indexes, heights: Floats, gap: float) -> Indexes:
    """A number that the points of one square share, as long as each is within `gap` of the next in height."""
    order = np.lexsort((heights, *squares.T))
    is_new = np.diff(squares[order], axis=0).any(axis=1) | (np.diff(heights[order]) > gap)
    return np.append(0, np.cumsum(is_new))[np.argsort(order)]


def runs(kinds: Indexes, along: Indexes) -> tuple[Indexes, Indexes]:
    """The first and last row of each stretch in which `kinds` stays the same and `along` counts up."""
    order = np.lexsort((along, *kinds.T))
    breaks = np.diff(kinds[order], axis=0).any(axis=1) | (np.diff(along[order]) != 1)
    return order[np.append(True, breaks)[: len(order)]], order[np.append(breaks, True)[: len(order)]]


def _as_stored(view: View) -> Ground | None:
    if "floor_cells" not in view.tables:
        return None
    summary = view.table("floor_summary").to_pylist()[0]
    return Ground(summary["side"], summary["lift"], view.table("floor_cells"), summary["origin"])


def _along_trails(view: View) -> Ground:
    """For a run that stored no floor: the squares on and beside its trails and waypoints."""
    waypoints = view.table("waypoints")
    points = stops = positions_in(waypoints)
    side = float(np.ptp(stops[:, :2], axis=0).max() or 1) / _CELLS_ACROSS
    if "trails" in view.tables:
        points = np.vstack([stops, positions_in(view.table("trails"))])
    squares = (np.floor(points[:, None, :2] / side).astype(np.intp) + AROUND).reshape(-1, 2)
    heights = np.repeat(points[:, 2], len(AROUND))
    layer = layers(squares, heights, 4 * side)
    lowest_first = np.argsort(heights)
    lowest = lowest_first[np.unique(layer[lowest_first], return_index=True)[1]]
    centres = np.column_stack([(squares[lowest] + 0.5) * side, heights[lowest]])
    cells = dict(zip("xyz", centres.T, strict=True)) | {
        "region": waypoints["region"].take(KDTree(stops).query(centres)[1]),
        "place": pa.nulls(len(centres), pa.string()),
        "dead_zone": pa.nulls(len(centres), pa.int32()),
    }
    return Ground(side, 0.0, pa.table(cells))
