"""Heatmaps, floor by floor."""

from typing import Any

import numpy as np
import pyarrow.compute as pc

from playfield import View
from playfield_plugins.movement.regions.report.plans import HEAT, Plan
from playfield_plugins.numerics.rows import positions_in


def context(view: View) -> dict[str, Any]:
    plan, cells, side = Plan(view), view.table("heat"), view.values["cell_side"]
    corner = np.array([pc.min(cells[name]).as_py() for name in "xy"])
    floors = []
    for floor in view.table("floors").to_pylist()[::-1]:
        own = cells.filter(pc.field("floor") == floor["floor"])
        places = positions_in(own.append_column("z", own["x"]))
        column, row = ((places[:, :2] - corner) / side).round().astype(int).T
        grid = np.full((row.max(initial=0) + 1, column.max(initial=0) + 1), np.nan)
        seconds, top = own["seconds"].to_numpy(), np.quantile(cells["seconds"].to_numpy(), 0.99)
        grid[row, column] = np.where(seconds > 0, np.sqrt(seconds / (top or 1)).round(2), np.nan)
        presence = {
            "type": "heatmap",
            "z": grid,
            "x0": corner[0],
            "y0": corner[1],
            "dx": side,
            "dy": side,
            "zmin": 0,
            "zmax": 1,
        }
        presence |= {"colorscale": HEAT, "showscale": False, "hoverinfo": "skip"}
        figures = {f"presence, {floor['seconds'] / 60:,.1f} min": plan.figure("presence", [presence])}
        trodden = presence | {"colorscale": [[0, "#e8ebf0"], [1, "#e8ebf0"]]}
        for kind in ("deaths", "pickups"):
            if most := pc.max(cells[kind]).as_py():
                spots = plan.glow(places, own[kind].to_numpy(), most, ",d", 11)
                figures[f"{floor[kind]:,.0f} {kind}"] = plan.figure(kind, [trodden, spots])
        floors.append((floor, figures))
    return {"floors": floors}
