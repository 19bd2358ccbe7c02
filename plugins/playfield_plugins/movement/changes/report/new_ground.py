"""The map of new ground."""

from typing import Any

import numpy as np

from playfield import View
from playfield.charts import INK
from playfield_plugins.movement.ground.report.frames import HALF
from playfield_plugins.movement.regions.report.floor_plan import FloorPlan


def context(view: View) -> dict[str, Any]:
    cells = view.table("new_ground")
    x, y = cells["x"].to_numpy(), cells["y"].to_numpy()
    new = {"x": x, "y": y, "text": [f"new area {area}" for area in cells["area"].to_pylist()], "hoverinfo": "text"}
    new |= {"mode": "markers", "marker": {"symbol": "square-open", "color": INK, "size": 8}}
    plan = FloorPlan(view, including=np.column_stack([x, y]))
    floor, numbers = plan.regions(opacity=0.5), plan.numbered(HALF).specs
    return {"map": plan.figure("new-ground", [new], HALF, floor, annotations=numbers)}
