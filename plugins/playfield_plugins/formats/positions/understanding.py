"""Checking what a log's header suggests against its first rows."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import Recording
from playfield.tables import normal
from playfield.words import listed
from playfield_plugins.formats.positions import PositionParams, identities
from playfield_plugins.formats.positions.cells import KEPT
from playfield_plugins.formats.positions.kinds import (
    is_movement,
    is_surely_a_position,
    kind_in_name,
    kind_of,
    where_kind,
)
from playfield_plugins.formats.positions.log import Log
from playfield_plugins.formats.positions.paths import TRACK_KEYS, Paths, groups
from playfield_plugins.formats.positions.vocabulary import (
    OWN_COLUMNS,
    VAGUE,
    VOCABULARY,
    event_places,
    has_position,
    positions_in,
    times_in,
    usual_places,
)
from playfield_plugins.numerics.arrays import Flags

_OF_EVENTS = ("victim", "killer", "item", "cause", "detail", "value")
_MOST_KINDS = 1000
_LEAST_ALIVE = 0.1  # of the rows


def understand(recording: Recording, params: PositionParams) -> Log:
    log = Log(recording, params)
    _refuse_rivals(log)
    _refuse_without_time(log)
    for name in params.keep:
        if (place := log.table.find(name)) is not None and not (name in OWN_COLUMNS and log.has(name)):
            log.table.columns[KEPT + (f"{name}_" if name in OWN_COLUMNS else name)] = place
    if not len(log.sample) and not _named_kind(log):
        return log
    _settle_events(log)
    if not len(log.sample):
        return log
    if log.has("round") and pc.any(log.sample["odd_round"]).as_py():
        log.ignore("round", "holds more than whole numbers")
    if log.clock and not log.clock.has_dates:
        log.table.columns.pop("date", None)
    _check_height(log)
    if not log.is_ours and len(log.moves):
        identities.check(log)
        _check_signs_of_life(log)
        _check_movement(log)
    return log


def _refuse_rivals(log: Log) -> None:
    """Where no column has a usual name, and several have the right shape."""
    header, mapped = log.table.header, log.params.columns
    is_open = not any(name in mapped or usual_places(header, name) for name in ("x", "position"))
    if is_open and len(choices := positions_in(header)) > 1:
        _refuse_wide(log, choices)
        raise log.choice(f"has {len(choices)} positions in each row", [log.options_for(axes) for axes in choices])
    is_open = not any(name in mapped or usual_places(header, name) for name in ("time", "tick"))
    if is_open and len(times := times_in(header)) > 1:
        raise log.choice(f"has {len(times)} times in each row", [log.options_for({"time": place}) for place in times])


def _refuse_wide(log: Log, positions: Sequence[Mapping[str, int]]) -> None:
    """Positions whose headings differ only in a number are those of several players."""
    headings = [log.table.header[min(axes.values())].strip() for axes in positions]
    numbered = Counter(re.sub(r"\d+", "#", heading) for heading in headings if re.search(r"\d", heading))
    if (players := max(numbered.values(), default=0)) > 1:
        raise log.recording.error(
            f"each row holds the positions of {players} players: {listed(list(map(repr, headings)), 3)}. To read them "
            "all, save a row for each player and time, with the columns time, player, x and y. "
            f"{log.options_for(positions[0])} reads the first alone"
        )


def _refuse_without_time(log: Log) -> None:
    if VOCABULARY.lacking(log.table.columns) == ["time"] and not log.params.columns.get("time"):
        columns = listed([repr(name.strip()) for name in log.table.header], 30)
        raise log.recording.error(
            f"has positions, but no column was recognised for time. Its columns are {columns}. If one holds the time "
            "or a frame's number, use --column time=NAME or --column tick=NAME. If none does, add a column `time`. For "
            "events the rows' numbers will do: given with a log of positions, they are then placed on the level"
        )


def _check_signs_of_life(log: Log) -> None:
    """A game without health may log 0 throughout."""
    for sign in ("health", "dead", "state"):
        if log.has(sign) and log.is_guessed(sign) and not log.is_counter_strike:
            alive = np.asarray(log.moves["alive"])[log.paths.order]
            if alive.mean() < _LEAST_ALIVE:
                log.ignore(sign, "would leave hardly anybody alive")
            elif _walk_back_to_life(log.paths, alive):
                log.ignore(sign, "would make dead players of some who just walk on")


def _walk_back_to_life(paths: Paths, alive: Flags) -> bool:
    """The dead lie still or watch from elsewhere, and so their last steps are no ordinary strides."""
    revivals = np.flatnonzero(paths.same[1:] & paths.same[:-1] & alive[2:] & ~alive[1:-1] & ~alive[:-2])
    if not len(revivals) or not paths.moved.any():
        return False
    usual = np.median(paths.moved[paths.moved > 0])
    is_a_stride = (paths.moved > usual / 3) & (paths.moved < 3 * usual)
    return bool(np.mean(is_a_stride[revivals] & is_a_stride[revivals + 1]) > 0.5)


def _check_height(log: Log) -> None:
    if log.has("height") and log.is_guessed("height") and len(log.moves):
        heights = log.moves["z"].to_numpy()[log.paths.order]
        if not np.any(np.abs(np.diff(heights))[log.paths.same] > 0):
            log.ignore("height", "never changes along a track", warn=False)


def _named_kind(log: Log) -> str | None:
    kind = kind_in_name(log.recording.name)
    if log.has("victim") or log.has("killer"):
        is_damage = kind == "damage" or any(normal(name).startswith("dmg") for name in log.table.header)
        return "damage" if is_damage and kind not in ("kill", "death") else "death"
    return kind


def _settle_events(log: Log) -> None:
    """Which rows are events, which are samples of tracks, and which are both."""
    if log.has("event") and log.is_guessed("event"):
        _choose_event_column(log)
    if log.has("event"):
        log.kills_are_deaths = log.has("victim") and not log.is_death(log.sample).any()
        if has_position(log.table) and len(log.sample) and not log.is_ours:
            _find_samples_among_events(log)
    elif (kind := _named_kind(log)) and not _moves_all_the_same(log):
        log.every_row_is = kind
        log.start_again()
        if not (log.has("victim") or log.has("killer")):
            log.notes.append(f"by its name and its scattered rows, each row is taken as one {kind}, not as movement.")
    else:
        for name in _OF_EVENTS:  # no need to start again: these cannot make a row unusable
            log.table.columns.pop(name, None)


def _moves_all_the_same(log: Log) -> bool:
    """Whatever the file is called. A column of killers may be one more of a player's states."""
    rows = log.moves
    if log.has("victim") and len(rows) and rows["victim"].null_count < len(rows) / 2:
        return False
    return len(rows) >= 50 and _is_movement(rows)


