"""Recordings in order of their content, so that neither their names nor the order of the files can matter."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield_plugins.movement.waypoints.motion import Motion
from playfield_plugins.numerics.arrays import Indexes
from playfield_plugins.numerics.numbering import SCATTER


def fingerprints(motion: Motion) -> list[tuple[str, int]]:
    """For each segment, its recording and the sum of a hash of each position."""
    hashes = np.zeros(len(motion.time), np.uint64)
    for axis in motion.position.T:
        hashes = (hashes ^ np.array(axis, np.float64).view(np.uint64)) * np.uint64(SCATTER)
        hashes ^= hashes >> np.uint64(32)
    return list(zip(motion.per_segment("recording"), np.add.reduceat(hashes, motion.firsts).tolist(), strict=True))


def order_by_content(segments: Iterable[tuple[str, int]]) -> list[str]:
    sums: dict[str, int] = defaultdict(int)
    for recording, fingerprint in segments:
        sums[recording] = (sums[recording] + fingerprint) % 2**64
    return sorted(sums, key=sums.__getitem__)


def ranks(recordings: Any, order: Sequence[str]) -> Indexes:
    """Each row's recording's place in the order. Any that it does not list come last."""
    places = pc.index_in(recordings.cast(pa.string()), pa.array(order, pa.string()))
    return np.asarray(pc.fill_null(places, len(order)), np.intp)


def in_order(tables: Sequence[pa.Table], order: Sequence[str]) -> pa.Table:
    """As one table. The rows of each recording keep their order."""
    table = pa.concat_tables(tables)
    return table.take(np.argsort(ranks(table["recording"], order), kind="stable")) if len(order) > 1 else table
