"""Each archetype's share in each group, with its interval."""

from typing import Any

import numpy as np

from playfield import View
from playfield.charts import axis, chart, colour, rows_by


def context(view: View) -> dict[str, Any]:
    traces = [
        {
            "type": "bar",
            "name": f"archetype {number}",
            "x": list(map(view.plain, own["group"])),
            "y": own["share"],
            "marker": {"color": colour(number)},
            "error_y": {
                "array": np.subtract(own["high"], own["share"]),
                "arrayminus": np.subtract(own["share"], own["low"]),
                "thickness": 1,
            },
        }
        for number, own in rows_by(view.table("group_shares"), "archetype").items()
    ]
    return {"shares": chart(view, "group-shares", traces, axis(type="category"), axis("share", tickformat=".0%"))}
