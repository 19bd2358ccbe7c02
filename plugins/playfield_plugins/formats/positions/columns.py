"""A position table's columns, and its usable rows."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import Recording
from playfield.tables import Chunk, Table, Vocabulary, parse_each
from playfield_plugins.formats.positions import PositionParams, counter_strike
from playfield_plugins.numerics.arrays import Flags, Floats

LABELS = ("recording", "map", "player", "team", "segment", "place")
FLAGS = ("followed", "teleport", "warmup", "alive", "paused", *counter_strike.PERIODS)
_COUNTS = ("round", "clock", *counter_strike.STATES)
_TRUE, _FALSE = "true 1 1.0 yes y t wahr ja vrai oui", "false 0 0.0 no n f falsch nein faux non"
_PREFIXES = "pos position location loc coord world worldpos worldposition transformposition playerpos origin p"


def _axis_names(axis: str) -> str:
    affixed = (f"{word}{axis} {axis}{word}" for word in _PREFIXES.split())
    return " ".join([axis, *affixed, f"{axis}coordinate {axis}koordinate player{axis}"])


def _lacking(found: Collection[str]) -> list[str]:
    any_of = {"x": {"x", "position"}, "y": {"y", "z", "position"}, "time": {"time", "tick"}}
    return [needed for needed, columns in any_of.items() if columns.isdisjoint(found)]


_VOCABULARY = Vocabulary(
    {
        **{axis: _axis_names(axis) for axis in "xyz"},
        "position": "position pos location loc xyz coordinates coords worldposition transformposition",
        "time": "time t timestamp ts seconds times timesec timeseconds gametime elapsed elapsedtime elapsedseconds "
        "timems timestampms ms millis milliseconds datetime zeit zeitstempel temps",
        "tick": "tick ticks frame framecount framenumber frameindex step",
        "player": "player playername playerid name nickname username user userid agent agentid actor entity entityid "
        "character steamid spieler joueur id",
        "map": "map mapname scene scenename levelname karte level",
        "team": "team teamname side",
        "recording": "recording session sessionid match matchid demo episode",
        "segment": "segment life",
        "alive": "alive isalive",
        "round": "round roundnum roundnumber runde",
        "place": "place placename lastplacename mszlastplacename",
        **{name: name for name in ("followed", "teleport", "warmup", "paused", "clock")},
    },
    _lacking,
)


def open_positions(recording: Recording, params: PositionParams) -> Table:
    table = Table(recording, _VOCABULARY, params)
    found = table.columns
    if "tick" in found and "time" in found:
        counts_ticks = "tick" in params.columns or (params.tick_rate and "time" not in params.columns)
        del found["time" if counts_ticks else "tick"]
    if not is_converted(table):  # elsewhere, such a column may count down, or hold anything
        for name in {"clock", "paused"} - {*params.columns}:
            found.pop(name, None)
    if counter_strike.has_its_header(table.header):
        found |= counter_strike.further_columns(table.header, params.columns)
    if "position" in found:  # separate axes are preferred to one cell
        has_axes = "x" in found and ("y" in found or "z" in found)
        for name in ["position"] if has_axes else "xyz":
            found.pop(name, None)
    table.numeric = ("x", "y", "z", "time")
    return table


def is_converted(table: Table) -> bool:
    """Whether `playfield convert` wrote it, so that nothing need be guessed."""
    return {"recording", "segment", "followed", "teleport"} <= set(table.columns)


def tick_rate(table: Table) -> float | None:
    """Ticks for each unit of time, if the table has both and they keep step."""
    both = {name: place for name, place in _VOCABULARY.match(table.header, {}).items() if name in ("tick", "time")}
    if len(both) < 2 or (chunk := next(table.peek(both), None)) is None:
        return None
    tick, time = (table.numbers(chunk.cells[name].cast(pa.string())) for name in ("tick", "time"))
    tick, time = (values[np.isfinite(tick + time)] for values in (tick, time))
    if len(time) < 2 or not np.ptp(time) or not np.ptp(tick):
        return None
    rate = np.ptp(tick) / np.ptp(time)
    return round(float(rate), 2) if rate >= 2 and np.ptp(tick - rate * time) < 1 else None


def usable_rows(table: Table, chunk: Chunk) -> pa.Table:
    """With `time` as it is written, or in seconds if `is_clock`; and a missing axis as null."""
    cells, count = chunk.cells, len(chunk.lines)
    axes = (
        _vector(table, cells["position"])
        if "position" in cells
        else {a: table.numbers(cells[a]) for a in "xyz" if a in cells}
    )
    time, is_clock = _time(table, cells["time" if "time" in cells else "tick"])
    columns = {name: table.text(cells[name]) for name in LABELS if name in cells}
    usable: dict[str, Any] = {
        "without a finite position": np.isfinite(list(axes.values())).all(axis=0),
        "without a time": np.isfinite(time),
    }
    usable |= {
        f"without a {name}": np.asarray(columns[name].is_valid())
        for name in ("player", "map")
        if name in cells and columns[name].null_count < count
    }
    for name in (name for name in FLAGS if name in cells):
        words = pc.utf8_lower(table.text(cells[name])).fill_null("true" if name in ("alive", "followed") else "false")
        columns[name] = pc.is_in(words, pa.array(_TRUE.split()))
        usable[f"whose {name} is neither true nor false"] = np.asarray(
            pc.is_in(words, pa.array(f"{_TRUE} {_FALSE}".split()))
        )
    if "paused" in cells:  # unknown for some recordings of a mixed table
        columns["paused"] = pc.if_else(table.text(cells["paused"]).is_valid(), columns["paused"], None)
    columns |= {name: table.numbers(cells[name].cast(pa.string())) for name in _COUNTS if name in cells}
    if "rounds_played" in cells:
        columns["rounds_played"] = np.where(_is_count(columns["rounds_played"]), columns["rounds_played"], np.nan)
    if "round" in cells:
        columns["odd_round"] = np.asarray(table.text(cells["round"]).is_valid()) & ~_is_count(columns["round"])
    kept = table.keep(chunk, usable)
    return pa.table(columns | axes | {"time": time, "is_clock": np.full(count, is_clock)}).filter(kept)


def _is_count(values: Floats) -> Flags:
    return np.asarray((values >= 0) & (values < 2**31 - 1) & (values == np.floor(values)))


def _time(table: Table, cells: pa.Array) -> tuple[Floats, bool]:
    if pa.types.is_duration(cells.type) or pa.types.is_time(cells.type):
        kind = pa.duration("ns") if pa.types.is_duration(cells.type) else pa.time64("ns")
        return table.numbers(cells.cast(kind).cast(pa.int64())) / 1e9, True
    if pa.types.is_temporal(cells.type):
        return table.moments(cells, "time"), True
    some = table.text(cells[:: len(cells) // 200 + 1]).drop_null()
    if (
        not pa.types.is_string(cells.type)
        or not pc.mean(pc.match_substring(some, ":")).as_py()
        or np.isfinite(table.numbers(some)).mean() > 0.5
    ):
        return table.numbers(cells), False
    if pc.mean(pc.match_substring_regex(some, r"^\d+:[\d:.,]+$")).as_py() > 0.5:
        return parse_each(table.text(cells), _stopwatch), True
    return table.moments(cells, "time"), True


def _stopwatch(text: str) -> float:
    """Such as `12:34.5` or `1:02:03`."""
    try:
        return float(sum(float(part) * 60**place for place, part in enumerate(text.replace(",", ".").split(":")[::-1])))
    except (ValueError, OverflowError):
        return np.nan


def _vector(table: Table, cells: pa.Array) -> dict[str, Floats]:
    """`(1.0, 2.0, 3.0)`, `X=1 Y=2 Z=3`, `1,2,3`, or with decimal commas `(1,5; 2,0)` and `(1,5, 2,0)`."""
    bare = pc.replace_substring_regex(
        table.text(cells).fill_null(""), r"(?i)vec(tor)?\d?\w?|[][(){}<>\"']|[xyz]['\"]? *[=:]", " "
    )
    bare = pc.utf8_trim_whitespace(bare)
    spaced = pc.if_else(pc.match_substring_regex(bare, r"[\s;|]"), bare, pc.replace_substring(bare, ",", " "))
    parts = pc.split_pattern_regex(spaced, r"\s*[;|]\s*|\s*,?\s+")
    values = table.numbers(pc.replace_substring(parts.flatten(), ",", "."), ".")
    lengths = pc.list_value_length(parts).to_numpy()
    width = 2 if np.sum(lengths == 2) > np.sum(lengths == 3) else 3
    firsts, padded = np.cumsum(lengths) - lengths, np.append(values, [np.nan] * 3)
    return {
        axis: np.where(lengths == width, padded[firsts + index], np.nan) for index, axis in enumerate("xyz"[:width])
    }
