"""Convex-hull NMF (Thurau, Kersting and Bauckhage): archetypes that are real rows."""

import numpy as np

from playfield import Factorization
from playfield_plugins.methods.archetypes.coefficients import coefficients_on, completed
from playfield_plugins.methods.archetypes.convex import best_basis
from playfield_plugins.methods.archetypes.hulls import hull_candidates
from playfield_plugins.methods.archetypes.simplex import solve, solver_for
from playfield_plugins.numerics.arrays import Floats, Indexes, Matrix, random_stream, sample_rows, squared_lengths

_SAMPLE_ROWS = 4000
_SHORTLIST = 4
_MOST_ROUNDS = 8
_MOST_RESTARTS = 12


def fit_chnmf(matrix: Matrix, k: int, seed: int, selection: str, max_dimensions: int) -> Factorization:
    """The published steps fit the candidates alone, so they ignore where the mass of the data lies."""
    random = random_stream(seed, "archetypes")
    rows, dimensions = hull_candidates(matrix, max_dimensions)
    rows = _at_least(k, rows, matrix)
    candidates, rounds = np.asarray(matrix[rows], np.float64), 1
    if len(rows) <= k:
        chosen = np.arange(k) % len(rows)
    elif selection == "published":
        chosen = _nearest_distinct(best_basis(candidates, np.ones(len(rows)), candidates, k, random).rows, candidates)
    else:
        some, weights = sample_rows(matrix, 1.0, _SAMPLE_ROWS, random)
        sample = np.asarray(matrix[some], np.float64)
        rows = np.append(rows, some[_overlooked(sample, candidates, k)])
        candidates = np.asarray(matrix[rows], np.float64)
        mixed = best_basis(sample, weights, candidates, k, random, max_iterations=15, tolerance=1e-3).rows
        chosen, rounds = _Swaps(candidates, sample, weights).best(_nearest_distinct(mixed, candidates), random)
    return completed(
        matrix,
        candidates[chosen],
        "chnmf",
        on_simplex=True,
        exemplars=rows[chosen],
        iterations=rounds,
        converged=True,
        values={"candidates": len(rows), "dimensions": dimensions},
    )


def _at_least(k: int, rows: Indexes, matrix: Matrix) -> Indexes:
    """If the hulls have fewer than k corners, add the rows that they fit worst, while there are any."""
    while len(rows) < k:
        basis = np.asarray(matrix[rows], np.float64)
        misfit = squared_lengths(coefficients_on(basis, matrix, True) @ basis - matrix)
        if misfit.max() <= 1e-20 * squared_lengths(basis).max():
            break
        rows = np.append(rows, misfit.argmax())
    return rows


def _overlooked(sample: Floats, candidates: Floats, count: int) -> Indexes:
    """The highest rows in the columns where the candidates fall furthest short.

    A kind of row that stands out only along a minor axis is on none of the hulls.
    """
    shortfall = sample.max(axis=0) - candidates.max(axis=0)
    columns = np.argsort(-shortfall, kind="stable")[:count]
    return np.unique(sample[:, columns[shortfall[columns] > 0]].argmax(axis=0))


def _nearest_distinct(targets: Floats, candidates: Floats) -> Indexes:
    chosen: list[int] = []
    for target in targets:
        distances = squared_lengths(candidates - target)
        distances[chosen] = np.inf
        chosen.append(int(distances.argmin()))
    return np.array(chosen)


class _Swaps:
    """The search for the candidates that fit a weighted sample best. It needs only their inner products."""

    def __init__(self, candidates: Floats, sample: Floats, weights: Floats) -> None:
        origin = np.average(sample, axis=0, weights=weights)
        candidates, sample = candidates - origin, sample - origin
        self._products, self._gram, self._weights = sample @ candidates.T, candidates @ candidates.T, weights
        self._total, scale = float(weights @ squared_lengths(sample)), self._gram.max() or 1
        self._rough_products, self._rough_gram = ((m / scale).astype(np.float32) for m in (self._products, self._gram))

    def best(self, start: Indexes, random: np.random.Generator) -> tuple[Indexes, int]:
        """Single swaps end in a local minimum, so the search begins again with most archetypes drawn anew.

        It ends once it has come back to its best. Few rows have the roughest minima, and may restart most often.
        """
        if len(start) == 1:
            return np.array([self._gram.diagonal().argmin()]), 1
        loss, chosen, rounds = self._descend(start)
        for _ in range(min(_SAMPLE_ROWS // len(self._weights), _MOST_RESTARTS)):
            kept = random.permutation(chosen)[: len(chosen) // 4]
            drawn = random.permutation(np.setdiff1d(np.arange(len(self._gram)), kept))[: len(chosen) - len(kept)]
            if (found := self._descend(np.append(drawn, kept)))[0] < loss * (1 - 1e-6):
                loss, chosen, rounds = found
            elif found[0] <= loss * (1 + 1e-6):
                break
        return chosen, rounds

    def _descend(self, chosen: Indexes) -> tuple[float, Indexes, int]:
        """Swap one archetype at a time for a better candidate, until none is found."""
        (loss, mix), unchanged = self._fitted(chosen, None), 0
        for turn in range(_MOST_ROUNDS * len(chosen)):
            place, unchanged = turn % len(chosen), unchanged + 1
            gains = self._gains(np.delete(chosen, place))
            gains[chosen] = -np.inf
            for candidate in np.argsort(-gains)[: min(_SHORTLIST, len(gains) - len(chosen))]:
                trial = chosen.copy()
                trial[place] = candidate
                if (result := self._fitted(trial, mix))[0] < loss * (1 - 1e-6):
                    chosen, (loss, mix), unchanged = trial, result, 1
            if unchanged >= len(chosen):
                break
        return loss, chosen, turn // len(chosen) + 1

    def _fitted(self, rows: Indexes, start: Floats | None) -> tuple[float, Floats]:
        own, inner = self._products.take(rows, axis=1), self._gram[rows[:, None], rows]
        mix = np.empty(own.shape) if start is None else np.array(start, order="C")
        solve(solver_for(inner), own, mix, start is not None)
        return self._total + float(self._weights @ np.einsum("ij,ij->i", mix, mix @ inner - 2 * own)), mix

    def _gains(self, others: Indexes) -> Floats:
        """For each candidate, what the rows would gain from moving straight towards it."""
        mix = self._fitted(others, None)[1].astype(np.float32)
        with_fit = mix @ self._rough_gram[others]
        fit_fit = np.einsum("ij,ij->i", mix, with_fit[:, others])[:, None]
        row_fit = np.einsum("ij,ij->i", mix, self._rough_products[:, others])[:, None]
        pull = np.maximum(self._rough_products - with_fit + (fit_fit - row_fit), 0)
        length = np.maximum(self._rough_gram.diagonal() - 2 * with_fit + fit_fit, 1e-12)
        step = np.minimum(pull / length, 1)
        return np.asarray(self._weights.astype(np.float32) @ (step * (2 * pull - step * length)))
