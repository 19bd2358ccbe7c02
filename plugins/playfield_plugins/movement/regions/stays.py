"""The visits to waypoints retold as stays in regions, of which there are far fewer."""

import numpy as np
import pyarrow as pa

from playfield import Features
from playfield_plugins.movement.stretches import changes, previous
from playfield_plugins.movement.waypoints.units import STRETCH_SECONDS
from playfield_plugins.movement.waypoints.visits import VISITS_AT_A_TIME
from playfield_plugins.numerics.graphs import Labels


def stays_in(features: Features, labels: Labels) -> pa.Table:
    """Each has the columns of its first visit, and the waypoint before that as its `source`.

    A stay is cut at each half-minute, so that it lies in one unit of play. Only its first piece `enters` the region.
    """
    visits = features.bulk["visits"]
    pieces = [_stays_from(visits, start, labels) for start in range(0, len(visits), VISITS_AT_A_TIME)]
    return pa.concat_tables(pieces)


def _stays_from(all_visits: pa.Table, start: int, labels: Labels) -> pa.Table:
    looked_back = min(start, 1)
    visits = all_visits.slice(start - looked_back, VISITS_AT_A_TIME + looked_back)
    waypoint = visits["waypoint"].to_numpy()
    enters = ~np.asarray(visits["moved"]) | changes(labels[waypoint])
    begins = enters | changes(np.floor(visits["time"].to_numpy() / STRETCH_SECONDS))
    begins[:looked_back] = False
    begins[looked_back] = True
    firsts = np.flatnonzero(begins)
    kept = visits.select(["recording", "team", "time", "waypoint", "moved", "teleport"]).filter(begins)
    return (
        kept.append_column("source", [previous(waypoint)[firsts]])
        .append_column("enters", [enters[firsts]])
        .append_column("seconds", [np.add.reduceat(visits["seconds"].to_numpy(), firsts)])
    )
