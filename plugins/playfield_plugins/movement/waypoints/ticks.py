"""The analysed play on an even clock, which makes tick rates alike and bounds the cost of fitting it again."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from playfield_plugins.movement.waypoints.motion import Motion
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes
from playfield_plugins.numerics.centres import fit_centres
from playfield_plugins.numerics.graphs import Graph, Labels, graph_of
from playfield_plugins.numerics.rows import positions_in

TICK = 0.2  # seconds
_MOST_SECONDS = 6 * 3600  # of longer play, evenly spread minutes are taken
_TICKS_PER_CENTRE = 10  # are enough to place it


@dataclass(frozen=True)
class Ticks:
    position: Floats
    moved: Flags
    """Whether the player came here from the tick before."""

    @classmethod
    def of(cls, table: pa.Table) -> "Ticks":
        return cls(positions_in(table), np.asarray(table["moved"]))

    def __len__(self) -> int:
        return len(self.moved)

    def only(self, chosen: Flags) -> "Ticks":
        return Ticks(self.position[chosen], (self.moved & np.roll(chosen, 1))[chosen])

    def centres(self, count: int, seed: int, rough: bool = False) -> Floats:
        """By a quick k-means. There are fewer if the ticks have fewer distinct positions."""
        some = np.ascontiguousarray(self.position[:: max(len(self) // (_TICKS_PER_CENTRE * count), 1)])
        return fit_centres(some, np.ones(len(some)), count, seed, trials=1, rough=rough)

    def departures(self, lag: int) -> Indexes:
        """The ticks from which the same walk goes on for `lag` more."""
        walk = np.cumsum(~self.moved)
        return np.flatnonzero(walk[lag:] == walk[:-lag])

    def moves(self, waypoint: Labels, size: int) -> Graph:
        """The counts of moves, given each tick's waypoint."""
        arrivals = np.flatnonzero(self.moved & (waypoint != np.roll(waypoint, 1)))
        return graph_of(waypoint[arrivals - 1], waypoint[arrivals], 1, size)


def tick_table(motion: Motion, kept: Flags, total_seconds: float) -> pa.Table:
    """Each segment has a clock of its own, so that batches do not matter. Positions are interpolated."""
    since = motion.time - motion.time[motion.firsts][motion.segment]
    first = np.ceil(since / TICK - 1e-6)
    following = np.where(motion.seconds > 0, np.roll(first, -1), first)
    taken = kept & ((motion.time // 60 * 0.618 % 1) <= _MOST_SECONDS / total_seconds)
    counts = (following - first).clip(0, 60 / TICK).astype(np.intp) * taken
    sample = np.repeat(np.arange(len(counts)), counts)
    number = first[sample] + np.arange(len(sample)) - (np.cumsum(counts) - counts)[sample]
    along = (number * TICK - since[sample]) / motion.seconds[sample]
    position = motion.position[sample] + motion.step[sample] * along[:, None]
    moved = (np.diff(motion.segment[sample], prepend=-1) == 0) & (np.diff(number, prepend=0) == 1)
    columns = dict(zip("xyz", position.T, strict=True))
    return pa.table({"recording": motion.rows["recording"].take(sample), **columns, "moved": moved})
