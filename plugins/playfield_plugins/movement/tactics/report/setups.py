"""Where the players stood in the rounds of each set-up."""

from typing import Any

import pyarrow.compute as pc

from playfield import View
from playfield.charts import colour
from playfield_plugins.movement.ground.report.frames import THIRD
from playfield_plugins.movement.regions.report.floor_plan import FloorPlan

_MOST_ROUNDS, _MOST_DOTS = 30, 500


def context(view: View) -> dict[str, Any]:
    if "setups" not in view.tables:
        return {"sides": {}}
    plan, sides = FloorPlan(view), dict[str, list[Any]]()
    for setup in view.table("setups").to_pylist():
        is_own = (pc.field("team") == setup["team"]) & (pc.field("setup") == setup["setup"])
        stood = view.table("setup_positions").filter(is_own).slice(0, _MOST_DOTS).to_pydict()
        own = sides.setdefault(setup["team"], [])
        labels = [f"{view.plain(name)}, round {n}" for name, n in zip(stood["player"], stood["round"], strict=True)]
        dots = {"x": stood["x"], "y": stood["y"], "mode": "markers", "text": labels, "hoverinfo": "text"}
        dots["marker"] = {"color": colour(len(sides)), "size": 9, "opacity": 0.7}
        rounds = view.table("setup_rounds").filter(is_own).slice(0, _MOST_ROUNDS).to_pylist()
        own.append((setup, plan.figure(f"set-up-{len(sides)}-{setup['setup']}", [dots], THIRD), rounds))
    several = len(pc.unique(view.table("setup_rounds")["recording"])) > 1
    return {"sides": sides, "several": several, "window": view.table("setups").to_pylist()[0]}
