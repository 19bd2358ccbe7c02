"""The level as playback draws it: the pictures or the floor of the other figures, in the page's own axes."""

from typing import Any

import numpy as np
import pyarrow as pa

from playfield import View
from playfield_plugins.movement.ground.report.ground import Ground
from playfield_plugins.movement.ground.report.outlines import ledges, rim
from playfield_plugins.movement.ground.report.underlay import pictures_of
from playfield_plugins.movement.playback.report.packing import STEPS_PER_CELL, packed
from playfield_plugins.numerics.arrays import Floats
from playfield_plugins.numerics.rows import positions_in

_MARGIN = 3  # cells
_STRAY_SHARE = 0.005  # of samples may lie outside the picture, on each side


class Backdrop:
    """It also sets the page's axes: steps to the right, down and up from a corner of the grid of cells."""

    def __init__(self, view: View) -> None:
        self._view, self._floor = view, Ground.of(view).from_above()
        side, self._cells = self._floor.side, self._floor.positions
        played = np.quantile(positions_in(view.table("playback_tracks")), [_STRAY_SHARE, 1 - _STRAY_SHARE], axis=0)
        if len(self._cells):  # play that was not analysed may be far from the floor
            reach = np.ptp(self._cells, axis=0).max()
            played = played.clip(self._cells.min(axis=0) - reach, self._cells.max(axis=0) + reach)
        points = np.vstack([self._cells, played]) / side
        low, high = np.floor(points.min(axis=0)) - _MARGIN, np.ceil(points.max(axis=0)) + _MARGIN
        top, downwards = (low[1], 1) if view.values["y_runs_down"] else (high[1], -1)
        self._corner = np.array([low[0], top, low[2]]) * side
        self._scale = np.array([1, downwards, 1]) * STEPS_PER_CELL / side
        self._columns, self._rows = (high - low)[:2].astype(int).tolist()

    def steps(self, points: Floats) -> Floats:
        return np.asarray(np.rint((points - self._corner) * self._scale))

    def spots(self, rows: pa.Table) -> list[list[int] | None]:
        """Each row's position, if it has one."""
        return [[*map(int, spot)] if np.isfinite(spot).all() else None for spot in self.steps(positions_in(rows))]

    def drawing(self, room_for_pictures: int) -> dict[str, Any]:
        regions = self._view.table("regions")
        pictures = self._pictures()
        if sum(len(picture["image"]) for picture in pictures) > room_for_pictures:
            pictures = []
        return {
            "columns": self._columns,
            "rows": self._rows,
            "cell": STEPS_PER_CELL,
            "pictures": pictures,
            "heights": None if pictures else packed(self._heights()),
            "outline": "" if pictures else self._path(rim(self._floor, self._floor.regions)),
            "ledges": "" if pictures else self._path(ledges(self._floor)),
            "regions": [*zip(regions["region"].to_pylist(), self.spots(regions), strict=True)],
        }

    def _path(self, lines: Floats) -> str:
        """In SVG's notation, from points among which NaN parts one line from the next."""
        points = ((lines - self._corner[:2]) * self._scale[:2]).tolist()
        return "M" * bool(points) + "".join("M" if np.isnan(x) else f"{x:.0f} {y:.0f} " for x, y in points)

    def _heights(self) -> Floats:
        """0 where there is no floor."""
        x, y, z = self.steps(self._cells).astype(np.intp).T
        heights = np.zeros((self._rows, self._columns))
        np.maximum.at(heights, (y // STEPS_PER_CELL, x // STEPS_PER_CELL), z)
        return heights

    def _pictures(self) -> list[dict[str, Any]]:
        found = []
        for row in pictures_of(self._view):
            corners = [[row["left"], row["top"], row["from_z"]], [row["right"], row["bottom"], row["to_z"]]]
            first, last = self.steps(np.array(corners, float))
            low, high = np.nan_to_num(first[2], nan=-1e9), np.nan_to_num(last[2], nan=1e9)
            box = [*first[:2], *(last - first)[:2]]
            found.append({"name": row["floor"], "image": row["image"], "box": box, "low": low, "high": high})
        return found
