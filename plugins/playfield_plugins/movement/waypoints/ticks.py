"""The analysed play at even steps of time, which diffusion needs, and which bound the cost of fitting it again."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from playfield_plugins.movement.columns import xyz
from playfield_plugins.movement.play.motion import Motion
from playfield_plugins.movement.stretches import changes, previous
from playfield_plugins.numerics.arrays import GOLDEN_SECTION, Flags, Floats, Indexes
from playfield_plugins.numerics.centres import fit_centres
from playfield_plugins.numerics.graphs import Graph, Labels, graph_of
from playfield_plugins.numerics.rows import positions_in
from playfield_plugins.numerics.triangles import ranges

TICK = 0.2  # seconds
_MOST_SECONDS = 6 * 3600  # of longer play, evenly spread minutes are taken
_MOST_TICKS_OF_A_SAMPLE = 60 / TICK  # a longer silence in a log says no more
_TICKS_PER_CENTRE = 10  # are enough to place it
_ROUNDING = 1e-6  # of a tick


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
        moved = self.moved & previous(chosen)
        return Ticks(self.position[chosen], moved[chosen])

    def centres(self, count: int, seed: int, rough: bool = False) -> Floats:
        """By a quick k-means. There are fewer if the ticks have fewer distinct positions."""
        stride = max(len(self) // (_TICKS_PER_CENTRE * count), 1)
        some = np.ascontiguousarray(self.position[::stride])
        return fit_centres(some, np.ones(len(some)), count, seed, trials=1, rough=rough)

    def departures(self, lag: int) -> Indexes:
        """The ticks from which the same path goes on for `lag` more."""
        path = np.cumsum(~self.moved)
        return np.flatnonzero(path[lag:] == path[:-lag])

    def moves(self, waypoint: Labels, size: int) -> Graph:
        return moves_between(waypoint, self.moved, size)


def moves_between(waypoint: Labels, moved: Flags, size: int) -> Graph:
    """The counts of moves, given each row's waypoint and whether it was reached from the row before."""
    arrivals = np.flatnonzero(moved & changes(waypoint))
    return graph_of(waypoint[arrivals - 1], waypoint[arrivals], 1, size)


def in_some_minutes(time: Floats, share: float) -> Flags:
    """Whole minutes, evenly spread, that make up this share of all."""
    turns = np.floor(time / 60) * GOLDEN_SECTION
    return np.asarray(turns - np.floor(turns) <= share)


def tick_table(motion: Motion, kept: Flags, total_seconds: float) -> pa.Table:
    """Positions are interpolated, so that a slow log has as many ticks as a fast one.

    Each segment has a clock of its own, so that batches do not matter.
    """
    is_taken = kept & in_some_minutes(motion.time, _MOST_SECONDS / total_seconds)
    taken = np.flatnonzero(is_taken & (motion.seconds > 0))
    began = motion.time[motion.firsts[motion.segment[taken]]]
    since = motion.time[taken] - began
    until = motion.time.take(taken + 1, mode="wrap") - began
    first_tick = np.ceil(since / TICK - _ROUNDING)
    ticks = np.ceil(until / TICK - _ROUNDING) - first_tick

    owner, nth = ranges(ticks.clip(0, _MOST_TICKS_OF_A_SAMPLE).astype(np.intp))
    sample = taken[owner]
    tick = first_tick[owner] + nth
    along = (tick * TICK - since[owner]) / motion.seconds[sample]
    position = motion.position[sample] + motion.step[sample] * along[:, None]
    is_next = np.diff(tick, prepend=0) == 1
    moved = is_next & ~changes(motion.segment[sample])
    recording = motion.rows["recording"].take(sample)
    time = motion.time[sample] + motion.seconds[sample] * along
    return pa.table({"recording": recording, "time": time, **xyz(position), "moved": moved})
