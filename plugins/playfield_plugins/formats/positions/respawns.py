"""Where a life ends in a track that runs on past a death event: at a resting body, or at the step to the respawn."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from playfield_plugins.formats.positions.paths import LONG_STRIDE, Paths
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes

_STILL_STRIDE = 0.02  # of a usual step; a body may jitter
_SETTLING_SECONDS = 2.0  # in which a body falls and comes to rest
_LEAST_REST_SECONDS = 1.0
_SILENCE_SECONDS = 1.5  # after any longer, nobody can be said to have walked on
_LEAP_STRIDES = 2
_LATE_SECONDS = 0.5  # a death that is logged so soon after a respawn was that of the life before


class Ends(NamedTuple):
    """For each sample."""

    is_dead: Flags
    is_respawn: Flags


class _Death(NamedTuple):
    time: float
    segment: slice


def ends_of_lives(paths: Paths, starts: Flags, deaths: Mapping[int, Floats]) -> Ends:
    """`deaths` has the times for each of the paths' groups."""
    ends = Ends(np.zeros(len(starts), bool), np.zeros(len(starts), bool))
    strides = paths.moved[paths.moved > 0]
    if not deaths or not len(strides):
        return ends
    stride = np.quantile(strides, LONG_STRIDE)
    is_still = paths.moved <= _STILL_STRIDE * stride
    rests = np.append(is_still & ~starts[1:], False)  # for each row, until the next
    stirs = np.flatnonzero(~rests)
    for death in _within_segments(paths, starts, deaths):
        body = _rest_after(death, paths.time, rests, stirs)
        if body:
            ends.is_dead[body] = True
        else:
            ends.is_respawn[_respawn_after(death, paths, _LEAP_STRIDES * stride)] = True
    return ends


def _within_segments(paths: Paths, starts: Flags, deaths: Mapping[int, Floats]) -> Iterator[_Death]:
    bounds = np.append(np.flatnonzero(starts), len(starts))
    for group, times in deaths.items():
        own_rows = np.searchsorted(paths.group, [group, group + 1])
        low, high = np.searchsorted(bounds, own_rows)
        for first, end in pairwise(bounds[low : high + 1]):
            is_within = (times > paths.time[first] + _LATE_SECONDS) & (times < paths.time[end - 1])
            for time in times[is_within]:
                yield _Death(time, slice(first, end))


def _samples_around(death: _Death, time: Floats, before: float) -> Indexes:
    """Those later than so long before it, up to the first after the body would have settled."""
    life = time[death.segment]
    first, settled = np.searchsorted(life, [death.time - before, death.time + _SETTLING_SECONDS], "right")
    return np.asarray(death.segment.start + np.arange(first, min(settled + 1, len(life))))


def _rest_after(death: _Death, time: Floats, rests: Flags, stirs: Indexes) -> slice | None:
    samples = _samples_around(death, time, before=0)
    for resting in samples[rests[samples]]:
        last = stirs[np.searchsorted(stirs, resting)]
        if time[last] - time[resting] >= _LEAST_REST_SECONDS:
            return slice(samples[0], last + 1)
    return None


def _respawn_after(death: _Death, paths: Paths, longest_stride: float) -> Indexes:
    """The first sample that follows a leap or a silence. There is none if the player is seen to walk on."""
    samples = _samples_around(death, paths.time, before=_LATE_SECONDS)
    leapt = paths.moved[samples - 1] > longest_stride
    was_silent = (paths.waited[samples - 1] > _SILENCE_SECONDS) & (paths.time[samples] > death.time)
    return np.asarray(samples[leapt if leapt.any() else was_silent][:1])
