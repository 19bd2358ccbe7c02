"""The map of changes."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import View
from playfield.charts import Spec, chart

ROSE, FELL, PLAIN = "#c8501e", "#1f6fb2", "#e2e6ec"
_SCALE = [[0, FELL], [0.4, "#a9cbe8"], [0.5, PLAIN], [0.6, "#f3c3a2"], [1, ROSE]]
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
                "maps": {floor: _map(view, cells, floor, 480 if len(floors) == 1 else 380) for floor in floors},
                "is_plain": not pc.any(cells["changed"]).as_py(),
                "regions": regions.to_pylist(),
                "routes": routes.sort_by([("changed", "descending"), ("p_value", "ascending")])[
                    :_MOST_ROUTES
                ].to_pylist(),
            }
        )
    return {"comparisons": comparisons, "rose": ROSE, "fell": FELL, "plain": PLAIN}


def _map(view: View, cells: pa.Table, floor: int, height: int) -> str:
    side, corner = view.values["change_cell_side"], np.array([pc.min(cells[axis]).as_py() for axis in "xy"])
    time, deaths = (cells.filter(pc.field("measure") == measure) for measure in ("time", "deaths"))
    top = np.abs(_rise(time)).max() or 1
    time, deaths = (rows.filter(pc.field("floor") == floor) for rows in (time, deaths))
    column, row = ((np.column_stack([time["x"], time["y"]]) - corner) / side).round().astype(int).T
    shade = np.full((row.max(initial=0) + 1, column.max(initial=0) + 1), np.nan)
    shade[row, column] = (np.sign(_rise(time)) * (0.2 + 0.8 * np.sqrt(np.abs(_rise(time)) / top))).round(2)
    text = np.full(shade.shape, "", object)
    text[row, column] = [f"{one['rate_before']:.2%} → {one['rate_after']:.2%} of the time" for one in time.to_pylist()]
    ground = {"type": "heatmap", "z": shade, "x0": corner[0], "y0": corner[1], "dx": side, "dy": side}
    ground |= {"zmin": -1, "zmax": 1, "colorscale": _SCALE, "showscale": False, "hoverongaps": False}
    ground |= {"text": text, "hovertemplate": "%{text}<br>x %{x:.4~g}, y %{y:.4~g}<extra></extra>"}
    x, y = (
        {"visible": False, "range": [pc.min(cells[axis]).as_py() - side, pc.max(cells[axis]).as_py() + side]}
        for axis in "xy"
    )
    traces = [ground, _deaths(deaths), *([_numbers(view)] if len(set(cells["floor"].to_pylist())) == 1 else [])]
    return chart(view, "changes", traces, x, y | {"scaleanchor": "x"}, height, showlegend=False)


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


def _numbers(view: View) -> Spec:
    regions = view.table("regions").to_pydict()
    labels = {"x": regions["x"], "y": regions["y"], "text": [f"<b>{number}</b>" for number in regions["region"]]}
    return labels | {"mode": "text", "textfont": {"size": 15}, "textposition": "top center", "hoverinfo": "skip"}
