"""Fitting DEDICOM so that the loss never rises.

The paper's update (Takane, 1985) can raise it. Here that step is tried with momentum, then alone,
then damped more and more, up to the damping that Kiers, ten Berge, Takane and de Leeuw (1990) prove safe.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from playfield import Factorization
from playfield_plugins.methods.similarity import convergence_warnings, label_rows, progress, unit_norm
from playfield_plugins.numerics.arrays import Floats, random_stream
from playfield_plugins.numerics.graphs import Graph, leading_eigenvectors

_TRIAL_ITERATIONS = 6
_ROUGH = 1e-3  # enough for a start


@dataclass(frozen=True)
class Point:
    """Loadings A with the best R for them, for S of unit norm."""

    loadings: Floats
    affinity: Floats
    sent: Floats  # S A
    gram: Floats
    loss: float


class Descent:
    def __init__(self, similarity: Any, start: Floats, orthogonal: bool) -> None:
        self._matrix, self._transposed, self._orthogonal = similarity, similarity.T, orthogonal
        self.point = self._before = self.at(start)
        self.iterations, self.converged, self._streak = 0, False, 0

    def at(self, loadings: Floats) -> Point:
        gram = loadings.T @ loadings
        sizes, axes = np.linalg.eigh(gram)
        sizes = sizes.clip(1e-14 * sizes[-1])
        if self._orthogonal:  # the nearest orthonormal matrix, so that successive points can be compared
            loadings, gram = loadings @ ((axes / np.sqrt(sizes)) @ axes.T), np.eye(len(gram))
        inverse, sent = gram if self._orthogonal else (axes / sizes) @ axes.T, self._matrix @ loadings
        inner = loadings.T @ sent
        affinity = inverse @ inner @ inverse
        return Point(loadings, affinity, sent, gram, 1 - float(np.vdot(inner, affinity)))

    def step(self, damping: float) -> Floats:
        """Towards the span of S A Rᵀ + Sᵀ A R + 2 `damping` A."""
        loadings, affinity, gram = self.point.loadings, self.point.affinity, self.point.gram
        pull = self.point.sent @ affinity.T + (self._transposed @ loadings) @ affinity
        scale = affinity @ gram @ affinity.T + affinity.T @ gram @ affinity
        ridge = (2 * damping + 1e-12 * scale.trace() + 1e-300) * np.eye(len(scale))
        return np.asarray((pull - loadings @ scale) @ np.linalg.inv(scale + ridge))

    def run(self, until: int, tolerance: float) -> "Descent":
        while not self.converged and self.iterations < until:
            self.iterations += 1
            best = self.point
            for move in self._moves():
                best = min(best, self.at(self.point.loadings + move), key=lambda point: point.loss)
                if best.loss < self.point.loss - tolerance:
                    break
                self._streak = 0
            self.converged = best.loss >= self.point.loss - tolerance
            self._before, self.point, self._streak = self.point, best, self._streak + 1
        return self

    def _moves(self) -> Iterator[Floats]:
        plain = self.step(0)
        if self._streak:
            yield plain + (self.point.loadings - self._before.loadings) * self._streak / (self._streak + 2)
        yield plain
        yield plain / 2
        # The safe damping is the product of the largest singular values of S (at most 1) and R.
        safe = float(np.linalg.norm(self.point.affinity, 2))
        yield from (self.step(safe * share) for share in (1 / 16, 1))


def fit_dedicom(
    similarity: Graph,
    k: int,
    seed: int,
    orthogonal: bool,
    aim: str,
    max_iterations: int,
    tolerance: float,
    random_start: bool = False,
) -> Factorization:
    unit, norm = unit_norm(similarity)
    matrix = unit.toarray() if unit.nnz > unit.shape[0] ** 2 / 6 else unit
    arrays = {}
    if random_start:
        best = Descent(matrix, np.linalg.qr(np.random.default_rng(seed).random((unit.shape[0], k)))[0], orthogonal)
        arrays["progress"] = progress(lambda n: (best.run(n, tolerance).point.loss, best.converged), max_iterations)
    else:
        descents = [Descent(matrix, start, orthogonal) for start in _starts(unit, k, aim)]
        trials = (descent.run(min(_TRIAL_ITERATIONS, max_iterations), tolerance) for descent in descents)
        best = min(trials, key=lambda descent: descent.point.loss).run(max_iterations, tolerance)

    loadings = best.point.loadings * (unit.count_nonzero(axis=0) + unit.count_nonzero(axis=1) > 0)[:, None]
    rows = np.linalg.qr(best.point.loadings)[0] * loadings.any(axis=1, keepdims=True)
    directions = rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12)
    return Factorization(
        labels=label_rows(directions, k, random_stream(seed, "dedicom")).labels,
        arrays=arrays,
        loadings=loadings,
        affinity=best.point.affinity * norm,
        loss=max(best.point.loss, 0.0),
        iterations=best.iterations,
        converged=best.converged,
        warnings=convergence_warnings("dedicom", best.converged, best.iterations),
    )


def _starts(similarity: Graph, k: int, aim: str) -> Iterator[Floats]:
    """Large negative eigenvalues lower the loss too, but their vectors stripe a level rather than divide it."""
    symmetric = similarity + similarity.T
    if aim == "clusters":
        yield leading_eigenvectors(symmetric, k)[1]
        return
    # The optimum for a symmetric matrix, and that for a skew-symmetric one or one that k components fit exactly.
    yield leading_eigenvectors(symmetric, k, by_magnitude=True, tolerance=_ROUGH)[1]
    yield leading_eigenvectors(similarity @ similarity.T + similarity.T @ similarity, k, tolerance=_ROUGH)[1]
