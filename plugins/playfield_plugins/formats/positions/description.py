"""Telling the user how a log was understood."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import Batch, Result
from playfield_plugins.formats.positions.cells import KEPT
from playfield_plugins.formats.positions.clocks import tick_rate
from playfield_plugins.formats.positions.frame import Frame
from playfield_plugins.formats.positions.log import Log
from playfield_plugins.formats.positions.pool import files_of
from playfield_plugins.formats.tracks import describe_tracks

_MEANINGS = {
    "recording": ("the playtest", "recording"),
    "segment": ("the life or attempt", "segment"),
    "detail": ("a death's cause, or another event's item", "detail"),
    "steamid": ("the player, where the name is empty", "player"),
    "life_state": ("alive", "alive"),
    "health": ("alive while above 0", "alive"),
    "dead": ("dead, and so not playing", "alive"),
    "state": ("not playing while dead or spectating", "alive"),
    "date": ("the day of each time", "date"),
    "event_type": ("the event, where it has no name", "event"),
    "rounds_played": ("round", "round"),
    "freeze_period": ("warmup", "warmup"),
    "warmup_period": ("warmup", "warmup"),
}


def explained(log: Log, frame: Frame) -> pa.Table:
    """Each column: how it was read or why it was not, and the option that changes that."""
    meanings: dict[int, list[tuple[str, str]]] = {}
    for ours, place in log.table.columns.items():
        meanings.setdefault(place, []).append(_meaning(log, frame, ours))
    rows: list[tuple[str, ...]] = []
    for place, heading in enumerate(name.strip() for name in log.table.header):
        why = f"ignored: it {log.why_ignored[place]}" if place in log.why_ignored else "ignored"
        said, options = zip(*meanings.get(place, [(why, f"--keep {shlex.quote(heading)}")]), strict=True)
        if heading:
            rows.append((heading, "; ".join(said), options[0]))
    rows = [(file.label, *row) for file in files_of(log.recording) for row in rows]
    return pa.table(list(zip(*rows, strict=True)), ["file", "column", "read_as", "to_change"])


def _meaning(log: Log, frame: Frame, ours: str) -> tuple[str, str]:
    if ours.startswith(KEPT):
        return "kept", ""
    if ours in ("time", "tick"):
        option = "--set tick_rate=N" if ours == "tick" else "--set time_unit=UNIT"
        return f"time: {frame.unit.said}", "--column time=OTHER" if log.clock and log.clock.unit else option
    if ours in ("x", "y") and frame.origin:
        return f"{ours}: metres {'east' if ours == 'x' else 'north'}", f"--column {ours}=OTHER"
    if ours == "position" and "z" in log.sample.column_names:
        return f"position, with {frame.up} up", f"--set up={'z' if frame.up == 'y' else 'y'}"
    if ours in ("y", "z") and log.has("y") and log.has("z"):
        return ("z, the vertical", f"--set up={'z' if ours == 'y' else 'y'}") if ours == frame.up else _ground(ours)
    if ours in ("y", "z"):
        return _ground(ours)
    said, option = _MEANINGS.get(ours, ("z, the vertical" if ours == "height" else ours, ours))
    return said, f"--column {option}=OTHER"


def _ground(axis: str) -> tuple[str, str]:
    return "y, on the ground", f"--column {axis}=OTHER"


def describe_log(log: Log, batches: Iterable[Batch]) -> Result:
    kinds: Counter[str] = Counter()
    rounds: set[tuple[Any, ...]] = set()
    clocks, explanations = [], []

    def noted() -> Iterator[Batch]:
        for batch in batches:
            tracks, events = batch.tables.get("tracks"), batch.tables.get("events")
            if events is not None:
                kinds.update({row["values"]: row["counts"] for row in pc.value_counts(events["event"]).to_pylist()})
            if tracks is not None and "clock" in tracks.column_names:
                clocks.append(pc.max(tracks["clock"]).as_py() or 0)
            if tracks is not None and "round" in tracks.column_names:
                keys = ["recording", "map", "round"]
                played = tracks.select(keys).drop_null().group_by(keys).aggregate([])
                rounds.update(tuple(row.values()) for row in played.to_pylist())
            explanations.extend([batch.tables["columns"].drop_columns("file")] if "columns" in batch.tables else [])
            yield batch

    found, table = describe_tracks({}, noted()), log.table
    held = [name for name, has in (("positions", found.tables or not kinds), ("events", kinds)) if has]
    facts: dict[str, Any] = {"format": f"{' and '.join(held)} in {table.format}"}
    facts["columns"] = {name: table.heading(name) for name in table.columns}
    tables = dict(found.tables)
    if kinds:
        tables["events"] = pa.table(list(zip(*kinds.most_common(), strict=True)), ["event", "count"])
    if explanations:
        tables["understood"] = explanations[0]
    if rate := log.params.tick_rate or tick_rate(table):
        facts["tick_rate"] = rate
    if (seconds := max(clocks, default=0)) and np.isfinite(seconds):
        facts["length"] = "{}:{:02}".format(*divmod(round(seconds), 60))
    if rounds:
        facts["rounds"] = len(rounds)
    return replace(found, values=facts, tables=tables)
