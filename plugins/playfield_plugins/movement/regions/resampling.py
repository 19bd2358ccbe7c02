"""Fitting regions again on parts of the play, and comparing partitions."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from playfield import Factorizer, Features
from playfield_plugins.movement.regions.layout import Layout
from playfield_plugins.movement.waypoints.similarities import similarity
from playfield_plugins.numerics.arrays import Floats, Indexes, random_stream
from playfield_plugins.numerics.graphs import Graph, Labels, graph_of, modularity

_BLOCK_SECONDS = 30  # play is split in blocks, since one move depends on the last


class Resampler:
    def __init__(self, features: Features) -> None:
        self._features, self.layout = features, Layout.of(features)
        visits = features.bulk["visits"]
        self._waypoint, self._moved = visits["waypoint"].to_numpy(), np.asarray(visits["moved"])
        self.clock: Floats = np.cumsum(visits["seconds"].to_numpy())

    def counts(self, chosen: Any) -> Graph:
        """The moves that lead to the chosen visits."""
        arrivals = np.flatnonzero(self._moved & chosen)
        return graph_of(self._waypoint[arrivals - 1], self._waypoint[arrivals], 1, len(self.layout.seconds))

    def halves(self, splits: int, seed: int) -> Iterator[tuple[Graph, Graph]]:
        random, moves = random_stream(seed, "halves"), np.cumsum(self._moved)
        blocks = np.unique(self.clock // min(_BLOCK_SECONDS, self.clock[-1] / 8), return_inverse=True)[1]
        for _ in range(splits if moves[-1] > 1 else 0):
            in_first = (random.permutation(blocks[-1] + 1) % 2 == 0)[blocks]
            first, second = self.counts(in_first), self.counts(~in_first)
            if first.nnz and second.nnz:
                yield first, second

    def features(self, counts: Graph) -> Features:
        kind = self._features.values["similarity"]
        return replace(self._features, matrix=similarity(kind, counts, self.layout.positions), arrays={"graph": counts})

    def labels(self, factorizer: Factorizer, features: Any) -> Labels:
        return self.layout.regions(factorizer.fit(features))[0]

    def scores(self, halves: tuple[Graph, Graph], labels: list[Labels]) -> tuple[float, float]:
        """Modularity on the other half, and agreement, of the regions that were fitted on each half."""
        held_out = (modularity(halves[1], labels[0]) + modularity(halves[0], labels[1])) / 2
        return held_out, agreement(labels[0], labels[1], self.layout.seconds)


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
