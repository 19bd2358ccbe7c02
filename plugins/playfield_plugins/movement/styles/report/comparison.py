"""The figures of the section on styles."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import View
from playfield.charts import Spec, axis, chart, colour, rows_by
from playfield_plugins.movement.ground.report.frames import THIRD
from playfield_plugins.movement.ground.report.marks import glow, line
from playfield_plugins.movement.regions.report.floor_plan import FloorPlan
from playfield_plugins.movement.regions.report.traffic import affinity_matrix
from playfield_plugins.numerics.arrays import Floats, Indexes

_MOST_PAIRS, _MOST_LINKS = 15, 1200
# Own clusters are not the common regions, so they get letters, shapes and greys in place of numbers and colours.
_SHAPES = {"circle": "●", "square": "■", "diamond": "◆", "triangle-up": "▲", "cross": "✚", "x": "✖", "star": "★"}
_GREYS = ("#11161d", "#a3acb9", "#5a6675")


def context(view: View) -> dict[str, Any]:
    plan, rows = FloorPlan(view), view.table("styles").to_pylist()
    top = np.quantile(view.table("style_waypoints")["share"].to_numpy(), 0.995)
    own, tinted = [], plan.regions(opacity=0.16)
    for row in rows[: max(len(rows) // view.parts, 4)]:
        places, moves, affinities = (
            view.table(f"style_{name}").filter(pc.field("name") == row["name"])
            for name in ("waypoints", "transitions", "affinities")
        )
        visited = places["waypoint"].to_numpy()
        clusters = places["cluster"].to_numpy()
        labels = [_label(cluster) for cluster in range(1, clusters.max() + 1)]
        time = glow(plan.waypoints[visited], places["share"].to_numpy(), top, "share of time", ".1%", 7)
        graph = [_links(view, plan.waypoints, moves), *_own_dots(plan.waypoints[visited], clusters)]
        figures = {
            "Where the time goes": plan.figure("presence", [time], THIRD, tinted),
            "Own graph and clusters": plan.figure("graph", graph, THIRD),
            "Affinities of the own clusters": affinity_matrix(view, affinities, height=300, labels=labels),
        }
        own.append((row, figures))
    pairs = view.table("style_distances").to_pylist() if "style_distances" in view.tables else []
    pairs.sort(key=lambda pair: (pair["partial"], not pair["differs"], pair["p_value"]))
    return {
        "rows": rows,
        "own": own,
        "pairs": pairs[:_MOST_PAIRS],
        "all_pairs": len(pairs),
        "shares": _shares(view, len(rows)),
    }


def _look(cluster: int) -> tuple[str, str, str]:
    """Its letter, shape and grey."""
    index = cluster - 1
    return chr(ord("a") + index % 26) * (index // 26 + 1), [*_SHAPES][index % len(_SHAPES)], _GREYS[index % len(_GREYS)]


def _label(cluster: int) -> str:
    letter, shape, grey = _look(cluster)
    return f'<span style="color:{grey}">{_SHAPES[shape]}</span> {letter}'


def _links(view: View, positions: Floats, moves: pa.Table) -> Spec:
    """The busiest moves on foot as faint lines."""
    moves = moves.sort_by([("count", "descending")]).slice(0, _MOST_LINKS // view.parts + 100)
    if "teleports" in moves.column_names:
        moves = moves.filter(moves["teleports"].to_numpy() == 0)
    ends = [positions[moves[end].to_numpy()] for end in ("source", "target")]
    steps = np.stack([*ends, np.full_like(ends[0], np.nan)], axis=1).reshape(-1, 3)
    return line(steps, "rgba(110,120,135,0.4)", 1)


def _own_dots(positions: Floats, clusters: Indexes) -> list[Spec]:
    traces = []
    for cluster in np.unique(clusters).tolist():
        (letter, shape, grey), (x, y, _) = _look(cluster), positions[clusters == cluster].T
        dots = {"x": x, "y": y, "mode": "markers", "marker": {"symbol": shape, "color": grey, "size": 5.5}}
        traces.append(dots | {"text": f"own cluster {letter}", "hoverinfo": "text"})
    return traces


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
