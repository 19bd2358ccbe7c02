"""The level from above: what every flat figure of movement is drawn on."""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from markupsafe import Markup
from scipy.spatial import KDTree

from playfield import View
from playfield.charts import INK, Spec, chart, colour, rows_by
from playfield_plugins.movement.level.report.frames import SMALL, Frame, Size, y_runs_down
from playfield_plugins.movement.level.report.ground import Ground
from playfield_plugins.movement.level.report.labels import Labels
from playfield_plugins.movement.level.report.outlines import areas, ledges, rim, walls
from playfield_plugins.movement.level.report.still import still
from playfield_plugins.movement.level.report.storeys import WHOLE_LEVEL, Storey, storeys_of
from playfield_plugins.movement.level.report.underlay import pictures_of, underlay
from playfield_plugins.movement.regions.report.marks import CLEAR, EDGE, area, line, translucent
from playfield_plugins.numerics.arrays import Floats, Indexes
from playfield_plugins.numerics.rows import positions_in

_PLAN = Markup('<div class="plan" style="--shape:{:.3f};--tallest:{}px">{}{}</div>')
_GREY, _SHEET = "#808a99", "#ffffff"
_MOST_SPOTS_TRIED = 300  # for a region's hub


class Plan:
    """All plans of one level have the same frame."""

    def __init__(self, view: View, storey: Storey = WHOLE_LEVEL, including: Floats | None = None) -> None:
        """`including` has more x and y to frame."""
        self._view, self._storey, self._pictures = view, storey, pictures_of(view)
        self.positions, self.level = positions_in(view.table("waypoints")), Ground.of(view)
        self.ground = _from_above(self.level, storey)
        extent = np.vstack([self.positions, self.level.positions])[:, :2]
        extent = extent if including is None else np.vstack([extent, including])
        margin = 0.02 * np.ptp(extent, axis=0).max() + self.level.side
        self.frame = Frame(extent.min(axis=0) - margin, extent.max(axis=0) + margin, y_runs_down(view))

    def storeys(self) -> list[Storey]:
        return storeys_of(self.level, self._pictures)

    def figure(
        self,
        name: str,
        traces: Sequence[Spec],
        size: Size,
        floor: Sequence[Spec] | None = None,
        *,
        with_still: bool = False,
        **layout: Any,
    ) -> Markup:
        """The traces on the floor, which is bare unless given."""
        x = {"visible": False, "range": [self.frame.low[0], self.frame.high[0]]}
        y = {"visible": False, "range": self.frame.bottom_and_top}
        images = underlay(self._pictures, self.ground, size.width, self.frame.y_runs_down)
        layout = {"showlegend": False, "margin": dict.fromkeys("lrtb", 0), "images": images} | layout
        drawn = [*(self.bare() if floor is None else floor), *self._other_storeys, *traces]
        height = round(min(size.height, size.width / self.frame.shape))
        figure = chart(self._view, name, drawn, x, y | {"scaleanchor": "x"}, height, **layout)
        at_once = still(drawn, layout, self.frame, size) if with_still else ""
        return _PLAN.format(self.frame.shape, size.height, Markup(figure), at_once)

    def bare(self, strength: float = 0.16) -> list[Spec]:
        """The floor in grey."""
        regions = self.ground.numbers("region")
        return [self._grey(rim(self.ground, regions), strength), *self._rim(regions)]

    def regions(self, labels: Any = None, strength: Any = 0.62, names: Mapping[int, str] | None = None) -> list[Spec]:
        """The floor in the colours of the regions, or of other labels. Those and `strength` may be per waypoint."""
        strengths, shade = np.unique(np.broadcast_to(strength, len(self.positions)), return_inverse=True)
        shades = self.ground.spread(self.positions, shade) if len(strengths) > 1 else 0
        keys, traces = self._regions_of_cells(labels) * len(strengths) + shades, []
        for key, rings in areas(self.ground, keys).items():
            region, opacity = key // len(strengths), strengths[key % len(strengths)] * (0.75 if self._pictures else 1)
            text = (names or {}).get(region, f"region {region}")
            filled = area(rings, translucent(colour(region), opacity), colour(region), 0.5)
            traces.append(filled | {"name": text, "text": text, "hoverinfo": "text"} if region else self._grey(rings))
        return [*traces, *self._rim(keys)]

    def stencil(self) -> list[Spec]:
        """The bare floor, with all around it painted over, so that a heatmap ends where the floor does."""
        if self._pictures and self.level.origin != "picture":  # the picture shows more than floor
            return self.bare(0.06)
        reach = self.frame.high - self.frame.low
        (left, bottom), (right, top) = self.frame.low - reach, self.frame.high + reach
        clockwise = [(left, bottom), (left, top), (right, top), (right, bottom), (left, bottom), (np.nan, np.nan)]
        around = np.vstack([clockwise, rim(self.ground, self.ground.numbers("region"))])
        return [area(around, _SHEET, CLEAR) | {"name": "off the floor"}, *self.bare(0.08)]

    def details(self) -> list[Spec]:
        """Walls, and ledges unless a picture shows them; and the outlines of dead zones."""
        traces: list[Spec] = [line(walls(self.ground), INK, 1.3) | {"name": "walls", "opacity": 0.8}]
        if not self._pictures:
            traces.append(line(ledges(self.ground), INK, 0.9) | {"name": "ledges", "opacity": 0.4})
        if (is_dead := self.ground.numbers("dead_zone") > 0).any():
            traces.append(line(areas(self.ground, is_dead.astype(np.intp))[1], INK, 2, "dot") | {"name": "dead zones"})
        return [trace for trace in traces if len(trace["x"])]

    def labels(self, size: Size) -> Labels:
        return Labels(self.frame, size)

    def numbered(self, size: Size, labels: Any = None, font: int = 11) -> Labels:
        """Labels that begin with the regions' numbers."""
        placed = self.labels(size)
        for region, hub in self.hubs(labels).items():
            placed.region(region, hub, font)
        return placed

    def hubs(self, labels: Any = None) -> dict[int, Floats]:
        """A spot well inside each region that can be seen, near its middle and away from the other hubs."""
        regions, width = self._regions_of_cells(labels), (self.frame.high - self.frame.low).max()
        present, counts = np.unique(regions[regions > 0], return_counts=True)
        if self._storey != WHOLE_LEVEL:
            present = present[counts >= 0.02 * counts.sum()]
        apart, reach = 0.5 * width / max(len(present), 1) ** 0.5, max(3.1 * self.ground.side, 0.03 * width)
        hubs: dict[int, Floats] = {}
        for region in present.tolist():
            own = self.ground.positions[regions == region]
            spots = own[:: len(own) // _MOST_SPOTS_TRIED + 1]
            around = KDTree(own[:, :2]).query_ball_point(spots[:, :2], reach, return_length=True)
            cost = np.linalg.norm((spots - own.mean(axis=0))[:, :2], axis=1) - apart * around / around.max()
            for hub in hubs.values():
                cost += 3 * (apart - np.linalg.norm((spots - hub)[:, :2], axis=1)).clip(0)
            hubs[region] = spots[cost.argmin()]
        return hubs

    def _regions_of_cells(self, labels: Any) -> Indexes:
        return self.ground.numbers("region") if labels is None else self.ground.spread(self.positions, labels)

    def _grey(self, rings: Floats, strength: float = 0.2) -> Spec:
        return area(rings, translucent(_GREY, strength / 2 if self._pictures else strength), CLEAR) | {"name": "floor"}

    def _rim(self, labels: Indexes) -> list[Spec]:
        """Faint over a picture, which has edges of its own."""
        stroke, width = (EDGE, 0.8) if self._pictures else (INK, 1.3)
        return [line(rim(self.ground, labels), stroke, width) | {"name": "edge of the floor", "opacity": 0.8}]

    @cached_property
    def _other_storeys(self) -> list[Spec]:
        """The whole level, faintly, to show where a storey lies in it."""
        if self._storey == WHOLE_LEVEL:
            return []
        whole = _from_above(self.level, WHOLE_LEVEL)
        return [area(rim(whole, whole.numbers("region")), translucent(_GREY, 0.1), CLEAR) | {"name": "all floors"}]


@lru_cache(8)
def _from_above(level: Ground, storey: Storey) -> Ground:
    return level.only(storey.holds(level.positions[:, 2])).from_above()


def partitions(view: View, table: str, column: str) -> dict[Any, list[int]]:
    """Each waypoint's region in each of the partitions that the table holds."""
    return {name: rows["region"] for name, rows in rows_by(view.table(table), column).items()}


def side_by_side(view: View, table: str, column: str) -> dict[Any, str]:
    """A small plan for each of those partitions."""
    plan = Plan(view)
    return {
        name: plan.figure(f"{column}-{name}", [], SMALL, plan.regions(labels))
        for name, labels in partitions(view, table, column).items()
    }
