"""From the cells of a log to usable rows."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield.tables import Chunk, Table
from playfield_plugins.formats.identifiers import identifiers
from playfield_plugins.formats.positions import counter_strike
from playfield_plugins.formats.positions.clocks import Clock
from playfield_plugins.formats.positions.kinds import is_movement, where_kind
from playfield_plugins.formats.positions.vocabulary import SIGNS_OF_LIFE
from playfield_plugins.numerics.arrays import Flags, Floats

KEPT = "kept "  # before the name of a column that is carried along
_AS_TYPED = ("recording", "map", "segment", "event")  # here 1.0 may well be a version
_IDENTIFIERS = ("player", "team", "squad", "game_type", "place", "victim", "killer", "item", "cause", "detail")
_FLAGS = ("followed", "teleport", "warmup", "paused", *counter_strike.PERIODS)
_COUNTS = ("round", "clock", "value", "rounds_played")
_NOT_PLAYING = "dead died spectator spectating respawning"
_TRUE, _FALSE = "true 1 1.0 yes y t wahr ja vrai oui", "false 0 0.0 no n f falsch nein faux non"


def usable_rows(table: Table, chunk: Chunk, clock: Clock, only_events: bool) -> pa.Table:
    """With `time` in its own unit. An event needs only a time, and a position only two of its three axes."""
    cells, count = chunk.cells, len(chunk.lines)
    axes = _axes(table, chunk)
    time = clock.read(chunk)
    columns = {name: table.text(cells[name]) for name in cells if name in _AS_TYPED or name.startswith(KEPT)}
    columns |= {name: identifiers(table, cells[name]) for name in _IDENTIFIERS if name in cells}
    if "steamid" in cells:
        columns["player"] = pc.coalesce(columns["player"], identifiers(table, cells["steamid"]))
    is_event = np.full(count, only_events or not axes)
    if "event_type" in cells:
        types = table.text(cells["event_type"])
        says_more = where_kind(columns["event"], is_movement) & ~where_kind(types, is_movement)
        columns["event"] = pc.if_else(says_more, types, columns["event"])
    if "event" in cells:
        is_event |= ~where_kind(columns["event"], is_movement)
    known = np.isfinite(list(axes.values())).reshape(len(axes), count)
    usable: dict[str, Any] = {
        "without a finite position": is_event | (known[:1].all(axis=0) & (known.sum(axis=0) >= 2)),
        "without a time": np.isfinite(time),
    }
    if only_events and "event" in cells:
        usable["without an event"] = np.asarray(columns["event"].is_valid())
    if sign := next((name for name in SIGNS_OF_LIFE if name in cells), None):
        columns["alive"], usable["whose alive is neither true nor false"] = _alive(table, sign, cells[sign])
    usable |= {
        f"without a {name}": is_event | np.asarray(columns[name].is_valid())
        for name in ("player", "map")
        if name in cells and columns[name].null_count < count
    }
    for name in (name for name in _FLAGS if name in cells):
        words = pc.utf8_lower(table.text(cells[name])).fill_null("true" if name == "followed" else "false")
        columns[name] = pc.is_in(words, pa.array(_TRUE.split()))
        usable[f"whose {name} is neither true nor false"] = np.asarray(
            pc.is_in(words, pa.array(f"{_TRUE} {_FALSE}".split()))
        )
    if "paused" in cells:  # unknown for some recordings of a mixed table
        columns["paused"] = pc.if_else(table.text(cells["paused"]).is_valid(), columns["paused"], None)
    columns |= {name: table.numbers(cells[name].cast(pa.string())) for name in _COUNTS if name in cells}
    if "round" in cells:
        columns["odd_round"] = np.asarray(table.text(cells["round"]).is_valid()) & ~_is_count(columns["round"])
    for name in {"round", "rounds_played"} & set(cells):
        columns[name] = np.where(_is_count(columns[name]), columns[name], np.nan)
    if "map" in cells:
        columns["map"] = pc.utf8_lower(columns["map"])
    kept = table.keep(chunk, usable)
    rows = pa.table(columns | axes | {"time": time, "line": chunk.lines})
    return rows if kept.all() else rows.filter(kept)


def _alive(table: Table, sign: str, cells: pa.Array) -> tuple[Flags, Flags]:
    """Whether the player lives, and whether that can be told. An empty cell is no death."""
    is_numeric = pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)
    if sign in ("health", "life_state"):
        number = table.numbers(cells if is_numeric else cells.cast(pa.string()))
        return ~(number <= 0 if sign == "health" else np.abs(number) > 0), np.ones(len(cells), bool)
    words = pc.utf8_lower(table.text(cells))

    def among(spellings: str) -> Flags:
        return np.asarray(pc.is_in(words, pa.array(spellings.split())))

    if sign == "state":
        return ~among(_NOT_PLAYING), np.ones(len(cells), bool)
    if sign == "dead":
        return ~among(_TRUE), np.ones(len(cells), bool)
    is_dead, is_alive = among(f"{_FALSE} {_NOT_PLAYING}"), among(f"{_TRUE} alive") | np.asarray(words.is_null())
    if not (is_dead | is_alive).all():  # such as health
        number = table.numbers(words)
        is_dead, is_alive = is_dead | (number <= 0), is_alive | (number > 0)
    return ~is_dead, is_dead | is_alive


def _axes(table: Table, chunk: Chunk) -> dict[str, Floats]:
    """The two on the ground become x and y if there is a `height`, or no third."""
    if "position" in chunk.cells:
        return _vector(table, chunk.cells["position"])
    found = [table.numbers(chunk.cells[name]) for name in ("x", "y", "z", "height") if name in chunk.cells]
    return {axis: np.where(np.isfinite(values), values, np.nan) for axis, values in zip("xyz", found, strict=False)}


def _is_count(values: Floats) -> Flags:
    return np.asarray((values >= 0) & (values < 2**31 - 1) & (values == np.floor(values)))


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
