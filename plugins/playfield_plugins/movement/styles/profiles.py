"""A player on the common regions, and the distance between two."""

from dataclasses import dataclass

import numpy as np

from playfield_plugins.movement.styles.subjects import TICK, Subject
from playfield_plugins.movement.waypoints.motion import runs
from playfield_plugins.numerics.arrays import Floats
from playfield_plugins.numerics.graphs import Labels

_BLOCK_SECONDS, _LEAST_BLOCKS, _MOST_BLOCKS = 40, 6, 400
_LEAST_STAY = 1.0  # seconds; a shorter one only brushes a border
_LEAST_EXITS = 8
_DRAWS = 4999


@dataclass(frozen=True)
class Profile:
    k: int
    blocks: Floats
    """For each stretch of play: the ticks in each region, then the moves from each region to each."""

    @classmethod
    def of(cls, subject: Subject, labels: Labels) -> "Profile":
        k, region = int(labels.max()) + 1, labels[subject.waypoint]
        count = int(np.clip(len(region) * TICK // _BLOCK_SECONDS, _LEAST_BLOCKS, _MOST_BLOCKS))
        block, stay = np.arange(len(region)) * count // len(region), runs(region, subject.continues)
        settled, walk = np.flatnonzero(np.bincount(stay)[stay] * TICK >= _LEAST_STAY), np.cumsum(~subject.continues)
        before, after = settled[:-1], settled[1:]
        moves = (region[before] != region[after]) & (walk[before] == walk[after])
        blocks = np.zeros((count, k + k * k))
        np.add.at(blocks, (block, region), 1)
        np.add.at(blocks, (block[after[moves]], k + k * region[before[moves]] + region[after[moves]]), 1)
        return cls(k, blocks)

    @property
    def shares(self) -> Floats:
        return np.asarray(self.blocks[:, : self.k].sum(axis=0) / self.blocks[:, : self.k].sum())

    @property
    def moves(self) -> Floats:
        return np.asarray(self.blocks[:, self.k :].sum(axis=0).reshape(self.k, self.k))

    def predictability(self) -> float | None:
        """How often the next region is the usual one. Each move is guessed from the others, so few do not flatter."""
        if self.moves.sum() < _LEAST_EXITS:
            return None
        right = 0.0
        for source, target in zip(*np.nonzero(self.moves), strict=True):
            others = np.delete(self.moves[source] - np.eye(self.k)[target], source)
            if self.moves[source, target] - 1 == others.max():
                right += self.moves[source, target] / np.sum(others == others.max())
        return right / float(self.moves.sum())

    def own_variation(self, random: np.random.Generator) -> float:
        """The usual distance between two halves of this play."""
        return float(np.median(_split_distances(self.blocks, len(self.blocks) // 2, self.k, 199, random)))


def distance(first: Floats, second: Floats, k: int) -> Floats:
    """From 0 to 1: the mean of how far the time shares differ, and how far the rates of each move do."""
    first, second = (totals / totals[..., :k].sum(axis=-1, keepdims=True) for totals in (first, second))
    apart, together = np.abs(first - second), first + second
    return np.asarray(
        apart[..., :k].sum(axis=-1) / 4 + apart[..., k:].sum(axis=-1) / together[..., k:].sum(axis=-1).clip(1e-12) / 2
    )


def compare(first: Profile, second: Profile, random: np.random.Generator) -> tuple[float, float, float]:
    """The distance; what it would usually be for one player with this much play; and the chance of one as large."""
    found = float(distance(first.blocks.sum(axis=0), second.blocks.sum(axis=0), first.k))
    by_chance = _split_distances(np.vstack([first.blocks, second.blocks]), len(first.blocks), first.k, _DRAWS, random)
    return found, float(np.median(by_chance)), (np.sum(by_chance >= found - 1e-12) + 1) / (_DRAWS + 1)


def _split_distances(blocks: Floats, size: int, k: int, draws: int, random: np.random.Generator) -> Floats:
    blocks = blocks[:, (np.arange(blocks.shape[1]) < k) | blocks.any(axis=0)]
    some = random.permuted(np.tile(np.arange(len(blocks)) < size, (draws, 1)), axis=1).astype(float) @ blocks
    return distance(some, blocks.sum(axis=0) - some, k)
