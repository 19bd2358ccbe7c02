"""A first look at all the tracks: how fast players run, how low the ground lies, and who plays when."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import Dataset, InputError
from playfield.words import listed
from playfield_plugins.movement.waypoints.cubes import are_among, cubes_at
from playfield_plugins.movement.waypoints.motion import Motion
from playfield_plugins.movement.waypoints.params import WaypointParams
from playfield_plugins.movement.waypoints.stoppages import Stoppages, Stretch, merged, stretches
from playfield_plugins.numerics.arrays import Flags, Floats
from playfield_plugins.numerics.engines import engine_is_unknown, runs_down

_SPEED_BINS = np.logspace(-9, 9, 1801)
_LONGEST_STEP_SECONDS = 1.0  # as a weight; a log that is silent while a player stands makes one slow step of it
_SURVIVAL_SECONDS = 3.0  # ground is somewhere that a player ran along, and lived this long after
_GROUND_SAMPLES = 20  # that many must be as low, so that no stray sample sets the floor
_FOLLOWED_SHARE = 0.2  # of the time of the player seen most; with less, the camera mostly flew free


@dataclass(frozen=True)
class Survey:
    """What the selection needs to know of all the tracks."""

    speed: float
    """The median speed while moving."""
    floor: float | None
    """The height of the lowest ground."""
    followed_recordings: list[str]
    players: list[str]
    teams: list[str]
    starts: dict[str, float]
    """The time of each recording's first sample."""
    only_warmup: bool
    samples: int
    seconds: float
    """Of all tracks."""
    runs_down: bool
    """Seen from above, whether y runs down the page."""
    engine_is_unknown: bool
    briefly_followed: list[str] = field(default_factory=list)
    """Recordings that follow players for too short a time to rest on them."""
    time_outs: Stoppages = field(default_factory=dict)
    warmups: Stoppages = field(default_factory=dict)
    """Those that are left out."""
    where: dict[str, list[str]] = field(default_factory=dict)
    """The values to keep, as each column spells them."""
    new_ground: list[list[int]] = field(default_factory=list)
    """If the waypoints are a stored run's: the cubes of play that it never saw."""
    cube_side: float = 1.0

    @property
    def lowest_ground(self) -> float:
        return -np.inf if self.floor is None else self.floor

    def on_new_ground(self, positions: Floats) -> Flags:
        if not self.new_ground:
            return np.zeros(len(positions), bool)
        return are_among(cubes_at(positions, self.cube_side), np.array(self.new_ground))


class _Segment(NamedTuple):
    recording: str
    player: str
    team: str | None
    start: float
    seconds: float
    followed_seconds: float
    is_followed: bool
    has_clock: bool


class _Look(NamedTuple):
    """What one batch shows."""

    samples: int
    segments: list[_Segment]
    values: dict[str, list[str]]
    """Of the columns that `where` names."""
    time_outs: list[Stretch]
    warmups: list[Stretch]
    has_match: bool
    has_warmup: bool
    runs_down: bool
    engine_is_unknown: bool
    speeds: Floats
    """The seconds in each bin of speed."""
    lowest: Floats
    """The lowest heights of ground."""


