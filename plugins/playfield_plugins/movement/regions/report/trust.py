"""The uncertain waypoints on a plan."""

from typing import Any

import numpy as np

from playfield import View
from playfield_plugins.movement.regions.report.plans import Plan
from playfield_plugins.movement.regions.trust import CERTAIN


def context(view: View) -> dict[str, Any]:
    plan, sure = Plan(view), view.table("certainty")["certainty"].to_numpy() >= CERTAIN
    regions = plan.waypoints["region"].to_numpy()
    doubtful = plan.dots(regions[~sure], ~sure, 1.3, symbol="circle-open", line={"width": 2.5})
    traces = [plan.links(view.table("transitions")), *plan.dots(regions[sure], sure), *doubtful]
    return {"figure": plan.figure("certainty", traces, 420), "uncertain": int(np.sum(~sure))}
