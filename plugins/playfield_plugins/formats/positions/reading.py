"""Reading one log: its events as they come, and then its tracks."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import EVENTS, TRACKS, Batch
from playfield.words import counted, listed
from playfield_plugins.formats.positions import counter_strike, stints
from playfield_plugins.formats.positions.description import explained
from playfield_plugins.formats.positions.events import EventReader, events_in
from playfield_plugins.formats.positions.frame import Frame, frame_of, round_spans
from playfield_plugins.formats.positions.labels import default_map
from playfield_plugins.formats.positions.log import MOST_HEADINGS_LISTED, Log
from playfield_plugins.formats.positions.match_state import Openings, Wins
from playfield_plugins.formats.positions.opening import glance, has_position
from playfield_plugins.formats.positions.paths import TRACK_KEYS
from playfield_plugins.formats.positions.round_clocks import restarts_each_round, shifts_for
from playfield_plugins.formats.positions.rows import where
from playfield_plugins.formats.positions.sorting import Sorter
from playfield_plugins.formats.positions.tracks import tracks_in
from playfield_plugins.formats.positions.understanding import understand
from playfield_plugins.numerics.engines import seen_as_in
from playfield_plugins.numerics.rows import with_up_axis

NamedTables = Iterator[tuple[str, pa.Table]]

_BATCH_ROWS = 250_000


def read_log(log: Log, decided: Mapping[str, Any]) -> Iterator[Batch]:
    """`decided` is what the survey of all files settled; it is empty for a file that is read alone."""
    if not len(log.sample):
        yield _without_rows(log)
        return
    _check_columns(log, is_alone=not decided)
    if "round_shifts" not in decided and restarts_each_round(log):
        (shifts,) = shifts_for([round_spans(understand(log.recording, log.params), decided)])
        decided = {**decided, "round_shifts": shifts}
    frame = frame_of(log, decided)
    events = EventReader(log)
    waiting: dict[str, pa.Table] = {}  # the last tables go with the warnings, so that a small file is one batch
    with ExitStack() as cleanup:
        for name, rows in _Pass(log, frame, events, decided, cleanup).tables():
            if name in waiting:
                yield Batch({name: waiting[name]})
            waiting[name] = seen_as_in(frame.engine, with_up_axis(rows, frame.up))
    if not waiting:
        held = "only spectators" if log.is_counter_strike else "no position and no event"
        raise log.recording.error(f"holds {held}")
    yield Batch(
        tables={"tracks": TRACKS.empty_table(), **waiting, "columns": explained(log, frame)},
        warnings=[*log.table.warnings(), *dict.fromkeys(log.notes), *log.clock_notes, *events.warnings()],
        ledger={**log.table.rejects.ledger(), **log.ledger},
    )


def _without_rows(log: Log) -> Batch:
    if log.table.rejects.counts:
        causes = [*log.table.rejects.warnings(), *log.clock_notes]
        raise log.recording.error(f"has no usable row: {' '.join(causes)}")
    return Batch({"tracks": TRACKS.empty_table(), "events": EVENTS.empty_table()}, ["holds no rows."])


def _check_columns(log: Log, is_alone: bool) -> None:
    lacks = glance(log.table, log.params).lacks
    if lacks and is_alone:
        columns = listed(list(map(repr, log.table.header)), MOST_HEADINGS_LISTED)
        raise log.recording.error(f"has no column {lacks[0]!r}. Its columns are {columns}")
    unkept = [repr(name) for name in lacks if name in log.params.keep]
    if unkept and log.has_tracks:
        log.notes.append(f"has no column {listed(unkept)} to keep, so that is empty for its tracks.")
    if is_alone and not has_position(log.table) and not log.params.table:
        log.notes.append(
            "has no position, and is read as events alone. If it has, use --column x=NAME --column y=NAME."
        )
    names_its_map = log.has("map") or log.params.map_name
    if log.is_counter_strike and log.has_tracks and not names_its_map:
        level = default_map(log)
        log.notes.append(
            f"has no column for the map, which is taken as {level!r}. To name it, use --set map_name=NAME."
        )


class _Pass:
    """The one pass over a log's rows. Samples wait in the sorter until all are read."""

    def __init__(
        self, log: Log, frame: Frame, events: EventReader, decided: Mapping[str, Any], cleanup: ExitStack
    ) -> None:
        self._log = log
        self._frame = frame
        self._events = events
        self._decided = decided
        keys = [key for key in TRACK_KEYS if key != "round" or not log.is_ours]
        clock_restarts = log.has_tracks and log.paths.runs_backwards.any()
        self._sorter = Sorter(log.recording, keys, not clock_restarts, cleanup)
        self._openings = Openings()
        self._wins = Wins()
        self._own_stints: list[stints.Stint] = []
        self._unnamed: list[pa.Table] = []
        """Events that lack a playtest, player or map, which the file's own tracks may tell."""
        self._heightless = 0

    def tables(self) -> NamedTables:
        log = self._log
        others = [stints.Stint.from_json(stint) for stint in self._decided.get("stints", ())]
        index = stints.Index(others) if others else None
        for rows in map(self._frame.applied, log.rows()):
            events = events_in(log, rows, self._frame.unit.seconds)
            named = self._named(counter_strike.with_sides(events) if log.is_counter_strike else events)
            samples = samples_of(log, rows)
            if len(named):
                yield "events", self._events.table(named, index)
            if len(samples):
                self._take(samples)
        for unnamed in self._unnamed:
            yield "events", self._events.table(unnamed, stints.Index(self._own_stints))
        wins = self._wins.events()
        if wins:
            yield "events", self._events.table(wins)
        self._note_missing_heights()
        yield from self._tracks()

    def _named(self, events: pa.Table) -> pa.Table:
        """Those that can be given now. The others are kept until the tracks are known."""
        if not len(events) or not self._log.has_tracks:
            return events
        is_unnamed = stints.lacks_a_key(events)
        if is_unnamed.any():
            self._unnamed.append(events.filter(is_unnamed))
        return events.filter(~is_unnamed)

    def _take(self, samples: pa.Table) -> None:
        self._heightless += pc.sum(pc.is_nan(samples["z"])).as_py()
        if self._log.has("event"):
            self._own_stints = stints.merged(self._own_stints + stints.stints_in(self._log, samples))
        if self._log.is_counter_strike:
            self._openings.note(samples)
            self._wins.note(samples)
        self._sorter.add(samples)

    def _note_missing_heights(self) -> None:
        if not self._heightless:
            return
        log = self._log
        vertical = next(filter(log.has, ("height", self._frame.up, "position")))
        log.notes.append(
            f"{log.table.heading(vertical)!r}, the vertical, is empty in {counted(self._heightless, 'row')}. "
            "They take the nearest known height in their track, or 0."
        )

    def _tracks(self) -> NamedTables:
        """With the deaths that they show, unless events list them."""
        are_listed = self._events.has_deaths() or self._decided.get("deaths_are_listed")
        tells_deaths = "alive" in self._log.sample.column_names and not are_listed
        in_other_files = {tuple(names): times for names, times in self._decided.get("deaths", ())}
        listed_deaths = in_other_files | self._events.deaths
        for rows in self._sorter.pieces():
            tracks, deaths = tracks_in(self._log, rows, self._openings, listed_deaths)
            yield from (("tracks", batch) for batch in _in_batches(tracks))
            if tells_deaths:
                yield "events", self._events.table(deaths)


