"""Region-by-region matrices: rows are where a move starts, columns where it ends."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from playfield import View
from playfield_plugins.common.colours import INK, colour

_MOST_LABELLED = 12  # with more regions, cells are too small for numbers


def traffic_matrix(view: View) -> str:
    counts = _as_matrix(view, view.table("traffic"), "count")
    np.fill_diagonal(counts, np.nan)
    return _heatmap(view, "traffic", counts, counts, lambda source, target: f"{counts[source, target]:,.0f}")


def affinity_matrix(view: View) -> str:
    table = view.table("affinities")
    raw, chance = _as_matrix(view, table, "affinity"), _as_matrix(view, table, "probability")

    def cell(source: int, target: int) -> str:
        return f"<b>{chance[source, target]:.1%}</b><br>{raw[source, target]:.{3 if raw.max() < 10 else 0}f}"

    return _heatmap(view, "affinities", chance, np.sqrt(chance.clip(0)), cell)


def _as_matrix(view: View, table: pa.Table, column: str) -> NDArray[np.float64]:
    matrix = np.zeros((len(view.table("regions")),) * 2)
    matrix[table["source"].to_numpy() - 1, table["target"].to_numpy() - 1] = table[column].to_numpy()
    return matrix


def _heatmap(
    view: View, name: str, values: NDArray[np.float64], shade: NDArray[np.float64], cell: Callable[[int, int], str]
) -> str:
    size = len(values)
    trace = {
        "type": "heatmap",
        "x": list(range(1, size + 1)),
        "y": list(range(1, size + 1)),
        "z": shade.round(4),
        "zmin": 0,
        "zmax": max(np.nan_to_num(shade).max(), 1e-9),
        "text": [["" if np.isnan(values[i, j]) else cell(i, j) for j in range(size)] for i in range(size)],
        "texttemplate": "%{text}" if size <= _MOST_LABELLED else "",
        "hovertemplate": "from %{y} to %{x}<br>%{text}<extra></extra>",
        "textfont": {"color": INK},
        "hoverongaps": False,
        "colorscale": [[0, "#f3f5f8"], [1, "#8fa3bf"]],
        "showscale": False,
        "xgap": 3 if size <= _MOST_LABELLED else 0,
        "ygap": 3 if size <= _MOST_LABELLED else 0,
    }
    axis = {
        "tickvals": list(range(1, size + 1)),
        "ticktext": [f'<span style="color:{colour(n)}">■</span> {n}' for n in range(1, size + 1)],
        **dict.fromkeys(("showgrid", "zeroline"), False),
        **dict.fromkeys(("automargin", "fixedrange"), True),
        "ticks": "",
    }
    layout = {
        "xaxis": axis | {"title": {"text": "to"}, "side": "top"},
        "yaxis": axis | {"title": {"text": "from"}, "autorange": "reversed"},
        "margin": dict.fromkeys("lrtb", 8),
    }
    return view.figure(name, [trace], layout, 380)
