"""The map of new ground."""

from typing import Any

from playfield import View
from playfield.charts import chart
from playfield_plugins.movement.regions.report.plans import Plan


def context(view: View) -> dict[str, Any]:
    cells = view.table("new_ground").to_pydict()
    new = {
        "x": cells["x"],
        "y": cells["y"],
        "text": [f"new area {area}" for area in cells["area"]],
        "hoverinfo": "text",
    }
    new |= {"mode": "markers", "marker": {"symbol": "square-open", "color": "#1c2430", "size": 8}}
    traces = [*Plan(view).dots(view.table("waypoints")["region"]), new]
    hidden = {"visible": False}
    return {"map": chart(view, "new-ground", traces, hidden, hidden | {"scaleanchor": "x"}, 380, showlegend=False)}
