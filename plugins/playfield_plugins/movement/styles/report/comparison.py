"""The figures of the section on styles."""

from typing import Any

import numpy as np
import pyarrow.compute as pc

from playfield import View
from playfield.charts import axis, chart, colour, rows_by
from playfield_plugins.movement.regions.report.plans import Plan
from playfield_plugins.movement.regions.report.traffic import affinity_matrix

_MOST_PAIRS = 15


def context(view: View) -> dict[str, Any]:
    plan, rows = Plan(view), view.table("styles").to_pylist()
    top = np.quantile(view.table("style_waypoints")["share"].to_numpy(), 0.995)
    own = []
    for row in rows[: max(len(rows) // view.parts, 4)]:
        places, moves, affinities = (
            view.table(f"style_{name}").filter(pc.field("name") == row["name"])
            for name in ("waypoints", "transitions", "affinities")
        )
        visited = places["waypoint"].to_numpy()
        glow = plan.glow(plan.positions[visited], places["share"].to_numpy(), top, ".1%")
        figures = {
            "Where the time goes": plan.figure("presence", [plan.backdrop(), glow], 300),
            "Own graph and clusters": plan.figure(
                "graph", [plan.links(moves), *plan.dots(places["cluster"], visited)], 300
            ),
            "Affinities: normalised, and raw below": affinity_matrix(view, affinities, height=300),
        }
        own.append((row, figures))
    pairs = view.table("style_distances").to_pylist() if "style_distances" in view.tables else []
    pairs.sort(key=lambda pair: (pair["partial"], not pair["differs"], pair["by_chance"] - pair["distance"]))
    return {
        "rows": rows,
        "own": own,
        "pairs": pairs[:_MOST_PAIRS],
        "all_pairs": len(pairs),
        "shares": _shares(view, len(rows)),
    }


def _shares(view: View, subjects: int) -> str:
    traces = [
        {"type": "bar", "orientation": "h", "x": rows["share"], "y": list(map(view.plain, rows["name"]))}
        | {
            "marker": {"color": colour(region)},
            "texttemplate": "%{x:.0%}",
            "textposition": "inside",
            "insidetextanchor": "middle",
        }
        | {"textangle": 0, "hovertemplate": f"region {region}: %{{x:.1%}}<extra></extra>"}
        for region, rows in rows_by(view.table("style_shares"), "region").items()
    ]
    x, y = axis("share of time", tickformat=".0%", range=[0, 1]), axis(type="category", autorange="reversed")
    return chart(view, "time-shares", traces, x, y, 70 + 34 * subjects, barmode="stack", showlegend=False)
