"""Heatmaps, floor by floor."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import View
from playfield.charts import Spec
from playfield.words import counted
from playfield_plugins.movement.regions.report.plans import HEAT, Plan, heatmap

_MOST_KINDS_DRAWN, _MOST_KINDS_LISTED = 6, 30
_HEIGHT = 300


def context(view: View) -> dict[str, Any]:
    counts, floors = _counts_by_kind(view), view.table("floors").to_pylist()[::-1]
    drawn = [kind for kind in counts if kind not in ("death", "pickup")][:_MOST_KINDS_DRAWN]
    return {
        "floors": [(row, _figures(view, Plan(view, row if len(floors) > 1 else None), row, drawn)) for row in floors],
        "counts": dict(list(counts.items())[:_MOST_KINDS_LISTED]),
        "kinds": len(counts),
    }


def _figures(view: View, plan: Plan, floor: Spec, other_kinds: list[str]) -> dict[str, str]:
    """Of one floor, by caption. All floors share their scales."""
    cells, is_here = view.table("heat"), pc.field("floor") == floor["floor"]
    numbers, tinted = plan.numbered(_HEIGHT).annotations, plan.regions(strength=0.16)

    def spots(name: str, rows: pa.Table, column: str) -> str:
        here = rows.filter(is_here)
        places, most = np.column_stack([here["x"], here["y"]]), pc.max(rows[column]).as_py()
        glow = plan.glow(places, here[column].to_numpy(), most, ",d", 9)
        return plan.figure(name, [glow], _HEIGHT, tinted, annotations=numbers)

    presence = _presence(cells.filter(is_here), view.values["cell_side"], np.quantile(cells["seconds"], 0.99) or 1)
    minutes = f"presence, {floor['seconds'] / 60:,.1f} min"
    figures = {minutes: plan.figure("presence", [presence], _HEIGHT, plan.borders(), annotations=numbers)}
    for kind in ("deaths", "pickups"):
        if pc.max(cells[kind]).as_py():
            figures[counted(round(floor[kind]), kind[:-1])] = spots(kind, cells, kind)
    for kind in other_kinds:
        rows = view.table("event_heat").filter(pc.field("event") == kind)
        if total := pc.sum(rows.filter(is_here)["count"]).as_py():
            figures[f"{kind}: {total:,}"] = spots("events", rows, "count")
    return figures


def _presence(cells: pa.Table, side: float, top: float) -> Spec:
    seconds = cells["seconds"].to_numpy()
    shades = {"zmin": 0, "zmax": top, "colorscale": [[0, "rgba(253,225,150,0.3)"], *HEAT[1:]], "name": "seconds"}
    hover = {"hovertemplate": "%{z:,.1f} s at %{x:.4~r}, %{y:.4~r}<extra></extra>"}
    return heatmap(cells, np.where(seconds > 0, seconds.round(2), np.nan), side) | shades | hover


def _counts_by_kind(view: View) -> dict[str, dict[int, int]]:
    """Each kind's count in each region, the commonest kind first. Older runs have none."""
    counts: dict[str, dict[int, int]] = {}
    for row in view.table("event_counts").to_pylist() if "event_counts" in view.tables else ():
        counts.setdefault(row["event"], {})[row["region"]] = row["count"]
    return dict(sorted(counts.items(), key=lambda item: -sum(item[1].values())))
