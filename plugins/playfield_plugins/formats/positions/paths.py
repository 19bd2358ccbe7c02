"""Measures of whether rows, grouped in some way, form the paths of single players."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield_plugins.numerics.arrays import Flags, Floats, Indexes

TRACK_KEYS = ("file", "recording", "map", "player", "segment", "round")
_MOST_TAKING_TURNS = 24
_ON_THE_BEAT = 0.7
_LONGEST_GAP = 5  # seconds, or ten usual steps if that is more


def positions(rows: pa.Table) -> Floats:
    """An axis that the table lacks is 0."""
    names = rows.column_names
    return np.column_stack([rows[axis].to_numpy() if axis in names else np.zeros(len(rows)) for axis in "xyz"])


def groups(rows: pa.Table, keys: Iterable[str]) -> Indexes:
    """Number the rows that agree in those of the keys that they have, in order of first appearance."""
    group = np.zeros(len(rows), np.int64)
    for name in (name for name in keys if name in rows.column_names):
        codes = pc.dictionary_encode(rows[name].combine_chunks(), "encode").indices.to_numpy()
        group = pc.dictionary_encode(pa.array(group * len(rows) + codes)).indices.to_numpy().astype(np.int64)
    return group


class Paths:
    """Each group's rows in order of time, or as they were written."""

    def __init__(self, rows: pa.Table, group: Indexes, by_time: bool = True) -> None:
        time = rows["time"].to_numpy()
        self.order: Indexes = np.lexsort((time, group)) if by_time else np.argsort(group, kind="stable")
        self.group, self.time = group[self.order], time[self.order]
        self.position = np.nan_to_num(positions(rows)[self.order])
        self.same: Flags = np.diff(self.group) == 0
        self.waited: Floats = np.diff(self.time)
        self.moved: Floats = self._apart(1) * self.same

    @classmethod
    def in_order(cls, rows: pa.Table, group: Indexes) -> "Paths":
        """By time, unless the file's own order makes a shorter path: the clock then restarts between sessions."""
        as_written = cls(rows, group, by_time=False)
        if not (backwards := np.sum(as_written.same & (as_written.waited < 0))):
            return as_written
        by_time = cls(rows, group)
        restarts = backwards < 0.05 * len(rows) and as_written.moved.sum() < 0.8 * by_time.moved.sum()
        return as_written if restarts else by_time

    @cached_property
    def step(self) -> float:
        """The mean length of one."""
        return float(self.moved.sum() / max(self.same.sum(), 1))

    @cached_property
    def wait(self) -> float:
        """The usual time between rows."""
        waits = self.waited[self.same & (self.waited > 0)]
        return float(np.median(waits)) if len(waits) else 0.0

    @cached_property
    def span(self) -> float:
        """The time that the longest path takes."""
        return float(np.bincount(self.group[1:], self.waited.clip(0) * self.same).max(initial=0))

    @property
    def at_once(self) -> float:
        """The share of steps that take no time."""
        return float(np.sum((self.moved > 0) & (self.waited == 0)) / max(self.same.sum(), 1))

    @cached_property
    def directness(self) -> float:
        """1 if the next row is always the nearest of those that follow, and near 0 if rows jump to and fro."""
        nearest = np.where(self.same, self.moved, 0)
        for lag in range(2, min(_MOST_TAKING_TURNS, len(self.time) - 1) + 1):
            within = self.group[lag:] == self.group[:-lag]
            nearest[: 1 - lag] = np.minimum(nearest[: 1 - lag], np.where(within, self._apart(lag), np.inf))
        return float(nearest.sum() / self.moved.sum()) if self.moved.any() else 1.0

    @property
    def takes_turns(self) -> bool:
        """Whether every n-th row makes a path of its own, far from the rows between."""
        lags = range(1, min(2 * _MOST_TAKING_TURNS, len(self.time) // 3) + 1)
        apart = {lag: np.median(self._apart(lag)) for lag in lags}
        return any(5 * apart[lag] < apart[1] and apart[2 * lag] > 1.3 * apart[lag] for lag in lags[1 : len(lags) // 2])

    @cached_property
    def is_smooth(self) -> bool:
        """Whether a step mostly goes on in the direction of the one before."""
        way, lengths = np.diff(self.position, axis=0), self.moved[1:] * self.moved[:-1]
        turns = np.einsum("ij,ij->i", way[1:], way[:-1])[lengths > 0] / lengths[lengths > 0]
        return bool(len(turns) and np.median(turns) > 0.9)

    @cached_property
    def scatter(self) -> float:
        """A usual step over the usual distance between any two of a group's rows: about 1 for unrelated points."""
        shuffled = np.lexsort((np.random.default_rng(0).random(len(self.time)), self.group))
        apart = np.linalg.norm(np.diff(self.position[shuffled], axis=0), axis=1)[self.same]
        return float(np.median(self.moved[self.same]) / apart.mean()) if apart.any() else 0.0

    @property
    def is_movement(self) -> bool:
        """Rows come steadily for most of the time, and each lies near the one before."""
        waits = self.waited[self.same].clip(0)
        return len(waits) >= 10 and waits[waits <= 3 * self.wait].sum() > 0.6 * waits.sum() and self.scatter < 0.4

    @property
    def is_steady(self) -> bool:
        """Rows come by a clock. Of events that come at random, a third of the waits would be so near the usual."""
        waits = self.waited[self.same & (self.waited > 0)]
        return len(waits) >= 10 and float(np.mean(np.abs(waits - self.wait) <= self.wait / 2)) > _ON_THE_BEAT

    def _apart(self, lag: int) -> Floats:
        way = self.position[lag:] - self.position[:-lag]
        return np.asarray(np.sqrt(np.einsum("ij,ij->i", way, way)))


def unmarked_breaks(waited: Floats, moved: Floats, longest_step: float | None) -> Flags:
    """Gaps, and steps far longer than both the usual speed and the steps around them allow. Time is in seconds."""
    if not (timed := (waited > 0) & (moved > 0)).any():
        return np.zeros(len(moved), bool)
    usual_wait, speeds = _middle(np.sort(waited[timed])), np.sort(moved[timed] / waited[timed])
    # Many logs write nothing while a player stands still, so a gap counts only if they end up elsewhere.
    speed = _middle(speeds[speeds >= 0.1 * speeds[len(speeds) * 9 // 10]])  # a camper's fidgeting is not running
    gap = (waited > max(_LONGEST_GAP, 10 * usual_wait)) & (moved > 3 * speed * usual_wait)
    if longest_step:
        return np.asarray(gap | (moved > longest_step))
    around = np.maximum(np.append(moved[1:], 0), np.append(0, moved[:-1]))
    allowed = speed * (0.5 + 2.5 * waited.clip(0))
    return np.asarray(gap | ((moved > allowed) & ((moved > 3 * around) | (moved > 5 * allowed))))


def _middle(ordered: Floats) -> float:
    """The median, at a tenth of NumPy's cost for a short track."""
    return float(ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2
