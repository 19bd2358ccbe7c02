"""Rows that look like samples but are no play: placeholders, and bodies that are logged until the respawn."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from playfield_plugins.formats.positions.paths import Paths
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes

_LONG_STRIDE = 0.95  # a quantile of the steps
_STRIDES_TO_THE_ORIGIN = 1.5  # from any farther, nobody walked there
_STILL_STRIDE = 0.02  # of a usual step; a body may jitter
_SETTLING_SECONDS = 2.0  # in which a body falls and comes to rest
_LEAST_REST_SECONDS = 1.0
_RESPAWN_SECONDS = 0.5  # a death that is logged so soon after a respawn was that of the life before


def at_the_origin(rows: pa.Table) -> Flags:
    axes = [axis for axis in "xyz" if axis in rows.column_names]
    return np.asarray(np.all([rows[axis].to_numpy() == 0 for axis in axes], axis=0))


def placeholders(rows: pa.Table, paths: Paths) -> Flags:
    """In the order of `paths`: rows at exactly the origin that the player neither walked to nor away from."""
    is_zero = at_the_origin(rows)[paths.order]
    elsewhere = paths.same & ~is_zero[1:] & ~is_zero[:-1] & (paths.moved > 0)
    if not is_zero.any() or not elsewhere.any():
        return np.zeros(len(rows), bool)
    longest_step = _STRIDES_TO_THE_ORIGIN * np.quantile(paths.moved[elsewhere], _LONG_STRIDE)
    is_edge = paths.same & (is_zero[1:] != is_zero[:-1])
    stay = np.append(0, np.cumsum(is_edge | ~paths.same))
    is_walked = is_edge & (paths.moved <= longest_step)
    return np.asarray(is_zero & ~np.isin(stay, np.append(stay[1:][is_walked], stay[:-1][is_walked])))


def corpses(paths: Paths, starts: Flags, deaths: Mapping[int, Floats]) -> Flags:
    """The samples after each death, if they come to rest. `deaths` has the times for each of the paths' groups."""
    is_dead = np.zeros(len(paths.time), bool)
    strides = paths.moved[paths.moved > 0]
    if not deaths or not len(strides):
        return is_dead
    rests = np.append((paths.moved <= _STILL_STRIDE * np.quantile(strides, _LONG_STRIDE)) & ~starts[1:], False)
    stirs = np.flatnonzero(~rests)
    firsts = np.append(np.flatnonzero(starts), len(starts))
    for group, times in deaths.items():
        low, high = np.searchsorted(firsts, np.searchsorted(paths.group, [group, group + 1]))
        for first, end in zip(firsts[low:high], firsts[low + 1 : high + 1], strict=True):
            time = paths.time[first:end]
            for death in times[(times > time[0] + _RESPAWN_SECONDS) & (times < time[-1])]:
                is_dead[_rest_after(death, first, time, rests, stirs, paths.time)] = True
    return is_dead


def _rest_after(death: float, first: int, life: Floats, rests: Flags, stirs: Indexes, time: Floats) -> slice:
    """`life` has the times of the segment that starts at `first`."""
    after, settled = first + np.searchsorted(life, [death, death + _SETTLING_SECONDS], "right")
    for resting in after + np.flatnonzero(rests[after : min(settled + 1, first + len(life))]):
        last = stirs[np.searchsorted(stirs, resting)]
        if time[last] - time[resting] >= _LEAST_REST_SECONDS:
            return slice(after, last + 1)
    return slice(0)
