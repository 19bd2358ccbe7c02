"""Space cut into cubes, which are half as high as wide, since storeys lie closer than rooms do."""

import numpy as np
import pyarrow as pa

from playfield_plugins.numerics.arrays import Flags, Floats, Indexes

_SHAPE = np.array([1, 1, 0.5])
_FARTHEST = 2**19  # so that a cube's three numbers fit in one


def cubes_at(positions: Floats, side: float) -> Indexes:
    return np.asarray(np.round(positions / (side * _SHAPE)).clip(-(2**52), 2**52).astype(np.int64))


def centres_of(cubes: Indexes, side: float) -> Floats:
    return np.asarray(cubes * side * _SHAPE)


def totals_by_cube(cubes: Indexes, weights: Floats) -> tuple[Indexes, Floats]:
    """The distinct cubes, in order, with the sum of their weights."""
    rows = pa.table({**dict(zip("xyz", cubes.T, strict=True)), "weight": weights})
    totals = rows.group_by(list("xyz"), use_threads=False).aggregate([("weight", "sum")])
    totals = totals.sort_by([(axis, "ascending") for axis in "xyz"])
    return np.column_stack([totals[axis].to_numpy() for axis in "xyz"]), totals["weight_sum"].to_numpy()


def are_among(cubes: Indexes, others: Indexes) -> Flags:
    """`others` must not be empty."""

    def keys(some: Indexes) -> Indexes:
        return np.asarray((some - others[0]).clip(-_FARTHEST, _FARTHEST) @ [1, 2**21, 2**42])

    return np.isin(keys(cubes), keys(others))
