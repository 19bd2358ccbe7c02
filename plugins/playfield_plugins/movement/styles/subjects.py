"""Who is compared."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from playfield import InputError
from playfield.words import listed
from playfield_plugins.movement.play.grouped import TICK, Play
from playfield_plugins.movement.waypoints.stoppages import Stoppages, seconds_stopped
from playfield_plugins.numerics.arrays import Flags, Indexes
from playfield_plugins.numerics.graphs import Graph, graph_of

# The same names that `playfield.engine.pseudonyms` leaves as they are.
_DEFAULT_NAME = re.compile(r"((unnamed ?)?player ?\d{0,3}|client \d+|unknown|\d{1,3})( \(\d+\))?", re.IGNORECASE)
_NAMED_BY_VALUE = ("team", "recording", "set")


@dataclass(frozen=True)
class Subject:
    name: str
    rows: Indexes
    """The row of the play at each of their ticks."""
    waypoint: Indexes
    continues: Flags
    opponents: Mapping[int, frozenset[str]]
    """For each of their recordings, the other players in it; none if this is a group rather than a player."""
    partial: bool
    """Seen only while in someone else's sight, which leans the record towards that player's places."""

    @property
    def recordings(self) -> int:
        return len(self.opponents)

    @property
    def minutes(self) -> float:
        return len(self.waypoint) * TICK / 60

    def moves(self, waypoints: int) -> Graph:
        arrivals = np.flatnonzero(self.continues & (self.waypoint != np.roll(self.waypoint, 1)))
        return graph_of(self.waypoint[arrivals - 1], self.waypoint[arrivals], 1, waypoints)


def subjects(play: Play, aliases: Mapping[str, str], stoppages: Sequence[Stoppages] = ()) -> list[Subject]:
    """Those with the most play first."""
    people = _people(play, aliases) if play.by == "player" else {}
    names = [people[stint.recording, stint.player] for stint in play.stints] if people else _groups(play)
    rosters = defaultdict[str, set[str]](set)
    for (recording, _), person in people.items():
        rosters[recording].add(person)
    known = {name: number for number, name in enumerate(sorted({name for name in names if name}))}
    owner = np.array([known.get(name or "", len(known)) for name in names], int)[play.stint]
    rows = np.split(np.argsort(owner, kind="stable"), np.cumsum(np.bincount(owner, minlength=len(known))))
    length_of = _lengths(play, stoppages)
    found = [_subject(name, play, rows[number], length_of, rosters) for name, number in known.items()]
    return sorted(found, key=lambda subject: -subject.minutes)


def _groups(play: Play) -> list[str | None]:
    """Such as `red`, or `round 3`."""
    prefix = "" if play.by in _NAMED_BY_VALUE else f"{play.by} "
    return [stint.group and prefix + stint.group for stint in play.stints]


def _people(play: Play, aliases: Mapping[str, str]) -> dict[tuple[str, str], str]:
    """Who each player of each recording is."""
    several = len({stint.recording for stint in play.stints}) > 1
    # Anyone may go by a default name, so it stands for one person only within one recording.
    names = {
        (recording, player): f"{player} in {recording}" if several and _DEFAULT_NAME.fullmatch(player) else player
        for recording, player in play.present
    }
    known = {*names.values(), *(player for _, player in names)}
    if missing := [name for name in aliases if name not in known]:
        choices = listed([repr(name) for name in sorted(set(names.values()))], 40)
        raise InputError(f"There is no player {missing[0]!r}. Choose from: {choices}.")
    return {key: aliases.get(name, aliases.get(key[1], name)) for key, name in names.items()}


def _lengths(play: Play, stoppages: Sequence[Stoppages]) -> dict[str, float]:
    """The seconds for which each recording's match was under way."""
    recordings = sorted({stint.recording for stint in play.stints})
    starts, ends = play.spans(play.recording)
    return {
        recording: end - start - sum(seconds_stopped(kind, recording, start, end) for kind in stoppages)
        for recording, start, end in zip(recordings, starts, ends, strict=True)
    }


def _subject(
    name: str, play: Play, own: Indexes, length_of: Mapping[str, float], rosters: Mapping[str, set[str]]
) -> Subject:
    rows = np.repeat(own, play.ticks[own])
    continues = play.continues[rows] | (np.diff(rows, prepend=-1) == 0)
    stints, firsts = np.unique(play.stint[own], return_index=True)
    people = {play.stints[stint][:2] for stint in stints}
    opponents = {
        int(number): frozenset(rosters[play.stints[stint].recording] - {name})
        for stint, number in zip(stints, play.recording[own[firsts]], strict=True)
    }
    in_sight = len(rows) * TICK >= 0.8 * sum(length_of[recording] for recording, _ in people)
    # Any other grouping, such as by round, has the followed and the glimpsed in every group alike.
    partial = play.by in ("player", "team") and play.followed[rows].mean() < 0.9 and not in_sight
    return Subject(name, rows, play.waypoint[rows], continues, opponents, bool(partial))
