"""The level from above: what every flat figure of movement is drawn on."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.spatial import KDTree

from playfield import View
from playfield.charts import INK, Spec, chart, colour, rows_by
from playfield_plugins.movement.level.report.ground import Ground
from playfield_plugins.movement.level.report.labels import Labels
from playfield_plugins.movement.level.report.outlines import areas, ledges
from playfield_plugins.movement.level.report.underlay import pictures_of, underlay
from playfield_plugins.numerics.arrays import Floats, Indexes
from playfield_plugins.numerics.rows import positions_in

# The stops crowd towards 0, so that small values show while the data stay in their own units.
HEAT = [[0, "#fdf3d0"], [0.12, "#f6b24a"], [0.5, "#c9402b"], [1, "#5c1040"]]
_EDGE = "rgba(110,120,135,0.85)"
_MOST_LINKS = 1200
_TALLEST = 900
_LARGE, _PAGE_WIDTH = 600, 1030  # pixels: a figure of this height has the page's width to itself


class Plan:
    """All plans of one level have the same frame."""

    def __init__(self, view: View, storey: Mapping[str, Any] | None = None, including: Floats | None = None) -> None:
        """`storey` has the `from_z` and `to_z` of the floor to show. `including` has more x and y to frame."""
        self._view, self.waypoints = view, view.table("waypoints")
        self.positions, self.level = positions_in(self.waypoints), Ground.of(view)
        self._is_storey, self._pictures = storey is not None, pictures_of(view)
        shown = self.level.only(self.level.within(storey["from_z"], storey["to_z"])) if storey else self.level
        self.ground = shown.from_above()
        extent = np.vstack([self.positions, self.level.positions])[:, :2]
        extent = extent if including is None else np.vstack([extent, including])
        margin = 0.03 * np.ptp(extent, axis=0).max() + self.level.side
        self._low, self._high = extent.min(axis=0) - margin, extent.max(axis=0) + margin

    def figure(
        self, name: str, traces: Sequence[Spec], height: int = 280, floor: Sequence[Spec] | None = None, **layout: Any
    ) -> str:
        """The traces on the floor, which is bare unless given. A wide level takes less height, a long one more."""
        x, y = ({"visible": False, "range": [self._low[i], self._high[i]]} for i in (0, 1))
        images = underlay(self._pictures, self.ground, 1024 if height >= _LARGE else 400)
        layout = {"showlegend": False, "margin": dict.fromkeys("lrtb", 0), "images": images} | layout
        needed = round((self._high - self._low)[1] / self._pixel(height))
        drawn = [*self._other_storeys, *(self.bare if floor is None else floor), *traces]
        return chart(self._view, name, drawn, x, y | {"scaleanchor": "x"}, max(needed, height // 2), **layout)

    @cached_property
    def bare(self) -> list[Spec]:
        """The floor in grey."""
        return [self._grey(rings) for rings in areas(self.ground, np.zeros(len(self.ground), np.intp)).values()]

    def regions(self, labels: Any = None, strength: Any = 0.72, names: Mapping[int, str] | None = None) -> list[Spec]:
        """The floor in the colours of the regions, or of other labels. Those and `strength` may be per waypoint."""
        regions = self._regions_of_cells(labels)
        strengths, shade = np.unique(np.broadcast_to(strength, len(self.positions)), return_inverse=True)
        shades = self.ground.spread(self.positions, shade) if len(strengths) > 1 else 0
        traces = []
        for key, rings in areas(self.ground, regions * len(strengths) + shades).items():
            region, opacity = key // len(strengths), strengths[key % len(strengths)] * (0.65 if self._pictures else 1)
            text = (names or {}).get(region, f"region {region}")
            filled = _area(rings, _translucent(colour(region), opacity), colour(region))
            traces.append(filled | {"name": text, "text": text, "hoverinfo": "text"} if region else self._grey(rings))
        return traces

    def borders(self) -> list[Spec]:
        """The regions as outlines, to lie over other colours."""
        rings = areas(self.ground, self.ground.numbers("region"))
        return [_area(rings[region], "rgba(0,0,0,0)", colour(region) if region else _EDGE) for region in rings]

    def details(self) -> list[Spec]:
        """Ledges, unless a picture shows them, and the outlines of dead zones."""
        zones = areas(self.ground, self.ground.numbers("dead_zone").clip(max=1))
        dead = [_line(zones[1], INK, 1.5, "dot") | {"name": "dead zones"}] if 1 in zones else []
        return dead if self._pictures else [_line(ledges(self.ground), INK, 1) | {"opacity": 0.45}, *dead]

    def labels(self, height: int) -> Labels:
        """For a figure of this height."""
        return Labels(self._pixel(height), self._low, self._high)

    def numbered(self, height: int, labels: Any = None, size: int = 11) -> Labels:
        """Labels that begin with the regions' numbers."""
        placed = self.labels(height)
        for region, hub in self.hubs(labels).items():
            placed.region(region, hub, size)
        return placed

    def hubs(self, labels: Any = None) -> dict[int, Floats]:
        """A spot well inside each region that can be seen, near its middle and away from the other hubs."""
        regions, spots = self._regions_of_cells(labels), self.ground.positions
        present, counts = np.unique(regions[regions > 0], return_counts=True)
        apart = 0.45 * (self._high - self._low).max() / max(len(present), 1) ** 0.5
        reach = max(3.1 * self.ground.side, 0.03 * (self._high - self._low).max())
        hubs: dict[int, Floats] = {}
        for region in present[counts >= 0.01 * counts.sum()].tolist() if self._is_storey else present.tolist():
            own = spots[regions == region]
            around = KDTree(own[:, :2]).query_ball_point(own[:, :2], reach, return_length=True)
            cost = np.linalg.norm((own - own.mean(axis=0))[:, :2], axis=1) - apart * around / around.max()
            for hub in hubs.values():
                cost += 3 * (apart - np.linalg.norm((own - hub)[:, :2], axis=1)).clip(0)
            hubs[region] = own[cost.argmin()]
        return hubs

    def links(self, moves: pa.Table) -> Spec:
        """The busiest moves on foot as faint lines."""
        moves = moves.sort_by([("count", "descending")]).slice(0, _MOST_LINKS // self._view.parts + 100)
        if "teleports" in moves.column_names:
            moves = moves.filter(moves["teleports"].to_numpy() == 0)
        ends = [self.positions[moves[end].to_numpy()] for end in ("source", "target")]
        steps = np.stack([*ends, np.full_like(ends[0], np.nan)], axis=1).reshape(-1, 3)
        return _line(steps, "rgba(110,120,135,0.4)", 1)

    def glow(self, places: Floats, values: Floats, top: float, unit: str, size: float = 13) -> Spec:
        """Dots that are larger and darker for larger values, the largest on top."""
        order = np.argsort(values)[np.sum(values <= 0) :]
        marker = {"color": values[order], "cmin": 0.0, "cmax": float(top), "colorscale": HEAT}
        marker |= {"size": size * (0.45 + np.sqrt(values[order] / top).clip(max=1)), "opacity": 1}
        marker["line"] = {"width": 0.5, "color": _EDGE}
        dots = {"x": places[order, 0], "y": places[order, 1], "mode": "markers", "marker": marker}
        return dots | {"hovertemplate": f"%{{marker.color:{unit}}}<extra></extra>"}

    def _regions_of_cells(self, labels: Any) -> Indexes:
        return self.ground.numbers("region") if labels is None else self.ground.spread(self.positions, labels)

    def _pixel(self, height: int) -> float:
        width = _PAGE_WIDTH if height >= _LARGE else 1.1 * height
        across, along = self._high - self._low
        stretched = min(height * np.clip(along / across / 1.2, 1, 1.6), _TALLEST)
        return float(max(across / width, along / stretched))

    def _grey(self, rings: Floats) -> Spec:
        return _area(rings, f"rgba(128,138,153,{0.08 if self._pictures else 0.2})", _EDGE) | {"name": "floor"}

    @cached_property
    def _other_storeys(self) -> list[Spec]:
        """The whole level, faintly, to show where a storey lies in it."""
        if not self._is_storey or self._pictures:
            return []
        whole = self.level.from_above()
        outline = areas(whole, np.zeros(len(whole), np.intp))[0]
        return [_area(outline, "rgba(128,138,153,0.09)", "rgba(0,0,0,0)") | {"name": "all floors"}]


def storeys(view: View) -> list[Spec]:
    """From the top: those of the level's pictures, or else those found in the play. None if there is only one."""
    found = pictures_of(view)
    if len(found) < 2:
        found = view.table("floors").to_pylist() if "floors" in view.tables else []
    return sorted(found, key=lambda row: -np.inf if row["to_z"] is None else -row["to_z"]) if len(found) > 1 else []


def partitions(view: View, table: str, column: str) -> dict[Any, list[int]]:
    """Each waypoint's region in each of the partitions that the table holds."""
    return {name: rows["region"] for name, rows in rows_by(view.table(table), column).items()}


def side_by_side(view: View, table: str, column: str) -> dict[Any, str]:
    """A small plan for each of those partitions."""
    plan = Plan(view)
    return {
        name: plan.figure(f"{column}-{name}", [], 250, plan.regions(labels))
        for name, labels in partitions(view, table, column).items()
    }


def heatmap(cells: pa.Table, values: Floats, side: float) -> Spec:
    """From a value for each square, whose centres are the table's `x` and `y`."""
    centres = np.column_stack([cells["x"], cells["y"]])
    corner = centres.min(axis=0) if len(centres) else np.zeros(2)
    column, row = ((centres - corner) / side).round().astype(int).T
    grid = np.full((row.max(initial=0) + 1, column.max(initial=0) + 1), np.nan)
    grid[row, column] = values
    place = {"x0": corner[0], "y0": corner[1], "dx": side, "dy": side}
    return {"type": "heatmap", "z": grid, "showscale": False, "hoverongaps": False} | place


def _line(points: Floats, stroke: str, width: float, dash: str = "solid") -> Spec:
    line = {"color": stroke, "width": width, "dash": dash, "simplify": False}
    return {"type": "scatter", "mode": "lines", "x": points[:, 0], "y": points[:, 1], "line": line, "hoverinfo": "skip"}


def _area(rings: Floats, fill: str, stroke: str) -> Spec:
    return _line(rings, stroke, 1) | {"fill": "toself", "fillcolor": fill, "hoveron": "fills"}


def _translucent(hexadecimal: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(hexadecimal[1:])
    return f"rgba({red},{green},{blue},{opacity:.2f})"
