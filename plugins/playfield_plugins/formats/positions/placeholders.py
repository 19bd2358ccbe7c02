"""Rows at the origin that look like samples, but only hold the place of a player who is not there."""

import numpy as np
import pyarrow as pa

from playfield_plugins.formats.positions.paths import LONG_STRIDE, Paths
from playfield_plugins.formats.positions.rows import present
from playfield_plugins.numerics.arrays import Flags

_STRIDES_TO_THE_ORIGIN = 1.5  # from any farther, nobody walked there


def at_the_origin(rows: pa.Table) -> Flags:
    is_zero = [rows[axis].to_numpy() == 0 for axis in present(rows, "xyz")]
    return np.asarray(np.all(is_zero, axis=0))


def placeholders(rows: pa.Table, paths: Paths) -> Flags:
    """In the order of `paths`: rows at exactly the origin that the player neither walked to nor away from."""
    is_zero = at_the_origin(rows)[paths.order]
    if not is_zero.any():
        return is_zero
    touches_origin = is_zero[1:] | is_zero[:-1]
    strides = paths.moved[~touches_origin & (paths.moved > 0)]
    if not len(strides):
        return np.zeros(len(rows), bool)
    longest_step = _STRIDES_TO_THE_ORIGIN * np.quantile(strides, LONG_STRIDE)

    # A stay is a run of rows that are all at the origin, or all elsewhere.
    arrives_or_leaves = paths.same & (is_zero[1:] != is_zero[:-1])
    stay = np.append(0, np.cumsum(arrives_or_leaves | ~paths.same))
    is_walked = arrives_or_leaves & (paths.moved <= longest_step)
    walked_to = stay[1:][is_walked]
    walked_from = stay[:-1][is_walked]
    return np.asarray(is_zero & ~np.isin(stay, np.append(walked_to, walked_from)))
