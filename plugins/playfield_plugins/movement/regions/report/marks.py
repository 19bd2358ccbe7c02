"""What is drawn on a plan, as Plotly traces."""

import numpy as np

from playfield.charts import Spec
from playfield_plugins.numerics.arrays import Floats

# The stops crowd towards 0, so that small values show while the data stay in their own units.
# It starts out clear, so it reads on a dark page as on a light one.
HEAT = [
    [0, "rgba(250,200,80,0)"],
    [0.03, "rgba(250,200,80,0.4)"],
    [0.2, "rgba(246,160,50,0.8)"],
    [0.55, "rgba(226,76,40,0.95)"],
    [1, "rgba(176,14,80,1)"],
]
_DOTS = [[0, HEAT[2][1]], [0.45, HEAT[3][1]], HEAT[4]]
EDGE, CLEAR = "rgba(110,120,135,0.85)", "rgba(0,0,0,0)"


def line(points: Floats, stroke: str, width: float, dash: str = "solid") -> Spec:
    look = {"color": stroke, "width": width, "dash": dash, "simplify": False}
    return {"type": "scatter", "mode": "lines", "x": points[:, 0], "y": points[:, 1], "line": look, "hoverinfo": "skip"}


def area(rings: Floats, fill: str, stroke: str, width: float = 1) -> Spec:
    return line(rings, stroke, width) | {"fill": "toself", "fillcolor": fill, "hoveron": "fills"}


def glow(places: Floats, values: Floats, top: float, unit: str, form: str, size: float) -> Spec:
    """Dots that are larger and redder for larger values, the largest on top. `form` is a d3 number format."""
    order = np.argsort(values)[np.sum(values <= 0) :]
    marker = {"color": values[order], "cmin": 0.0, "cmax": float(top), "colorscale": _DOTS, "opacity": 1}
    marker |= {"size": size * (0.45 + np.sqrt(values[order] / top).clip(max=1)), "line": {"width": 0.5, "color": EDGE}}
    dots = {"x": places[order, 0], "y": places[order, 1], "mode": "markers", "marker": marker | _scale(unit)}
    return dots | {"name": unit, "hovertemplate": f"{unit}: %{{marker.color:{form}}}<extra></extra>"}


def heatmap(centres: Floats, values: Floats, side: float, unit: str, elsewhere: float = np.nan) -> Spec:
    """From values on squares. Those of one square add up, and a ring of squares without any lies around them."""
    corner = centres.min(axis=0) - side if len(centres) else np.zeros(2)
    column, row = ((centres - corner) / side).round().astype(int).T
    grid = np.full((row.max(initial=0) + 2, column.max(initial=0) + 2), elsewhere)
    grid[row, column] = 0
    np.add.at(grid, (row, column), values)
    place = {"x0": corner[0], "y0": corner[1], "dx": side, "dy": side}
    shades = [[value or 0 for value in row] for row in grid.round(4).tolist()]  # 0 is shorter than 0.0
    return {"type": "heatmap", "z": shades, "name": unit, "hoverongaps": False} | place | _scale(unit)


def translucent(hexadecimal: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(hexadecimal[1:])
    return f"rgba({red},{green},{blue},{opacity:.2f})"


def _scale(unit: str) -> Spec:
    """The page explains its colours in the text. A saved figure shows this instead."""
    return {"showscale": False, "colorbar": {"title": {"text": unit, "side": "right"}, "thickness": 12}}
