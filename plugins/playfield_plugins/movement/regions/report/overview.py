"""The report's first picture: the regions from above, with arrows for the traffic between them."""

from typing import Any

import numpy as np

from playfield import View
from playfield.charts import INK, Spec
from playfield.words import counted
from playfield_plugins.movement.level.report.frames import COVER
from playfield_plugins.movement.regions.report.arrows import Arrow, kept_apart
from playfield_plugins.movement.regions.report.marks import area
from playfield_plugins.movement.regions.report.plans import Plan, partitions

_MOST_ARROWS = 12
_MOST_PARTS_WITH_STILLS = 8  # more need the room
_FONT = 14


class Traffic:
    """The busiest routes, as arrows between the regions' hubs."""

    def __init__(self, view: View, plan: Plan) -> None:
        regions, routes = view.table("regions").to_pylist(), view.table("traffic").to_pylist()
        self.names = {row["region"]: view.plain(row["name"]) for row in regions}
        self.hubs = {row["region"]: np.array([row[axis] for axis in "xyz"]) for row in regions} | plan.hubs()
        self.routes = len(routes)
        self.arrows = [self._arrow(route, routes[0]["count"]) for route in routes[:_MOST_ARROWS]]

    def _arrow(self, route: Spec, busiest: int) -> Arrow:
        source, target = route["source"], route["target"]
        text = f"{self.names[source]} → {self.names[target]}<br>{counted(route['count'], 'move')}"
        text += f", {route['teleports']:,} by teleporter" if route["teleports"] else ""
        return Arrow(self.hubs[source], self.hubs[target], route["count"] / busiest, text)


def context(view: View) -> dict[str, Any]:
    plan, methods = Plan(view), methods_of(view)
    traffic = Traffic(view, plan)
    figure = _figure(view, plan, traffic, methods)
    return {
        "figure": figure,
        "traffic": traffic,
        "methods": methods,
        "origin": plan.level.origin,
        "has_dead_zones": plan.level.numbers("dead_zone").any(),
    }


def titles_of(view: View) -> dict[int, str]:
    return {row["region"]: f"{row['region']} · {view.plain(row['name'])}" for row in view.table("regions").to_pylist()}


def methods_of(view: View) -> dict[str, list[int]]:
    """Each waypoint's region by each method, the main one first; nothing if there is only that."""
    return partitions(view, "method_regions", "method") if "method_regions" in view.tables else {}


def menu(methods: list[str], switches: list[list[Any]]) -> Spec:
    """A button for each method, with the arguments of `Plotly.update` that show it."""
    if len(methods) < 2:
        return {}
    buttons = [
        {"label": View.plain(method), "method": "update", "args": arguments}
        for method, arguments in zip(methods, switches, strict=True)
    ]
    place = {"type": "buttons", "direction": "right", "x": 0, "xanchor": "left", "y": 1, "yanchor": "bottom"}
    return {"updatemenus": [place | {"buttons": buttons}]}


def _figure(view: View, plan: Plan, traffic: Traffic, methods: dict[str, list[int]]) -> str:
    others, size = list(methods.values())[1:], COVER.width * plan.frame.pixel(COVER)
    labels = [plan.labels(COVER), *(plan.numbered(COVER, other, _FONT) for other in others)]
    for region, hub in traffic.hubs.items():
        labels[0].region(region, hub, _FONT, hovertext=traffic.names[region])
    arrows = []
    for arrow in kept_apart(traffic.arrows, np.array([*traffic.hubs.values()]), size):
        labels[0].avoid(arrow.curve(size, 0, 40), 1 + 3 * arrow.weight)
        arrows.append(area(arrow.outline(size), INK, "#ffffff", 0.6) | {"text": arrow.text, "hoverinfo": "text"})
    for placed in labels:
        placed.names(plan.level.names())

    floors, details = [plan.regions(names=titles_of(view)), *map(plan.regions, others)], plan.details()
    owners = [*(i for i, floor in enumerate(floors) for _ in floor), *[None] * len(details), *[0] * len(arrows)]
    switches = [
        [{"visible": [owner in (i, None) for owner in owners]}, {"annotations": placed.annotations}]
        for i, placed in enumerate(labels)
    ]
    floor = [trace | {"visible": i == 0} for i, traces in enumerate(floors) for trace in traces]
    layout = {"annotations": labels[0].annotations} | menu(list(methods), switches)
    with_still = view.parts <= _MOST_PARTS_WITH_STILLS
    return plan.figure("regions-top", [*details, *arrows], COVER, floor, with_still=with_still, **layout)