def _in_batches(tracks: pa.Table) -> Iterator[pa.Table]:
    """Each has whole segments, numbered from 0. Work on a batch takes ten times its size in memory."""
    if len(tracks) <= _BATCH_ROWS:
        yield tracks
        return
    segment = tracks["segment"].to_numpy()
    firsts = np.unique(np.searchsorted(segment, segment[::_BATCH_ROWS]))
    place = tracks.column_names.index("segment")
    for first, end in pairwise([*firsts, len(tracks)]):
        numbers = segment[first:end] - segment[first]
        yield tracks.slice(first, end - first).set_column(place, tracks.field(place), [numbers])


def samples_of(log: Log, rows: pa.Table) -> pa.Table:
    """The rows, in the log's frame, that belong to tracks. All others are entered in the log's ledger."""
    is_sample = log.is_sample(rows) & ~np.isnan(rows["y"].to_numpy())
    is_event = log.is_event(rows)
    log.ledger["rows", "counted as events"] += int(np.sum(is_event & ~is_sample))
    is_neither = ~is_event & ~is_sample
    log.table.rejects.add("without a finite position", rows["line"].to_numpy()[is_neither])
    samples = where(rows, is_sample)
    if not log.is_counter_strike or not len(samples):
        return samples
    of_players = counter_strike.translated(samples)
    log.ledger["rows", "spectators"] += len(samples) - len(of_players)
    return of_players
