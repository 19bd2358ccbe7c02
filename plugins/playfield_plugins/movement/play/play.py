"""The play in memory, for the studies that must see all of it at once."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from playfield_plugins.movement.play.labels import Labels
from playfield_plugins.movement.play.stoppages import Stoppages, seconds_stopped
from playfield_plugins.movement.stretches import changes, numbered, totals
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes
from playfield_plugins.numerics.rows import Row

NO_PLACE = "no named place"
NO_TEAM = "free"
NO_GROUP = ""
_FLICKER_SECONDS = 1.0  # a step over a border and back within this is no move
_STAGES_IN_A_ROUND = 5
_STAGE_ROUNDED_TO = 5  # seconds


@dataclass(frozen=True, kw_only=True)
class Play:
    """Samples in order of recording, player and time. Until it is given areas, nothing in it depends on the seed."""

    recording: Labels
    player: Labels
    team: Labels
    group: Labels
    """What the study compares, such as the build."""
    area: Labels
    area_kind: str = "place"
    """Or `region`."""
    time: Floats
    seconds: Floats
    clock: Floats
    round: Indexes
    """0 where there are no rounds."""
    position: Floats
    starts: Flags
    """Whether a path starts here."""
    teleport: Flags
    followed: Flags
    chosen: Flags
    """Whether the study's options choose this player."""

    speed: float
    numbers: Mapping[str, Floats] = field(default_factory=dict)
    """Further columns that were asked for, such as `health`. NaN where a recording lacks one."""
    grouped_by: str | None = None
    """The column that gives the groups, as the tracks spell it; or `set`."""
    rosters: Mapping[str, set[str]] = field(default_factory=dict)
    """Each recording's players, whether they are in these samples or not."""
    stoppages: Sequence[Stoppages] = ()
    events: list[Row] = field(default_factory=list)
    """In order of recording and time."""
    scores: list[Row] = field(default_factory=list)
    """Likewise."""
    untimed_events: list[Row] = field(default_factory=list)
    """They count where they lie, but belong to no moment."""
    squads: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """By recording and player, where the sides swap."""
    part_of: "Play | None" = None
    """The whole matches, if options choose a part of them and they were asked for."""

    @property
    def whole(self) -> "Play":
        return self if self.part_of is None else self.part_of

    def __len__(self) -> int:
        return len(self.time)

    @cached_property
    def path(self) -> Indexes:
        """Each sample's, from 0."""
        return numbered(self.starts)

    @cached_property
    def session(self) -> Indexes:
        """A number for each sample's player in its recording."""
        return self.recording.codes * self.player.kinds + self.player.codes

    @cached_property
    def tracks(self) -> dict[str, dict[str, slice]]:
        """The samples of each recording's players."""
        firsts = np.flatnonzero(changes(self.session)).tolist()
        tracks: dict[str, dict[str, slice]] = defaultdict(dict)
        for first, end in pairwise([*firsts, len(self)]):
            tracks[self.recording[first]][self.player[first]] = slice(first, end)
        return dict(tracks)

    def samples_of(self, recording: str) -> slice:
        tracks = list(self.tracks[recording].values())
        return slice(tracks[0].start, tracks[-1].stop)

    def track_of(self, recording: str, player: str | None) -> slice | None:
        return self.tracks.get(recording, {}).get(player or "")

    def spans(self, number: Indexes) -> tuple[Floats, Floats]:
        """The first and last time of the samples with each number."""
        first = np.full(number.max() + 1, np.inf)
        last = np.full(number.max() + 1, -np.inf)
        np.minimum.at(first, number, self.time)
        np.maximum.at(last, number, self.time)
        return first, last

    def seconds_by_area(self, samples: Indexes, row: Indexes, rows: int) -> Floats:
        """A matrix with a column for each area. `row` has each of these samples'."""
        areas = self.area.kinds
        cell = row * areas + self.area.codes[samples]
        return totals(cell, self.seconds[samples], rows * areas).reshape(rows, areas)

    def seconds_under_way(self, recording: str, start: float, end: float) -> float:
        """Between two times, without time-outs and warm-ups."""
        stopped = sum(seconds_stopped(kind, recording, start, end) for kind in self.stoppages)
        return end - start - stopped

    def events_of(self, *kinds: str) -> dict[str, list[Row]]:
        """By recording; those without any, or without tracks, are left out."""
        found = defaultdict(list)
        for event in self.events:
            if event["event"] in kinds and event["recording"] in self.tracks:
                found[event["recording"]].append(event)
        return dict(found)

    def last_seen(self, recording: str, player: str | None, time: float, within: float) -> int | None:
        """The player's last sample up to this time, unless it is too long before."""
        track = self.track_of(recording, player)
        if track is None:
            return None
        sample = int(track.start + self.time[track].searchsorted(time, "right")) - 1
        if sample < track.start:
            return None
        is_recent = time - self.time[sample] <= self.seconds[sample] + within
        return sample if is_recent else None

    def next_seen(self, track: slice, time: float) -> int:
        """The track's first sample from this time on, or else its last."""
        sample = track.start + self.time[track].searchsorted(time)
        return int(min(sample, track.stop - 1))

    def side(self, sample: int) -> str:
        """Who wins or loses: the team, or the player who has none."""
        team = self.team[sample]
        return self.player[sample] if team == NO_TEAM else team_name(team)

    def contender(self, sample: int) -> str:
        """Who keeps the score: the squad, whichever side it is on."""
        squad = self.squads.get((self.recording[sample], self.player[sample]))
        return squad or self.side(sample)

    def when(self, sample: int) -> Row:
        clock = float(self.clock[sample])
        return {
            "recording": self.recording[sample],
            "time": float(self.time[sample]),
            "clock": None if np.isnan(clock) else clock,
        }

    @cached_property
    def arrivals(self) -> Indexes:
        """The samples at which anybody enters an area.

        Ground without a name is passed through, and a brief step over a border and back is no move.
        """
        named = np.flatnonzero(self.area.other_than(NO_PLACE))
        stay = self.path * self.area.kinds + self.area.codes
        entries = named[changes(stay[named])]
        stays = stay[entries].tolist()
        times = self.time[entries].tolist()
        kept: list[int] = []
        for entry in range(len(entries)):
            is_back = len(kept) > 1 and stays[kept[-2]] == stays[entry]
            if is_back and times[entry] - times[kept[-1]] < _FLICKER_SECONDS:
                kept.pop()
            else:
                kept.append(entry)
        return entries[kept]

    @cached_property
    def match_round(self) -> Indexes:
        """A number for each sample's round, which no other recording shares."""
        keys = self.recording.codes * (self.round.max() + 1) + self.round
        _, number = np.unique(keys, return_inverse=True)
        return number

    @cached_property
    def into_round(self) -> Floats:
        """The seconds since each sample's round began."""
        whole = self.whole
        starts, _ = whole.spans(whole.match_round)
        start_of = dict(zip(whole._names_of_rounds(), starts, strict=True))
        began = np.array([start_of[name] for name in self._names_of_rounds()])
        return np.asarray(self.time - began[self.match_round])

    def _names_of_rounds(self) -> list[tuple[str, int]]:
        """In the order of `match_round`."""
        _, firsts = np.unique(self.match_round, return_index=True)
        return [(self.recording[first], int(self.round[first])) for first in firsts]

    @cached_property
    def stage_seconds(self) -> int:
        """A fifth of the usual round, to five seconds; 0 without rounds."""
        if self.part_of is not None:
            return self.part_of.stage_seconds
        if not self.round.any():
            return 0
        lengths = np.zeros(self.match_round.max() + 1)
        np.maximum.at(lengths, self.match_round, self.into_round * (self.round > 0))
        if not lengths.any():
            return 0
        usual = float(np.median(lengths[lengths > 0]))
        steps = round(usual / (_STAGES_IN_A_ROUND * _STAGE_ROUNDED_TO))
        return _STAGE_ROUNDED_TO * max(steps, 1)


def team_name(team: str) -> str:
    return f"team {team}"


def has_team(event: Row) -> bool:
    return event["team"] not in (None, NO_TEAM)
