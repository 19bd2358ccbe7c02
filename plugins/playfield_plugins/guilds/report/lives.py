"""Changes of archetype, survival, and single guilds' histories."""

from typing import Any

import numpy as np

from playfield import View
from playfield_plugins.common.charts import as_matrix, axis, chart, cluster_matrix, rows_by
from playfield_plugins.common.colours import colour
from playfield_plugins.guilds.report.time import stacked_shares


def context(view: View) -> dict[str, Any]:
    k = len(view.table("kinds"))
    found: dict[str, Any] = {
        "shares": "",
        "changes": "",
        "survival": "",
        "lifetimes": [],
        "histories": _histories(view, k),
    }
    if "period_shares" in view.tables:
        found["shares"] = stacked_shares(
            view, "period-shares", rows_by(view.table("period_shares"), "group")["all"], "period"
        )
    if "changes" in view.tables:
        counts, chances = (as_matrix(view.table("changes"), column, k) for column in ("count", "probability"))
        shade = np.where(counts > 0, chances, np.where(counts.any(axis=1, keepdims=True), 0, np.nan))
        found["changes"] = cluster_matrix(
            view,
            "changes",
            shade,
            lambda i, j: f"<b>{chances[i, j]:.0%}</b><br>{counts[i, j]:,.0f}" * bool(counts[i, j]),
            400,
        )
    if "survival" in view.tables:
        traces = [
            {
                "x": rows["days"],
                "y": rows["surviving"],
                "name": str(n),
                "mode": "lines",
                "line": {"color": colour(n), "shape": "hv"},
            }
            for n, rows in rows_by(view.table("survival"), "archetype").items()
        ]
        y = axis("still seen", tickformat=".0%", range=[0, 1.02])
        found["survival"] = chart(view, "survival", traces, axis("days since first seen"), y, 400)
        found["lifetimes"] = view.table("lifetimes").to_pylist()
    return found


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
