"""Putting rounds one after another, in logs whose clock starts again with each."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from playfield_plugins.formats.positions.log import Log
from playfield_plugins.formats.positions.paths import ORDINARY, TRACK_KEYS, Paths
from playfield_plugins.formats.positions.rows import first_rows, groups
from playfield_plugins.numerics.arrays import Floats, Indexes

RoundKey = tuple[str | None, int | None]
"""The cells of `recording` and `round`."""
Spans = dict[RoundKey, tuple[float, float]]
Shifts = Sequence[Sequence[Any]]
"""Each round's key, and the seconds to add to its times. It is plain JSON."""

_LEAST_ALTERNATING = 0.1  # of a player's steps in order of time, that lead from one round to another
_PAUSE_SECONDS = 2  # between rounds, so that the events of one are not taken for those of the next


def restarts_each_round(log: Log) -> bool:
    """Whether a player seems to be in several rounds at once, though time runs forwards within each."""
    if not log.has("round") or not log.has_tracks or log.is_ours or log.paths.runs_backwards.any():
        return False
    by_time = Paths(log.moves, groups(log.moves, set(TRACK_KEYS) - {"round"}))
    rounds = groups(log.moves, ["round"])[by_time.order]
    changes = np.count_nonzero(by_time.same & (np.diff(rounds) != 0))
    tracks = int(log.paths.group.max()) + 1
    return bool(changes > max(_LEAST_ALTERNATING * by_time.steps, ORDINARY * tracks))


def spans_in(log: Log, pieces: Iterable[pa.Table]) -> Spans:
    """From its rows in seconds. An event without a round has none."""
    spans: Spans = {}
    for rows in pieces if log.has("round") else ():
        has_a_round = log.is_sample(rows) | np.asarray(rows["round"].is_valid())
        timed = rows.filter(has_a_round & np.isfinite(rows["time"].to_numpy()))
        keys, group = _keys_in(timed)
        times = pa.table({"group": group, "time": timed["time"]}).group_by("group")
        for row in times.aggregate([("time", "min"), ("time", "max")]).to_pylist():
            _widen(spans, keys[row["group"]], row["time_min"], row["time_max"])
    return spans


def shifts_for(files: Sequence[Spans]) -> list[Shifts]:
    """For each file. If any names no recording, a round gets room for its longest namesake in all of them."""
    are_named = all(recording is not None for spans in files for recording, _ in spans)

    def shared(key: RoundKey) -> RoundKey:
        return key if are_named else (None, key[1])

    whole: Spans = {}
    for spans in files:
        for key, span in spans.items():
            _widen(whole, shared(key), *span)
    shifts = _one_after_another(whole)
    return [[[*key, shifts[shared(key)]] for key in spans] for spans in files]


def shift_of_each(rows: pa.Table, shifts: Shifts) -> Floats:
    """NaN for a row that is in none of the rounds."""
    known = {(recording, number): seconds for recording, number, seconds in shifts}
    keys, group = _keys_in(rows)
    return np.array([known.get(key, np.nan) for key in keys], float)[group]


def _one_after_another(spans: Mapping[RoundKey, tuple[float, float]]) -> dict[RoundKey, int]:
    """Whole seconds. Play outside any round, such as a warm-up, comes first."""
    shifts = {}
    ends: dict[str | None, float] = {}
    for key in sorted(spans, key=lambda key: -math.inf if key[1] is None else key[1]):
        recording, _ = key
        start, end = spans[key]
        shifts[key] = math.ceil(ends[recording] + _PAUSE_SECONDS - start) if recording in ends else 0
        ends[recording] = end + shifts[key]
    return shifts


def _widen(spans: Spans, key: RoundKey, start: float, end: float) -> None:
    first, last = spans.get(key, (start, end))
    spans[key] = (min(first, start), max(last, end))


def _keys_in(rows: pa.Table) -> tuple[list[RoundKey], Indexes]:
    """The different ones, and which each row has."""
    group = groups(rows, ("recording", "round"))
    firsts = rows.take(first_rows(group)).to_pylist()
    return [(row.get("recording"), row.get("round")) for row in firsts], group
