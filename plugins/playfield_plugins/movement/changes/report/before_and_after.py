"""The changes by region and route."""

from typing import Any

import pyarrow.compute as pc

from playfield import View

_MOST_ROUTES = 8


def context(view: View) -> dict[str, Any]:
    regions, comparisons = view.table("region_changes"), []
    routes = view.table("traffic_changes").sort_by([("changed", "descending"), ("p_value", "ascending")])
    for before in reversed(pc.unique(regions["before"]).to_pylist()):
        own, moves = (rows.filter(pc.field("before") == before).to_pylist() for rows in (regions, routes))
        comparisons.append({"before": before, "after": own[0]["after"], "regions": own, "routes": moves[:_MOST_ROUTES]})
    return {"comparisons": comparisons}
