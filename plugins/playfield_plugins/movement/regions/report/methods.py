"""Each method's regions, error and run time."""

from itertools import cycle
from typing import Any

from playfield import View
from playfield.charts import INK, axis, chart, rows_by
from playfield_plugins.movement.regions.report.plans import side_by_side


def context(view: View) -> dict[str, Any]:
    rows = view.table("methods").to_pylist()

    def bars(column: str, title: str, factor: float) -> str:
        known = [row for row in rows if row[column] is not None]
        trace = {"type": "bar", "orientation": "h", "marker": {"color": "#8fa3bf"}, "texttemplate": "%{x:.4~r}"}
        trace |= {"x": [row[column] * factor for row in known], "y": [view.plain(row["method"]) for row in known]}
        return chart(view, column, [trace], axis(title), axis(autorange="reversed"), 220)

    figures = [bars("loss", "squared error, as a share", 1), bars("run_seconds", "milliseconds", 1000)]
    plans = side_by_side(view, "method_regions", "method")
    return {"plans": plans, "rows": rows, "bars": figures, "descents": _descents(view)}


def _descents(view: View) -> list[str]:
    if "method_descents" not in view.tables:
        return []
    methods = rows_by(view.table("method_descents"), "method")

    def against(column: str, title: str, factor: float) -> str:
        traces = [
            {"x": [factor * x for x in own[column]], "y": own["loss"], "name": view.plain(method), "mode": "lines"}
            | {"line": {"color": INK, "dash": dash}}
            for (method, own), dash in zip(methods.items(), cycle(("solid", "dash", "dot")))
        ]
        return chart(
            view, f"error-by-{column}", traces, axis(title), axis("squared error, as a share"), 280, showlegend=True
        )

    return [against("iteration", "iteration", 1), against("run_seconds", "milliseconds", 1000)]
