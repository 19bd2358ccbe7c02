"""Histograms of archetypes and centroids, and the error against k."""

from collections.abc import Sequence
from typing import Any

from playfield import View
from playfield.charts import UPRIGHT, Spec, against_k, axis, chart, colour, rows_by

_VALUES = {"shares": "share of sightings", "counts": "sightings", "log": "log(1 + sightings)"}
_CAP_BAND = UPRIGHT | {"type": "rect", "fillcolor": "#e8ebf0", "line": {"width": 0}}
_CAP_LABEL: Spec = {"text": "cap", "yref": "paper", "y": 1, "yanchor": "bottom", "showarrow": False}
_CAP_LABEL["font"] = {"size": 9, "color": "#5a6675"}


def context(view: View) -> dict[str, Any]:
    top = max(view.table("archetypes")["value"].to_pylist())

    def optional(table: str, key: str) -> Any:
        return rows_by(view.table(table), key) if table in view.tables else {}

    def cards(table: str, key: str, shade: Any) -> dict[int, str]:
        found = optional(table, key)
        return {n: histogram(view, f"{key}-{n}", [bars(rows, shade(n))], rows, top) for n, rows in found.items()}

    return {
        "histograms": cards("archetypes", "archetype", colour),
        "centroids": cards("centroids", "centroid", lambda _: "#8a94a1"),
        "centroid_rows": optional("centroids", "centroid"),
        "stability": optional("stability", "archetype"),
        "examples": view.table("examples").to_pylist(),
        "errors": _errors(view) if "errors" in view.tables else "",
        "measure": _VALUES[view.values["scale"]],
    }


def bars(rows: dict[str, list[Any]], fill: str) -> Spec:
    return {
        "type": "bar",
        "x": rows["bin"],
        "y": rows["value"],
        "marker": {"color": fill},
        "hovertemplate": "level %{x}: %{y}<extra></extra>",
    }


def histogram(view: View, name: str, traces: Sequence[Spec], rows: dict[str, list[Any]], top: float) -> str:
    """With the level caps marked. Shares have one scale throughout; counts differ too much for that."""
    caps = [index for index, is_cap in enumerate(rows["cap"]) if is_cap]
    is_wide = len(rows["bin"]) > 20
    ticks = [b for b, low in zip(rows["bin"], rows["from_level"], strict=True) if not is_wide or low % 10 == 0]
    small: Spec = {"tickfont": {"size": 10}, "fixedrange": True}
    scale = (
        {"tickformat": ".0%", "range": [0, top * 1.03]} if view.values["scale"] == "shares" else {"rangemode": "tozero"}
    )
    return chart(
        view,
        name,
        traces,
        axis(type="category", tickvals=ticks, tickangle=0 if is_wide else -55, showgrid=False, **small),
        axis(nticks=5, **small, **scale),
        170,
        showlegend=False,
        bargap=0 if is_wide else 0.15,
        shapes=[_CAP_BAND | {"x0": index - 0.5, "x1": index + 0.5} for index in caps],
        annotations=[_CAP_LABEL | {"x": index} for index in caps],
        margin={"l": 4, "r": 8, "t": 16, "b": 4},
    )


def _errors(view: View) -> str:
    lines = {"error": "fitted guilds", "held_out_error": "held-out guilds"}
    y = axis("error", tickformat=".0%", rangemode="tozero")
    return against_k(view, "error-against-k", view.table("errors"), lines, len(view.table("kinds")), y)
