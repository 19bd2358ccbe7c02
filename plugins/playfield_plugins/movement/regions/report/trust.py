"""The cores and the contested ground on a plan."""

from typing import Any

import numpy as np

from playfield import View
from playfield_plugins.movement.level.report.frames import HALF
from playfield_plugins.movement.regions.report.plans import Plan


def context(view: View) -> dict[str, Any]:
    plan, core = Plan(view), view.table("certainty")["certainty"].to_numpy() == 1
    floor = plan.regions(strength=np.where(core, 0.9, 0.22))
    figure = plan.figure("certainty", [], HALF, floor, annotations=plan.numbered(HALF).annotations)
    borders = view.table("borders").to_pylist() if "borders" in view.tables else []
    return {"figure": figure, "contested": int(np.sum(~core)), "borders": borders}
