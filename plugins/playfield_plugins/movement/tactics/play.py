"""The play that tactics looks at: thinned-out samples with their areas, and the events among them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa

from playfield_plugins.movement.waypoints.stoppages import Stoppages
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes
from playfield_plugins.numerics.rows import Row

NO_PLACE, NO_TEAM = "no named place", "free"
TEXT, WHOLE, REAL, FLAG = pa.string(), pa.int64(), pa.float64(), pa.bool_()
_FLICKER_SECONDS = 1.0


@dataclass(frozen=True)
class Labels:
    """A text for each sample, as its number among the sorted texts."""

    names: list[str]
    codes: Indexes

    def __getitem__(self, sample: int) -> str:
        return self.names[int(self.codes[sample])]


@dataclass(frozen=True)
class Play:
    """Everybody in sight, in order of recording, player and time."""

    recording: Labels
    player: Labels
    team: Labels
    group: Labels
    area: Labels
    area_kind: str
    """`region` or `place`."""
    time: Floats
    seconds: Floats
    clock: Floats
    round: Indexes
    """0 where there are no rounds."""
    position: Floats
    starts: Flags
    """Whether an unbroken path starts here."""
    teleport: Flags
    followed: Flags
    chosen: Flags
    """Whether the study's options choose this player."""
    speed: float
    events: list[Row] = field(default_factory=list)
    """In order of recording and time."""
    scores: list[Row] = field(default_factory=list)
    """Likewise."""
    squads: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """By recording and player, where the sides swap."""
    stoppages: Sequence[Stoppages] = ()

    @cached_property
    def tracks(self) -> dict[str, dict[str, slice]]:
        """The samples of each recording's players."""
        changes = np.diff(self.recording.codes * len(self.player.names) + self.player.codes, prepend=-1, append=-1)
        bounds, tracks = np.flatnonzero(changes).tolist(), defaultdict[str, dict[str, slice]](dict)
        for first, end in pairwise(bounds):
            tracks[self.recording[first]][self.player[first]] = slice(first, end)
        return dict(tracks)

    def samples_of(self, recording: str) -> slice:
        own = list(self.tracks[recording].values())
        return slice(own[0].start, own[-1].stop)

    def events_of(self, *kinds: str) -> dict[str, list[Row]]:
        """By recording; those without any, or without tracks, are left out."""
        found = defaultdict(list)
        for event in self.events:
            if event["event"] in kinds and event["recording"] in self.tracks:
                found[event["recording"]].append(event)
        return dict(found)

    def last_seen(self, recording: str, player: str | None, time: float, within: float) -> int | None:
        """The player's last sample before this time, unless it is too long before."""
        if (track := self.tracks.get(recording, {}).get(player or "")) is None:
            return None
        sample = int(track.start + self.time[track].searchsorted(time)) - 1
        return sample if sample >= track.start and time - self.time[sample] <= self.seconds[sample] + within else None

    def side(self, sample: int) -> str:
        """Who wins or loses: the team, or the player who has none."""
        return self.player[sample] if self.team[sample] == NO_TEAM else team_name(self.team[sample])

    def contender(self, sample: int) -> str:
        """Who keeps the score: the squad, whichever side it is on."""
        return self.squads.get((self.recording[sample], self.player[sample])) or self.side(sample)

    def when(self, sample: int) -> Row:
        clock = float(self.clock[sample])
        return {
            "recording": self.recording[sample],
            "time": float(self.time[sample]),
            "clock": None if np.isnan(clock) else clock,
        }

    @cached_property
    def arrivals(self) -> tuple[Indexes, Indexes]:
        """The samples at which anybody enters an area, and the number of the path that each lies on.

        Ground without a name is passed through, and a brief step over a border and back is no move.
        """
        path, area = np.cumsum(self.starts), self.area.codes
        samples = np.flatnonzero((np.array(self.area.names) != NO_PLACE)[area])
        samples = samples[np.diff(path[samples] * len(self.area.names) + area[samples], prepend=-1) != 0]
        paths, areas, times = (values[samples].tolist() for values in (path, area, self.time))
        kept: list[int] = []
        for now in range(len(samples)):
            is_back = len(kept) > 1 and (paths[kept[-2]], areas[kept[-2]]) == (paths[now], areas[now])
            if is_back and times[now] - times[kept[-1]] < _FLICKER_SECONDS:
                kept.pop()
            else:
                kept.append(now)
        return samples[kept], path[samples[kept]]

    @cached_property
    def round_time(self) -> tuple[Indexes, Floats]:
        """For each sample, a number for its recording's round, and the seconds since that began."""
        rounds = np.unique(self.recording.codes * (self.round.max() + 1) + self.round, return_inverse=True)[1]
        began = np.full(rounds.max() + 1, np.inf)
        np.minimum.at(began, rounds, self.time)
        return rounds, self.time - began[rounds]

    @cached_property
    def round_stage(self) -> int:
        """A fifth of the usual round, to five seconds; 0 without rounds."""
        if not self.round.any():
            return 0
        rounds, since = self.round_time
        lengths = np.zeros(rounds.max() + 1)
        np.maximum.at(lengths, rounds, since * (self.round > 0))
        return 5 * max(round(float(np.median(lengths[lengths > 0])) / 25), 1) if lengths.any() else 0


def team_name(team: str) -> str:
    return f"team {team}"


def table_of(rows: Sequence[Row], **columns: pa.DataType) -> pa.Table:
    """With these types, also where a column is empty throughout."""
    return pa.Table.from_pylist(list(rows), pa.schema(columns))
