"""The cores and the contested ground on a plan."""

from typing import Any

import numpy as np

from playfield import View
from playfield_plugins.movement.regions.report.plans import Plan


def context(view: View) -> dict[str, Any]:
    plan, core = Plan(view), view.table("certainty")["certainty"].to_numpy() == 1
    regions = plan.waypoints["region"].to_numpy()
    contested = plan.dots(regions[~core], ~core, 0.9, symbol="circle-open", line={"width": 1.5})
    traces = [plan.links(view.table("transitions")), *contested, *plan.dots(regions[core], core, 1.3)]
    borders = view.table("borders").to_pylist() if "borders" in view.tables else []
    return {"figure": plan.figure("certainty", traces, 420), "contested": int(np.sum(~core)), "borders": borders}
