"""Profiles, the plane of archetypes, and the error against k."""

from functools import partial
from typing import Any

import numpy as np

from playfield import View
from playfield.charts import Spec, against_k, axis, chart, colour, rows_by
from playfield_plugins.numerics.arrays import GOLDEN_SECTION, Floats, Indexes, largest_first
from playfield_plugins.tabular.archetypes.profiles import corners, figure

_MOST_BARS = 16
_MOST_LISTED = 200  # columns, in the table
_LEAST_REACH = 3  # standard deviations
_HEADROOM = 1.05
_LONGEST_LABEL = 20  # characters
_SMALL_AXIS: Spec = {"tickfont": {"size": 11}, "fixedrange": True}
_HIDDEN_AXIS: Spec = {"visible": False, "range": [-1.2, 1.2]}
_LABEL_RADIUS = 1.12
_DOT: Spec = {"size": 5, "opacity": 0.55}
_BAND_HEIGHT = 0.6


def context(view: View) -> dict[str, Any]:
    profiles = rows_by(view.table("archetypes"), "archetype")
    columns = view.table("columns").to_pylist()
    deviations = np.array([rows["deviations"] for rows in profiles.values()])
    shown = np.sort(largest_first(np.abs(deviations).max(axis=0))[:_MOST_BARS])
    return {
        "figures": {number: _profile(view, number, rows, shown) for number, rows in profiles.items()},
        "profiles": profiles,
        "columns": columns[:_MOST_LISTED],
        "hidden": len(columns) - len(shown),
        "nearest": view.table("nearest_rows").to_pylist(),
        "stability": rows_by(view.table("stability"), "archetype") if "stability" in view.tables else {},
        "plane": _plane(view, len(profiles)) if len(profiles) > 1 else "",
        "errors": _errors(view, len(profiles)) if "errors" in view.tables else "",
        "figure": partial(figure, digits=4),
    }


def _profile(view: View, number: int, rows: dict[str, list[Any]], shown: Indexes) -> str:
    reach = _HEADROOM * max(_LEAST_REACH, *map(abs, rows["deviations"]))
    names = [rows["bin"][index] for index in shown]
    values = [rows["value"][index] for index in shown]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": [rows["deviations"][index] for index in shown],
        "text": [f"{view.plain(name)}: {value:,.6g}" for name, value in zip(names, values, strict=True)],
        "textposition": "none",
        "hoverinfo": "text",
        "marker": {"color": colour(number)},
    }
    labels = [view.plain(_shortened(name)) for name in names]
    return chart(
        view,
        f"profile-{number}",
        [bars],
        x=axis(range=[-reach, reach], zeroline=True, zerolinecolor="#8a94a1", **_SMALL_AXIS),
        y=axis(tickvals=list(range(len(names))), ticktext=labels, autorange="reversed", showgrid=False, **_SMALL_AXIS),
        height=50 + 18 * len(names),
        showlegend=False,
    )


def _shortened(name: str) -> str:
    """In the middle, since headings that begin alike differ at the end."""
    half = _LONGEST_LABEL // 2
    return name if len(name) <= _LONGEST_LABEL else f"{name[: half - 1]}…{name[-half:]}"


def _plane(view: View, k: int) -> str:
    polygon = corners(k)
    x, y = np.vstack([polygon, polygon[0]]).T.tolist()
    traces = [{"x": x, "y": y, "mode": "lines", "line": {"color": "#c5ccd6", "width": 1}, "hoverinfo": "skip"}]
    for number, rows in rows_by(view.table("row_plane"), "archetype").items():
        traces.append(_dots(view, number, rows, is_on_a_line=k == 2))
    return chart(
        view,
        "plane",
        traces,
        x=_HIDDEN_AXIS,
        y=_HIDDEN_AXIS | {"scaleanchor": "x"},
        height=380,
        showlegend=False,
        annotations=[_label(number, corner) for number, corner in enumerate(polygon, 1)],
    )


def _dots(view: View, number: int, rows: dict[str, list[Any]], is_on_a_line: bool) -> Spec:
    y = np.array(rows["y"])
    if is_on_a_line:  # they would hide each other
        y += (np.array(rows["row"]) * GOLDEN_SECTION % 1 - 0.5) * _BAND_HEIGHT
    return {
        "mode": "markers",
        "marker": {"color": colour(number)} | _DOT,
        "hoverinfo": "text",
        "x": np.array(rows["x"]),
        "y": y,
        "text": list(map(view.plain, rows["name"])),
    }


def _label(number: int, corner: Floats) -> Spec:
    x, y = _LABEL_RADIUS * corner
    font = {"color": colour(number)}
    return {"x": x, "y": y, "text": f"<b>{number}</b>", "showarrow": False, "font": font}


def _errors(view: View, k: int) -> str:
    lines = {"error": "fitted rows", "held_out_error": "held-out rows"}
    y = axis("error", tickformat=".0%", rangemode="tozero")
    return against_k(view, "error-against-k", view.table("errors"), lines, k, y)
