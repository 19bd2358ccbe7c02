"""Single guilds' histories: figures for those asked for, and the data with which the page draws any other."""

from typing import Any

import numpy as np
import pyarrow as pa

from playfield import View
from playfield.charts import Spec, axis, chart, colour
from playfield_plugins.guilds.report.time import every_period

_THIN = 0.4  # the opacity of a period with few sightings
_GAP_LABEL: Spec = {"text": "not seen", "y": 0.5, "yref": "paper", "textangle": -90, "showarrow": False}
_GAP_LABEL["font"] = {"size": 10, "color": "#8a94a1"}
_MOST_LABELLED = 20  # periods


def context(view: View) -> dict[str, Any]:
    featured = view.table("featured_guilds")
    figures = {title: _history(view, featured.take(rows)) for title, rows in _rows_of_guilds(featured).items()}
    return {"histories": figures, "lookup": _lookup(view) if "guild_lookup" in view.tables else None}


def _rows_of_guilds(table: pa.Table) -> dict[str, list[int]]:
    """By a title such as `Name (Realm, EU, Horde)`."""
    columns = [name for name in ("guild", "realm", "region", "faction") if name in table.column_names]
    guilds: dict[str, list[int]] = {}
    for row, (name, *places) in enumerate(zip(*(table[column].to_pylist() for column in columns), strict=True)):
        place = ", ".join(filter(None, places))
        guilds.setdefault(f"{name} ({place})" if place else name, []).append(row)
    return guilds


def _history(view: View, rows: pa.Table) -> str:
    """On the axis of all periods, so that those without a sighting show as gaps."""
    own, seen = rows["period"].to_pylist(), rows["observations"].to_pylist()
    periods = own if own == ["all"] else list(view.values["timeline"]["periods"])
    opacity = [1 if count >= view.values["min_size"] else _THIN for count in seen]
    traces = [
        {"type": "bar", "x": own, "y": rows[f"archetype_{n}"].to_pylist(), "customdata": seen}
        | {"marker": {"color": colour(n), "opacity": opacity}}
        | {"hovertemplate": f"archetype {n}: %{{y:.2f}}<br>%{{customdata:,}} sightings<extra></extra>"}
        for n in range(1, len(view.table("kinds")) + 1)
    ]
    gaps = [_GAP_LABEL | {"x": place} for place, period in enumerate(periods) if period not in own]
    labels = gaps if len(periods) <= _MOST_LABELLED else []
    x = every_period(periods) | {"tickfont": {"size": 10}}
    y = axis("coefficient")
    return chart(view, "history", traces, x, y, 230, barmode="stack", showlegend=False, annotations=labels)


def _lookup(view: View) -> dict[str, Any]:
    """Each guild's title, and for each period its place, the sightings, and the archetypes' weights in percent."""
    table, numbers = view.table("guild_lookup"), range(1, len(view.table("kinds")) + 1)
    periods = [*view.values["timeline"]["periods"], "all"]
    weights = np.column_stack([table[f"archetype_{n}"].to_numpy() for n in numbers])
    percents = np.rint(100 * weights / weights.sum(axis=1, keepdims=True).clip(1e-300)).astype(int)
    place_of = {period: place for place, period in enumerate(periods)}
    places = [place_of[period] for period in table["period"].to_pylist()]
    rows = np.column_stack([places, table["observations"].to_numpy(), percents]).tolist()
    return {
        "guilds": [[title, [rows[row] for row in own]] for title, own in _rows_of_guilds(table).items()],
        "periods": periods,
        "colours": list(map(colour, numbers)),
        "least": view.values["min_size"],
        "thin": _THIN,
    }
