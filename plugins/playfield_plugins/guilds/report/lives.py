"""Shares and the error in each period, changes of archetype, and survival."""

from typing import Any

import numpy as np

from playfield import View
from playfield.charts import INK, as_matrix, axis, chart, cluster_matrix, colour, rows_by
from playfield_plugins.guilds.report import single
from playfield_plugins.guilds.report.time import MOST_GROUPS, every_period, stacked_shares


def context(view: View) -> dict[str, Any]:
    k, stored = len(view.table("kinds")), view.tables
    return single.context(view) | {
        "shares": _shares(view) if "period_shares" in stored else {},
        "changes": _changes(view, k) if "changes" in stored else "",
        "survival": _survival(view) if "survival" in stored else "",
        "lifetimes": view.table("lifetimes").to_pylist() if "lifetimes" in stored else [],
        "errors": _errors(view) if "period_errors" in stored else "",
    }


def _shares(view: View) -> dict[str, str]:
    """For each group apart, since groups that were scanned at different times look like change when pooled."""
    groups, periods = rows_by(view.table("period_shares"), "group"), list(view.values["timeline"]["periods"])
    return {
        group: stacked_shares(view, "period-shares", groups[group], "period", periods)
        for group in list(groups)[1 : MOST_GROUPS + 1] or ["all"]
    }


def _errors(view: View) -> str:
    rows, periods = view.table("period_errors").to_pydict(), list(view.values["timeline"]["periods"])
    style = {"x": rows["period"], "customdata": rows["guilds"], "hovertemplate": "%{y:.0%}, %{customdata:,} guilds"}
    traces = [
        style | {"type": "bar", "y": rows["error"], "name": "error", "marker": {"color": "#8a94a1"}},
        style | {"mode": "markers", "y": rows["chance_error"], "name": "by chance alone", "marker": {"color": INK}},
    ]
    return chart(view, "period-errors", traces, every_period(periods), axis(tickformat=".0%", rangemode="tozero"), 260)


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