def _choose_event_column(log: Log) -> None:
    """Of several, the one that names deaths, or most kinds. A vague heading such as `type` must name known kinds."""
    places, first = event_places(log.table.header), log.table.columns["event"]
    if not len(log.sample):
        return
    texts = {first: log.sample["event"]} if len(places) == 1 else log.other_columns(log.sample, places)

    def merit(place: int) -> tuple[bool, bool, bool]:
        spellings = pc.unique(texts[place]).drop_null().to_pylist()[:_MOST_KINDS]
        kinds = {kind_of(spelling, log.has("victim"), log.params.death) for spelling in spellings}
        return "death" in kinds, "pickup" in kinds, normal(log.table.header[place]) not in VAGUE

    def tells_positions(place: int) -> bool:
        return bool(where_kind(texts[place].drop_null(), is_movement).any())

    def is_only_a_type(place: int) -> bool:
        """It says `position` or `event`, and another column says which."""
        kinds = [kind for kind in pc.unique(texts[place]).drop_null().to_pylist() if not is_movement(kind)]
        return len(kinds) <= 1 or "event" in map(str.lower, kinds)

    best = max(texts, key=lambda place: (*merit(place), not is_only_a_type(place)))
    if best != first:
        log.assign("event", best)
    if types := [place for place in texts if place != best and tells_positions(place)]:
        log.assign("event_type", types[0])
    if not any(merit(best)) and not kind_in_name(log.recording.name):
        log.ignore("event", "names no known kind of event", warn=False)


