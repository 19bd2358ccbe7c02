"""The level from above: what every flat figure of movement is drawn on."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

from playfield import View
from playfield.charts import INK, Spec, chart, colour, rows_by
from playfield_plugins.movement.ground.report.annotations import SMALL_FONT, Annotations
from playfield_plugins.movement.ground.report.frames import PLAN, SMALL, Frame, Size
from playfield_plugins.movement.ground.report.ground import Ground
from playfield_plugins.movement.ground.report.marks import CLEAR, EDGE, NO_MARGIN, area, hover, line, translucent
from playfield_plugins.movement.ground.report.outlines import areas, ledges, rim, walls
from playfield_plugins.movement.ground.report.storeys import WHOLE_LEVEL, Storey, storeys_of
from playfield_plugins.movement.ground.report.underlay import pictures_of, underlay
from playfield_plugins.movement.regions.report.hubs import hubs_of
from playfield_plugins.numerics.arrays import Floats, Indexes
from playfield_plugins.numerics.rows import Row, positions_in

REGION_OPACITY = 0.62
_GREY = "#808a99"
_SHEET = "#ffffff"
_MARGIN = 0.02  # of the level's width
_OVER_A_PICTURE = 0.75  # of a colour's opacity, so that the picture shows through
_LEAST_NUMBERED = 0.02  # of a storey's floor; less of a region gets no number there


class FloorPlan:
    """All plans of one level have the same frame."""

    def __init__(self, view: View, storey: Storey = WHOLE_LEVEL, including: Floats | None = None) -> None:
        """`including` has more x and y to frame."""
        self._view = view
        self._storey = storey
        self._pictures = pictures_of(view)
        self.waypoints = positions_in(view.table("waypoints"))
        self.level = Ground.of(view)
        self.ground = _from_above(self.level, storey)
        """The cells of the storey that no other hides."""

        shown = np.vstack([self.waypoints, self.level.positions])[:, :2]
        if including is not None:
            shown = np.vstack([shown, including])
        margin = _MARGIN * np.ptp(shown, axis=0).max() + self.level.side
        low = shown.min(axis=0) - margin
        high = shown.max(axis=0) + margin
        self.frame = Frame(low, high, view.values["y_runs_down"])

    def storeys(self) -> list[Storey]:
        return storeys_of(self.level, self._pictures)

    def figure(
        self,
        name: str,
        traces: Sequence[Spec],
        size: Size,
        floor: Sequence[Spec] | None = None,
        *,
        still: str = "",
        **layout: Any,
    ) -> Markup:
        """The traces on the floor, which is bare unless given. `still` is shown until Plotly has drawn them."""
        frame = self.frame
        x = {"visible": False, "range": frame.left_and_right}
        y = {"visible": False, "range": frame.bottom_and_top, "scaleanchor": "x"}
        images = underlay(self._pictures, self.ground, size.width, frame.y_runs_down)
        layout = {"showlegend": False, "margin": NO_MARGIN, "images": images} | layout
        floor = self.bare() if floor is None else floor
        height = round(min(size.height, size.width / frame.shape))
        drawn = [*floor, *self._other_storeys, *traces]
        figure = chart(self._view, name, drawn, x, y, height, **layout)
        return PLAN.format(frame.shape, size.height, Markup(figure), Markup(still))

    def bare(self, opacity: float = 0.16) -> list[Spec]:
        """The floor in grey."""
        return [self._grey(rim(self.ground), opacity), self._rim(self.ground.regions)]

    def regions(
        self,
        labels: ArrayLike | None = None,
        opacity: ArrayLike = REGION_OPACITY,
        names: Mapping[int, str] | None = None,
    ) -> list[Spec]:
        """The floor in the colours of the regions, or of other labels. Those and `opacity` may be per waypoint."""
        opacities, shade = np.unique(np.broadcast_to(opacity, len(self.waypoints)), return_inverse=True)
        keys = self._regions_of_cells(labels) * len(opacities)
        if len(opacities) > 1:
            keys += self.ground.spread(self.waypoints, shade)
        traces = []
        for key, rings in areas(self.ground, keys).items():
            region, own_shade = divmod(key, len(opacities))
            name = (names or {}).get(region, f"region {region}")
            if region:
                traces.append(self._coloured(rings, region, opacities[own_shade], name))
            else:
                traces.append(self._grey(rings))
        return [*traces, self._rim(keys)]

    def stencil(self) -> list[Spec]:
        """The bare floor, with all around it painted over, so that a heatmap ends where the floor does."""
        if self._pictures and self.level.origin != "picture":  # the picture shows more than floor
            return self.bare(opacity=0.06)
        left, bottom = self.frame.low - self.frame.extent
        right, top = self.frame.high + self.frame.extent
        corner = (left, bottom)
        clockwise = [corner, (left, top), (right, top), (right, bottom), corner]
        around = np.vstack([clockwise, np.full(2, np.nan), rim(self.ground)])
        return [area(around, _SHEET, CLEAR, name="off the floor"), *self.bare(opacity=0.08)]

    def details(self) -> list[Spec]:
        """Walls, and ledges unless a picture shows them; and the outlines of dead zones."""
        traces = [line(walls(self.ground), INK, width=1.3, name="walls", opacity=0.8)]
        if not self._pictures:
            traces.append(line(ledges(self.ground), INK, width=0.9, name="ledges", opacity=0.4))
        is_dead = (self.ground.dead_zones > 0).astype(np.intp)
        if is_dead.any():
            traces.append(line(areas(self.ground, is_dead)[1], INK, width=2, dash="dot", name="dead zones"))
        return [trace for trace in traces if len(trace["x"])]

    def annotations(self, size: Size) -> Annotations:
        return Annotations(self.frame, size)

    def numbered(self, size: Size, labels: ArrayLike | None = None, font: int = SMALL_FONT) -> Annotations:
        """Annotations that begin with the regions' numbers."""
        annotations = self.annotations(size)
        annotations.regions(self.hubs(labels), font)
        return annotations

    def hubs(self, labels: ArrayLike | None = None, clear_of: Iterable[Floats] = ()) -> dict[int, Floats]:
        """Where each region's number goes."""
        least_share = 0 if self._storey == WHOLE_LEVEL else _LEAST_NUMBERED
        return hubs_of(self.ground, self._regions_of_cells(labels), self.frame.extent.max(), least_share, clear_of)

    def _regions_of_cells(self, labels: ArrayLike | None) -> Indexes:
        return self.ground.regions if labels is None else self.ground.spread(self.waypoints, labels)

    def _coloured(self, rings: Floats, region: int, opacity: float, name: str) -> Spec:
        if self._pictures:
            opacity *= _OVER_A_PICTURE
        fill = translucent(colour(region), opacity)
        return area(rings, fill, colour(region), width=0.5, name=name) | hover(name)

    def _grey(self, rings: Floats, opacity: float = 0.2) -> Spec:
        if self._pictures:
            opacity /= 2
        return area(rings, translucent(_GREY, opacity), CLEAR, name="floor")

    def _rim(self, labels: Indexes) -> Spec:
        points = rim(self.ground, labels)
        if self._pictures:  # faint, since the picture has edges of its own
            return line(points, EDGE, width=0.8, name="edge of the floor", opacity=0.8)
        return line(points, INK, width=1.3, name="edge of the floor", opacity=0.8)

    @cached_property
    def _other_storeys(self) -> list[Spec]:
        """The whole level, faintly, to show where a storey lies in it."""
        if self._storey == WHOLE_LEVEL:
            return []
        whole = _from_above(self.level, WHOLE_LEVEL)
        return [area(rim(whole), translucent(_GREY, opacity=0.1), CLEAR, name="all floors")]


@lru_cache(8)
def _from_above(level: Ground, storey: Storey) -> Ground:
    return level.only(storey.holds(level.heights)).from_above()


def rows_if_any(view: View, table: str) -> list[Row]:
    """Of a table that only some studies store."""
    return list(view.table(table).to_pylist()) if table in view.tables else []


def partitions(view: View, table: str, column: str) -> dict[Any, list[int]]:
    """Each waypoint's region in each of the partitions that the table holds."""
    each = rows_by(view.table(table), column)
    return {name: rows["region"] for name, rows in each.items()}


def side_by_side(view: View, table: str, column: str) -> dict[Any, str]:
    """A small plan for each of those partitions."""
    plan = FloorPlan(view)
    return {
        name: plan.figure(f"{column}-{name}", [], SMALL, plan.regions(labels))
        for name, labels in partitions(view, table, column).items()
    }
