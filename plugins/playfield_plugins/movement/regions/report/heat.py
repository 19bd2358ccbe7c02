"""Heatmaps, floor by floor."""

from typing import Any

import numpy as np
import pyarrow.compute as pc

from playfield import View
from playfield.words import counted
from playfield_plugins.movement.regions.report.plans import HEAT, Plan
from playfield_plugins.numerics.rows import positions_in

_MOST_KINDS_DRAWN, _MOST_KINDS_LISTED = 6, 30


def context(view: View) -> dict[str, Any]:
    plan, cells, side = Plan(view), view.table("heat"), view.values["cell_side"]
    corner = np.array([pc.min(cells[name]).as_py() for name in "xy"])
    floors, counts = [], _counts_by_kind(view)
    drawn = [kind for kind in counts if kind not in ("death", "pickup")][:_MOST_KINDS_DRAWN]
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
                figures[counted(round(floor[kind]), kind[:-1])] = plan.figure(kind, [trodden, spots])
        for kind in drawn:
            spread = view.table("event_heat").filter(pc.field("event") == kind)
            if len(here := spread.filter(pc.field("floor") == floor["floor"])):
                where, most = np.column_stack([here["x"], here["y"]]), pc.max(spread["count"]).as_py()
                spots = plan.glow(where, here["count"].to_numpy(), most, ",d", 11)
                figures[f"{kind}: {pc.sum(here['count']).as_py():,}"] = plan.figure("events", [trodden, spots])
        floors.append((floor, figures))
    return {"floors": floors, "counts": dict(list(counts.items())[:_MOST_KINDS_LISTED]), "kinds": len(counts)}


def _counts_by_kind(view: View) -> dict[str, dict[int, int]]:
    """Each kind's count in each region, the commonest kind first. Older runs have none."""
    counts: dict[str, dict[int, int]] = {}
    for row in view.table("event_counts").to_pylist() if "event_counts" in view.tables else ():
        counts.setdefault(row["event"], {})[row["region"]] = row["count"]
    return dict(sorted(counts.items(), key=lambda item: -sum(item[1].values())))
