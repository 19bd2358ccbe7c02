"""A batch of tracks as arrays, with what can be told from each sample and its neighbours."""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from playfield_plugins.numerics.arrays import Flags, Floats, Indexes
from playfield_plugins.numerics.rows import positions_in


class Motion:
    def __init__(self, rows: pa.Table) -> None:
        self.rows = rows
        self.time: Floats = rows["time"].to_numpy()
        self.position = positions_in(rows)
        self.continues: Flags = np.append(False, np.diff(rows["segment"].to_numpy()) == 0)
        """Whether the player moved to this sample from the one before."""
        self.segment: Indexes = np.cumsum(~self.continues) - 1
        self.firsts: Indexes = np.flatnonzero(~self.continues)
        self.lasts: Indexes = np.append(self.firsts[1:], len(rows)) - 1
        self.seconds: Floats = np.append(np.diff(self.time).clip(0) * self.continues[1:], 0)
        """How long each sample lasts. Tick rates differ and times repeat, so samples are never just counted."""

    def flag(self, column: str) -> Flags:
        """A true-or-false column; false throughout if the source does not give it."""
        if column not in self.rows.column_names:
            return np.zeros(len(self.rows), bool)
        return np.asarray(pc.fill_null(self.rows[column], False))

    @cached_property
    def match_clock(self) -> Floats:
        """NaN where the source does not give it."""
        if "clock" not in self.rows.column_names:
            return np.full(len(self.rows), np.nan)
        return np.asarray(self.rows["clock"].cast(pa.float64()))

    def per_segment(self, column: str) -> list[Any]:
        if column not in self.rows.column_names:
            return [None] * len(self.firsts)
        return list(self.rows[column].take(self.firsts).to_pylist())

    def among(self, column: str, values: Any) -> Flags:
        """For each sample, whether its segment has one of these values."""
        wanted = set(values)
        return np.array([value in wanted for value in self.per_segment(column)])[self.segment]

    @cached_property
    def step(self) -> Floats:
        """The way to the next sample; zero at the end of a segment and into a teleporter."""
        walked = self.continues[1:] & ~self.flag("teleport")[1:]
        return np.vstack([np.diff(self.position, axis=0) * walked[:, None], np.zeros(3)])

    @cached_property
    def step_length(self) -> Floats:
        return np.asarray(np.sqrt(np.einsum("ij,ij->i", self.step, self.step)))

    @cached_property
    def clock(self) -> Floats:
        """Seconds from the start of the batch, running on through all segments."""
        return np.cumsum(self.seconds) - self.seconds


def runs(flags: NDArray[Any], continues: Flags) -> Indexes:
    """Number the stretches within which a value stays the same, from 0."""
    return np.asarray(np.cumsum(~continues | (flags != np.roll(flags, 1))) - 1)
