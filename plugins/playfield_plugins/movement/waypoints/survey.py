"""A first look at all the tracks: how fast players run, how low the ground lies, and who plays when."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import Dataset, InputError
from playfield.words import listed
from playfield_plugins.movement.waypoints.cubes import are_among, cubes_at
from playfield_plugins.movement.waypoints.motion import Motion, for_each_batch
from playfield_plugins.movement.waypoints.params import WaypointParams
from playfield_plugins.movement.waypoints.stoppages import Stoppages, merged, stretches
from playfield_plugins.numerics.arrays import Flags, Floats

_SPEED_BINS = np.logspace(-9, 9, 1801)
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

    def on_new_ground(self, positions: Floats) -> Flags:
        if not self.new_ground:
            return np.zeros(len(positions), bool)
        return are_among(cubes_at(positions, self.cube_side), np.array(self.new_ground))


def survey(data: Dataset, params: WaypointParams) -> Survey:
    speeds, lowest = np.zeros(len(_SPEED_BINS) + 1), np.empty(0)
    seen: dict[str, Counter[str]] = defaultdict(Counter)
    followed: dict[str, float] = defaultdict(float)
    clocked: set[str] = set()
    time_outs, warmups = [], []
    players: dict[str, None] = {}
    teams: dict[str, None] = {}
    starts: dict[str, float] = {}
    values: dict[str, dict[str, None]] = {column: {} for column in params.wanted_values}
    samples, match_seconds, warmup_seconds = 0, 0.0, 0.0
    for motion, own_speeds, own_lowest in for_each_batch(_speeds_and_ground, data):
        rows = motion.rows
        samples += len(rows)
        players |= dict.fromkeys(motion.per_segment("player"))
        for column in values.keys() & rows.column_names:
            values[column] |= dict.fromkeys(pc.unique(rows[column].cast(pa.string())).drop_null().to_pylist())
        recordings = motion.per_segment("recording")
        teams |= dict.fromkeys(filter(None, motion.per_segment("team")))
        for recording, start in zip(recordings, motion.time[motion.firsts].tolist(), strict=True):
            starts[recording] = min(starts.get(recording, start), start)
        warmup, is_followed = motion.flag("warmup"), motion.flag("followed")
        lengths, followed_lengths = (np.bincount(motion.segment, motion.seconds * of) for of in (1, is_followed))
        for recording, player, length in zip(recordings, motion.per_segment("player"), lengths, strict=True):
            seen[recording][player] += length
        for segment in _segments_with(motion, is_followed):
            followed[recordings[segment]] += followed_lengths[segment]
        if params.clock:
            clocked |= {recordings[segment] for segment in _segments_with(motion, ~np.isnan(motion.match_clock))}
        time_outs += stretches(motion, motion.flag("paused"))
        warmups += stretches(motion, warmup)
        match_seconds += motion.seconds[~warmup].sum()
        warmup_seconds += motion.seconds[warmup].sum()
        speeds += own_speeds
        lowest = np.sort(np.append(lowest, own_lowest))[:_GROUND_SAMPLES]
    if not samples:
        raise InputError("The input holds no tracks.")
    if params.clock and (unclocked := [recording for recording in starts if recording not in clocked]):
        raise InputError(
            f"There is no match clock in {listed(unclocked)}, so --clock cannot choose a part. "
            "--time counts from the start of each recording instead."
        )
    brief = [name for name, seconds in followed.items() if seconds < _FOLLOWED_SHARE * max(seen[name].values())]
    only_warmup = bool(warmup_seconds and not match_seconds)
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
        briefly_followed=brief,
        time_outs=merged(time_outs),
        warmups={} if only_warmup or params.keep_warmup else merged(warmups),
        where={name: _matching(name, wanted, list(values[name])) for name, wanted in params.wanted_values.items()},
    )


def _speeds_and_ground(rows: pa.Table) -> tuple[Motion, Floats, Floats]:
    """The seconds in each bin of speed, and the lowest heights of ground."""
    motion = Motion(rows)
    moving = (motion.seconds > 0) & (motion.step_length > 0)
    bins = np.searchsorted(_SPEED_BINS, motion.step_length[moving] / motion.seconds[moving])
    speeds = np.bincount(bins, motion.seconds[moving], len(_SPEED_BINS) + 1).astype(float)
    level = moving & (np.abs(motion.step[:, 2]) <= 0.2 * motion.step_length)
    survived = motion.time[motion.lasts][motion.segment] - motion.time >= _SURVIVAL_SECONDS
    return motion, speeds, np.sort(motion.position[level & survived & ~motion.flag("warmup"), 2])[:_GROUND_SAMPLES]


def _segments_with(motion: Motion, flags: Flags) -> list[int]:
    return list(np.flatnonzero(np.logical_or.reduceat(flags, motion.firsts)).tolist())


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
