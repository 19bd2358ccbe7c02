"""Each method's regions, error and run time."""

from typing import Any

from playfield import View
from playfield.charts import axis, chart
from playfield_plugins.movement.regions.report.plans import side_by_side


def context(view: View) -> dict[str, Any]:
    rows = view.table("methods").to_pylist()

    def bars(column: str, title: str, factor: float) -> str:
        known = [row for row in rows if row[column] is not None]
        trace = {"type": "bar", "orientation": "h", "marker": {"color": "#8fa3bf"}, "texttemplate": "%{x:.4~r}"}
        trace |= {"x": [row[column] * factor for row in known], "y": [view.plain(row["method"]) for row in known]}
        return chart(view, column, [trace], axis(title), axis(autorange="reversed"), 220)

    figures = [bars("loss", "squared error, as a share", 1), bars("run_seconds", "milliseconds", 1000)]
    return {"plans": side_by_side(view, "method_regions", "method"), "rows": rows, "bars": figures}
