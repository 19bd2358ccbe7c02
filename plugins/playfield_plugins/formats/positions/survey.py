"""What is decided once for a set of logs: their frame of reference, and whose tracks their events belong to."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from playfield import InputError, Recording, UsageError
from playfield.tables import normal
from playfield.words import listed
from playfield_plugins.formats.positions import frame, globe, stints, units
from playfield_plugins.formats.positions.kinds import kind_in_name
from playfield_plugins.formats.positions.log import MOST_HEADINGS_LISTED, Log
from playfield_plugins.formats.positions.matching import match_events_to_tracks
from playfield_plugins.formats.positions.opening import Glance, has_time
from playfield_plugins.formats.positions.params import PositionParams
from playfield_plugins.formats.positions.pooling import mostly_tracks
from playfield_plugins.formats.positions.round_clocks import restarts_each_round, shifts_for
from playfield_plugins.formats.positions.understanding import understand
from playfield_plugins.formats.positions.vocabulary import usual_places

Warn = Callable[[str], None]

_MOST_SAMPLED = 12  # files, the largest first
_MOST_SINGLE_FILES = 100
_SMALL_BYTES = 200_000


def survey(glances: Mapping[Recording, Glance], warn: Warn) -> list[dict[str, Any]]:
    """A file that cannot be read is passed over here, and reported when its turn comes."""
    recordings = list(glances)
    entries: dict[int, list[Glance]] = {}
    for seen in glances.values():
        entries.setdefault(id(seen.params), []).append(seen)
    for of_an_entry in entries.values():
        _check_declared_events(of_an_entry, warn)
    if len(recordings) == 1:
        return [{}]
    _check_named_columns(list(glances.values()))

    decided: dict[Recording, dict[str, Any]] = {recording: {} for recording in recordings}

    def understood(some: Iterable[Recording]) -> Iterator[Log]:
        return _understood({one: glances[one].params.with_columns(decided[one].get("columns", {})) for one in some})

    of_events = dict.fromkeys(log.recording for log in understood(_suspects(glances)) if not log.has_tracks)
    of_tracks = [recording for recording in recordings if recording not in of_events]
    largest = sorted(of_tracks or recordings, key=_largest_first)[:_MOST_SAMPLED]
    declared = _declared_axes([of_an_entry[0].params for of_an_entry in entries.values()])
    examples = _Examples()
    shared = _shared_frame(map(examples.noted, understood(largest)), declared, warn)
    for own in decided.values():
        own |= shared
    for recording in of_events:
        decided[recording] |= examples.columns_for(glances[recording].header)
    if examples.restart_each_round:
        _shift_rounds(understood(recordings), decided)
    if of_events and of_tracks:
        match_events_to_tracks(understood(of_events), understood(of_tracks), decided)
    return list(decided.values())


@dataclass
class _Examples:
    """What the largest files of tracks show, that the others cannot."""

    restart_each_round: bool = False
    guessed: dict[str, str] = field(default_factory=dict)
    """The headings that were found to tell tracks apart, by our names."""

    def noted(self, log: Log) -> Log:
        self.restart_each_round |= restarts_each_round(log)
        for ours in filter(log.has_guessed, stints.KEYS):
            if log.table.columns[ours] not in usual_places(log.table.header, ours):
                self.guessed.setdefault(ours, log.table.heading(ours))
        return log

    def columns_for(self, header: Sequence[str]) -> dict[str, Any]:
        """For a file of events."""
        own = set(map(normal, header))
        shared = {ours: heading for ours, heading in self.guessed.items() if normal(heading) in own}
        return {"columns": shared} if shared else {}


def _shift_rounds(logs: Iterator[Log], decided: Mapping[Recording, dict[str, Any]]) -> None:
    """Tracks without rounds keep a clock of their own."""
    spans = {}
    for log in logs:
        if log.has("round") or not log.has_tracks:
            with suppress(InputError):
                spans[log.recording] = frame.round_spans(log, decided[log.recording])
    for recording, shifts in zip(spans, shifts_for(list(spans.values())), strict=True):
        decided[recording]["round_shifts"] = shifts


def _suspects(glances: Mapping[Recording, Glance]) -> list[Recording]:
    """The files that may hold only events. Among very many, most are cleared in pools."""
    suspects = [recording for recording, seen in glances.items() if _may_hold_only_events(recording, seen)]
    if len(suspects) <= _MOST_SINGLE_FILES:
        return suspects
    alike: dict[tuple[int, tuple[str, ...]], list[Recording]] = {}
    for recording in suspects:
        if recording.path.stat().st_size < _SMALL_BYTES and not glances[recording].params.table:
            alike.setdefault((recording.entry, glances[recording].header), []).append(recording)
    cleared = {file for files in alike.values() for file in mostly_tracks(files, glances[files[0]].params)}
    return [recording for recording in suspects if recording not in cleared]


def _may_hold_only_events(recording: Recording, seen: Glance) -> bool:
    if seen.params.table:
        return seen.params.table == "events"
    return seen.names_events or bool(kind_in_name(recording.name))


def _largest_first(recording: Recording) -> tuple[int, str]:
    return -recording.path.stat().st_size, recording.name


def _understood(files: Mapping[Recording, PositionParams]) -> Iterator[Log]:
    for recording, params in files.items():
        try:
            log = understand(recording, params)
        except InputError:
            continue
        if len(log.sample):
            yield log


def _check_declared_events(glances: list[Glance], warn: Warn) -> None:
    """Of files that have the same parameters."""
    if glances[0].params.events and not any(seen.names_events for seen in glances):
        warn("`events` lists spellings, but no column was recognised for the event. Use --column event=NAME.")


def _check_named_columns(glances: list[Glance]) -> None:
    """Some file must have each column that an option names, of those for which it is named."""
    having = {name for seen in glances for name in seen.has}
    for name in (name for seen in glances for name in seen.lacks if name not in having):
        theirs = [seen for seen in glances if name in seen.lacks]
        headings = dict.fromkeys(repr(heading) for seen in theirs for heading in seen.header)
        known = listed(list(headings), MOST_HEADINGS_LISTED)
        raise UsageError(f"No table has a column {name!r}. They have {known}.")


def _declared_axes(entries: Sequence[PositionParams]) -> dict[str, Any]:
    """What some entries declare, and none contradicts, holds for the files of which nothing is said."""
    ups = set(map(frame.declared_up, entries)) - {None}
    engines = set(map(frame.declared_engine, entries)) - {None}
    if len(ups) != 1:
        return {}
    axes = {"up": ups.pop()}
    return axes | {"engine": engines.pop()} if len(engines) == 1 else axes


def _shared_frame(logs: Iterator[Log], declared: Mapping[str, Any], warn: Warn) -> dict[str, Any]:
    shared: dict[str, Any] = {"clocks": {}, **declared}
    movements = []
    has_counter_strike = False
    for log in logs:
        with suppress(InputError):
            origin = globe.origin_of(log)
            if origin and "origin" not in shared:
                shared["origin"] = origin
                warn(f"In all tables, {globe.projection_note(origin)}")
            if not frame.stated_up(log):
                movements.append(frame.movement(log))
            elif log.is_counter_strike:
                has_counter_strike = True
            if has_time(log.table):
                _share_clock(log, shared["clocks"], warn)
    if declared:
        return shared
    if movements:
        shared["up"], doubt = frame.up_axis(movements)
        if doubt:
            warn(f"In all tables, {doubt}")
    elif has_counter_strike:
        shared["up"] = "z"
    return shared


def _share_clock(log: Log, clocks: dict[str, Any], warn: Warn) -> None:
    """The largest file with a column of some name settles its unit."""
    name = normal(log.time_heading)
    step = frame.pace_of(log).step
    if name in clocks or not step:
        return
    rate = units.tick_rate(log.table) if log.has("time") and "any tick" not in clocks else None
    if rate:
        clocks["any tick"] = {"step": 1, "seconds": 1 / rate, "said": f"ticks, {rate:g} a second"}
    is_given = log.params.time_unit or log.params.tick_rate  # which another entry's files may not have been told
    if frame.stated_unit(log) and not is_given:
        return
    unit = frame.unit_of(log, {})
    rough_step = float(f"{step:.0e}")  # so that one more file seldom changes what was decided for the others
    clocks[name] = {"step": rough_step, "seconds": unit.seconds, "said": unit.said, "at_1970": unit.at_1970}
    clocks.setdefault(frame.any_clock_like(log), clocks[name])
    if unit.doubt and not is_given:
        warn(f"In {log.recording.label} and tables like it, {log.time_heading!r} {unit.doubt}")
