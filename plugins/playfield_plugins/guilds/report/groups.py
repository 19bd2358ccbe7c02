"""Differences between groups, and each group's own archetypes."""

from typing import Any

import numpy as np
import pyarrow as pa

from playfield import View
from playfield.charts import axis, chart, colour, rows_by
from playfield_plugins.guilds.report.archetypes import histogram
from playfield_plugins.guilds.report.time import GROUP_COLOURS


def context(view: View) -> dict[str, Any]:
    comparisons = view.table("comparisons").to_pylist() if "comparisons" in view.tables else []
    own = view.table("group_archetypes")
    shades = dict(zip(dict.fromkeys(own["group"].to_pylist()), GROUP_COLOURS, strict=False))
    matched = {}
    for number, rows in rows_by(own, "archetype").items():
        groups = rows_by(pa.table(rows), "group")
        traces = [
            {
                "x": one["bin"],
                "y": one["value"],
                "name": view.plain(group),
                "mode": "lines",
                "line": {"color": shades[group]},
            }
            for group, one in groups.items()
        ]
        figure = histogram(
            view, f"matched-{number}", traces, next(iter(groups.values())), max(own["value"].to_pylist())
        )
        matched[number] = (figure, [group for group, one in groups.items() if one["distance"][0] >= 0.5])
    transfer = [
        {"fitted_on": fitted, "applied_to": applied, "error": one["error"][0], "shares": one["share"]}
        for fitted, rows in rows_by(view.table("transfer"), "fitted_on").items()
        for applied, one in rows_by(pa.table(rows), "applied_to").items()
    ]
    return {
        "comparisons": [(row, _intervals(view, row)) for row in comparisons],
        "matched": matched,
        "shades": shades,
        "transfer": transfer,
    }


def _intervals(view: View, pair: dict[str, Any]) -> str:
    rows = [
        r for r in view.table("differences").to_pylist() if (r["first"], r["second"]) == (pair["first"], pair["second"])
    ]
    numbers, middle, high = (np.array([row[name] for row in rows]) for name in ("archetype", "difference", "high"))
    trace = {
        "x": 100 * middle,
        "y": numbers,
        "mode": "markers",
        "marker": {"color": list(map(colour, numbers)), "size": 12},
    }
    trace |= {
        "error_x": {"array": 100 * (high - middle), "color": "#8a94a1"},
        "hovertemplate": "%{x:+.1f} points<extra></extra>",
    }
    x = axis(
        view.plain(f"{pair['second']} less {pair['first']}, in points of share"), zeroline=True, zerolinecolor="#5a6675"
    )
    return chart(view, "differences", [trace], x, axis("archetype", dtick=1, autorange="reversed"), 90 + 26 * len(rows))
