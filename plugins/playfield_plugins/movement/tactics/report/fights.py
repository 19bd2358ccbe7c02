"""Deaths from above, each with a line from its killer."""

from typing import Any

import numpy as np
import pyarrow.compute as pc

from playfield import View
from playfield.charts import colour, rows_by
from playfield_plugins.movement.ground.report.frames import HALF
from playfield_plugins.movement.ground.report.ground import Name
from playfield_plugins.movement.play.play import NO_PLACE
from playfield_plugins.movement.regions.report.floor_plan import FloorPlan

_MOST_DEATHS, _MOST_AREAS = 1500, 12


def context(view: View) -> dict[str, Any]:
    deaths = view.table("fights").filter(pc.field("x").is_valid())
    deaths = deaths[:: len(deaths) * view.parts // _MOST_DEATHS + 1]
    shots = deaths.filter(pc.field("killer_x").is_valid())
    lines = {
        axis: np.column_stack([shots[f"killer_{axis}"], shots[axis], np.full(len(shots), np.nan)]).ravel()
        for axis in "xy"
    }
    labels = [
        view.plain(", ".join(filter(None, [row["player"], row["killer"] and f"by {row['killer']}", row["cause"]])))
        for row in deaths.to_pylist()
    ]
    traces = [
        lines | {"mode": "lines", "line": {"color": "rgba(90,102,117,0.4)", "width": 1}, "hoverinfo": "skip"},
        {axis: deaths[axis].to_numpy() for axis in "xy"}
        | {"mode": "markers", "marker": {"symbol": "x", "color": colour(6), "size": 8}}
        | {"text": labels, "hoverinfo": "text"},
    ]
    plan, spots = FloorPlan(view), rows_by(deaths.filter(pc.field("region").is_valid()), "region")
    names = plan.annotations(HALF)
    areas = [area for area in view.table("fight_regions")["region"].to_pylist()[:_MOST_AREAS] if area in spots]
    names.names(
        [Name(area, np.median([spots[area]["x"], spots[area]["y"]], axis=1)) for area in areas if area != NO_PLACE]
    )
    results = view.table("fight_results")
    return {
        "figure": plan.figure("fights", traces, HALF, annotations=names.specs),
        "most": _MOST_AREAS,
        "results": results.to_pylist(),
        "has_killers": bool(pc.sum(results["kills"]).as_py()),
    }
