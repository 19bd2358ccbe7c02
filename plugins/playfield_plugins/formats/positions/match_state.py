"""What a position table tells of the match: rounds, the clock and deaths."""

from typing import Any

import numpy as np
import pyarrow as pa

from playfield_plugins.formats.positions.paths import groups
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes

_MATCH = ("recording", "map")


def rounds_from_count(rows: pa.Table, starts: Flags) -> Floats:
    """The count of rounds played rises when one is decided, but that round lasts until everyone respawns."""
    rounds = rows["rounds_played"].to_numpy()[starts][np.cumsum(starts) - 1] + 1
    return np.where(rows["warmup_period"], np.nan, rounds) if "warmup_period" in rows.column_names else rounds


class Openings:
    """The time of the first play of round 1, in each recording and map that has it."""

    def __init__(self) -> None:
        self._times: dict[tuple[Any, ...], float] = {}

    def note(self, rows: pa.Table) -> None:
        names = rows.column_names
        if "round" not in names and "rounds_played" not in names:
            return
        is_first = rows["round"].to_numpy() == 1 if "round" in names else rows["rounds_played"].to_numpy() == 0
        rows = rows.filter(is_first & ~np.asarray(rows["warmup"] if "warmup" in names else False))
        (keys, match), time = _matches(rows), rows["time"].to_numpy()
        for number, key in enumerate(keys):
            self._times[key] = min(self._times.get(key, np.inf), time[match == number].min())

    def clock(self, rows: pa.Table) -> Floats:
        (keys, match), time = _matches(rows), rows["time"].to_numpy()
        began = np.array([self._times.get(key, np.inf) for key in keys])[match]
        return np.where(time >= began, time - began, np.nan)


def _matches(rows: pa.Table) -> tuple[list[tuple[Any, ...]], Indexes]:
    match = groups(rows, _MATCH)
    firsts = rows.take(np.unique(match, return_index=True)[1]).to_pylist()
    return [tuple(map(row.get, _MATCH)) for row in firsts], match


def deaths(rows: pa.Table, position: Floats, dies: Flags, jumps: Flags) -> pa.Table:
    """`dies` marks a player's first dead row. Where that row `jumps` away, the one before has the place."""
    dead = np.flatnonzero(dies)
    dead = dead[np.argsort(rows["time"].to_numpy()[dead], kind="stable")]
    own = rows.take(dead)
    columns = {name: own[name] for name in own.column_names} | {"event": pa.repeat("death", len(dead))}
    return pa.table(columns | dict(zip("xyz", position[dead - jumps[dead]].T, strict=True)))
