"""From a table's rows to tracks: their order, unit of time, vertical axis and breaks. Every guess is announced."""

from pathlib import PurePath
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import TRACKS, Batch, Recording
from playfield.tables import Table, normal, unit_of
from playfield_plugins.formats.positions import PositionParams, counter_strike, match_state
from playfield_plugins.formats.positions.columns import is_converted, open_positions, usable_rows
from playfield_plugins.formats.tracks import track_table
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes

_SECONDS_IN = {"s": 1, "sec": 1, "seconds": 1, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9, "min": 60}
_LONGEST_GAP = 5  # seconds, or ten usual steps if that is more


def read_positions(recording: Recording, params: PositionParams) -> Batch:
    table = open_positions(recording, params)
    pieces = [usable_rows(table, chunk) for chunk in table.chunks()]
    if not sum(map(len, pieces)):
        if table.rejects.counts:
            raise recording.error(f"has no usable row: {' '.join(table.rejects.warnings())}")
        return Batch({"tracks": TRACKS.empty_table()}, ["holds no rows."])
    notes = table.warnings()
    rows = _without_row_numbers(pa.concat_tables(pieces, promote_options="default").combine_chunks(), table, notes)
    is_ours = is_converted(table)
    is_counter_strike = not is_ours and (
        counter_strike.has_its_header(table.header) or counter_strike.has_its_sides(rows)
    )
    rows = _without_odd_rounds(rows, table, notes)
    if is_counter_strike and not len(rows := counter_strike.translated(rows)):
        raise recording.error("holds only spectators")

    group = _groups(rows, is_ours)
    order = _order(group, rows["time"].to_numpy(), _positions(rows))
    rows, same = rows.take(order), np.diff(group[order]) == 0
    time, position, alive = rows["time"].to_numpy(), _positions(rows), _flag(rows, "alive", True)
    starts = np.append(True, ~same | (np.diff(time) < 0))
    dies = ~starts & ~alive & np.roll(alive, 1)
    if is_counter_strike:
        _refuse_shared_names(rows, table, same & alive[1:] & alive[:-1])
        starts[1:] |= np.diff(_flag(rows, "warmup", False))
    if not is_ours:
        if not rows["is_clock"][0].as_py():
            time = time * _seconds_in_unit(table, params, time, same, is_counter_strike, notes)
        starts[1:] |= _unmarked_breaks(time, position, same, params.longest_step) & ~_flag(rows, "teleport", False)[1:]
    up = params.up or ("z" if is_ours or is_counter_strike else None)
    if {*"xyz"} <= set(rows.column_names) and (up or _up(position, starts, notes)) == "y":
        position = position[:, [0, 2, 1]]
    starts |= ~np.roll(alive, 1)

    level = params.map_name or (_counter_strike_map(rows, recording, notes) if is_counter_strike else "level")
    labels = _labels(rows, recording, level.lower(), is_ours)
    if "rounds_played" in rows.column_names and "round" not in labels:
        labels["round"] = match_state.rounds_from_count(rows, starts)
    if is_counter_strike and "round" in labels and "clock" not in labels:
        labels["clock"] = match_state.match_clock(labels, time)
    living = match_state.chosen(labels, np.flatnonzero(alive))
    tables = {"tracks": track_table(starts[alive], time[alive], position[alive], **living)}
    if "alive" in rows.column_names:
        tables["events"] = match_state.deaths(labels, time, position, dies, starts)
    return Batch(tables, notes)


def _positions(rows: pa.Table) -> Floats:
    """A flat game's two axes become x and y."""
    axes = [rows[axis].to_numpy() for axis in "xyz" if axis in rows.column_names]
    return np.column_stack(axes if len(axes) == 3 else [*axes, np.zeros(len(rows))])


def _flag(rows: pa.Table, name: str, default: bool) -> Flags:
    return np.asarray(rows[name]) if name in rows.column_names else np.full(len(rows), default)


def _without_row_numbers(rows: pa.Table, table: Table, notes: list[str]) -> pa.Table:
    """A column such as `id` may name players, or merely number the rows."""
    if "player" not in rows.column_names or len(rows) < 20 or pc.count_distinct(rows["player"]).as_py() < len(rows):
        return rows
    notes.append(f"{table.heading('player')!r} differs in every row, so it is not taken for the player.")
    return rows.drop_columns("player")


def _without_odd_rounds(rows: pa.Table, table: Table, notes: list[str]) -> pa.Table:
    if "round" not in rows.column_names or not pc.any(rows["odd_round"]).as_py():
        return rows
    notes.append(f"{table.heading('round')!r} holds more than whole numbers, so it is not taken for the round.")
    return rows.drop_columns("round")


def _refuse_shared_names(rows: pa.Table, table: Table, follows: Flags) -> None:
    """Every bot has the Steam ID 0, and two people may have one name."""
    at_once = follows & (np.diff(rows["time"]) == 0) & np.diff(_positions(rows), axis=0).any(axis=1)
    if at_once.sum() > 0.01 * len(rows):
        who = f"one {table.heading('player')!r}" if "player" in rows.column_names else "its one player"
        raise table.recording.error(
            f"{who} is in several places at once. Save the table with each player's name, "
            "or tell them apart with --column player=NAME or --column recording=NAME"
        )


