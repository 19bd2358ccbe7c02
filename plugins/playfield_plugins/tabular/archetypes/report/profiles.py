"""Profiles, the plane of archetypes, and the error against k."""

from typing import Any

import numpy as np

from playfield import View
from playfield.charts import Spec, against_k, axis, chart, colour, rows_by
from playfield_plugins.tabular.archetypes.profiles import corners

_MOST_BARS, _MOST_LISTED = 16, 200
_LEAST_REACH = 3  # standard deviations


def context(view: View) -> dict[str, Any]:
    profiles, columns = rows_by(view.table("archetypes"), "archetype"), view.table("columns").to_pylist()
    scores = np.array([own["deviations"] for own in profiles.values()])
    shown = np.sort(np.argsort(-np.abs(scores).max(axis=0), kind="stable")[:_MOST_BARS])
    return {
        "figures": {number: _profile(view, number, own, shown) for number, own in profiles.items()},
        "profiles": profiles,
        "columns": columns[:_MOST_LISTED],
        "hidden": len(columns) - len(shown),
        "nearest": view.table("nearest_rows").to_pylist(),
        "stability": rows_by(view.table("stability"), "archetype") if "stability" in view.tables else {},
        "plane": _plane(view, len(profiles)) if len(profiles) > 1 else "",
        "errors": _errors(view, len(profiles)) if "errors" in view.tables else "",
        "figure": lambda value: f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{round(value, 12) + 0:.4g}",
    }


def _profile(view: View, number: int, own: dict[str, list[Any]], shown: Any) -> str:
    reach = 1.05 * max(_LEAST_REACH, *map(abs, own["deviations"]))
    names = [own["bin"][index] for index in shown]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": [own["deviations"][index] for index in shown],
        "text": [f"{view.plain(name)}: {own['value'][index]:,.6g}" for name, index in zip(names, shown, strict=True)],
        "textposition": "none",
        "hoverinfo": "text",
        "marker": {"color": colour(number)},
    }
    small: Spec = {"tickfont": {"size": 11}, "fixedrange": True}
    labels = [view.plain(name if len(name) <= 20 else f"{name[:19]}…") for name in names]
    x = axis(range=[-reach, reach], zeroline=True, zerolinecolor="#8a94a1", **small)
    y = axis(tickvals=list(range(len(names))), ticktext=labels, autorange="reversed", showgrid=False, **small)
    return chart(view, f"profile-{number}", [bars], x, y, 50 + 18 * len(names), showlegend=False)


def _plane(view: View, k: int) -> str:
    polygon = corners(k)
    outline: Spec = {"x": [*polygon[:, 0], polygon[0, 0]], "y": [*polygon[:, 1], polygon[0, 1]], "mode": "lines"}
    traces = [outline | {"line": {"color": "#c5ccd6", "width": 1}, "hoverinfo": "skip"}]
    for number, own in rows_by(view.table("row_plane"), "archetype").items():
        names = [view.plain(name or f"row {row}") for name, row in zip(own["id"], own["row"], strict=True)]
        y = np.array(own["y"]) + (k == 2) * (np.array(own["row"]) * 0.618 % 1 - 0.5) * 0.6  # a line would hide them
        dots = {"mode": "markers", "marker": {"color": colour(number), "size": 5, "opacity": 0.55}, "hoverinfo": "text"}
        traces.append(dots | {"x": np.array(own["x"]), "y": y, "text": names})
    labels = [
        {"x": 1.12 * x, "y": 1.12 * y, "text": f"<b>{n}</b>", "showarrow": False, "font": {"color": colour(n)}}
        for n, (x, y) in enumerate(polygon, 1)
    ]
    hidden = {"visible": False, "range": [-1.2, 1.2]}
    return chart(
        view, "plane", traces, hidden, hidden | {"scaleanchor": "x"}, 380, showlegend=False, annotations=labels
    )


def _errors(view: View, k: int) -> str:
    lines = {"error": "fitted rows", "held_out_error": "held-out rows"}
    y = axis("error", tickformat=".0%", rangemode="tozero")
    return against_k(view, "error-against-k", view.table("errors"), lines, k, y)
