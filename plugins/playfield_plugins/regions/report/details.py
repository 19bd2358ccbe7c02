"""The figures below the fold: trust, k, methods, routes and heatmaps."""

from typing import Any

import numpy as np
import pyarrow.compute as pc

from playfield import View
from playfield_plugins.common.charts import Spec, axis, chart, rows_by
from playfield_plugins.common.colours import INK
from playfield_plugins.regions.layout import positions_in
from playfield_plugins.regions.report.plans import HEAT, Plan
from playfield_plugins.regions.trust import CERTAIN

_ROWS_SHOWN = 8


def trust(view: View) -> dict[str, Any]:
    plan, sure = Plan(view), view.table("certainty")["certainty"].to_numpy() >= CERTAIN
    regions = plan.waypoints["region"].to_numpy()
    doubtful = plan.dots(regions[~sure], ~sure, 1.3, symbol="circle-open", line={"width": 2.5})
    traces = [plan.links(view.table("transitions")), *plan.dots(regions[sure], sure), *doubtful]
    return {"figure": plan.figure("certainty", traces, 420), "uncertain": int(np.sum(~sure))}


def _side_by_side(view: View, table: str, column: str) -> dict[Any, str]:
    plan = Plan(view)
    links = plan.links(view.table("transitions"))
    partitions = rows_by(view.table(table), column)
    return {
        name: plan.figure(f"{column}-{name}", [links, *plan.dots(rows["region"], scale=0.85)], 250)
        for name, rows in partitions.items()
    }


def k_range(view: View) -> dict[str, Any]:
    evidence, k = view.table("k_evidence").to_pydict(), view.values["k"]
    lines = (
        ("score", "score", "solid"),
        ("held_out_modularity", "held-out modularity", "dash"),
        ("agreement", "agreement", "dot"),
    )
    traces = [
        {
            "x": evidence["k"],
            "y": evidence[column],
            "name": name,
            "mode": "lines+markers",
            "line": {"color": INK, "dash": dash},
        }
        for column, name, dash in lines[::-1]
    ]
    chosen = {"type": "line", "x0": k, "x1": k, "yref": "paper", "y0": 0, "y1": 1, "line": {"color": "#E69F00"}}
    figure = chart(view, "evidence-for-k", traces, axis("k", dtick=1), axis(), 300, shapes=[chosen])
    return {"evidence": figure, "plans": _side_by_side(view, "k_regions", "k")}


def methods(view: View) -> dict[str, Any]:
    rows = view.table("methods").to_pylist()

    def bars(column: str, title: str, factor: float) -> str:
        known = [row for row in rows if row[column] is not None]
        trace = {"type": "bar", "orientation": "h", "marker": {"color": "#8fa3bf"}, "texttemplate": "%{x:.4~r}"}
        trace |= {"x": [row[column] * factor for row in known], "y": [view.plain(row["method"]) for row in known]}
        return chart(view, column, [trace], axis(title), axis(autorange="reversed"), 220)

    figures = [bars("loss", "squared error, as a share", 1), bars("run_seconds", "milliseconds", 1000)]
    return {"plans": _side_by_side(view, "method_regions", "method"), "rows": rows, "bars": figures}


def routes(view: View) -> dict[str, Any]:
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


def heat(view: View) -> dict[str, Any]:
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
