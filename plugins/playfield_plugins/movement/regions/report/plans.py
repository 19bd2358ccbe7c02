"""Small views of the level from above."""

from typing import Any

import numpy as np
import pyarrow as pa

from playfield import View
from playfield.charts import Spec, chart, colour, rows_by
from playfield_plugins.numerics.arrays import Floats
from playfield_plugins.numerics.rows import positions_in

HEAT = [[0, "#fdf3d0"], [0.35, "#f6b24a"], [0.7, "#c9402b"], [1, "#3d0a2e"]]
_MOST_LINKS = 1200


class Plan:
    """All plans of one level have the same frame."""

    def __init__(self, view: View) -> None:
        self._view, self.waypoints = view, view.table("waypoints")
        self.positions = positions_in(self.waypoints)
        self._dot = 8 * min(1.0, (250 / len(self.positions)) ** 0.4)

    def figure(self, name: str, traces: list[Spec], height: int = 280, **layout: Any) -> str:
        low, high = self.positions.min(axis=0), self.positions.max(axis=0)
        margin = 0.07 * (high - low)[:2].max()
        x, y = ({"visible": False, "range": [low[i] - margin, high[i] + margin]} for i in (0, 1))
        bare = {"showlegend": False, "margin": dict.fromkeys("lrtb", 0)} | layout
        return chart(self._view, name, traces, x, y | {"scaleanchor": "x"}, height, **bare)

    def links(self, moves: pa.Table) -> Spec:
        """The busiest moves on foot as faint lines."""
        moves = moves.sort_by([("count", "descending")]).slice(0, _MOST_LINKS // self._view.parts + 100)
        if "teleports" in moves.column_names:
            moves = moves.filter(moves["teleports"].to_numpy() == 0)
        ends = [self.positions[moves[end].to_numpy()] for end in ("source", "target")]
        x, y, _ = np.stack([*ends, np.full_like(ends[0], np.nan)], axis=1).reshape(-1, 3).T
        return {"x": x, "y": y, "mode": "lines", "line": {"color": "#d3d9e1", "width": 1}, "hoverinfo": "skip"}

    def dots(self, regions: Any, waypoints: Any = None, scale: float = 1, **marker: Any) -> list[Spec]:
        """Waypoints in their regions' colours."""
        places = self.positions if waypoints is None else self.positions[waypoints]
        regions = np.asarray(regions)
        return [
            {"x": places[regions == n, 0], "y": places[regions == n, 1], "mode": "markers", "text": f"region {n}"}
            | {"hoverinfo": "text", "marker": {"color": colour(n), "size": self._dot * scale} | marker}
            for n in np.unique(regions).tolist()
        ]

    def backdrop(self) -> Spec:
        dots = {"x": self.positions[:, 0], "y": self.positions[:, 1], "mode": "markers", "hoverinfo": "skip"}
        return dots | {"marker": {"color": "#d3d9e1", "size": self._dot * 0.45}}

    def glow(self, places: Floats, values: Floats, top: float, unit: str, size: float = 13) -> Spec:
        """Dots that are larger and darker for larger values, the largest on top."""
        order = np.argsort(values)[np.sum(values <= 0) :]
        strength = np.sqrt(values[order] / top).clip(max=1)
        marker = {
            "color": strength,
            "cmin": 0.0,
            "cmax": 1.0,
            "colorscale": HEAT,
            "size": size * (0.45 + strength),
            "line": {"width": 0},
        }
        dots = {"x": places[order, 0], "y": places[order, 1], "mode": "markers", "marker": marker}
        return dots | {"customdata": values[order], "hovertemplate": f"%{{customdata:{unit}}}<extra></extra>"}


def side_by_side(view: View, table: str, column: str) -> dict[Any, str]:
    """A small plan for each of the partitions that the table holds."""
    plan = Plan(view)
    links = plan.links(view.table("transitions"))
    partitions = rows_by(view.table(table), column)
    return {
        name: plan.figure(f"{column}-{name}", [links, *plan.dots(rows["region"], scale=0.85)], 250)
        for name, rows in partitions.items()
    }
