"""Over what width a stretch of border is crossed, beside the width that open ground would give."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from playfield import Features, claims
from playfield_plugins.movement.stretches import totals
from playfield_plugins.movement.waypoints.diffusion import STRETCH, typical_gap
from playfield_plugins.movement.waypoints.ticks import Ticks
from playfield_plugins.movement.waypoints.units import in_order_of_appearance
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes
from playfield_plugins.numerics.centres import nearest
from playfield_plugins.numerics.graphs import Graph, Labels, graph_of
from playfield_plugins.numerics.rows import positions_in

_LEAST_NARROWING = 0.2  # open ground may seem a little narrow, where players cut its corners
_LEAST_PASSES = 10
_RESAMPLES = 399
_PASS_SECONDS = 5  # crossings closer in time are one pass, and say nothing about each other
_MOST_CROSSINGS = 600  # that are measured, since each is set against each
_STRAIGHT_LINES = 400
_HALVINGS = 7  # find a crossing to within a hundredth of its line


@dataclass(frozen=True)
class _Pairs:
    """For each two passes: how many pairs of their crossings are related, and how many others lie within a gap."""

    crossings: Floats
    """Of each pass."""
    related: Graph
    close: Graph

    @classmethod
    def of(cls, points: Floats, passes: Indexes, are_related: Flags, gap: float) -> "_Pairs":
        size = int(passes.max()) + 1
        are_close = (cdist(points, points) < gap) & ~are_related

        def by_pass(pairs: Flags) -> Graph:
            first, second = np.nonzero(pairs)
            return graph_of(passes[first], passes[second], 1, size)

        return cls(totals(passes, None), by_pass(are_related), by_pass(are_close))

    def width(self, weights: Floats) -> float:
        """One over the chance that two crossings are close. Unlike their extent, it does not grow with the play."""
        unrelated = (weights @ self.crossings) ** 2 - weights @ (self.related @ weights)
        return float(unrelated or 1) / float(weights @ (self.close @ weights) or 1)


class Widths(NamedTuple):
    as_played: _Pairs
    in_the_open: _Pairs

    @property
    def is_open(self) -> bool:
        return self._ratio(np.ones(len(self.as_played.crossings))) > 1 - _LEAST_NARROWING

    def narrowing(self, tries: int, seed: int) -> claims.Claim:
        """A width's error is in proportion to it, so its logarithm is tested."""
        (log,) = claims.estimate(
            lambda weights: np.log(self._ratio(weights)),
            np.arange(len(self.as_played.crossings)),
            noun="passage",
            below=0,
            resamples=_RESAMPLES,
            tries=tries,
            seed=seed,
        )
        effect, low, high = (1 - np.exp([log.effect, log.high, log.low])).tolist()
        return replace(log, value=effect, effect=effect, low=low, high=high, least=_LEAST_NARROWING)

    def _ratio(self, weights: Floats) -> float:
        return self.as_played.width(weights) / self.in_the_open.width(weights)


class Gauge:
    def __init__(self, features: Features, labels: Labels) -> None:
        self._labels = labels
        self._ticks = Ticks.of(features.bulk["ticks"])
        self._recording = in_order_of_appearance(features.bulk["ticks"]["recording"])
        self._time = features.bulk["ticks"]["time"].to_numpy()
        self._waypoints = positions_in(features.rows)
        self._region = labels[nearest(self._ticks.position, self._waypoints)]
        self._by_region = np.argsort(self._region, kind="stable")
        self._gap = typical_gap(self._waypoints * STRETCH)
        departures = self._ticks.departures(1)
        self._crossings = departures[self._region[departures] != self._region[departures + 1]]

    def crossings(self, *between: int) -> Indexes:
        """The ticks before each crossing into or out of one region, or from either of two to the other."""
        found = self._crossings
        for label in between:
            found = found[(self._region[found] == label) | (self._region[found + 1] == label)]
        return np.asarray(found)

    def widths(self, crossings: Indexes, label: int, random: np.random.Generator) -> Widths | None:
        """Of some of a region's crossings. None if they are too few to tell."""
        some = crossings[:: len(crossings) // _MOST_CROSSINGS + 1]
        if len(some) < _LEAST_PASSES:
            return None
        passes = claims.numbered(self._recording[some], self._time[some] // _PASS_SECONDS)
        if passes.max() + 1 < _LEAST_PASSES:
            return None

        leaves = self._region[some] == label
        inside = np.where(leaves, some, some + 1)
        outside = np.where(leaves, some + 1, some)
        real = self._where_crossed(inside, outside, label)
        straight = self._where_crossed(self._anywhere_like(inside, random), self._anywhere_like(outside, random), label)
        as_played = _Pairs.of(real, passes, self._are_related(some), self._gap)
        # The lines are dealt to the passes, so that their own luck is resampled too.
        dealt = np.linspace(0, passes.max(), _STRAIGHT_LINES).round().astype(np.intp)
        in_the_open = _Pairs.of(straight, dealt, np.eye(_STRAIGHT_LINES, dtype=bool), self._gap)
        return Widths(as_played, in_the_open) if as_played.close.nnz and in_the_open.close.nnz else None

    def _are_related(self, ticks: Indexes) -> Flags:
        """For each pair. Those who cross together, as a squad does, are related."""
        time = self._time[ticks]
        recording = self._recording[ticks]
        return np.asarray((np.abs(time - time[:, None]) <= _PASS_SECONDS) & (recording == recording[:, None]))

    def _anywhere_like(self, ticks: Indexes, random: np.random.Generator) -> Indexes:
        """Random ticks, in the regions of random ones among these."""
        wanted = self._region[random.choice(ticks, _STRAIGHT_LINES)]
        sizes = np.bincount(self._region)
        firsts = np.cumsum(sizes) - sizes
        nth = random.integers(sizes[wanted])
        return np.asarray(self._by_region[firsts[wanted] + nth])

    def _where_crossed(self, from_ticks: Indexes, to_ticks: Indexes, label: int) -> Floats:
        """Where each straight line leaves the region, by bisection."""
        inside = self._ticks.position[from_ticks]
        outside = self._ticks.position[to_ticks]
        for _ in range(_HALVINGS):
            middle = (inside + outside) / 2
            is_inside = self._labels[nearest(middle, self._waypoints)] == label
            inside[is_inside] = middle[is_inside]
            outside[~is_inside] = middle[~is_inside]
        return np.asarray(inside * STRETCH)
