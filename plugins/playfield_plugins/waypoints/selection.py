"""Which samples count as play. Thresholds follow the data's own speed, so any unit of length will do."""

from dataclasses import dataclass

import numpy as np

from playfield import Dataset, InputError
from playfield_plugins.common.words import listed
from playfield_plugins.waypoints.motion import Flags, Indexes, Motion, runs
from playfield_plugins.waypoints.params import WaypointParams

REASONS = ("kept", "other players", "warm-up", "falls into the void", "idling")
KEPT, OTHER_PLAYER, WARMUP, FALL, IDLE = range(len(REASONS))

_SPEED_BINS = np.logspace(-9, 9, 1801)
_SURVIVAL_SECONDS = 3.0  # ground is somewhere that a player ran along, and lived this long after
_GROUND_SAMPLES = 20  # that many must be as low, so that no stray sample sets the floor
_VOID_DEPTH_SECONDS = 0.4  # the void starts this far below the floor, at running speed
_STILL_SPEED = 0.05  # of running speed, over one second


@dataclass(frozen=True)
class Survey:
    """What the selection needs to know of all the tracks."""

    speed: float
    """The median speed while moving."""
    floor: float | None
    """The height of the lowest ground."""
    followed_recordings: list[str]
    players: list[str]
    only_warmup: bool
    samples: int


def survey(data: Dataset, params: WaypointParams) -> Survey:
    speeds, lowest = np.zeros(len(_SPEED_BINS) + 1), np.empty(0)
    followed: dict[str, None] = {}
    players: dict[str, None] = {}
    samples, match_seconds, warmup_seconds = 0, 0.0, 0.0
    for rows in data.batches("tracks"):
        motion = Motion(rows)
        samples += len(rows)
        players |= dict.fromkeys(motion.per_segment("player"))
        recordings = motion.per_segment("recording")
        followed |= dict.fromkeys(recordings[s] for s in np.unique(motion.segment[motion.flag("followed")]))
        warmup = motion.flag("warmup")
        match_seconds += motion.seconds[~warmup].sum()
        warmup_seconds += motion.seconds[warmup].sum()

        moving = (motion.seconds > 0) & (motion.step_length > 0)
        bins = np.searchsorted(_SPEED_BINS, motion.step_length[moving] / motion.seconds[moving])
        speeds += np.bincount(bins, motion.seconds[moving], len(speeds))
        level = moving & (np.abs(motion.step[:, 2]) <= 0.2 * motion.step_length)
        survived = motion.time[motion.lasts][motion.segment] - motion.time >= _SURVIVAL_SECONDS
        lowest = np.sort(np.append(lowest, motion.position[level & survived & ~warmup, 2]))[:_GROUND_SAMPLES]
    if not samples:
        raise InputError("The input holds no tracks.")
    median = np.searchsorted(np.cumsum(speeds), speeds.sum() / 2).clip(max=len(_SPEED_BINS) - 1)
    return Survey(
        speed=float(_SPEED_BINS[median]) if speeds.any() else 0.0,
        floor=float(lowest[-1]) if len(lowest) == _GROUND_SAMPLES else None,
        followed_recordings=list(followed),
        players=_matching(params.player, list(players)),
        only_warmup=bool(warmup_seconds and not match_seconds),
        samples=samples,
    )


def _matching(wanted: tuple[str, ...], players: list[str]) -> list[str]:
    """The exact name if there is one, else the name in any letter case."""
    matches = []
    for name in wanted:
        found = [name] if name in players else [p for p in players if p.casefold() == name.casefold()]
        if not found:
            choices = listed([repr(player) for player in sorted(players)], most=40)
            raise InputError(f"There is no player {name!r}. Choose from: {choices}.")
        matches += found
    return matches


def reasons(motion: Motion, known: Survey, params: WaypointParams) -> Indexes:
    """For each sample, KEPT or the first reason to leave it out."""
    reason = np.full(len(motion.time), KEPT)
    if params.idle_seconds:
        reason[_idling(motion, known.speed, params.idle_seconds)] = IDLE
    if not params.keep_falls and known.floor is not None:
        reason[_falling(motion, known.floor, _VOID_DEPTH_SECONDS * known.speed)] = FALL
    if not params.keep_warmup and not known.only_warmup:
        reason[motion.flag("warmup")] = WARMUP
    if known.players:
        reason[~motion.among("player", known.players)] = OTHER_PLAYER
    elif not params.everyone:
        reason[motion.among("recording", known.followed_recordings) & ~motion.flag("followed")] = OTHER_PLAYER
    return reason


def _idling(motion: Motion, speed: float, longest: float) -> Flags:
    second_later = np.minimum(np.searchsorted(motion.clock, motion.clock + 0.999), motion.lasts[motion.segment])
    moved = motion.position[second_later] - motion.position
    still = np.einsum("ij,ij->i", moved, moved) <= (_STILL_SPEED * speed) ** 2
    stretch = runs(still, motion.continues)
    return np.asarray(still & (np.bincount(stretch, motion.seconds)[stretch] > longest))


def _falling(motion: Motion, floor: float, depth: float) -> Flags:
    """In each segment that ends well below the floor: everything from the top of the fatal descent."""
    height = motion.position[:, 2]
    falling = np.zeros(len(height), bool)
    doomed = height[motion.lasts] < floor - depth
    for first, last in zip(motion.firsts[doomed], motion.lasts[doomed], strict=True):
        above = np.flatnonzero(height[first : last + 1] >= floor)
        before = slice(first, first + above[-1] if len(above) else first)
        level_or_rising = np.flatnonzero((motion.step[before, 2] >= 0) & (motion.seconds[before] > 0))
        falling[first + level_or_rising[-1] + 2 if len(level_or_rising) else first : last + 1] = True
    return falling
