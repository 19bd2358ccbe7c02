"""Checking what a log's header suggests against its first rows."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import Recording
from playfield.tables import normal
from playfield.words import listed
from playfield_plugins.formats.positions import PositionParams, identities
from playfield_plugins.formats.positions.cells import KEPT
from playfield_plugins.formats.positions.kinds import is_movement, kind_in_name, kind_of, where_kind
from playfield_plugins.formats.positions.log import Log
from playfield_plugins.formats.positions.paths import TRACK_KEYS, Paths, groups
from playfield_plugins.formats.positions.vocabulary import (
    OWN_COLUMNS,
    VAGUE,
    has_position,
    positions_in,
    times_in,
    usual_places,
)
from playfield_plugins.numerics.arrays import Flags

_OF_EVENTS = ("victim", "killer", "item", "cause", "detail", "value")
_MOST_KINDS = 1000


def understand(recording: Recording, params: PositionParams) -> Log:
    log = Log(recording, params)
    _refuse_rivals(log)
    for name in params.keep:
        if (place := log.table.find(name)) is not None and not (name in OWN_COLUMNS and log.has(name)):
            log.table.columns[KEPT + (f"{name}_" if name in OWN_COLUMNS else name)] = place
    if not len(log.sample) and not _named_kind(log):
        return log
    if log.has("round") and pc.any(log.sample["odd_round"]).as_py():
        log.ignore("round", "holds more than whole numbers")
    _check_height(log)
    _settle_events(log)
    if not log.is_ours and len(log.moves):
        identities.check(log)
        _check_movement(log)
    return log


def _refuse_rivals(log: Log) -> None:
    """Where no column has a usual name, and several have the right shape."""
    header, mapped = log.table.header, log.params.columns
    is_open = not any(name in mapped or usual_places(header, name) for name in ("x", "position"))
    if is_open and len(choices := positions_in(header)) > 1:
        raise log.choice(f"has {len(choices)} positions in each row", [log.options_for(axes) for axes in choices])
    is_open = not any(name in mapped or usual_places(header, name) for name in ("time", "tick"))
    if is_open and len(times := times_in(header)) > 1:
        raise log.choice(f"has {len(times)} times in each row", [log.options_for({"time": place}) for place in times])


def _check_height(log: Log) -> None:
    if log.has("height") and log.is_guessed("height"):
        heights = log.sample["z"].to_numpy()[log.paths.order]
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
        if has_position(log.table) and not log.is_ours:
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
    """Of several, the one that names deaths. A vague heading such as `type` counts only if it names known kinds."""
    places, first = usual_places(log.table.header, "event"), log.table.columns["event"]
    if not len(log.sample):
        return
    texts = {first: log.sample["event"]} if len(places) == 1 else log.other_columns(log.sample, places)

    def merit(place: int) -> tuple[bool, bool, bool]:
        spellings = pc.unique(texts[place]).drop_null().to_pylist()[:_MOST_KINDS]
        kinds = {kind_of(spelling, log.has("victim"), log.params.death) for spelling in spellings}
        return "death" in kinds, "pickup" in kinds, normal(log.table.header[place]) not in VAGUE

    if (best := max(texts, key=merit)) != first:
        log.assign("event", best)
    if not any(merit(best)) and not kind_in_name(log.recording.name):
        log.ignore("event", "names no known kind of event", warn=False)


def _find_samples_among_events(log: Log) -> None:
    rows = log.sample.filter(pc.invert(pc.is_nan(log.sample["x"])))
    if not len(rows):
        return
    if (is_plain := where_kind(rows["event"], is_movement)).mean() > 0.2:
        if not is_plain.all() and _keep_the_beat(rows, ~is_plain):
            log.events_are_samples = True
            log.start_again()
        return
    for found in pc.value_counts(rows["event"].drop_null()).to_pylist():
        kind, is_common = found["values"], found["counts"] >= max(0.2 * len(rows), 20)
        is_known = kind_of(kind, True, log.params.death) in ("death", "pickup")
        if is_common and not is_known and _is_movement(rows.filter(pc.field("event") == kind)):
            log.sampled.add(kind)
    if log.sampled:
        log.notes.append(f"rows of {listed(sorted(map(repr, log.sampled)))} form paths, so they are read as positions.")
    elif _is_movement(rows):
        log.events_are_samples = True
        log.notes.append("its events form paths, so each is read as a position too.")
    if log.sampled or log.events_are_samples:
        log.start_again()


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
