"""Fitting regions again from scratch, and comparing partitions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.optimize import linear_sum_assignment

from playfield import Factorizer, Features
from playfield_plugins.movement.regions.layout import Layout
from playfield_plugins.movement.waypoints.similarities import Similarities
from playfield_plugins.movement.waypoints.ticks import TICK, Ticks
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes, random_stream
from playfield_plugins.numerics.centres import nearest
from playfield_plugins.numerics.graphs import Graph, Labels, between_clusters, modularity
from playfield_plugins.numerics.rows import positions_in

_BLOCK_SECONDS = 30  # play is split in blocks, since one move depends on the last
_MOST_STARTS = 6  # more change a fit far less than other play does
_LEAST_RECORDINGS = 4  # from so many on, if they are of like length, each goes whole into one half


@dataclass(frozen=True)
class Refit:
    """Half of the play or all of it, as another study would see it: with waypoints and a seed of its own."""

    features: Features
    layout: Layout
    unseen: Graph
    """The moves between these waypoints of the play that was left out."""
    of_ticks: Labels
    """The nearest of these waypoints to each tick of all the play."""
    seed: int

    def regions(self, factorizer: Factorizer) -> Labels:
        changes = {"seed": self.seed, "k": min(factorizer.params.k, len(self.layout.seconds))}
        if starts := getattr(factorizer.params, "starts", None):
            changes["starts"] = min(starts, _MOST_STARTS)
        return self.layout.regions(factorizer.with_params(**changes).fit(self.features))[0]


@dataclass(frozen=True)
class Repeats:
    """What independent fits found. The figures are means."""

    agreement: float
    """With the study's regions: midway between that of the halves, which stand for other matches, and other seeds."""
    held_out_modularity: float
    crossings: float
    """The share of the unseen moves that cross a border."""
    regions: Sequence[Labels]
    """For each fit, the region of each tick."""


class Resampler:
    """For each split, three independent fits: to each half, and to all the play under another seed."""

    def __init__(self, features: Features, splits: int, seed: int) -> None:
        self._size, self._kind = len(features.rows), features.values["similarity"]
        self.ticks = Ticks.of(features.bulk["ticks"])
        self.waypoint = nearest(self.ticks.position, positions_in(features.rows))
        """Of each tick."""
        self.halves, self._wholes = list[Refit](), list[Refit]()
        self._random, of_all = random_stream(seed, "halves"), Similarities(self._kind, self.ticks)
        for first in _splits(features.bulk["ticks"], splits, self._random):
            one, other, whole = self._refit(first), self._refit(~first), self._refit(np.ones_like(first), of_all)
            if one and other and whole:
                self.halves += [one, other]
                self._wholes.append(whole)

    def repeats(self, factorizer: Factorizer, labels: Labels) -> Repeats | None:
        """`labels` are the study's own regions of its waypoints. None if the play could not be split."""
        if not self.halves:
            return None
        fits = [(refit, refit.regions(factorizer)) for refit in (*self.halves, *self._wholes)]
        regions, each = [found[refit.of_ticks] for refit, found in fits], np.ones(len(self.ticks))
        agreed = [agreement(labels[self.waypoint], own, each) for own in regions]
        of_halves, of_wholes = np.mean(agreed[: len(self.halves)]), np.mean(agreed[len(self.halves) :])
        unseen = [(half.unseen, found) for half, found in fits[: len(self.halves)]]
        held_out = [modularity(moves, found) for moves, found in unseen]
        inside = [between_clusters(moves, found).trace() / (moves.sum() or 1) for moves, found in unseen]
        return Repeats(float(of_halves + of_wholes) / 2, float(np.mean(held_out)), 1 - float(np.mean(inside)), regions)

    def _refit(self, chosen: Flags, similarities: Similarities | None = None) -> Refit | None:
        own, other, seed = self.ticks.only(chosen), self.ticks.only(~chosen), int(self._random.integers(2**31))
        positions = own.centres(self._size, seed, rough=True)
        size, waypoint = len(positions), nearest(self.ticks.position, positions)
        counts = own.moves(waypoint[chosen], size)
        if not counts.nnz:
            return None
        seconds = TICK * np.bincount(waypoint[chosen], minlength=size).astype(float)
        rows = pa.table({"waypoint": np.arange(size), **dict(zip("xyz", positions.T, strict=True)), "seconds": seconds})
        matrix = (similarities or Similarities(self._kind, own, once=True)).between(positions, counts)
        features = Features(matrix=matrix, rows=rows, columns=rows.select(["waypoint"]))
        layout = Layout(positions, seconds, counts, teleports=counts * 0, similarity=self._kind)
        return Refit(features, layout, other.moves(waypoint[~chosen], size), waypoint, seed)


def halves_on_common_waypoints(features: Features, seed: int) -> tuple[Features, Features] | None:
    ticks, positions = Ticks.of(features.bulk["ticks"]), Layout.of(features).positions
    first = next(_splits(features.bulk["ticks"], 1, random_stream(seed, "halves")), None)
    if first is None:
        return None
    halves = []
    for own in (ticks.only(first), ticks.only(~first)):
        counts = own.moves(nearest(own.position, positions), len(positions))
        if not counts.nnz:
            return None
        matrix = Similarities(features.values["similarity"], own).between(positions, counts)
        halves.append(replace(features, matrix=matrix, arrays={"graph": counts}))
    return halves[0], halves[1]


def _splits(ticks: pa.Table, count: int, random: np.random.Generator) -> Iterator[Flags]:
    """Which ticks are in the first half."""
    if len(ticks) < 16:
        return
    blocks = pc.dictionary_encode(ticks["recording"].cast(pa.string()).combine_chunks()).indices.to_numpy()
    lengths = np.bincount(blocks)
    if len(lengths) < _LEAST_RECORDINGS or lengths.max() > len(ticks) / 3:
        blocks = np.arange(len(ticks)) // min(round(_BLOCK_SECONDS / TICK), len(ticks) // 8)
    for _ in range(count):
        yield (random.permutation(blocks.max() + 1) % 2 == 0)[blocks]


def overlap(first: Labels, second: Labels, weights: Floats) -> Floats:
    table = np.zeros((first.max() + 1, second.max() + 1))
    np.add.at(table, (first, second), weights)
    return table


def agreement(first: Labels, second: Labels, weights: Floats) -> float:
    """The adjusted Rand index over samples, for so many samples that drawing one twice does not matter."""
    shares = overlap(first, second, weights) / weights.sum()
    both, one, other = np.sum(shares**2), np.sum(shares.sum(axis=1) ** 2), np.sum(shares.sum(axis=0) ** 2)
    room = (one + other) / 2 - one * other
    return float((both - one * other) / room) if room > 1e-12 else 1.0


def renamed_like(labels: Labels, model: Labels, weights: Floats, first_new: int = 0) -> Indexes:
    """Each region takes the number of the model's region that it overlaps most; any left over get new numbers."""
    numbers, compact = np.unique(model, return_inverse=True)
    own, theirs = linear_sum_assignment(-overlap(labels, compact, weights + 1e-9))
    names = np.full(labels.max() + 1, -1)
    names[own] = numbers[theirs]
    names[names < 0] = max(numbers[-1] + 1, first_new) + np.arange(np.sum(names < 0))
    return np.asarray(names[labels])
