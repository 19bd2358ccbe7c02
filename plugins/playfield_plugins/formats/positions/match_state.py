"""What a position table tells of the match: rounds, the clock and deaths."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield_plugins.formats.tracks import event_table
from playfield_plugins.numerics.arrays import Flags, Floats

_OF_A_DEATH = ("recording", "map", "player", "team", "warmup", "round", "clock")


def rounds_from_count(rows: pa.Table, starts: Flags) -> Floats:
    """The count of rounds played rises when one is decided, but that round lasts until everyone respawns."""
    rounds = rows["rounds_played"].to_numpy()[starts][np.cumsum(starts) - 1] + 1
    return np.where(rows["warmup_period"], np.nan, rounds) if "warmup_period" in rows.column_names else rounds


def match_clock(labels: dict[str, Any], time: Floats) -> Floats:
    """Seconds since the first play of round 1, in each recording and map that has it."""
    keys = {name: labels[name] for name in ("recording", "map") if not isinstance(labels[name], str)}
    joined = pc.binary_join_element_wise(*keys.values(), "\n").combine_chunks() if keys else None
    match = pc.dictionary_encode(joined).indices.to_numpy() if keys else np.zeros(len(time), np.intp)
    opening = (np.asarray(labels["round"]) == 1) & ~np.asarray(labels.get("warmup", False))
    began = np.full(match.max() + 1, np.inf)
    np.minimum.at(began, match[opening], time[opening])
    return np.where(time >= began[match], time - began[match], np.nan)


def deaths(labels: dict[str, Any], time: Floats, position: Floats, dies: Flags, jumps: Flags) -> pa.Table:
    """`dies` marks a player's first dead row. Where that row `jumps` away, the one before has the place."""
    rows = np.flatnonzero(dies)
    rows = rows[np.argsort(time[rows], kind="stable")]
    columns = chosen({name: labels[name] for name in _OF_A_DEATH if name in labels}, rows)
    return event_table(time[rows], position[rows - jumps[rows]], event="death", **columns)


def facts_of(tracks: pa.Table) -> dict[str, Any]:
    """For `playfield inspect`, where the table tells."""
    facts: dict[str, Any] = {}
    if "clock" in tracks.column_names and (seconds := pc.max(tracks["clock"]).as_py()) and np.isfinite(seconds):
        facts["length"] = "{}:{:02}".format(*divmod(round(seconds), 60))
    if "round" in tracks.column_names:
        rounds = tracks.select(["recording", "map", "round"]).drop_null()
        facts["rounds"] = len(rounds.group_by(rounds.column_names).aggregate([]))
    return facts


def chosen(labels: dict[str, Any], rows: Any) -> dict[str, Any]:
    return {name: values if isinstance(values, str) else values.take(rows) for name, values in labels.items()}
