"""Pieces that the flat figures of all reports share."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from playfield.plugin.view import View
from playfield.report.colours import INK, colour

Spec = dict[str, Any]
UPRIGHT: Spec = {"yref": "paper", "y0": 0, "y1": 1, "layer": "below"}  # a shape of full height, behind the data
_LEGEND_ABOVE = {"orientation": "h", "y": 1.02, "yanchor": "bottom", "x": 0, "traceorder": "normal"}
_MARGIN = dict.fromkeys("lrtb", 8)
_LEAST_RANGE = 1e-9  # with none, Plotly would shade zeros as if they were halfway up
_MOST_LABELLED = 12  # in a larger matrix, cells are too small for numbers


def axis(title: str = "", **settings: Any) -> Spec:
    """A Plotly axis in the reports' style, with any settings of your own."""
    return {
        "title": {"text": title, "font": {"size": 12}, "standoff": 8},
        "automargin": True,
        "gridcolor": "#eef0f4",
        "zeroline": False,
    } | settings


def chart(view: View, name: str, traces: Sequence[Spec], x: Spec, y: Spec, height: int = 340, **layout: Any) -> str:
    """The HTML of a flat Plotly figure. `name` is what it is saved and looked up as."""
    defaults = {"xaxis": x, "yaxis": y, "margin": _MARGIN, "legend": _LEGEND_ABOVE, "hovermode": "closest"}
    return view.figure(name, traces, defaults | layout, height)


def against_k(view: View, name: str, table: pa.Table, lines: Mapping[str, str], chosen: int, y: Spec) -> str:
    """`lines` gives up to three columns with their captions, the main one first."""
    columns = table.to_pydict()
    style = {"x": columns["k"], "mode": "lines+markers"}
    traces = [
        style | {"y": columns[column], "name": caption, "line": {"color": INK, "dash": dash}}
        for (column, caption), dash in zip(lines.items(), ("solid", "dot", "dash"), strict=False)
    ]
    mark = UPRIGHT | {"type": "line", "x0": chosen, "x1": chosen, "line": {"color": "#E69F00"}}
    return chart(view, name, traces, axis("k", dtick=1), y, 290, shapes=[mark])


def rows_by(table: pa.Table, column: str) -> dict[Any, dict[str, list[Any]]]:
    """The table's columns for each value of one of them, in order of first appearance."""
    values = np.array(table[column].to_pylist(), object)
    return {value: table.filter(values == value).to_pydict() for value in dict.fromkeys(values.tolist())}


def as_matrix(table: pa.Table, column: str, size: int) -> NDArray[np.float64]:
    """From rows with a `source` and a `target`, numbered from 1."""
    matrix = np.zeros((size, size))
    matrix[table["source"].to_numpy() - 1, table["target"].to_numpy() - 1] = table[column].to_numpy()
    return matrix


def cluster_matrix(
    view: View,
    name: str,
    shade: NDArray[np.float64],
    cell: Callable[[int, int], str],
    height: int = 380,
    labels: Sequence[str] = (),
) -> str:
    """Rows are where something starts, columns where it ends. NaN leaves a cell blank.

    `labels` take the place of the clusters' numbers and colours.
    """
    size = len(shade)
    numbers = list(range(1, size + 1))
    gap = 3 if size <= _MOST_LABELLED else 0

    def text(row: int, column: int) -> str:
        return "" if np.isnan(shade[row, column]) else cell(row, column)

    trace = {
        "type": "heatmap",
        "x": numbers,
        "y": numbers,
        "z": shade.round(4),
        "zmin": 0,
        "zmax": max(np.nan_to_num(shade).max(), _LEAST_RANGE),
        "text": [[text(row, column) for column in range(size)] for row in range(size)],
        "texttemplate": "%{text}" if gap else "",
        "textfont": {"color": INK},
        "hovertemplate": "from %{y} to %{x}<br>%{text}<extra></extra>",
        "colorscale": [[0, "#f3f5f8"], [1, "#8fa3bf"]],
        "hoverongaps": False,
        "showscale": False,
        "xgap": gap,
        "ygap": gap,
    }
    labels = labels or [f'<span style="color:{colour(n)}">■</span> {n}' for n in numbers]
    ticks: Spec = {"tickvals": numbers, "ticktext": list(labels[:size])}
    ticks |= {"showgrid": False, "fixedrange": True, "ticks": ""}
    return chart(
        view, name, [trace], axis("to", side="top", **ticks), axis("from", autorange="reversed", **ticks), height
    )
