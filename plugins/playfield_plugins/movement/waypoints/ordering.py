"""Recordings in order of their content, so that neither their names nor the order of the files can matter."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield_plugins.movement.waypoints.motion import Motion
from playfield_plugins.numerics.arrays import Indexes
from playfield_plugins.numerics.numbering import SCATTER


class Fingerprints:
    """For each recording, the sum of a hash of each position."""

    def __init__(self) -> None:
        self._sums: dict[str, int] = defaultdict(int)

    def add(self, motion: Motion) -> None:
        hashes = np.zeros(len(motion.time), np.uint64)
        for axis in motion.position.T:
            hashes = (hashes ^ np.array(axis, np.float64).view(np.uint64)) * np.uint64(SCATTER)
            hashes ^= hashes >> np.uint64(32)
        totals = np.add.reduceat(hashes, motion.firsts).tolist()
        for recording, total in zip(motion.per_segment("recording"), totals, strict=True):
            self._sums[recording] = (self._sums[recording] + total) % 2**64

    @property
    def order(self) -> list[str]:
        return sorted(self._sums, key=self._sums.__getitem__)


def ranks(recordings: Any, order: Sequence[str]) -> Indexes:
    """Each row's recording's place in the order. Any that it does not list come last."""
    places = pc.index_in(recordings.cast(pa.string()), pa.array(order, pa.string()))
    return np.asarray(pc.fill_null(places, len(order)), np.intp)


def in_order(tables: Sequence[pa.Table], order: Sequence[str]) -> pa.Table:
    """As one table. The rows of each recording keep their order."""
    table = pa.concat_tables(tables)
    return table.take(np.argsort(ranks(table["recording"], order), kind="stable")) if len(order) > 1 else table
