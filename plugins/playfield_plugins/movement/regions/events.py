"""The events of the analysed play, by region."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield.words import listed
from playfield_plugins.movement.play.events import OF_THE_MATCH, USED
from playfield_plugins.numerics.arrays import Floats
from playfield_plugins.numerics.centres import nearest
from playfield_plugins.numerics.graphs import Labels
from playfield_plugins.numerics.rows import positions_in


def with_regions(judged: pa.Table, waypoints: Floats, labels: Labels) -> pa.Table:
    """Each event that has a position goes to the nearest waypoint, and to its region."""
    is_placed = np.asarray(judged["x"].is_valid())
    waypoint = np.zeros(len(judged), np.int64)
    if is_placed.any():
        waypoint[is_placed] = nearest(positions_in(judged.filter(is_placed)), waypoints)
    located = judged.append_column("region", pa.array(labels[waypoint] + 1, pa.int64(), mask=~is_placed))
    return located.append_column("waypoint", pa.array(waypoint, mask=~is_placed))


def used_events(located: pa.Table) -> pa.Table:
    is_used = (pc.field("reason") == USED) & ~pc.field("event").isin(OF_THE_MATCH)
    return located.filter(is_used).drop_columns(["reason", "in_play"])


def event_counts(events: pa.Table, regions: pa.Table) -> pa.Table:
    """How often each kind of event happened in each region where it did."""
    counts = events.group_by(["event", "region"]).aggregate([([], "count_all")]).rename_columns({"count_all": "count"})
    counts = counts.sort_by([("event", "ascending"), ("region", "ascending")])
    minutes = regions["seconds"].to_numpy()[counts["region"].to_numpy() - 1] / 60
    return counts.append_column(
        "per_minute", pa.array(counts["count"].to_numpy() / minutes.clip(1e-9), mask=minutes == 0)
    )


def deaths_counted(ledger: Mapping[tuple[str, str], int]) -> list[str]:
    """Says so if the regions' deaths are not all that were recorded."""
    deaths = {reason: count for (what, reason), count in sorted(ledger.items()) if what == "death"}
    rest = [f"{count:,} ({reason})" for reason, count in deaths.items() if reason != USED]
    if not rest:
        return []
    counted = f"{deaths.get(USED, 0):,} of the {sum(deaths.values()):,}"
    return [f"Deaths counted: {counted} recorded. Left out: {listed(rest, 9)}."]
