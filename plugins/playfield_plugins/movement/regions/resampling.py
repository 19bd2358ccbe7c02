"""Fitting regions again on halves of the play, and comparing partitions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.optimize import linear_sum_assignment

from playfield import Factorizer, Features
from playfield_plugins.movement.regions.layout import Layout
from playfield_plugins.movement.waypoints.similarities import similarity
from playfield_plugins.movement.waypoints.ticks import TICK, Ticks
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes, random_stream
from playfield_plugins.numerics.centres import fit_centres, nearest
from playfield_plugins.numerics.graphs import Graph, Labels, between_clusters, modularity
from playfield_plugins.numerics.rows import positions_in

_BLOCK_SECONDS = 30  # play is split in blocks, since one move depends on the last
_POINTS_PER_WAYPOINT = 10  # are enough to place them
_LEAST_RECORDINGS = 4  # from so many on, if they are of like length, each goes whole into one half


@dataclass(frozen=True)
class Half:
    """Half of the play, as a study of nothing else would see it: with waypoints of its own."""

    features: Features
    layout: Layout
    unseen: Graph
    """The other half's moves between these waypoints."""
    of_ticks: Labels
    """The nearest of these waypoints to each tick of all the play."""
    seed: int

    def regions(self, factorizer: Factorizer) -> Labels:
        own = factorizer.with_params(seed=self.seed, k=min(factorizer.params.k, len(self.layout.seconds)))
        return self.layout.regions(own.fit(self.features))[0]


@dataclass(frozen=True)
class Repeats:
    """What independent fits found. The figures are means over all of them."""

    agreement: float
    """With the regions of all the play. Two halves agree less with each other than two whole matches do."""
    held_out_modularity: float
    crossings: float
    """The share of the unseen moves that cross a border."""
    regions: Sequence[Labels]
    """For each fit, the region of each tick."""


class Resampler:
    """Fits to halves of the play, each with its own waypoints and seed."""

    def __init__(self, features: Features, splits: int, seed: int) -> None:
        self._features, self.ticks = features, Ticks.of(features.bulk["ticks"])
        self.waypoint = nearest(self.ticks.position, positions_in(features.rows))
        """Of each tick."""
        random = random_stream(seed, "halves")
        pairs = [
            (self._half(first, int(random.integers(2**31))), self._half(~first, int(random.integers(2**31))))
            for first in _splits(features.bulk["ticks"], splits, random)
        ]
        self.halves = [half for one, other in pairs if one and other for half in (one, other)]

    def repeats(self, factorizer: Factorizer, whole: Labels) -> Repeats | None:
        """`whole` is each waypoint's region in the fit to all the play. None if the play could not be split."""
        if not self.halves:
            return None
        fits = [(half, half.regions(factorizer)) for half in self.halves]
        regions, each = [labels[half.of_ticks] for half, labels in fits], np.ones(len(self.ticks))
        agreed = [agreement(whole[self.waypoint], own, each) for own in regions]
        held_out = [modularity(half.unseen, labels) for half, labels in fits]
        inside = [between_clusters(half.unseen, labels).trace() / (half.unseen.sum() or 1) for half, labels in fits]
        return Repeats(float(np.mean(agreed)), float(np.mean(held_out)), 1 - float(np.mean(inside)), regions)

    def _half(self, chosen: Flags, seed: int) -> Half | None:
        own, other = self.ticks.only(chosen), self.ticks.only(~chosen)
        wanted = len(self._features.rows)
        some = np.ascontiguousarray(own.position[:: max(len(own) // (_POINTS_PER_WAYPOINT * wanted), 1)])
        positions = fit_centres(some, np.ones(len(some)), wanted, seed, trials=1)
        size, waypoint = len(positions), nearest(self.ticks.position, positions)
        counts, seconds = (
            own.moves(waypoint[chosen], size),
            TICK * np.bincount(waypoint[chosen], minlength=size).astype(float),
        )
        if not counts.nnz:
            return None
        rows = pa.table({"waypoint": np.arange(size), **dict(zip("xyz", positions.T, strict=True)), "seconds": seconds})
        matrix = similarity(self._features.values["similarity"], counts, positions, own)
        features = Features(matrix=matrix, rows=rows, columns=rows.select(["waypoint"]))
        layout = Layout(positions, seconds, counts, teleports=counts * 0)
        return Half(features, layout, other.moves(waypoint[~chosen], size), waypoint, seed)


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
        matrix = similarity(features.values["similarity"], counts, positions, own)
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
