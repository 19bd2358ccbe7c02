"""Where falls began. That is what a designer can change; the bottom of the void is nowhere on the map."""

from functools import partial

import numpy as np
import pyarrow as pa

from playfield import Dataset
from playfield_plugins.movement.waypoints.motion import Motion, runs


def descents(data: Dataset, floor: float) -> pa.Table:
    """The top of every descent, with the `seconds` until the player is back on firm ground or out of sight."""
    return pa.concat_tables(data.map("tracks", partial(_descents, floor)))


def _descents(floor: float, rows: pa.Table) -> pa.Table:
    motion = Motion(rows)
    height = motion.position[:, 2]
    # Samples that share a time say nothing of the way, so they go with the last that does.
    last_step = np.maximum.accumulate(np.where((motion.seconds > 0) | ~motion.continues, np.arange(len(height)), 0))
    sinking = np.roll(motion.step[last_step, 2] < 0, 1) | (height < floor)
    sinking &= motion.continues
    run = runs(sinking, motion.continues)
    tops = np.flatnonzero(~sinking & np.roll(sinking, -1))
    ends = np.searchsorted(run, run[tops + 1], "right") - 1
    seconds = np.where(np.isin(ends, motion.lasts), np.inf, motion.time[ends] - motion.time[tops])
    top = rows.select(["recording", "player", "time", "x", "y", "z"]).take(tops)
    return top.append_column("seconds", [seconds])
