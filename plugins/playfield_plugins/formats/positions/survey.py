"""What is decided once for a set of logs: their frame of reference, and whose tracks their events belong to."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from playfield import InputError, Recording, UsageError
from playfield.tables import normal
from playfield.words import listed
from playfield_plugins.formats.positions import PositionParams, clocks, frame, stints
from playfield_plugins.formats.positions.events import events_in
from playfield_plugins.formats.positions.kinds import OF_FILES, kind_in_name
from playfield_plugins.formats.positions.log import Log
from playfield_plugins.formats.positions.reading import samples_of
from playfield_plugins.formats.positions.understanding import understand
from playfield_plugins.formats.positions.vocabulary import Glance, words_in

_MOST_SAMPLED = 12  # files, the largest first


@dataclass
class _Events:
    """What a file of events alone asks of the tracks."""

    keys: set[stints.Key] = field(default_factory=set)
    deaths: list[pa.Table] = field(default_factory=list)
    """Their keys, and their times in seconds."""


def survey(
    glances: Mapping[Recording, Glance], params: PositionParams, warn: Callable[[str], None]
) -> list[dict[str, Any]]:
    """A file that cannot be read is passed over here, and reported when its turn comes."""
    recordings = list(glances)
    if len(recordings) == 1:
        return [{}]
    _check_named_columns(glances, params)
    suspects = [recording for recording, seen in glances.items() if seen.names_events or kind_in_name(recording.name)]
    of_events = dict.fromkeys(log.recording for log in _understood(suspects, params) if not len(log.moves))
    of_tracks = [recording for recording in recordings if recording not in of_events]
    largest = sorted(of_tracks or recordings, key=lambda one: (-one.path.stat().st_size, one.name))[:_MOST_SAMPLED]
    shared = _shared_frame(_understood(largest, params), warn)
    decided = {recording: dict(shared) for recording in recordings}
    if of_events and of_tracks:
        listings = dict(_listings(_understood(list(of_events), params), shared))
        _match(listings, _understood(of_tracks, params), shared, decided)
    return list(decided.values())


def _understood(recordings: Sequence[Recording], params: PositionParams) -> Iterator[Log]:
    for recording in recordings:
        try:
            log = understand(recording, params)
        except InputError:
            continue
        if len(log.sample):
            yield log


def _check_named_columns(glances: Mapping[Recording, Glance], params: PositionParams) -> None:
    """Some file must have each column that an option names."""
    lacking = [
        name
        for name in (*params.keep, *params.columns.values())
        if all(name in seen.lacks for seen in glances.values())
    ]
    if lacking and glances:
        headings = dict.fromkeys(repr(name) for seen in glances.values() for name in seen.header)
        raise UsageError(f"No table has a column {lacking[0]!r}. They have {listed(list(headings), 30)}.")


def _listings(logs: Iterator[Log], shared: Mapping[str, Any]) -> Iterator[tuple[Recording, _Events]]:
    for log in logs:
        with suppress(InputError):
            events, own_frame = _Events(), frame.frame_of(log, shared)
            for rows in map(own_frame.applied, log.rows()):
                happened = events_in(log, rows, own_frame.unit.seconds)
                events.keys.update(stints.keys_in(happened)[0])
                if (is_death := log.is_death(happened)).any():
                    columns = [name for name in (*stints.KEYS, "time") if name in happened.column_names]
                    events.deaths.append(happened.select(columns).filter(is_death))
            yield log.recording, events


def _shared_frame(logs: Iterator[Log], warn: Callable[[str], None]) -> dict[str, Any]:
    shared: dict[str, Any] = {"clocks": {}}
    movements, stated = [], set()
    for log in logs:
        with suppress(InputError):
            if (origin := frame.origin_of(log)) and shared.setdefault("origin", origin) is origin:
                warn(f"In all tables, {frame.projection_note(origin)}")
            if not frame.stated_up(log):
                movements.append(frame.movement(log))
            elif log.is_counter_strike:
                stated.add("z")
            _share_clock(log, shared["clocks"], warn)
    if movements:
        shared["up"], doubt = frame.up_axis(movements)
        if doubt:
            warn(f"In all tables, {doubt}")
    elif stated:
        shared["up"] = "z"
    return shared


def _share_clock(log: Log, shared: dict[str, Any], warn: Callable[[str], None]) -> None:
    """The largest file with a column of some name settles its unit."""
    name, step = normal(log.time_heading), frame.pace_of(log).step
    if name in shared or not step:
        return
    if log.has("time") and "any tick" not in shared and (rate := clocks.tick_rate(log.table)):
        shared["any tick"] = {"step": 1, "seconds": 1 / rate, "said": f"ticks, {rate:g} a second"}
    if frame.stated_unit(log):
        return
    unit = frame.unit_of(log, {})
    shared[name] = {"step": float(f"{step:.0e}"), "seconds": unit.seconds, "said": unit.said}
    shared.setdefault("any tick" if log.has("tick") else "any time", shared[name])
    if unit.doubt:
        warn(f"In {log.recording.label} and tables like it, {log.time_heading!r} {unit.doubt}")


def _match(
    listings: Mapping[Recording, _Events],
    logs: Iterator[Log],
    shared: Mapping[str, Any],
    decided: Mapping[Recording, dict[str, Any]],
) -> None:
    """Give each file of events the stints that it may belong to: a namesake's, else its folder's, else any."""
    owners, known = [], []
    for log in logs:
        with suppress(InputError):
            pieces = (samples_of(log, rows) for rows in map(frame.frame_of(log, shared).applied, log.rows()))
            own = stints.merged(stint for rows in pieces if len(rows) for stint in stints.stints_in(log, rows))
            known += own
            owners += [log.recording] * len(own)
    index, places = stints.Index(known), {recording: _place(recording) for recording in decided}
    for recording, events in listings.items():
        chosen: set[int] = set()
        for fitting in map(index.fitting, events.keys):
            namesakes = [n for n in fitting if places[owners[n]][1] == places[recording][1]]
            chosen.update(namesakes or [n for n in fitting if places[owners[n]][0] == places[recording][0]] or fitting)
        decided[recording]["stints"] = [known[number] for number in sorted(chosen)] or known[:1]
        died = _times_by_name(events.deaths, stints.Index(decided[recording]["stints"]))
        for number in sorted(chosen) if events.deaths else ():
            decided[owners[number]]["deaths_are_listed"] = True
            if times := died.get(known[number].names):
                decided[owners[number]].setdefault("deaths", []).append([known[number].names, times])


def _times_by_name(deaths: Sequence[pa.Table], index: stints.Index) -> dict[tuple[str | None, ...], list[float]]:
    times: dict[tuple[str | None, ...], list[float]] = {}
    for rows in deaths:
        for *names, time in zip(*stints.matched(rows, index)[0], rows["time"].to_pylist(), strict=True):
            times.setdefault(tuple(names), []).append(time)
    return times


def _place(recording: Recording) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Its folder, and that with its name, without the words that tell events from positions."""
    path = recording.path / (recording.member or "")
    folder, name = (
        tuple(word for word in words_in(text) if word not in OF_FILES)
        for text in (str(path.parent), recording.name.rpartition(".")[0])
    )
    return folder, folder + name
