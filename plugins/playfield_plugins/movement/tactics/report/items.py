"""Each major item's pickups, by player and along the match."""

from typing import Any

from playfield import View
from playfield.charts import axis, chart, colour, rows_by

_MOST_PLAYERS, _MOST_PICKUPS = 16, 2000


def context(view: View) -> dict[str, Any]:
    totals = view.table("item_control")
    names = dict(zip(totals["item"].to_pylist(), totals["name"].to_pylist(), strict=True))
    players = sorted(rows_by(totals, "player").items(), key=lambda item: -sum(item[1]["pickups"]))
    pickups = rows_by(view.table("item_pickups").slice(0, _MOST_PICKUPS), "player")
    traces = [
        {
            "x": [
                (time if clock is None else clock) / 60 for time, clock in zip(own["time"], own["clock"], strict=True)
            ],
            "y": [view.plain(names[item]) for item in own["item"]],
            "text": ["" if wait is None else f"{wait:.1f} s after it came back" for wait in own["wait"]],
            "name": view.plain(player),
            "mode": "markers",
            "marker": {"color": colour(number), "size": 11, "line": {"color": "white", "width": 1}},
            "hoverinfo": "name+text",
        }
        for number, (player, _) in enumerate(players[:_MOST_PLAYERS], 1)
        if (own := pickups.get(player))
    ]
    order = [view.plain(name) for name in names.values()][::-1]
    items = axis(type="category", categoryorder="array", categoryarray=order)
    figure = chart(view, "item-pickups", traces, axis("minutes"), items, 100 + 36 * len(names), showlegend=False)
    return {"names": names, "players": players[:_MOST_PLAYERS], "more": len(players[_MOST_PLAYERS:]), "figure": figure}
