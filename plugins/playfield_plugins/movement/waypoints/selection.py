"""Which samples count as play. Thresholds follow the data's own speed, so any unit of length will do."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import Study
from playfield_plugins.movement.waypoints.motion import Motion, runs
from playfield_plugins.movement.waypoints.params import Spans, WaypointParams, spans
from playfield_plugins.movement.waypoints.survey import Survey
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes

Value = TypeVar("Value")
REASONS = (
    *("kept", "other players", "warm-up", "falls into the void", "idling", "other times"),
    *("time-outs", "play that --where excludes", "new ground"),
)
KEPT, OTHER_PLAYER, WARMUP, FALL, IDLE, OTHER_TIME, TIME_OUT, OTHER_VALUE, NEW_GROUND = range(len(REASONS))

_VOID_DEPTH_SECONDS = 0.4  # the void starts this far below the floor, at running speed
_STILL_SPEED = 0.05  # of running speed, over one second


def reasons(motion: Motion, known: Survey, params: WaypointParams) -> Indexes:
    """For each sample, KEPT or the first reason to leave it out."""
    reason = np.full(len(motion.time), KEPT)
    reason[idling(motion, known, params)] = IDLE
    if not params.keep_falls and known.floor is not None:
        reason[_falling(motion, known.floor, _VOID_DEPTH_SECONDS * known.speed)] = FALL
    if not params.keep_warmup and not known.only_warmup:
        reason[motion.flag("warmup")] = WARMUP
    reason[motion.flag("paused")] = TIME_OUT
    if params.clock:
        # Warm-up has no clock, and is better counted under its own name.
        is_warmup = (reason == WARMUP) & np.isnan(motion.match_clock)
        reason[~_within(motion.match_clock, params.clock) & ~is_warmup] = OTHER_TIME
    if params.time:
        starts = np.array([known.starts.get(name, np.nan) for name in motion.per_segment("recording")])
        since = motion.time - starts[motion.segment]
        reason[~_within(since, params.time)] = OTHER_TIME
    for column, values in known.where.items():
        reason[~has_value(motion.rows, column, values)] = OTHER_VALUE
    if known.teams:
        reason[~motion.among("team", known.teams)] = OTHER_PLAYER
    if known.players:
        reason[~motion.among("player", known.players)] = OTHER_PLAYER
    elif not (params.everyone or known.teams):
        reason[motion.among("recording", known.followed_recordings) & ~motion.flag("followed")] = OTHER_PLAYER
    reason[(reason == KEPT) & known.on_new_ground(motion.position)] = NEW_GROUND
    return reason


def has_value(rows: pa.Table, column: str, values: Sequence[str]) -> Flags:
    if column not in rows.column_names:
        return np.zeros(len(rows), bool)
    return np.asarray(pc.is_in(rows[column].cast(pa.string()), pa.array(values, pa.string())))


def _within(seconds: Floats, parts: Spans) -> Flags:
    return np.asarray(np.any([(seconds >= start) & (seconds < end) for start, end in spans(parts)], axis=0))


def kept_batches(study: Study, with_new_ground: bool = False) -> Iterator[tuple[Motion, Flags]]:
    """Each batch of a study's tracks, and which of its samples were used."""
    return map(_selector(study, with_new_ground), study.data.batches("tracks"))


def over_kept(work: Callable[[Motion, Flags], Value], study: Study, with_new_ground: bool = False) -> Iterator[Value]:
    """Work on each of the `kept_batches`, by the rules of `Dataset.map`."""
    select = _selector(study, with_new_ground)
    return study.data.map("tracks", lambda rows: work(*select(rows)))


def _selector(study: Study, with_new_ground: bool) -> Callable[[pa.Table], tuple[Motion, Flags]]:
    known, params = Survey(**study.state.values["survey"]), WaypointParams(**study.featurizer.params.model_dump())

    def select(rows: pa.Table) -> tuple[Motion, Flags]:
        reason = reasons(motion := Motion(rows), known, params)
        return motion, (reason == KEPT) | (with_new_ground & (reason == NEW_GROUND))

    return select


def idling(motion: Motion, known: Survey, params: WaypointParams) -> Flags:
    """The standing still that the user wants left out."""
    if not params.idle_seconds:
        return np.zeros(len(motion.time), bool)
    return standing(motion, known.speed, params.idle_seconds)


def standing(motion: Motion, speed: float, longer_than: float) -> Flags:
    """The samples of stands that last longer than so many seconds."""
    second_later = np.minimum(np.searchsorted(motion.clock, motion.clock + 0.999), motion.lasts[motion.segment])
    moved = motion.position[second_later] - motion.position
    waited = (motion.time[second_later] - motion.time).clip(1)
    still = np.einsum("ij,ij->i", moved, moved) <= (_STILL_SPEED * speed * waited) ** 2
    still &= ~motion.flag("paused")  # or a time-out would make a stand of the moments around it
    stretch = runs(still, motion.continues)
    return np.asarray(still & (np.bincount(stretch, motion.seconds)[stretch] > longer_than))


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
