"""Recordings in order of their content, so that neither their names nor the order of the files can matter."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield.tables import uncoded
from playfield_plugins.movement.columns import TEXT
from playfield_plugins.movement.play.motion import Motion
from playfield_plugins.movement.play.resampling import changes_in
from playfield_plugins.numerics.arrays import Indexes

_MOST_PLAIN_ROWS = 1_000_000


def fingerprints(motion: Motion) -> list[tuple[str, int]]:
    """For each segment, its recording and its fingerprint."""
    return list(zip(motion.per_segment("recording"), motion.fingerprints().tolist(), strict=True))


def order_by_content(segments: Iterable[tuple[str, int]]) -> list[str]:
    sums: dict[str, int] = defaultdict(int)
    for recording, fingerprint in segments:
        sums[recording] += fingerprint
    return sorted(sums, key=lambda recording: sums[recording] % 2**64)


def rows_in_order(recordings: pa.ChunkedArray, order: Sequence[str]) -> Indexes:
    """The rows of each recording keep their order. Recordings that `order` does not list come last."""
    places = pc.index_in(recordings.cast(TEXT), pa.array(order, TEXT))
    return np.argsort(np.asarray(places.fill_null(len(order))), kind="stable")


def in_order(tables: Iterable[pa.Table], order: Sequence[str]) -> pa.Table:
    """As one table, whose text stays coded only if it is huge. Its numbers are then not copied either."""
    table = pa.concat_tables(tables).unify_dictionaries()
    firsts = np.flatnonzero(changes_in(table["recording"]))
    lengths = np.diff(firsts, append=len(table))
    stretches = rows_in_order(table["recording"].take(firsts), order)
    pieces = [table.slice(firsts[stretch], lengths[stretch]) for stretch in stretches]
    table = pa.concat_tables(pieces or [table])
    return table if len(table) > _MOST_PLAIN_ROWS else uncoded(table).combine_chunks()
