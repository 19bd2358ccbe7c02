"""Each rotation along the way that one real occurrence took."""

from itertools import groupby
from textwrap import fill
from typing import Any

import numpy as np

from playfield import View
from playfield.charts import INK, Spec, colour, rows_by
from playfield_plugins.movement.ground.report.frames import THIRD
from playfield_plugins.movement.ground.report.ground import Name
from playfield_plugins.movement.play.play import NO_PLACE
from playfield_plugins.movement.regions.report.floor_plan import FloorPlan

_MOST_DRAWN, _MOST_LISTED = 6, 30
_LONGEST_LINE = 16  # of a label


def context(view: View) -> dict[str, Any]:
    plan, paths = FloorPlan(view), rows_by(view.table("rotation_paths"), "rotation")
    rows = view.table("rotations").to_pylist()
    unlike: dict[str, dict[str, Any]] = {}
    for row in rows:
        if row["rotation"] in paths:
            unlike.setdefault(row["sequence"], row)
    drawn = [(row, _figure(view, plan, row, paths[row["rotation"]])) for row in list(unlike.values())[:_MOST_DRAWN]]
    ways = view.table("ways").to_pylist() if "ways" in view.tables else []
    return {"drawn": drawn, "listed": rows[:_MOST_LISTED], "ways": ways, "area_kind": view.values["area_kind"]}


def _figure(view: View, plan: FloorPlan, row: dict[str, Any], path: dict[str, list[Any]]) -> str:
    """Each area is named where the way passes through it."""
    points, areas = np.column_stack([path["x"], path["y"]]), np.array(path["region"])
    labels = plan.annotations(THIRD)
    labels.avoid(points, 1)
    passed = {area: points[areas == area] for area in dict.fromkeys(path["region"]) if area != NO_PLACE}
    labels.names([Name(fill(area, _LONGEST_LINE), own[len(own) // 2]) for area, own in passed.items()])
    traces = _traces(view, path, row["supported"])
    return plan.figure(f"rotation-{row['rotation']}", traces, THIRD, annotations=labels.specs)


def _traces(view: View, path: dict[str, list[Any]], supported: bool) -> list[Spec]:
    """A line that breaks at teleporters, a ring at its start, and an arrowhead wherever it enters another area."""
    points, ink = np.column_stack([path["x"], path["y"]]), colour(1) if supported else "#7b8794"
    x, y = np.insert(points, np.flatnonzero(path["teleport"]), np.nan, axis=0).T
    entries = np.cumsum([len(list(own)) for _, own in groupby(path["region"])])[:-1]
    heads = [entry for entry in entries if not path["teleport"][entry]]
    east, north = (points[heads] - points[[head - 1 for head in heads]]).T
    north = -north if view.values["y_runs_down"] else north
    arrows = {"symbol": "triangle-up", "angle": np.degrees(np.arctan2(east, north)).tolist(), "size": 11, "color": INK}
    ring = {"size": 12, "color": "white", "line": {"color": INK, "width": 2}}
    return [
        {"x": x, "y": y, "mode": "lines", "line": {"color": ink, "width": 3}, "hoverinfo": "skip"},
        {"x": points[heads, 0], "y": points[heads, 1], "mode": "markers", "marker": arrows, "hoverinfo": "text"}
        | {"text": [view.plain(path["region"][head]) for head in heads]},
        {"x": points[:1, 0], "y": points[:1, 1], "mode": "markers", "marker": ring, "hoverinfo": "text"}
        | {"text": view.plain(path["region"][0])},
    ]
