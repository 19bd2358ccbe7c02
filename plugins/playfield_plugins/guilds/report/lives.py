"""Changes of archetype, survival, and single guilds' histories."""

from typing import Any

import numpy as np

from playfield import View
from playfield.charts import as_matrix, axis, chart, cluster_matrix, colour, rows_by
from playfield_plugins.guilds.report.time import stacked_shares


def context(view: View) -> dict[str, Any]:
    k, stored = len(view.table("kinds")), view.tables
    return {
        "shares": _shares(view) if "period_shares" in stored else "",
        "changes": _changes(view, k) if "changes" in stored else "",
        "survival": _survival(view) if "survival" in stored else "",
        "lifetimes": view.table("lifetimes").to_pylist() if "lifetimes" in stored else [],
        "histories": _histories(view, k),
    }


def _shares(view: View) -> str:
    return stacked_shares(view, "period-shares", rows_by(view.table("period_shares"), "group")["all"], "period")


def _changes(view: View, k: int) -> str:
    counts, chances = (as_matrix(view.table("changes"), column, k) for column in ("count", "probability"))
    shade = np.where(counts.any(axis=1, keepdims=True), chances, np.nan)

    def cell(i: int, j: int) -> str:
        return f"<b>{chances[i, j]:.0%}</b><br>{counts[i, j]:,.0f}" if counts[i, j] else ""

    return cluster_matrix(view, "changes", shade, cell, 400)


def _survival(view: View) -> str:
    traces = [
        {"x": rows["days"], "y": rows["surviving"], "name": str(n)}
        | {"mode": "lines", "line": {"color": colour(n), "shape": "hv"}}
        for n, rows in rows_by(view.table("survival"), "archetype").items()
    ]
    y = axis("still seen", tickformat=".0%", range=[0, 1.02])
    return chart(view, "survival", traces, axis("days since first seen"), y, 400)


def _histories(view: View, k: int) -> dict[str, str]:
    guilds: dict[str, list[dict[str, Any]]] = {}
    for row in view.table("featured_guilds").to_pylist():
        guilds.setdefault(", ".join(filter(None, (row["guild"], row["realm"], row["region"]))), []).append(row)
    figures = {}
    for title, rows in guilds.items():
        periods, seen = [row["period"] for row in rows], [row["observations"] for row in rows]
        traces = [
            {"type": "bar", "x": periods, "y": [row[f"archetype_{n}"] for row in rows], "marker": {"color": colour(n)}}
            | {
                "customdata": seen,
                "hovertemplate": f"archetype {n}: %{{y:.2f}}<br>%{{customdata:,}} sightings<extra></extra>",
            }
            for n in range(1, k + 1)
        ]
        x = axis(type="category", tickfont={"size": 10})
        figures[title] = chart(view, "history", traces, x, axis("coefficient"), 230, barmode="stack", showlegend=False)
    return figures