def _find_samples_among_events(log: Log) -> None:
    rows = log.sample.filter(pc.invert(pc.is_nan(log.sample["x"])))
    if not len(rows):
        return
    is_plain = where_kind(rows["event"], is_movement)
    if is_plain.any() and not is_plain.all() and not _are_positions(rows.filter(is_plain), is_plain.mean()):
        log.holds_only_events = True
        log.start_again()
        return
    if is_plain.mean() > 0.2:
        if not is_plain.all() and _keep_the_beat(rows, ~is_plain):
            log.events_are_samples = True
            log.start_again()
        return
    for found in pc.value_counts(rows["event"].drop_null()).to_pylist():
        kind, is_common = found["values"], found["counts"] >= max(0.2 * len(rows), 20)
        if is_common and not _is_known(log, kind) and _come_by_a_clock(rows.filter(pc.field("event") == kind)):
            log.sampled.add(kind)
    if log.sampled:
        log.notes.append(f"rows of {listed(sorted(map(repr, log.sampled)))} form paths, so they are read as positions.")
    elif where_kind(rows["event"], lambda kind: _is_known(log, kind)).mean() < 0.5 and _come_by_a_clock(rows):
        log.events_are_samples = True
        log.notes.append("its events form paths, so each is read as a position too.")
    if log.sampled or log.events_are_samples:
        log.start_again()


def _is_known(log: Log, spelling: str) -> bool:
    return kind_of(spelling, True, log.params.death) in ("death", "pickup")


def _are_positions(rows: pa.Table, share: float) -> bool:
    """Of rows that are called `Move`, `Idle` or nothing, which a file of events may have a few of."""
    if share > 0.5 or where_kind(rows["event"], is_surely_a_position).any():
        return True
    paths = Paths.in_order(rows, groups(rows, TRACK_KEYS))
    return paths.is_steady or (paths.is_movement and share > 0.2)


def _come_by_a_clock(rows: pa.Table) -> bool:
    paths = Paths.in_order(rows, groups(rows, TRACK_KEYS))
    return paths.is_movement and paths.is_steady


def _keep_the_beat(rows: pa.Table, is_event: Flags) -> bool:
    """Whether events are marks on the regular samples, and not rows of their own between those."""
    paths = Paths.in_order(rows, groups(rows, TRACK_KEYS))
    on_beat = paths.same & (np.abs(paths.waited - paths.wait) < 0.3 * paths.wait)
    on_beat &= paths.moved <= 3 * np.quantile(paths.moved, 0.9)
    inner = is_event[paths.order][1:-1] & paths.same[1:] & paths.same[:-1]
    return bool(inner.any() and (on_beat[1:] & on_beat[:-1])[inner].mean() > 0.7)


def _is_movement(rows: pa.Table) -> bool:
    return Paths.in_order(rows, groups(rows, TRACK_KEYS)).is_movement


def _check_movement(log: Log) -> None:
    paths = log.paths
    if paths.same.sum() >= 10 and paths.scatter > 0.7:
        log.notes.append(
            "its rows hardly form paths: each is about as far from the next as from any other. If they are events, "
            "use --column event=NAME, or call the file deaths, kills, pickups or events."
        )
    backwards = np.diff(paths.order)[paths.same] < 0
    if len(backwards) >= 10 and backwards.mean() > 0.9:
        log.notes.append(
            f"{log.time_heading!r} falls from row to row, so the newest rows are taken to come first. "
            "If it counts down, routes are reversed: choose another with --column time=NAME."
        )
