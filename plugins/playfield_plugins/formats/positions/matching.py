"""Matching a set's files of events to its files of tracks."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from math import inf, isfinite
from typing import Any, NamedTuple

import pyarrow as pa

from playfield import InputError, Recording
from playfield_plugins.formats.positions import stints
from playfield_plugins.formats.positions.clocks import DAY
from playfield_plugins.formats.positions.events import events_in
from playfield_plugins.formats.positions.frame import frame_of
from playfield_plugins.formats.positions.kinds import OF_FILES
from playfield_plugins.formats.positions.log import Log
from playfield_plugins.formats.positions.reading import samples_of
from playfield_plugins.formats.positions.rows import columns_of, present
from playfield_plugins.formats.positions.vocabulary import words_in

_LATE_SECONDS = 600  # by which an event may follow the last sample


@dataclass
class _Listing:
    """What a file of events alone asks of the tracks."""

    keys: set[stints.Key] = field(default_factory=set)
    deaths: list[pa.Table] = field(default_factory=list)
    """Their keys, and their times in seconds."""
    earliest: float = inf
    """Of its times of day, if they have no date."""


class _Location(NamedTuple):
    """Of a file, without the words that tell events from positions."""

    folder: tuple[str, ...]
    path: tuple[str, ...]

    @classmethod
    def of(cls, recording: Recording) -> "_Location":
        path = recording.path / (recording.member or "")
        folder = _telling_words(str(path.parent))
        stem = recording.name.rpartition(".")[0]
        return cls(folder, folder + _telling_words(stem))


def match_events_to_tracks(
    of_events: Iterator[Log], of_tracks: Iterator[Log], decided: Mapping[Recording, dict[str, Any]]
) -> None:
    """Each file of events gets the stints that it may belong to, and each file of tracks its listed deaths."""
    listings = {}
    for log in of_events:
        with suppress(InputError):
            listings[log.recording] = _listing(log, decided[log.recording])
    known: list[stints.Stint] = []
    owners: list[Recording] = []
    for log in of_tracks:
        with suppress(InputError):
            own = stints.merged(_stints(log, decided[log.recording]))
            known += own
            owners += [log.recording] * len(own)

    index = stints.Index(known)
    locations = {recording: _Location.of(recording) for recording in decided}
    of_stints = [locations[owner] for owner in owners]
    for recording, listing in listings.items():
        chosen: set[int] = set()
        for key in listing.keys:
            chosen.update(_nearest(index.fitting(key), of_stints, locations[recording]))
        theirs = [known[number] for number in sorted(chosen)] or known[:1]
        decided[recording]["stints"] = theirs
        shift = DAY if _is_after_midnight(listing.earliest, theirs) else 0
        if shift:
            decided[recording]["shift"] = shift
        if listing.deaths:
            died = _times_by_name(listing.deaths, stints.Index(theirs), shift)
            for number in sorted(chosen):
                _list_deaths(decided[owners[number]], known[number], died)


def _listing(log: Log, decided: Mapping[str, Any]) -> _Listing:
    listing = _Listing()
    frame = frame_of(log, decided)
    for rows in map(frame.applied, log.rows()):
        events = events_in(log, rows, frame.unit.seconds)
        keys, _, _ = stints.keys_in(events)
        listing.keys.update(keys)
        if log.clock and log.clock.lacks_the_day:
            listing.earliest = events["time"].to_numpy().min(initial=listing.earliest)
        is_death = log.is_death(events)
        if is_death.any():
            columns = present(events, (*stints.KEYS, "time"))
            listing.deaths.append(events.select(columns).filter(is_death))
    return listing


def _is_after_midnight(time_of_day: float, theirs: Sequence[stints.Stint]) -> bool:
    """Whether it fits only tracks that began the day before."""

    def fits(time: float) -> bool:
        return any(stint.start <= time <= stint.end + _LATE_SECONDS for stint in theirs)

    return fits(time_of_day + DAY) and not fits(time_of_day)


def _stints(log: Log, decided: Mapping[str, Any]) -> Iterator[stints.Stint]:
    frame = frame_of(log, decided)
    for rows in map(frame.applied, log.rows()):
        samples = samples_of(log, rows)
        if len(samples):
            yield from stints.stints_in(log, samples)


def _nearest(fitting: list[int], locations: Sequence[_Location], own: _Location) -> list[int]:
    """Of these stints, a namesake's; else those in the same folder; else all."""
    namesakes = [number for number in fitting if locations[number].path == own.path]
    neighbours = (number for number in fitting if locations[number].folder == own.folder)
    return namesakes or list(neighbours) or fitting


def _list_deaths(decided: dict[str, Any], stint: stints.Stint, died: Mapping[stints.Key, list[float]]) -> None:
    decided["deaths_are_listed"] = True
    if stint.names in died:
        decided.setdefault("deaths", []).append([stint.names, died[stint.names]])


def _times_by_name(deaths: Sequence[pa.Table], index: stints.Index, shift: float) -> dict[stints.Key, list[float]]:
    times: dict[stints.Key, list[float]] = {}
    for rows in deaths:
        rows = pa.table(columns_of(rows) | {"time": rows["time"].to_numpy() + shift})
        columns, _ = stints.matched(rows, index)
        for *names, time in zip(*columns, rows["time"].to_pylist(), strict=True):
            if isfinite(time):
                times.setdefault(tuple(names), []).append(time)
    return times


def _telling_words(text: str) -> tuple[str, ...]:
    return tuple(word for word in words_in(text) if word not in OF_FILES)
