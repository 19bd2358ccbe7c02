"""Archetypal analysis and convex NMF: a basis whose rows stay inside the hull of the data.

Exact coefficients alternate with moving each basis row to the point of the hull nearest its
least-squares target. The hull is known through a few rows for each basis row, which are renewed in
every iteration. Steps overshoot on purpose; one that raises the loss is undone.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from playfield import Factorization
from playfield_plugins.methods.archetypes.coefficients import coefficients_on, completed, require_non_negative
from playfield_plugins.methods.archetypes.simplex import Mixtures, moved_within_hull
from playfield_plugins.numerics.arrays import (
    Floats,
    Indexes,
    Matrix,
    blocks,
    random_stream,
    sample_rows,
    squared_lengths,
    weighted_sample,
)

SAMPLE_ROWS, _TRIAL_ROWS = 10_000, 1500
_TRIAL_ITERATIONS = 8
_SMALL_DATA_FACTOR = 6  # starts cost little on few rows, so up to this many times as many are tried
_TOLERANCE = 1e-4
_PROPOSALS = 4  # new rows for each basis row in an iteration


@dataclass(frozen=True)
class Basis:
    """Each row is a mixture of some rows of the pool."""

    members: Indexes
    mixtures: Floats
    rows: Floats
    loss: float = np.inf
    iterations: int = 0
    converged: bool = False


class Problem:
    """Weighted rows to fit, and the pool of rows that the basis is mixed from."""

    def __init__(self, rows: Floats, weights: Floats, pool: Floats, on_simplex: bool) -> None:
        self.rows, self.weights, self.on_simplex = rows, weights, on_simplex
        self.pool = np.require(pool, requirements=["C", "W"])  # one layout, so one compilation
        self._total = float(weights @ squared_lengths(rows))
        self._rough_pool, reach = np.empty(pool.shape[::-1], np.float32), 2 * max(pool.max(), -pool.min()) or 1
        for some, block in blocks(pool):
            self._rough_pool[:, some] = ((block - pool[0]) / reach).T
        self._stretches = list(pairwise(np.unique(np.linspace(0, len(pool), _PROPOSALS + 1).astype(int))))

    def start(self, k: int, random: np.random.Generator) -> Basis:
        """Rows of the pool, each drawn from those that the ones before fit worst."""
        chosen = [int(random.integers(len(self.pool)))]
        for _ in range(k):
            misfit = self._pool_misfit(self.pool[chosen[-k:]]) ** 2
            chosen.append(int(random.choice(len(misfit), p=misfit / misfit.sum())) if misfit.sum() else chosen[0])
        places = self.pool.shape[1] + 1 + _PROPOSALS  # a point of a hull needs at most one corner more than dimensions
        members, mixtures = np.zeros((k, places), np.intp), np.zeros((k, places))
        members[:, 0], mixtures[:, 0] = chosen[1:], 1
        return Basis(members, mixtures, self.pool[chosen[1:]])

    def improve(self, basis: Basis, iterations: int, tolerance: float) -> Basis:
        coefficients, gram, pull, loss = self._measure(basis.rows, None)
        stride, calm = 1.0, 0
        for iteration in range(1, iterations + 1):
            moved = self._moved(basis, gram, pull, stride)
            measured = self._measure(moved.rows, coefficients.copy())
            gain = loss - measured[3]
            if gain >= 0:
                basis, (coefficients, gram, pull, loss) = moved, measured
            if gain >= 0 or stride == 1:
                calm = calm + 1 if gain <= tolerance * loss + 1e-14 * self._total else 0
            stride = min(stride * 1.5, 30) if gain > 0 else 1.0
            if calm >= 2:
                return replace(basis, loss=loss, iterations=iteration, converged=True)
        return replace(basis, loss=loss, iterations=iterations, converged=False)

    def _measure(self, basis: Floats, start: Floats | None) -> tuple[Floats, Floats, Floats, float]:
        """The coefficients H, then Hᵀ W H and Hᵀ W V for the weights W, and the loss."""
        coefficients = coefficients_on(basis, self.rows, self.on_simplex, start)
        weighted = coefficients * self.weights[:, None]
        gram, pull = weighted.T @ coefficients, np.zeros(basis.shape)
        for rows, block in blocks(self.rows):  # BLAS has a quicker way for small products
            pull += weighted[rows].T @ block
        return coefficients, gram, pull, max(self._total + float(np.vdot(gram @ basis - 2 * pull, basis)), 0.0)

    def _moved(self, basis: Basis, gram: Floats, pull: Floats, stride: float) -> Basis:
        proposals = self._furthest_along(pull - gram @ basis.rows)
        is_used = gram.diagonal() > 1e-12 * gram.trace()
        points = Mixtures(basis.members, basis.mixtures, basis.rows)
        members, mixtures, rows = moved_within_hull(points, self.pool, proposals, gram * is_used, pull, stride)
        for index in np.flatnonzero(~is_used):  # it would stay unused for ever
            worst = self._pool_misfit(rows).argmax()
            members[index, 0], mixtures[index, 0], mixtures[index, 1:], rows[index] = worst, 1, 0, self.pool[worst]
        return Basis(members, mixtures, rows)

    def _furthest_along(self, directions: Floats) -> Indexes:
        """For each direction, the pool's furthest row in each of a few equal stretches."""
        scaled = directions / np.abs(directions).max(axis=1, keepdims=True).clip(1e-300)
        scores = scaled.astype(np.float32) @ self._rough_pool
        return np.column_stack([scores[:, a:b].argmax(axis=1) + a for a, b in self._stretches])

    def _pool_misfit(self, basis: Floats) -> Floats:
        residuals = coefficients_on(basis, self.pool, self.on_simplex) @ basis
        residuals -= self.pool
        return squared_lengths(residuals)