def survey(data: Dataset, params: WaypointParams) -> Survey:
    speeds, lowest = np.zeros(len(_SPEED_BINS) + 1), np.empty(0)
    seen: dict[str, dict[str, float]] = defaultdict(partial(defaultdict, float))
    followed: dict[str, float] = defaultdict(float)
    clocked: set[str] = set()
    time_outs, warmups = [], []
    players: dict[str, None] = {}
    teams: dict[str, None] = {}
    starts: dict[str, float] = {}
    values: dict[str, dict[str, None]] = {column: {} for column in params.wanted_values}
    samples, has_match, has_warmup = 0, False, False
    any_runs_down, are_all_unknown = False, True
    for look in data.map("tracks", partial(_look, params)):
        any_runs_down |= look.runs_down
        are_all_unknown &= look.engine_is_unknown
        for segment in look.segments:
            recording = segment.recording
            players[segment.player] = None
            starts[recording] = min(starts.get(recording, segment.start), segment.start)
            seen[recording][segment.player] += segment.seconds
            if segment.team:
                teams[segment.team] = None
            if segment.is_followed:
                followed[recording] += segment.followed_seconds
            if segment.has_clock:
                clocked.add(recording)
        for column, found in look.values.items():
            values[column] |= dict.fromkeys(found)
        samples += look.samples
        time_outs += look.time_outs
        warmups += look.warmups
        has_match, has_warmup = has_match or look.has_match, has_warmup or look.has_warmup
        speeds += look.speeds
        lowest = np.sort(np.append(lowest, look.lowest))[:_GROUND_SAMPLES]
    if not samples:
        raise InputError("The input holds no tracks.")
    if params.clock and (unclocked := [recording for recording in starts if recording not in clocked]):
        raise InputError(
            f"There is no match clock in {listed(unclocked)}, so --clock cannot choose a part. "
            "--time counts from the start of each recording instead."
        )
    brief = [name for name, seconds in followed.items() if seconds < _FOLLOWED_SHARE * max(seen[name].values())]
    only_warmup = has_warmup and not has_match
    median = np.searchsorted(np.cumsum(speeds), speeds.sum() / 2).clip(max=len(_SPEED_BINS) - 1)
    return Survey(
        speed=float(_SPEED_BINS[median]) if speeds.any() else 0.0,
        floor=float(lowest[-1]) if len(lowest) == _GROUND_SAMPLES else None,
        followed_recordings=[name for name in followed if name not in brief],
        players=_matching("player", params.player, list(players)),
        teams=_matching("team", params.team, list(teams)),
        starts=starts,
        only_warmup=only_warmup,
        samples=samples,
        seconds=sum(sum(own.values()) for own in seen.values()),
        runs_down=any_runs_down,
        engine_is_unknown=are_all_unknown,
        briefly_followed=brief,
        time_outs=merged(time_outs),
        warmups={} if only_warmup or params.keep_warmup else merged(warmups),
        where={name: _matching(name, wanted, list(values[name])) for name, wanted in params.wanted_values.items()},
    )


def _look(params: WaypointParams, rows: pa.Table) -> _Look:
    motion = Motion(rows)
    warmup, is_followed = motion.flag("warmup"), motion.flag("followed")
    has_clock = ~np.isnan(motion.match_clock) if params.clock else np.zeros(len(rows), bool)
    columns = [
        *map(motion.per_segment, ("recording", "player", "team")),
        motion.time[motion.firsts].tolist(),
        *(np.bincount(motion.segment, motion.seconds * of).tolist() for of in (1, is_followed)),
        *(np.logical_or.reduceat(flags, motion.firsts).tolist() for flags in (is_followed, has_clock)),
    ]
    wanted = [column for column in params.wanted_values if column in rows.column_names]
    return _Look(
        len(rows),
        list(map(_Segment, *columns)),
        {column: pc.unique(rows[column].cast(pa.string())).drop_null().to_pylist() for column in wanted},
        stretches(motion, motion.flag("paused")),
        stretches(motion, warmup),
        bool(motion.seconds[~warmup].any()),
        bool(motion.seconds[warmup].any()),
        runs_down(rows),
        engine_is_unknown(rows),
        *_speeds_and_ground(motion),
    )


def _speeds_and_ground(motion: Motion) -> tuple[Floats, Floats]:
    moving = (motion.seconds > 0) & (motion.step_length > 0)
    bins = np.searchsorted(_SPEED_BINS, motion.step_length[moving] / motion.seconds[moving])
    weights = motion.seconds[moving].clip(max=_LONGEST_STEP_SECONDS)
    speeds = np.bincount(bins, weights, len(_SPEED_BINS) + 1).astype(float)
    level = moving & (np.abs(motion.step[:, 2]) <= 0.2 * motion.step_length)
    survived = motion.time[motion.lasts][motion.segment] - motion.time >= _SURVIVAL_SECONDS
    return speeds, np.sort(motion.position[level & survived & ~motion.flag("warmup"), 2])[:_GROUND_SAMPLES]


def _matching(what: str, wanted: Sequence[str], known: list[str]) -> list[str]:
    """The exact name if there is one, else the name in any letter case."""
    matches = []
    for name in wanted:
        found = [name] if name in known else [other for other in known if other.casefold() == name.casefold()]
        if not found:
            choices = listed([repr(other) for other in sorted(known)], most=40) or "(none)"
            raise InputError(f"There is no {what} {name!r}. Choose from: {choices}.")
        matches += found
    return matches