def _counter_strike_map(rows: pa.Table, recording: Recording, notes: list[str]) -> str:
    if "map" in rows.column_names:
        return "level"
    level = counter_strike.map_in(recording.label) or "level"
    notes.append(f"has no column for the map, which is taken as {level!r}. To name it, use --set map_name=NAME.")
    return level


def _labels(rows: pa.Table, recording: Recording, level: str, is_ours: bool) -> dict[str, Any]:
    """The table's own columns, and for those that it lacks, what its file's name suggests."""
    own = {name: rows[name] for name in rows.column_names}
    labels = {name: own[name] for name in ("team", "followed", "teleport", "warmup", "paused", "place") if name in own}
    labels |= {name: own[name].to_numpy() for name in ("round", "clock") if name in own}
    player = PurePath(recording.label).stem if recording.copy == 1 else recording.label
    labels["player"] = own["player"].fill_null(player) if "player" in own else player
    labels["map"] = pc.utf8_lower(own["map"]).fill_null(level) if "map" in own else level
    labels["recording"] = recording.label
    if "recording" in own:
        sessions = own["recording"].fill_null("")
        labels["recording"] = sessions if is_ours else pc.binary_join_element_wise(recording.label, sessions, " ")
    return labels


def _groups(rows: pa.Table, is_ours: bool) -> Indexes:
    """Number each player's rows of one recording, map, round and life, in order of first appearance."""
    group = np.zeros(len(rows), np.int64)
    keys = ["recording", "map", "player", "segment", *([] if is_ours else ["round"])]
    for name in (name for name in keys if name in rows.column_names):
        labels = pc.utf8_lower(rows[name]) if name == "map" else rows[name].cast(pa.string())
        codes = pc.dictionary_encode(labels.combine_chunks().fill_null("")).indices.to_numpy()
        group = pc.dictionary_encode(pa.array(group * len(rows) + codes)).indices.to_numpy().astype(np.int64)
    return group


def _order(group: Indexes, time: Floats, position: Floats) -> Indexes:
    """By time, unless the file's own order makes a shorter path: the clock then restarts between sessions."""
    as_written, by_time = np.argsort(group, kind="stable"), np.lexsort((time, group))

    def length(order: Indexes) -> float:
        return float(np.linalg.norm(np.diff(position[order], axis=0), axis=1) @ (np.diff(group[order]) == 0))

    backwards = (np.diff(time[as_written]) < 0) & (np.diff(group[as_written]) == 0)
    return as_written if backwards.sum() < 0.05 * len(time) and length(as_written) < 0.8 * length(by_time) else by_time


def _seconds_in_unit(
    table: Table, params: PositionParams, time: Floats, same: Flags, is_counter_strike: bool, notes: list[str]
) -> float:
    if params.tick_rate:
        return 1 / params.tick_rate
    if params.time_unit:
        return _SECONDS_IN[params.time_unit]
    if "tick" in table.columns:
        rate, why = (counter_strike.TICK_RATE, ", as in Counter-Strike 2") if is_counter_strike else (60, "")
        notes.append(
            f"counts time in {table.heading('tick')!r}, taken as {rate} a second{why}. If not, use --set tick_rate=N."
        )
        return 1 / rate
    heading = table.heading("time")
    unit = "ms" if normal(heading).endswith(("ms", "millis", "milliseconds")) else unit_of(heading)
    if unit in _SECONDS_IN:
        return _SECONDS_IN[unit]
    if (size := np.median(time)) > 1e11:  # Unix time, in the unit that puts it in these decades
        return float(1000.0 ** -round((np.log10(size) - 9.2) / 3))
    steps = np.diff(time)[same & (np.diff(time) > 0)]
    if len(steps) and np.median(steps) >= 8 and not 1e9 < size < 3e9:
        notes.append(
            f"{heading!r} rises by {np.median(steps):g} a row, so it is taken as milliseconds. "
            "If not, use --set time_unit=s."
        )
        return 1e-3
    return 1


def _unmarked_breaks(time: Floats, position: Floats, same: Flags, longest_step: float | None) -> Flags:
    """Gaps, and steps far longer than both the usual speed and the steps around them allow."""
    waited, moved = np.diff(time), np.linalg.norm(np.diff(position, axis=0), axis=1) * same
    if not (timed := same & (waited > 0) & (moved > 0)).any():
        return np.zeros(len(moved), bool)
    usual_wait, speeds = np.median(waited[timed]), moved[timed] / waited[timed]
    # Many logs write nothing while a player stands still, so a gap counts only if they end up elsewhere.
    speed = np.median(speeds[speeds >= 0.1 * np.quantile(speeds, 0.9)])  # a camper's fidgeting is not running
    gap = (waited > max(_LONGEST_GAP, 10 * usual_wait)) & (moved > 3 * speed * usual_wait)
    if longest_step:
        return np.asarray(gap | (moved > longest_step))
    around = np.maximum(np.append(moved[1:], 0), np.append(0, moved[:-1]))
    allowed = speed * (0.5 + 2.5 * waited.clip(0))
    return np.asarray(gap | ((moved > allowed) & ((moved > 3 * around) | (moved > 5 * allowed))))


def _up(position: Floats, starts: Flags, notes: list[str]) -> str:
    _, along_y, along_z = np.abs(np.diff(position, axis=0))[~starts[1:]].sum(axis=0)
    if along_y >= 0.6 * along_z:
        return "z"
    notes.append("y seems to point up, as in Unity, so y and z are swapped. If it does not, use --set up=z.")
    return "y"
