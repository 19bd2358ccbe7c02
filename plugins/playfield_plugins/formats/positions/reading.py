"""Reading one log: its events as they come, and then its tracks."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import EVENTS, TRACKS, Batch
from playfield.words import counted, listed
from playfield_plugins.formats.positions import counter_strike, stints
from playfield_plugins.formats.positions.description import explained
from playfield_plugins.formats.positions.events import EventReader, events_in
from playfield_plugins.formats.positions.frame import Frame, frame_of
from playfield_plugins.formats.positions.labels import default_map
from playfield_plugins.formats.positions.log import Log
from playfield_plugins.formats.positions.match_state import Openings
from playfield_plugins.formats.positions.paths import TRACK_KEYS
from playfield_plugins.formats.positions.sorting import Sorter
from playfield_plugins.formats.positions.tracks import tracks_in
from playfield_plugins.formats.positions.vocabulary import glance, has_position
from playfield_plugins.numerics.engines import seen_as_in
from playfield_plugins.numerics.rows import with_up_axis


def read_log(log: Log, decided: Mapping[str, Any]) -> Iterator[Batch]:
    recording = log.recording
    if not len(log.sample):
        if log.table.rejects.counts:
            causes = [*log.table.rejects.warnings(), *(log.clock.notes if log.clock else ())]
            raise recording.error(f"has no usable row: {' '.join(causes)}")
        yield Batch({"tracks": TRACKS.empty_table(), "events": EVENTS.empty_table()}, ["holds no rows."])
        return
    _check_columns(log, is_alone=not decided)
    frame, events = frame_of(log, decided), EventReader(log)
    with ExitStack() as cleanup:
        # The last tables go with the warnings, so that a small file is one batch.
        waiting: dict[str, pa.Table] = {}
        for name, rows in _tables(log, frame, events, decided, cleanup):
            if name in waiting:
                yield Batch({name: waiting[name]})
            waiting[name] = seen_as_in(frame.engine, with_up_axis(rows, frame.up))
    if not waiting:
        raise recording.error("holds only spectators" if log.is_counter_strike else "holds no position and no event")
    tables = {"tracks": TRACKS.empty_table(), **waiting, "columns": explained(log, frame)}
    warnings = [*log.table.warnings(), *log.notes, *(log.clock.notes if log.clock else ()), *events.warnings()]
    yield Batch(tables, warnings, ledger={**log.table.rejects.ledger(), **log.ledger})


def _check_columns(log: Log, is_alone: bool) -> None:
    lacks = glance(log.table, log.params).lacks
    if lacks and is_alone:
        columns = listed(list(map(repr, log.table.header)), 30)
        raise log.recording.error(f"has no column {lacks[0]!r}. Its columns are {columns}")
    if (unkept := [repr(name) for name in lacks if name in log.params.keep]) and len(log.moves):
        log.notes.append(f"has no column {listed(unkept)} to keep, so that is empty for its tracks.")
    if is_alone and not has_position(log.table):
        log.notes.append("has no position, and is read as events alone. If it has, use --column x=NAME and y=NAME.")
    if log.is_counter_strike and len(log.moves) and not log.has("map") and not log.params.map_name:
        level = default_map(log)
        log.notes.append(
            f"has no column for the map, which is taken as {level!r}. To name it, use --set map_name=NAME."
        )


def _tables(
    log: Log, frame: Frame, events: EventReader, decided: Mapping[str, Any], cleanup: ExitStack
) -> Iterator[tuple[str, pa.Table]]:
    keys = [key for key in TRACK_KEYS if key != "round" or not log.is_ours]
    restarts = bool(len(log.moves)) and bool(np.any(log.paths.same & (log.paths.waited < 0)))
    sorter, openings = Sorter(log.recording, keys, not restarts, cleanup), Openings()
    others = [stints.Stint(tuple(key), tuple(names), *span) for key, names, *span in decided.get("stints", ())]
    index = stints.Index(others) if others else None
    own: list[stints.Stint] = []
    unnamed: list[pa.Table] = []  # events that lack a playtest, player or map, which the file's own tracks may tell
    heightless = 0
    for rows in map(frame.applied, log.rows()):
        happened, samples = events_in(log, rows, frame.unit.seconds), samples_of(log, rows)
        if len(happened) and len(log.moves):
            is_unnamed = stints.lacks_a_key(happened)
            unnamed += [happened.filter(is_unnamed)] if is_unnamed.any() else []
            happened = happened.filter(~is_unnamed)
        if len(happened):
            yield "events", events.table(happened, index)
        if len(samples):
            heightless += pc.sum(pc.is_nan(samples["z"])).as_py()
            own = stints.merged([*own, *stints.stints_in(log, samples)]) if log.has("event") else own
            if log.is_counter_strike:
                openings.note(samples)
            sorter.add(samples)
    for happened in unnamed:
        yield "events", events.table(happened, stints.Index(own))
    if heightless:
        heading = log.table.heading(next(name for name in ("height", frame.up, "position") if log.has(name)))
        log.notes.append(
            f"{heading!r}, the vertical, is empty in {counted(heightless, 'row')}. "
            "They take the nearest known height in their track, or 0."
        )
    tells_deaths = "alive" in log.sample.column_names and not (events.has_deaths() or decided.get("deaths_are_listed"))
    died = {tuple(names): times for names, times in decided.get("deaths", ())} | events.deaths
    for rows in sorter.pieces():
        tracks, deaths = tracks_in(log, rows, openings, died)
        yield "tracks", tracks
        if tells_deaths:
            yield "events", events.table(deaths)


def samples_of(log: Log, rows: pa.Table) -> pa.Table:
    """The rows, in the log's frame, that belong to tracks. All others are entered in the log's ledger."""
    is_sample = log.is_sample(rows) & ~np.isnan(rows["y"].to_numpy())
    is_event = log.is_event(rows)
    log.ledger["rows", "counted as events"] += int(np.sum(is_event & ~is_sample))
    log.table.rejects.add("without a finite position", rows["line"].to_numpy()[~is_event & ~is_sample])
    samples = rows if is_sample.all() else rows.filter(is_sample)
    if not log.is_counter_strike or not len(samples):
        return samples
    of_players = counter_strike.translated(samples)
    log.ledger["rows", "spectators"] += len(samples) - len(of_players)
    return of_players
