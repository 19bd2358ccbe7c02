"""The times at which play stood still in each recording, such as time-outs, for tables that do not mark them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield_plugins.movement.waypoints.motion import Motion
from playfield_plugins.numerics.arrays import Flags

Stretch = tuple[str, float, float]
Stoppages = dict[str, list[list[float]]]
"""By recording, the start and end of each, in order."""


def stretches(motion: Motion, flagged: Flags) -> list[Stretch]:
    """The recording, first time and last time of each run of flagged samples."""
    joined = flagged & np.roll(flagged, 1) & motion.continues
    firsts, lasts = np.flatnonzero(flagged & ~joined), np.flatnonzero(flagged & ~np.roll(joined, -1))
    recordings = motion.rows["recording"].take(firsts).to_pylist()
    return list(zip(recordings, motion.time[firsts].tolist(), motion.time[lasts].tolist(), strict=True))


def merged(found: list[Stretch]) -> Stoppages:
    """Join the stretches of different players where they overlap."""
    stoppages: Stoppages = {}
    for recording, start, end in sorted(found):
        own = stoppages.setdefault(recording, [])
        if own and start <= own[-1][1]:
            own[-1][1] = max(own[-1][1], end)
        else:
            own.append([start, end])
    return stoppages


def during(rows: pa.Table, stoppages: Stoppages) -> Flags:
    """For each row, whether its time lies in one."""
    inside = np.zeros(len(rows), bool)
    codes = pc.index_in(rows["recording"].cast(pa.string()), pa.array(stoppages, pa.string()))
    recording, spans = np.asarray(pc.fill_null(codes, len(stoppages))), list(stoppages.values())
    order, times = np.argsort(recording, kind="stable"), rows["time"].to_numpy()
    for own_spans, own in zip(spans, np.split(order, np.cumsum(np.bincount(recording))), strict=False):
        starts, ends = np.transpose(own_spans)
        inside[own] = starts.searchsorted(times[own], "right") > ends.searchsorted(times[own], "left")
    return inside


def seconds_stopped(stoppages: Stoppages, recording: str, start: float, end: float) -> float:
    return float(np.diff(np.clip(stoppages.get(recording, [[start, start]]), start, end)).sum())
