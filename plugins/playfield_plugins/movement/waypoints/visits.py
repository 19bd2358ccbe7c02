"""Tracks retold as visits to waypoints, from which every count derives."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from playfield import Result
from playfield_plugins.movement.waypoints.motion import Motion, runs
from playfield_plugins.movement.waypoints.params import WaypointParams
from playfield_plugins.movement.waypoints.selection import IDLE, KEPT, REASONS, reasons, standing
from playfield_plugins.movement.waypoints.survey import Survey
from playfield_plugins.movement.waypoints.ticks import tick_table
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes
from playfield_plugins.numerics.centres import nearest

_LONG_STAND_SECONDS = 120  # longer than anybody holds an angle
_TRAIL_SECONDS = 0.1  # between the points that are drawn
_MOST_TRAIL_SECONDS = 2400  # of longer play, evenly spread minutes are drawn


@dataclass(frozen=True)
class Tally:
    visits: pa.Table
    """One row for each stay at a waypoint. `moved` is true if it was reached from the row before."""
    trails: pa.Table
    """Thinned-out tracks, for drawing."""
    ticks: pa.Table
    stands: pa.Table
    seconds: Floats
    """By reason for keeping or leaving out."""
    samples: Indexes
    """Likewise."""


def tally_visits(state: Result, rows: pa.Table, params: WaypointParams) -> Tally:
    motion, known = Motion(rows), Survey(**state.values["survey"])
    reason = reasons(motion, known, params)
    # Idling adds no time, but it does not break the path either.
    on_path = (reason == KEPT) | (reason == IDLE)
    samples = np.flatnonzero(on_path)
    moved = (motion.continues & np.roll(on_path, 1))[samples]
    teleport = motion.flag("teleport")[samples] & moved
    waypoint = nearest(motion.position[samples], np.asarray(state.arrays["waypoints"]))
    seconds = (motion.seconds * (reason == KEPT))[samples]

    arrives = ~moved | (waypoint != np.roll(waypoint, 1))
    arrivals, visit = samples[arrives], np.cumsum(arrives) - 1
    visits = {
        "recording": rows["recording"].take(arrivals),
        "player": rows["player"].take(arrivals),
        "team": pa.array(motion.per_segment("team"), pa.string()).take(motion.segment[arrivals]),
        "time": motion.time[arrivals],
        "waypoint": waypoint[arrives],
        "seconds": np.bincount(visit, seconds, len(arrivals)).astype(float),
        "moved": moved[arrives],
        "teleport": teleport[arrives],
        "followed": motion.flag("followed")[arrivals],
    }
    drawn, starts = _trail_points(motion.time[samples], moved & ~teleport, state.values["seconds"])
    trails = {axis: motion.position[samples[drawn], index] for index, axis in enumerate("xyz")}
    return Tally(
        pa.table(visits),
        pa.table(
            trails
            | {"waypoint": waypoint[drawn], "starts": starts, "recording": rows["recording"].take(samples[drawn])}
        ),
        tick_table(motion, reason == KEPT, state.values["seconds"]),
        _long_stands(motion, reason == KEPT, known.speed, np.asarray(state.arrays["waypoints"])),
        np.bincount(reason, motion.seconds, len(REASONS)).astype(float),
        np.bincount(reason, minlength=len(REASONS)),
    )


def _long_stands(motion: Motion, kept: Flags, speed: float, waypoints: Floats) -> pa.Table:
    stands = kept & standing(motion, speed, _LONG_STAND_SECONDS)
    stretch = runs(stands, motion.continues)
    seconds = np.bincount(stretch, motion.seconds * stands)
    long_ones = np.flatnonzero(seconds > _LONG_STAND_SECONDS)
    firsts = np.searchsorted(stretch, long_ones)
    table = motion.rows.select(["recording", "player", "time"]).take(firsts).replace_schema_metadata()
    table = table.append_column("seconds", [seconds[long_ones].astype(float)])
    return table.append_column("waypoint", [nearest(motion.position[firsts], waypoints)])


def _trail_points(time: Floats, walked: Flags, total_seconds: float) -> tuple[Indexes, Flags]:
    """Which samples to draw, and which of those start a new line."""
    tick = np.floor(time / _TRAIL_SECONDS)
    shown = (time // 60 * 0.618 % 1) <= _MOST_TRAIL_SECONDS / total_seconds
    starts = ~walked | ~np.roll(shown, 1)
    drawn = np.flatnonzero(shown & (starts | np.roll(starts, -1) | (tick != np.roll(tick, 1))))
    return drawn, starts[drawn]