def best_basis(
    rows: Floats,
    weights: Floats,
    pool: Floats,
    k: int,
    random: np.random.Generator,
    *,
    on_simplex: bool = True,
    starts: int = 4,
    max_iterations: int = 300,
    tolerance: float | None = None,
) -> Basis:
    """Try the starts on some of the rows, then finish the best on all.

    With many rows, the last tenths of a percent take most of the time, so by default they are given up.
    """
    final = _TOLERANCE * max(len(rows) / 1000, 1) if tolerance is None else tolerance
    tolerance = _TOLERANCE if tolerance is None else tolerance
    some, their_weights = sample_rows(rows, weights, _TRIAL_ROWS, random)
    in_pool = some if pool is rows else np.arange(len(pool))
    trial = Problem(rows[some], their_weights, pool[in_pool], on_simplex)
    trials = (trial.improve(trial.start(k, random), _TRIAL_ITERATIONS, tolerance) for _ in range(starts))
    best = min(trials, key=lambda basis: basis.loss)
    if len(some) < len(rows):
        best = trial.improve(best, max_iterations, max(3 * tolerance, final))
    best = replace(best, members=in_pool[best.members])
    return Problem(rows, weights, pool, on_simplex).improve(best, max_iterations, final)


def fit_convex(
    matrix: Matrix, method: str, on_simplex: bool, k: int, seed: int, starts: int, **effort: Any
) -> Factorization:
    if not on_simplex:
        require_non_negative(matrix, method)
    random = random_stream(seed, "archetypes")
    rows, weights = weighted_sample(matrix, SAMPLE_ROWS, random)
    starts *= min(max(_TRIAL_ROWS // len(rows), 1), _SMALL_DATA_FACTOR)
    basis = best_basis(rows, weights, rows, k, random, on_simplex=on_simplex, starts=starts, **effort)
    mixed = np.array(
        [mix[mix > 0] @ rows[own[mix > 0]] for own, mix in zip(basis.members, basis.mixtures, strict=True)]
    )
    return completed(matrix, mixed, method, on_simplex, iterations=basis.iterations, converged=basis.converged)
