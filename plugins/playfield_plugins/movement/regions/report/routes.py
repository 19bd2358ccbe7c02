"""Routes and choke points on a plan."""

from typing import Any

import numpy as np

from playfield import View
from playfield.charts import INK, Spec
from playfield_plugins.movement.regions.report.plans import Plan

_ROWS_SHOWN = 8


def context(view: View) -> dict[str, Any]:
    found: dict[str, Any] = {
        name: view.table(name).to_pylist()[:_ROWS_SHOWN] if name in view.tables else []
        for name in ("routes", "choke_points")
    }
    plan, labels = Plan(view), list[Spec]()
    tag = {"font": {"color": "white", "size": 12}, "bgcolor": INK, "borderpad": 2}
    for letter, row in zip("ABCDEFGH", found["routes"], strict=False):
        ends = {"x": row["to_x"], "y": row["to_y"], "ax": row["x"], "ay": row["y"], "axref": "x", "ayref": "y"}
        labels.append(tag | ends | {"text": letter, "arrowcolor": INK, "arrowhead": 2, "arrowwidth": 1.5})
    for number, row in enumerate(found["choke_points"], 1):
        plain = {"text": f"c{number}", "showarrow": False, "bgcolor": "white", "bordercolor": INK, "font": {"size": 12}}
        labels.append(tag | plain | {"x": row["x"], "y": row["y"]})
    traces = [plan.links(view.table("transitions")), *plan.dots(plan.waypoints["region"], opacity=0.6)]
    decimals = max(3 - int(np.log10(np.ptp(plan.positions, axis=0).max())), 0)
    return found | {"decimals": decimals, "figure": plan.figure("routes", traces, 500, annotations=labels)}
