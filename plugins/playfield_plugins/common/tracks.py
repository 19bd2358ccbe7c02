"""What the sources of tracks share."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from playfield import TRACKS, Batch, Dataset, Result
from playfield_plugins.common.arrays import Floats

_DEFAULTS = {"followed": True, "teleport": False, "team": None, "warmup": False}


def track_table(starts: NDArray[np.bool_], time: Floats, position: Floats, **columns: Any) -> pa.Table:
    """`starts` marks each segment's first sample. Any other column may be one value for all rows."""
    columns = _DEFAULTS | columns | {"segment": np.cumsum(starts) - 1, "time": time}
    columns |= dict(zip("xyz", position.T, strict=True))
    for field in TRACKS:
        if isinstance(columns[field.name], str | bool | None):
            columns[field.name] = pa.repeat(pa.scalar(columns[field.name], field.type), len(time))
    return pa.table(columns, schema=TRACKS)


def breaks(time: Floats, position: Floats, longest_step: float | Floats, longest_gap: float) -> NDArray[np.bool_]:
    """True at the first sample, after a jump or a gap, and where time runs backwards."""
    waited, moved = np.diff(time), np.linalg.norm(np.diff(position, axis=0), axis=1)
    return np.append(True, (waited < 0) | (waited > longest_gap) | (moved > longest_step))[: len(time)]


def describe_tracks(facts: Mapping[str, Any], batches: Iterable[Batch]) -> Result:
    """What `playfield inspect` shows: each map, and each player on it."""
    read = list(batches)
    warnings = [warning for batch in read for warning in batch.warnings]
    if (tracks := Dataset.of(read).table("tracks")) is None:
        return Result(values=facts, warnings=warnings)
    minutes = np.append(np.diff(tracks["time"]) * (np.diff(tracks["segment"]) == 0), 0) / 60
    tracks = tracks.append_column("seen", [minutes]).append_column("own", [minutes * tracks["followed"]])

    def totals(keys: list[str], **columns: tuple[str, str]) -> pa.Table:
        return (
            tracks.group_by(keys, use_threads=False).aggregate(list(columns.values())).rename_columns([*keys, *columns])
        )

    maps = totals(
        ["map"],
        **{"from": ("time", "min"), "to": ("time", "max")},
        samples=("x", "count"),
        segments=("segment", "count_distinct"),
    )
    players = totals(
        ["map", "player"], team=("team", "last"), minutes_seen=("seen", "sum"), minutes_followed=("own", "sum")
    )
    players = players.sort_by([("minutes_followed", "descending"), ("minutes_seen", "descending")])
    return Result(values=facts, tables={"maps": maps, "players": players}, warnings=warnings)
