"""The search for the k candidates that fit a weighted sample best. It needs only their inner products."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from playfield_plugins.methods.archetypes.simplex import solve, solver_for
from playfield_plugins.numerics.arrays import Floats, Indexes, squared_lengths
from playfield_plugins.numerics.compiled import kernel

Singles = NDArray[np.float32]

_SHORTLIST = 6
_PROMISING = 0.75  # of the rough gain of the archetype that would be replaced
_MOST_ROUNDS = 8


class Choice(NamedTuple):
    loss: float
    chosen: Indexes
    mix: Floats
    rounds: int = 1


class Swaps:
    def __init__(self, candidates: Floats, sample: Floats, weights: Floats) -> None:
        origin = np.average(sample, axis=0, weights=weights)
        candidates, sample = candidates - origin, sample - origin
        self._products, self._gram, self._weights = candidates @ sample.T, candidates @ candidates.T, weights
        self._total, scale = float(weights @ squared_lengths(sample)), self._gram.max() or 1
        self._rough_products = np.ascontiguousarray(self._products.T / scale, np.float32)
        self._rough_gram = np.ascontiguousarray(self._gram / scale, np.float32)
        self._settled: set[frozenset[int]] = set()

    def best(self, k: int, starts: int, random: np.random.Generator) -> Choice:
        """Single swaps end in a local minimum, so there are several starts, unless the best keeps coming back."""
        if k == 1:
            return self._fitted(np.array([self._gram.diagonal().argmin()]))
        best, returns = self._descend(random.permutation(len(self._gram))[:k]), 0
        for _ in range(starts - 1):
            found = self._descend(random.permutation(len(self._gram))[:k])
            if found.loss < best.loss * (1 - 1e-6):
                best, returns = found, 0
            elif found.loss <= best.loss * (1 + 1e-6):
                returns += 1
            if returns > starts / 3:
                break
        return best

    def _descend(self, start: Indexes) -> Choice:
        """Swap one archetype at a time for a better candidate, until none is found."""
        best, unchanged = self._fitted(start), 0
        for turn in range(_MOST_ROUNDS * len(start)):
            if unchanged == len(start) or frozenset(best.chosen) in self._settled:
                break
            is_hasty = turn < len(start) and not self._settled  # quick, but later starts would end too much alike
            swapped = self._swapped(best, turn % len(start), 1 if is_hasty else _SHORTLIST)
            best, unchanged = swapped, unchanged + 1 if swapped is best and not is_hasty else 0
        self._settled.add(frozenset(best.chosen))
        return best._replace(rounds=turn // len(start) + 1)

    def _swapped(self, best: Choice, place: int, tries: int) -> Choice:
        """With a better candidate in this place, if one of the most promising is."""
        others, leaving = np.delete(best.chosen, place), best.chosen[place]
        rest = self._fitted(others).mix
        gains, scratch = np.zeros(len(self._gram), np.float32), np.empty((2, len(self._gram)), np.float32)
        _add_gains(self._rough_products, self._rough_gram, others, rest, self._weights, scratch, gains)
        least = _PROMISING * gains[leaving]
        gains[best.chosen] = -1
        shortlist = np.argsort(-gains)[:tries]
        for candidate in shortlist[gains[shortlist] >= least]:
            trial, start = best.chosen.copy(), best.mix.copy()
            trial[place] = candidate
            if (found := self._fitted(trial, start)).loss < best.loss * (1 - 1e-6):
                return found
        return best

    def _fitted(self, chosen: Indexes, start: Floats | None = None) -> Choice:
        own, inner = self._products[chosen].T.copy(), self._gram[chosen[:, None], chosen]
        mix = np.empty(own.shape) if start is None else start
        solve(solver_for(inner), own, mix, start is not None)
        weighted = mix * self._weights[:, None]
        return Choice(self._total + float(np.vdot(weighted.T @ mix, inner) - 2 * np.vdot(weighted, own)), chosen, mix)


@kernel
def _add_gains(
    products: Singles, gram: Singles, others: Indexes, mix: Floats, weights: Floats, scratch: Singles, gains: Singles
) -> None:
    """For each candidate, what the rows would gain from moving straight towards it from their fit by `others`."""
    with_fit, lengths = scratch[0], scratch[1]
    zero, one, two, tiny = np.float32(0), np.float32(1), np.float32(2), np.float32(1e-12)
    for candidate in range(len(gram)):
        lengths[candidate] = gram[candidate, candidate]
    for row in range(len(products)):
        with_row, weight = products[row], np.float32(weights[row])
        for candidate in range(len(gram)):
            with_fit[candidate] = zero
        for place in range(len(others)):
            share, with_other = np.float32(mix[row, place]), gram[others[place]]
            for candidate in range(len(gram) if share > 0 else 0):
                with_fit[candidate] += share * with_other[candidate]
        fit_fit = row_fit = zero
        for place in range(len(others)):
            fit_fit += np.float32(mix[row, place]) * with_fit[others[place]]
            row_fit += np.float32(mix[row, place]) * with_row[others[place]]
        for candidate in range(len(gram)):
            pull = max(with_row[candidate] - with_fit[candidate] + (fit_fit - row_fit), zero)
            length = max(lengths[candidate] - two * with_fit[candidate] + fit_fit, tiny)
            step = min(pull / length, one)
            gains[candidate] += weight * step * (two * pull - step * length)
