"""For each archetype, the share of its guilds that were alive on each date."""

from typing import Any

from playfield import View
from playfield.charts import INK, UPRIGHT, Spec, axis, chart, colour, rows_by


def context(view: View) -> dict[str, Any]:
    rises = [str(date) for date in view.table("cap_rises")["date"].to_pylist()]
    line = {"color": INK, "width": 1, "dash": "dot"}
    marks = [UPRIGHT | {"type": "line", "x0": date, "x1": date, "line": line} for date in rises]
    small: Spec = {"tickfont": {"size": 10}, "fixedrange": True}
    x, y = axis(**small), axis(tickformat=".0%", range=[0, 1.02], nticks=3, **small)

    def figure(number: int, rows: dict[str, list[Any]]) -> str:
        area = {"x": list(map(str, rows["date"])), "y": rows["share"], "mode": "lines", "fill": "tozeroy", "name": ""}
        return chart(view, f"story-{number}", [area | {"line": {"color": colour(number)}}], x, y, 130, shapes=marks)

    spans = rows_by(view.table("story_spans"), "archetype")
    return {"figures": {number: figure(number, rows) for number, rows in spans.items()}, "rises": rises}
