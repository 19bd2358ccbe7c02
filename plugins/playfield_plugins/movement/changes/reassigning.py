"""The test of a change: would giving whole recordings to the other side often show as large a one, anywhere?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
from scipy.special import stdtr

from playfield_plugins.numerics.arrays import Flags, Floats, Indexes, random_stream

_DRAWS, _DRAWS_AT_ONCE = 4000, 250
_LEAST_NOISE = 0.05  # of a Poisson count's; or small counts that tie by luck would outshine any real change
_POWER = 0.84  # standard errors to spare, so that four repeats in five would pass


@dataclass(frozen=True)
class Family:
    """Places of one kind, such as regions. The more there are, the more a change at one of them must stand out."""

    counts: Floats
    """For each unit and place."""
    overlap: int = 1
    """How many of the places count the same play."""

    @property
    def tries(self) -> float:
        return max(float(self.counts.any(axis=0).sum()) / self.overlap, 1)


@dataclass(frozen=True)
class Reassignment:
    """Rates per second of play, compared between the units before and `after`."""

    seconds: Floats
    after: Flags
    by_chance: Floats
    """For each reassignment, the lowest score of any place. In order."""

    @classmethod
    def of(
        cls, families: Sequence[Family], seconds: Floats, after: Flags, recording: Indexes, seed: int
    ) -> "Reassignment":
        # In an order that the play decides, not the files' names or places.
        order = np.lexsort([*families[0].counts.T, seconds, after])
        sides = _reassignments(after[order], recording[order], seed)[:, np.argsort(order)]
        lowest = np.full(len(sides), np.inf)
        for family, start in product(families, range(0, len(sides), _DRAWS_AT_ONCE)):
            some = slice(start, start + _DRAWS_AT_ONCE)
            largest = _t_values(_explained(family.counts, seconds, sides[some]).max(axis=1, initial=0), len(seconds))
            lowest[some] = np.minimum(lowest[some], _score(largest, len(seconds), family.tries))
        return cls(seconds, after, np.sort(lowest))

    def strengths(self, family: Family) -> Floats:
        """Each place's change, in standard errors."""
        return _t_values(_explained(family.counts, self.seconds, self.after[None])[0], len(self.seconds))

    def p_values(self, family: Family) -> Floats:
        """They allow for all the places of all the families."""
        scores = _score(self.strengths(family), len(self.seconds), family.tries)
        return np.asarray(np.searchsorted(self.by_chance, scores * (1 + 1e-6), "right").clip(1) / len(self.by_chance))

    def times_the_units(self, family: Family, place: int, level: float) -> float:
        """How many times as many units would probably show this place's change, if it is real; infinite past 20."""
        bar, strength = self.by_chance[int(level * len(self.by_chance))], self.strengths(family)[place]
        for times in 1.1 ** np.arange(1, 32):
            if _score(max(strength * math.sqrt(times) - _POWER, 0), len(self.seconds) * times, family.tries) < bar:
                return float(times)
        return math.inf


def least_p_value(before: int, after: int, both: int) -> float:
    """With so many recordings on one side, the other, or both. A mirrored assignment is as extreme as the real one."""
    return (1 + (before == after)) / (math.comb(before + after, after) << both)


def _reassignments(after: Flags, recording: Indexes, seed: int) -> Flags:
    """All, or a sample with the real one first. A recording that is on both sides has its two parts swapped."""
    _, first, index, parts = np.unique(recording, return_index=True, return_inverse=True, return_counts=True)
    whole, split = np.flatnonzero(parts[index] == 1), np.flatnonzero(parts[index] > 1)
    pair = np.unique(first[index[split]], return_inverse=True)[1]
    pairs, taken = len(split) // 2, int(after[whole].sum())
    if math.comb(len(whole), taken) << pairs <= _DRAWS:
        ways = list(product(combinations(range(len(whole)), taken), product([False, True], repeat=pairs)))
        chosen = np.array([[unit in some for unit in range(len(whole))] for some, _ in ways], bool)
        swapped = np.array([swaps for _, swaps in ways], bool)
    else:
        random = random_stream(seed, "changes")
        chosen, swapped = (
            random.permuted(np.tile(after[whole], (_DRAWS, 1)), axis=1),
            random.random((_DRAWS, pairs)) < 0.5,
        )
        chosen[0], swapped[0] = after[whole], False
    sides = np.empty((len(chosen), len(after)), bool)
    sides[:, whole], sides[:, split] = chosen, after[split] ^ swapped[:, pair]
    return sides


def _explained(counts: Floats, seconds: Floats, sides: Flags) -> Floats:
    """For each assignment and place, the share of the variation between units that their sides explain.

    Each unit's excess over the common rate is divided by the root of its length, so that long and short ones vary
    alike and can be reassigned. The variance is the larger of the pooled one and the sides' own.
    """
    excess, after = counts - np.outer(seconds, counts.sum(axis=0) / seconds.sum()), sides.astype(float)
    excess[np.abs(excess) < 1e-9 * seconds[:, None]] = 0
    excess /= np.sqrt(seconds)[:, None]
    excess -= excess.mean(axis=0)
    share, total, own = after.mean(axis=1, keepdims=True), np.sum(excess**2, axis=0), after @ excess**2
    variance = np.maximum((1 - share) ** 2 * own + share**2 * (total - own), share * (1 - share) * total)
    variance += share * (1 - share) * _LEAST_NOISE * len(seconds) * counts.sum(axis=0) / seconds.sum()
    return np.asarray((after @ excess) ** 2 / (variance * len(seconds) + 1e-300))


def _t_values(explained: Floats, units: int) -> Floats:
    """With equally long units and sides, the size of Student's t."""
    return np.asarray(np.sqrt(max(units - 2, 1) * explained / (1 - explained).clip(1e-6)))


def _score(strength: Floats | float, units: float, tries: float) -> Floats:
    """Low for a clear change. It only ranks places of different families; the reassignments give the chance."""
    return np.asarray(stdtr(max(units - 2, 1), -np.asarray(strength)) * tries)
