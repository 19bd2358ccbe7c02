"""Each player's totals, and the counts behind what goes with winning."""

from typing import Any

from playfield import View
from playfield.charts import INK, Spec, axis, chart, colour
from playfield_plugins.movement.columns import sums_by
from playfield_plugins.movement.scout.scoreboard import COUNTS

_MOST_LINES = 40
_LEAST_ROUNDS = 6  # for counts to be worth a line
_HEIGHT = 280


def context(view: View) -> dict[str, Any]:
    totals = sums_by(view.table("scoreboard"), ["squad", "player"], COUNTS).to_pylist()
    scouted = view.values.get("series_scouted", ())
    totals.sort(key=lambda row: (row["squad"] not in scouted, row["squad"], -(row["kills"] or 0)))
    is_of_the_series = view.parts == 1 or "floor_cells" not in view.tables
    has_a_model = is_of_the_series and "calibration" in view.tables
    winning = view.table("winning").to_pylist() if is_of_the_series and "winning" in view.tables else []
    return {
        "lines": totals[:_MOST_LINES],
        "more": max(len(totals) - _MOST_LINES, 0),
        "winning": [row for row in winning if row["rounds"] + row["other_rounds"] >= _LEAST_ROUNDS],
        "who": scouted[0] if len(scouted) == 1 else "Squads",
        "calibration": _calibration(view) if has_a_model else "",
    }


def _calibration(view: View) -> str:
    rows = view.table("calibration").to_pydict()
    ideal: Spec = {"type": "scatter", "mode": "lines", "x": [0, 1], "y": [0, 1], "hoverinfo": "skip"}
    ideal["line"] = {"color": INK, "width": 1, "dash": "dot"}
    seen: Spec = {"type": "scatter", "mode": "lines+markers", "x": rows["chance"], "y": rows["won"], "name": "won"}
    seen["marker"] = {"color": colour(1)}
    x, y = (axis(title, range=[0, 1], tickformat=".0%") for title in ("the chance that was given", "then won"))
    return chart(view, "calibration", [ideal, seen], x, y, _HEIGHT, showlegend=False)
