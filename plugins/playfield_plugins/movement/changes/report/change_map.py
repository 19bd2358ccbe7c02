"""The map of changes."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.spatial import KDTree

from playfield import View
from playfield.charts import Spec
from playfield_plugins.movement.ground.report.frames import COVER, THIRD
from playfield_plugins.movement.ground.report.marks import heatmap
from playfield_plugins.movement.ground.report.storeys import WHOLE_LEVEL, Storey
from playfield_plugins.movement.regions.report.floor_plan import FloorPlan

_ROSE, _FELL, _PLAIN = "#d9541e", "#2b7fd0", "rgba(128,138,153,0.2)"
_SCALE = [[0, _FELL], [0.499, "rgba(43,127,208,0.3)"], [0.501, "rgba(217,84,30,0.3)"], [1, _ROSE]]


def context(view: View) -> dict[str, Any]:
    grid, comparisons = view.table("grid_changes"), []
    for before in reversed(pc.unique(grid["before"]).to_pylist()):
        cells = grid.filter(pc.field("before") == before)
        floors = sorted(set(cells["floor"].to_pylist()), reverse=True)
        comparisons.append(
            {
                "before": before,
                "after": cells["after"][0].as_py(),
                "maps": {floor: _map(view, cells, floor, len(floors)) for floor in floors},
                "is_plain": not pc.any(cells["changed"]).as_py(),
            }
        )
    return {"comparisons": comparisons, "rose": _ROSE, "fell": _FELL, "plain": _PLAIN}


def _map(view: View, cells: pa.Table, floor: int, floors: int) -> str:
    plan, size = FloorPlan(view, _storey(view, floor, floors)), COVER if floors == 1 else THIRD
    time, deaths = (cells.filter(pc.field("measure") == measure) for measure in ("time", "deaths"))
    top, side = 100 * np.abs(_rise(time)).max() or 1, view.values["change_cell_side"]
    time, deaths = (rows.filter(pc.field("floor") == floor) for rows in (time.filter(time["changed"]), deaths))
    shades = heatmap(_centres(time), 100 * _rise(time), side, "percentage points of time")
    shades |= {"zmin": -top, "zmax": top, "colorscale": _SCALE}
    shades["hovertemplate"] = "%{z:+.2f} percentage points of the time<br>x %{x:.4~g}, y %{y:.4~g}<extra></extra>"
    labels = plan.annotations(size)
    labels.avoid(_centres(deaths.filter(deaths["changed"])), 9)
    for region, hub in plan.hubs().items():
        labels.region(region, hub, 11)
    labels.names(plan.ground.names())
    # Time may have fallen on ground that only the earlier play walked. That must not be painted over.
    off_floor = KDTree(plan.ground.positions[:, :2]).query(_centres(time), p=np.inf)[0] > side / 2
    ground = [*(plan.bare() if off_floor.any() else plan.stencil()), *plan.details()]
    return plan.figure("changes", [shades, _deaths(deaths)], size, ground, annotations=labels.specs)


def _storey(view: View, floor: int, floors: int) -> Storey:
    """That of the table `floors`, if it has as many."""
    rows = view.table("floors").to_pylist() if "floors" in view.tables else []
    if not floor <= len(rows) == floors > 1:
        return WHOLE_LEVEL
    return Storey(f"Floor {floor}", rows[floor - 1]["from_z"], rows[floor - 1]["to_z"])


def _centres(rows: pa.Table) -> Any:
    return np.column_stack([rows["x"], rows["y"]])


def _rise(rows: pa.Table) -> Any:
    """Nothing where the change is within chance."""
    return (rows["rate_after"].to_numpy() - rows["rate_before"].to_numpy()) * np.asarray(rows["changed"])


def _deaths(rows: pa.Table) -> Spec:
    way = np.sign(_rise(rows)).astype(int)
    marker = {
        "symbol": np.array(["x-thin", "triangle-up", "triangle-down"])[way],
        "color": np.array([_PLAIN, _ROSE, _FELL])[way],
        "size": np.where(way, 15, 6),
        "line": {"color": np.where(way, "#fff", "#7a8594"), "width": 2},
    }
    text = [f"deaths: {row['total_before']:.0f} → {row['total_after']:.0f}" for row in rows.to_pylist()]
    places = {axis: rows[axis].to_numpy() for axis in "xy"}
    return places | {"mode": "markers", "marker": marker, "text": text, "hoverinfo": "text"}
