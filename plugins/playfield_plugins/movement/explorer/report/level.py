"""The layers that no filter changes. Each trace, label, shape and picture says which layer and storey it is `of`."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow.compute as pc
from markupsafe import Markup

from playfield import View
from playfield.charts import INK, Spec, chart
from playfield_plugins.movement.ground.report.frames import Size
from playfield_plugins.movement.ground.report.marks import EDGE, NO_MARGIN, area, hover, line, segments
from playfield_plugins.movement.ground.report.outlines import areas
from playfield_plugins.movement.ground.report.storeys import Storey
from playfield_plugins.movement.ground.report.underlay import pictures_of, underlay
from playfield_plugins.movement.regions.report.arrows import kept_apart
from playfield_plugins.movement.regions.report.floor_plan import FloorPlan, rows_if_any
from playfield_plugins.movement.regions.report.overview import Traffic
from playfield_plugins.numerics.arrays import Floats
from playfield_plugins.numerics.rows import positions_in

_SIZE = Size(820, 620)
_LOWEST = 340  # pixels
_MOST_ROUTES = 8
_DIGITS = 7
_SPECK_CELLS = 3  # a piece of a place that is no wider gets no border
_SPOT_RADIUS = 10  # pixels
_SPOT_SHARE = 0.1  # of the deaths
_ALL_STOREYS = ""
_NO_HOVER = {"hoverinfo": "skip"}  # or the floor would take the clicks from what lies on it


def level_figure(view: View, storeys: Sequence[Storey]) -> tuple[Markup, set[str]]:
    """And the layers that it has."""
    whole = FloorPlan(view)
    plans = {_ALL_STOREYS: whole}
    if len(storeys) > 1:
        plans |= {storey.name: FloorPlan(view, storey) for storey in storeys}
    deadliest = _deadliest_spots(view, whole)
    traces: list[Spec] = []
    labels: list[Spec] = []
    images: list[Spec] = []
    shapes: list[Spec] = []
    for storey, plan in plans.items():
        pictures = underlay(pictures_of(view), plan.ground, _SIZE.width, plan.frame.y_runs_down)
        traces += [_of(layer, storey, trace | _NO_HOVER) for layer, trace in _ground(plan)]
        labels += [_of(layer, storey, label) for layer, label in _labels(plan, deadliest)]
        images += [_of("level", storey, picture) for picture in pictures]
        shapes += [_of("places", storey, shape) for shape in _borders_of_places(plan)]
    traces += [_of("routes", _ALL_STOREYS, trace) for trace in _routes(view, whole)]

    frame = whole.frame
    x = {"visible": False, "range": frame.left_and_right}
    y = {"visible": False, "range": frame.bottom_and_top, "scaleanchor": "x"}
    height = round(np.clip(_SIZE.width / frame.shape, _LOWEST, _SIZE.height))
    layout = {"showlegend": False, "margin": NO_MARGIN, "images": images, "annotations": labels, "shapes": shapes}
    figure = chart(view, "explorer", traces, x, y, height, **layout)
    return Markup(figure), {drawn["of"][0] for drawn in (*traces, *labels, *shapes)}


def _of(layer: str, storey: str, drawn: Spec) -> Spec:
    return drawn | {"of": [layer, storey], "visible": storey == _ALL_STOREYS}


def _ground(plan: FloorPlan) -> Iterator[tuple[str, Spec]]:
    for trace in plan.bare():
        yield "level", trace
    for trace in plan.regions(opacity=0.45):
        if trace["name"].startswith("region"):
            yield "regions", trace
    for trace in plan.details():
        yield "dead zones" if trace["name"] == "dead zones" else "level", trace


def _borders_of_places(plan: FloorPlan) -> Iterator[Spec]:
    """As one shape. A trace would be an element for each of hundreds of rings, and slow every filter."""
    names, place = np.unique(plan.ground.places, return_inverse=True)
    if len(names) < 2:
        return
    rings = [ring for outline in areas(plan.ground, place).values() for ring in _rings_in(outline)]
    path = "".join(_as_path(ring) for ring in rings if np.ptp(ring, axis=0).max() > _SPECK_CELLS * plan.ground.side)
    if path:
        yield {"type": "path", "path": path, "name": "places", "line": {"color": EDGE, "width": 0.7}, "opacity": 0.7}


def _rings_in(outline: Floats) -> list[Floats]:
    """A row of NaN parts them."""
    pieces = np.split(outline, np.flatnonzero(np.isnan(outline[:, 0])))
    rings = (piece[~np.isnan(piece[:, 0])] for piece in pieces)
    return list(filter(len, rings))


def _as_path(ring: Floats) -> str:
    """Plotly's paths take no exponents."""
    written = partial(np.format_float_positional, precision=_DIGITS, fractional=False, trim="-")
    return "M" + "L".join(f"{written(x)},{written(y)}" for x, y in ring)


def _deadliest_spots(view: View, plan: FloorPlan) -> Floats:
    """Where so many deaths lie so close that one label could hide much of them."""
    deaths = view.table("explorer_events").filter(pc.field("event") == "death")
    spots = np.column_stack([deaths["x"], deaths["y"]])
    squares = np.floor(spots / (2 * _SPOT_RADIUS * plan.frame.pixel(_SIZE)))
    _, square, counts = np.unique(squares, axis=0, return_inverse=True, return_counts=True)
    crowded = np.flatnonzero(counts >= _SPOT_SHARE * len(spots))
    return np.reshape([spots[square == own].mean(axis=0) for own in crowded], (-1, 2))


def _labels(plan: FloorPlan, deadliest: Floats) -> Iterator[tuple[str, Spec]]:
    """They are placed together, so that any of them can be shown together."""
    labels = plan.annotations(_SIZE)
    names = plan.ground.names()
    labels.regions(plan.hubs(clear_of=deadliest), 13)
    labels.avoid(deadliest, _SPOT_RADIUS / 2)
    yield from (("regions", label) for label in labels.specs)
    for layer, of_dead_zones in (("dead zones", True), ("places", False)):
        placed = len(labels.specs)
        labels.names([name for name in names if name.is_dead_zone == of_dead_zones])
        yield from ((layer, label) for label in labels.specs[placed:])


def _routes(view: View, plan: FloorPlan) -> Iterator[Spec]:
    """The busiest traffic between regions; and drops, jump pads and teleporters."""
    traffic = Traffic(view, plan)
    size = _SIZE.width * plan.frame.pixel(_SIZE)
    for arrow in kept_apart(traffic.arrows, np.array(list(traffic.hubs.values())), size):
        yield area(arrow.outline(size), INK, "#ffffff", width=0.6, name="traffic", opacity=0.75) | hover(arrow.text)
    if rows_if_any(view, "routes"):
        routes = view.table("routes").slice(0, _MOST_ROUTES)
        ends = np.column_stack([routes["to_x"], routes["to_y"]])
        yield line(segments(positions_in(routes)[:, :2], ends), INK, width=1.5, dash="dash", name="routes")
