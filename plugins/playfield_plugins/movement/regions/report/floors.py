"""The regions on each storey."""

from typing import Any

from playfield import View
from playfield_plugins.movement.level.report.frames import HALF, THIRD
from playfield_plugins.movement.regions.report.overview import titles_of
from playfield_plugins.movement.regions.report.plans import Plan


def context(view: View) -> dict[str, Any]:
    whole, floors = Plan(view), []
    storeys = whole.storeys()
    size = HALF if whole.frame.is_wide or len(storeys) != 3 else THIRD
    for storey in storeys if len(storeys) > 1 else ():
        plan = Plan(view, storey)
        labels, floor = plan.numbered(size, font=13), plan.regions(names=titles_of(view))
        labels.names(plan.ground.names())
        floors.append(
            (storey, plan.figure("regions-floor", plan.details(), size, floor, annotations=labels.annotations))
        )
    return {"floors": floors, "card": whole.frame.card(size)}
