"""The floor from above, for drawing on."""

from typing import Any

import numpy as np

from playfield import View
from playfield.charts import Spec, chart

_CELLS_ACROSS = 90
_GREYS = [[0, "rgba(0,0,0,0)"], [1, "#e1e5eb"]]


class Ground:
    def __init__(self, view: View) -> None:
        self._view, cells = view, view.table("floor_cells")
        self._floor: list[Spec] = []
        if len(cells):
            points, side = np.column_stack([cells["x"], cells["y"]]), view.table("floor_summary")["side"][0].as_py()
            merged = int(np.ptp(points, axis=0).max() / side // _CELLS_ACROSS) + 1
            column, row = ((points - points.min(axis=0)) / side).round().astype(int).T // merged
            grid = np.zeros((row.max() + 1, column.max() + 1), int)
            grid[row, column] = 1
            x, y = (points.min(axis=0) + (merged - 1) * side / 2).tolist()
            frame = {"x0": x, "y0": y, "dx": merged * side, "dy": merged * side, "zmin": 0, "zmax": 1}
            look = {"colorscale": _GREYS, "showscale": False, "hoverinfo": "skip"}
            self._floor = [{"type": "heatmap", "z": grid} | frame | look]

    def figure(self, name: str, traces: list[Spec], height: int = 300, **layout: Any) -> str:
        x, y = {"visible": False}, {"visible": False, "scaleanchor": "x"}
        return chart(self._view, name, [*self._floor, *traces], x, y, height, showlegend=False, **layout)
