"""Deaths from above, each with a line from its killer."""

from typing import Any

import numpy as np
import pyarrow.compute as pc

from playfield import View
from playfield.charts import colour
from playfield_plugins.movement.tactics.report.ground import Ground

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
    results = view.table("fight_results")
    return {
        "figure": Ground(view).figure("fights", traces, 440),
        "most": _MOST_AREAS,
        "results": results.to_pylist(),
        "has_killers": bool(pc.sum(results["kills"]).as_py()),
    }
