"""Shares, the plane of archetypes and growth, over time."""

from typing import Any

import numpy as np
import pyarrow as pa

from playfield import View
from playfield.charts import INK, Spec, axis, chart, colour, rows_by
from playfield.words import counted
from playfield_plugins.guilds.evolution import PLANE_CELLS, corners

MOST_GROUPS, _MOST_WINDOWS = 4, 8
GROUP_COLOURS = (INK, "#b0560e", "#7a86a8", "#7a1f5c")  # apart from the archetypes' own


def context(view: View) -> dict[str, Any]:
    found: dict[str, Any] = {"shares": {}, "planes": {}, "growth": "", "fits": [], "scans": "", "is_density": False}
    if "shares" in view.tables:
        groups = rows_by(view.table("shares"), "group")
        shown = list(groups)[1 : MOST_GROUPS + 1] or ["all"]
        windows = list(view.values["timeline"]["windows"])
        found["shares"] = {
            group: stacked_shares(view, f"shares-{i}", groups[group], "window", windows)
            for i, group in enumerate(shown)
        }
        found["planes"], found["is_density"] = _planes(view, shown), view.table("plane")["guild"].null_count > 0
    if "growth" in view.tables:
        found |= {"growth": _growth(view), "fits": view.table("growth_fits").to_pylist()[: 2 * MOST_GROUPS]}
    if "scans" in view.tables and len(scans := view.table("scans")) > 1:
        trace = {"type": "bar", "x": list(map(str, scans["day"].to_pylist())), "y": scans["observations"].to_numpy()}
        found["scans"] = chart(
            view, "scans", [trace | {"marker": {"color": "#8a94a1"}}], axis(), axis("observations a day"), 200, bargap=0
        )
    return found


def every_period(periods: list[str], title: str = "") -> Spec:
    """An axis on which a period without data is a gap."""
    return axis(title, type="category", categoryarray=periods, range=[-0.5, len(periods) - 0.5])


def stacked_shares(view: View, name: str, rows: dict[str, list[Any]], when: str, times: list[str]) -> str:
    traces = [
        {"type": "bar", "name": str(number), "x": own[when], "y": own["share"], "marker": {"color": colour(number)}}
        | {
            "text": str(number),
            "textposition": "inside",
            "insidetextanchor": "middle",
            "textangle": 0,
            "textfont": {"color": "white"},
        }
        | {
            "customdata": own["guilds"],
            "hovertemplate": f"archetype {number}: %{{y:.1%}} of %{{customdata:,}} guilds<extra></extra>",
        }
        for number, own in rows_by(pa.table(rows), "archetype").items()
    ]
    x, y = every_period(times, when), axis(tickformat=".0%", range=[0, 1], fixedrange=True)
    return chart(
        view, name, traces, x, y, 300, barmode="stack", showlegend=False, uniformtext={"minsize": 10, "mode": "hide"}
    )


def _planes(view: View, groups: list[str]) -> dict[str, dict[str, str]]:
    polygon, planes = corners(len(view.table("kinds"))), rows_by(view.table("plane"), "group")
    outline: Spec = {"x": [*polygon[:, 0], polygon[0, 0]], "y": [*polygon[:, 1], polygon[0, 1]], "mode": "lines"}
    outline |= {"line": {"color": "#c5ccd6", "width": 1}, "hoverinfo": "skip"}
    labels = [
        {
            "x": 1.17 * x,
            "y": 1.17 * y,
            "text": f"<b>{number}</b>",
            "showarrow": False,
            "font": {"color": colour(number)},
        }
        for number, (x, y) in enumerate(polygon, 1)
    ]
    hidden = {"visible": False, "range": [-1.3, 1.3], "fixedrange": True}
    figures: dict[str, dict[str, str]] = {}
    for group in (group for group in groups if group in planes):
        windows = list(rows_by(pa.table(planes[group]), "window").items())
        picked = np.unique(np.linspace(0, len(windows) - 1, _MOST_WINDOWS).round().astype(int))
        figures[group] = {
            f"{window} · {counted(sum(rows['guilds']), 'guild')}": chart(
                view, "plane", [outline, _guilds(view, rows)], hidden, hidden | {"scaleanchor": "x"}, 180,
                showlegend=False, annotations=labels, margin=dict.fromkeys("lrtb", 0),
            )
            for window, rows in (windows[index] for index in picked)
        }  # fmt: skip
    return figures


def _guilds(view: View, rows: dict[str, list[Any]]) -> Spec:
    if rows["guild"][0] is not None:
        dots = {"mode": "markers", "marker": {"color": INK, "size": 4, "opacity": 0.5}, "hoverinfo": "text"}
        return dots | {"x": np.array(rows["x"]), "y": np.array(rows["y"]), "text": list(map(view.plain, rows["guild"]))}
    grid = np.full((PLANE_CELLS, PLANE_CELLS), np.nan)
    x, y = (((np.array(rows[name]) + 1) / 2 * PLANE_CELLS).astype(int) for name in "xy")
    grid[y, x] = np.log10(rows["guilds"]).round(2)
    cell = 2 / PLANE_CELLS
    placing = {"x0": cell / 2 - 1, "y0": cell / 2 - 1, "dx": cell, "dy": cell}
    return placing | {
        "type": "heatmap",
        "z": grid,
        "colorscale": [[0, "#c3cede"], [1, "#0b1320"]],
        "showscale": False,
        "hoverinfo": "skip",
    }


def _growth(view: View) -> str:
    traces, groups = [], list(rows_by(view.table("growth"), "group").items())[:MOST_GROUPS]
    laws = [("exponential", "dot", 1.2), ("power_law", "dash", 1.2)] if view.values.get("has_growth_law", True) else []
    lines = [("guilds", "solid", 3), *laws]
    for (group, rows), shade in zip(groups, GROUP_COLOURS, strict=False):
        for column, dash, width in lines:
            name = view.plain(group) + ("" if column == "guilds" else f", {column.replace('_', ' ')}")
            line = {"color": shade, "dash": dash, "width": width}
            traces.append(
                {"x": list(map(str, rows["date"])), "y": rows[column], "name": name, "mode": "lines", "line": line}
            )
    top = 1.3 * max(max(rows["guilds"]) for _, rows in groups)
    return chart(view, "growth", traces, axis(), axis("guilds seen so far", range=[0, top]), 380)
