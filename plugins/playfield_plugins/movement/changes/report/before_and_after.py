"""The map of changes."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import View
from playfield.charts import Spec
from playfield_plugins.movement.regions.report.plans import Plan, heatmap

ROSE, FELL, PLAIN = "#c8501e", "#1f6fb2", "rgba(128,138,153,0.2)"
_SCALE = [[0, FELL], [0.499, "#a9cbe8"], [0.501, "#f3c3a2"], [1, ROSE]]
_MOST_ROUTES = 8


def context(view: View) -> dict[str, Any]:
    grid, comparisons = view.table("grid_changes"), []
    for before in reversed(pc.unique(grid["before"]).to_pylist()):
        cells, regions, routes = (
            view.table(f"{name}_changes").filter(pc.field("before") == before) for name in ("grid", "region", "traffic")
        )
        floors = sorted(set(cells["floor"].to_pylist()), reverse=True)
        comparisons.append(
            {
                "before": before,
                "after": cells["after"][0].as_py(),
                "maps": {floor: _map(view, cells, floor, len(floors)) for floor in floors},
                "is_plain": not pc.any(cells["changed"]).as_py(),
                "regions": regions.to_pylist(),
                "routes": routes.sort_by([("changed", "descending"), ("p_value", "ascending")])[
                    :_MOST_ROUTES
                ].to_pylist(),
            }
        )
    return {"comparisons": comparisons, "rose": ROSE, "fell": FELL, "plain": PLAIN}


def _map(view: View, cells: pa.Table, floor: int, floors: int) -> str:
    """On the floor of that number, if the heatmaps found as many floors, and else on the whole level."""
    storeys = view.table("floors").to_pylist() if "floors" in view.tables else []
    plan = Plan(view, storeys[floor - 1] if floor <= len(storeys) == floors > 1 else None)
    height = 600 if floors == 1 else 400
    time, deaths = (cells.filter(pc.field("measure") == measure) for measure in ("time", "deaths"))
    top = 100 * np.abs(_rise(time)).max() or 1
    time, deaths = (rows.filter(pc.field("floor") == floor) for rows in (time, deaths))
    points = np.where(time["changed"], 100 * _rise(time), np.nan).round(4)
    shades = heatmap(time, points, view.values["change_cell_side"]) | {"name": "percentage points of time"}
    shades |= {"zmin": -top, "zmax": top, "colorscale": _SCALE}
    shades["hovertemplate"] = "%{z:+.2f} percentage points of the time<br>x %{x:.4~g}, y %{y:.4~g}<extra></extra>"
    labels = plan.labels(height)
    labels.avoid(np.column_stack([deaths["x"], deaths["y"]])[np.asarray(deaths["changed"], bool)], 9)
    for region, hub in plan.hubs().items():
        labels.region(region, hub, 12)
    for name, at in plan.ground.names():
        labels.name(name, at)
    return plan.figure("changes", [shades, _deaths(deaths)], height, annotations=labels.annotations)


def _rise(rows: pa.Table) -> Any:
    """Nothing where the change is within chance."""
    return (rows["rate_after"].to_numpy() - rows["rate_before"].to_numpy()) * np.asarray(rows["changed"])


def _deaths(rows: pa.Table) -> Spec:
    way = np.sign(_rise(rows)).astype(int)
    marker = {
        "symbol": np.array(["x-thin", "triangle-up", "triangle-down"])[way],
        "color": np.array([PLAIN, ROSE, FELL])[way],
        "size": np.where(way, 15, 6),
        "line": {"color": np.where(way, "#fff", "#7a8594"), "width": 2},
    }
    text = [f"deaths: {row['total_before']:.0f} → {row['total_after']:.0f}" for row in rows.to_pylist()]
    places = {axis: rows[axis].to_numpy() for axis in "xy"}
    return places | {"mode": "markers", "marker": marker, "text": text, "hoverinfo": "text"}
