"""Measures of whether rows, grouped in some way, form the paths of single players."""

from functools import cached_property

import numpy as np
import pyarrow as pa

from playfield_plugins.formats.positions.rows import groups, positions
from playfield_plugins.formats.tracks import step_lengths
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes, squared_lengths

TRACK_KEYS = ("file", "recording", "map", "player", "segment", "round")
FEWEST_STEPS = 10  # to judge paths by
MOST_SCATTER = 0.4  # of real movement; see Paths.scatter
LONG_STRIDE = 0.95  # a quantile of the steps
ORDINARY = 3  # a step or a wait is ordinary within this factor of the usual one

_MOST_RESTARTS = 0.05  # of the rows; a clock that runs backwards more often is just unsorted
_CLEARLY_SHORTER = 0.8  # a path as written, beside the same rows by time
_MOST_TAKING_TURNS = 24  # players
_FEWEST_TURNS = 3  # that each must have had
_OWN_ROWS_NEARER = 5  # times as near as other players' rows
_MOVING_ON = 1.3  # times as far after two turns as after one
_STRAIGHT_ON = 0.9  # the cosine of a turn of 25 degrees
_MOSTLY_STEADY = 0.6  # of the time, that is spent in ordinary waits
_ON_THE_BEAT = 0.7  # of the waits; of events that come at random, a third would be so near the usual


class Paths:
    """Each group's rows in order of time, or as they were written.

    `same`, `waited` and `moved` have an entry for each step from one row to the next.
    """

    def __init__(self, rows: pa.Table, group: Indexes, by_time: bool = True) -> None:
        time = rows["time"].to_numpy()
        self.order: Indexes = np.lexsort((time, group)) if by_time else np.argsort(group, kind="stable")
        self.group = group
        self.time = time
        self.position = positions(rows)
        self.is_reordered = bool((self.order[1:] < self.order[:-1]).any())
        if self.is_reordered:
            self.group = group[self.order]
            self.time = time[self.order]
            self.position = self.position.take(self.order, axis=0)
        self.position[~np.isfinite(self.position)] = 0
        self.same: Flags = np.diff(self.group) == 0
        """Whether the step is within one group."""
        self.waited: Floats = np.diff(self.time)
        self.moved: Floats = self._apart(1) * self.same

    @classmethod
    def in_order(cls, rows: pa.Table, group: Indexes) -> "Paths":
        """By time, unless the file's own order makes a shorter path: the clock then restarts between sessions."""
        as_written = cls(rows, group, by_time=False)
        backwards = as_written.runs_backwards.sum()
        if not backwards:
            return as_written
        by_time = cls(rows, group)
        is_seldom = backwards < _MOST_RESTARTS * len(rows)
        is_shorter = as_written.moved.sum() < _CLEARLY_SHORTER * by_time.moved.sum()
        return as_written if is_seldom and is_shorter else by_time

    @classmethod
    def of_tracks(cls, rows: pa.Table) -> "Paths":
        return cls.in_order(rows, groups(rows, TRACK_KEYS))

    @cached_property
    def steps(self) -> int:
        """How many lie within groups."""
        return int(self.same.sum())

    @property
    def runs_backwards(self) -> Flags:
        return self.same & (self.waited < 0)

    @cached_property
    def step(self) -> float:
        """The mean length of one."""
        return float(self.moved.sum() / max(self.steps, 1))

    @property
    def stride(self) -> float:
        """The usual length of a step that goes anywhere. There must be one."""
        return float(np.median(self.moved[self.moved > 0]))

    @cached_property
    def wait(self) -> float:
        """The usual time between rows."""
        waits = self._waits
        return float(np.median(waits)) if len(waits) else 0.0

    @cached_property
    def span(self) -> float:
        """The time that the longest path takes."""
        durations = np.bincount(self.group[1:], self.waited.clip(0) * self.same)
        return float(durations.max(initial=0))

    @property
    def at_once(self) -> float:
        """The share of steps that take no time."""
        is_instant = (self.moved > 0) & (self.waited == 0)
        return float(is_instant.sum() / max(self.steps, 1))

    @cached_property
    def directness(self) -> float:
        """1 if the next row is always the nearest of those that follow, and near 0 if rows jump to and fro."""
        if not self.moved.any():
            return 1.0
        nearest = np.where(self.same, self.moved, 0)
        longest_lag = min(_MOST_TAKING_TURNS, len(self.time) - 1)
        for lag in range(2, longest_lag + 1):
            is_within = self.group[lag:] == self.group[:-lag]
            apart = np.where(is_within, self._apart(lag), np.inf)
            nearest[: len(apart)] = np.minimum(nearest[: len(apart)], apart)
        return float(nearest.sum() / self.moved.sum())

    @property
    def takes_turns(self) -> bool:
        """Whether every n-th row makes a path of its own, far from the rows between."""
        longest_lag = min(2 * _MOST_TAKING_TURNS, len(self.time) // _FEWEST_TURNS)
        apart = {lag: np.median(self._apart(lag)) for lag in range(1, longest_lag + 1)}
        for players in range(2, longest_lag // 2 + 1):
            is_near = _OWN_ROWS_NEARER * apart[players] < apart[1]
            moves_on = apart[2 * players] > _MOVING_ON * apart[players]
            if is_near and moves_on:
                return True
        return False

    @cached_property
    def is_smooth(self) -> bool:
        """Whether a step mostly goes on in the direction of the one before."""
        way = np.diff(self.position, axis=0)
        products = np.einsum("ij,ij->i", way[1:], way[:-1])
        lengths = self.moved[1:] * self.moved[:-1]
        cosines = products[lengths > 0] / lengths[lengths > 0]
        return bool(len(cosines) and np.median(cosines) > _STRAIGHT_ON)

    @cached_property
    def scatter(self) -> float:
        """A usual step over the usual distance between any two of a group's rows: about 1 for unrelated points."""
        draws = np.random.default_rng(0).random(len(self.time))
        shuffled = np.lexsort((draws, self.group))
        apart = step_lengths(self.position[shuffled])[self.same]
        if not apart.any():
            return 0.0
        return float(np.median(self.moved[self.same]) / apart.mean())

    @property
    def is_movement(self) -> bool:
        """Rows come steadily for most of the time, and each lies near the one before."""
        if self.steps < FEWEST_STEPS:
            return False
        waits = self.waited[self.same].clip(0)
        steady_time = waits[waits <= ORDINARY * self.wait].sum()
        return bool(steady_time > _MOSTLY_STEADY * waits.sum()) and self.scatter < MOST_SCATTER

    @property
    def is_steady(self) -> bool:
        """Rows come by a clock."""
        waits = self._waits
        is_on_the_beat = np.abs(waits - self.wait) <= self.wait / 2
        return len(waits) >= FEWEST_STEPS and bool(is_on_the_beat.mean() > _ON_THE_BEAT)

    @property
    def _waits(self) -> Floats:
        return self.waited[self.same & (self.waited > 0)]

    def _apart(self, lag: int) -> Floats:
        """How far each row is from the one so many rows on."""
        return np.sqrt(squared_lengths(self.position[lag:] - self.position[:-lag]))
