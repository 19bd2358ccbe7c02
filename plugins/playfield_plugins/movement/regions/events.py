"""The events of the analysed play, by region."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield.words import listed
from playfield_plugins.movement.columns import WHOLE, counts_by, sorted_by
from playfield_plugins.movement.play.locating import OF_THE_MATCH
from playfield_plugins.movement.play.selection import USED
from playfield_plugins.numerics.arrays import Floats, Indexes
from playfield_plugins.numerics.centres import nearest
from playfield_plugins.numerics.graphs import Labels
from playfield_plugins.numerics.rows import positions_in

_MOST_REASONS_TOLD = 9


def with_regions(judged: pa.Table, waypoints: Floats, labels: Labels) -> pa.Table:
    """Each event that has a position goes to the nearest waypoint, and to its region."""
    is_placed = np.asarray(judged["x"].is_valid())
    waypoint = np.zeros(len(judged), np.int64)
    if is_placed.any():
        waypoint[is_placed] = nearest(positions_in(judged.filter(is_placed)), waypoints)
    located = judged.append_column("region", pa.array(labels[waypoint] + 1, WHOLE, mask=~is_placed))
    return located.append_column("waypoint", pa.array(waypoint, mask=~is_placed))


def used_events(located: pa.Table) -> pa.Table:
    is_used = pc.field("reason") == USED
    happens_somewhere = ~pc.field("event").isin(OF_THE_MATCH)
    return located.filter(is_used & happens_somewhere).drop_columns(["reason", "in_play", "in_match"])


def event_counts(events: pa.Table, regions: pa.Table) -> pa.Table:
    """How often each kind of event happened in each region where it did."""
    counts = sorted_by(counts_by(events, ["event", "region"]), "event", "region")
    seconds = regions["seconds"].to_numpy()[counts["region"].to_numpy() - 1]
    return counts.append_column("per_minute", per_minute(counts["count"].to_numpy(), seconds))


def per_minute(counts: Indexes, seconds: Floats) -> pa.Array:
    """Empty where no time was spent."""
    is_unknown = seconds == 0
    return pa.array(60 * counts / np.where(is_unknown, 1, seconds), mask=is_unknown)


def deaths_counted(ledger: Mapping[tuple[str, str], int]) -> list[str]:
    """Says so if the regions' deaths are not all that were recorded."""
    deaths = {reason: count for (what, reason), count in ledger.items() if what == "death"}
    others = sorted(deaths.keys() - {USED})
    left_out = [f"{deaths[reason]:,} ({reason})" for reason in others]
    if not left_out:
        return []
    used = deaths.get(USED, 0)
    recorded = sum(deaths.values())
    counted = f"{used:,} of the {recorded:,}"
    return [f"Deaths counted: {counted} recorded. Left out: {listed(left_out, _MOST_REASONS_TOLD)}."]
