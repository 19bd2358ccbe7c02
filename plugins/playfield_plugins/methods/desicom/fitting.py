"""Fitting DESICOM: many short starts, of which the best few are finished."""

from dataclasses import dataclass

import numpy as np

from playfield import Factorization
from playfield_plugins.methods.desicom.starts import random_model, starting_models
from playfield_plugins.methods.desicom.sweeps import Edges, Model, Work, improve
from playfield_plugins.methods.similarity import convergence_warnings, progress, unit_norm
from playfield_plugins.numerics.graphs import Graph, row_shares

_TRIAL_SWEEPS = 8
_FINALISTS = 3


@dataclass
class _Attempt:
    model: Model
    loss: float = 1.0
    sweeps: int = 0
    converged: bool = False

    def advance(self, edges: Edges, until: int, tolerance: float) -> "_Attempt":
        while not self.converged and self.sweeps < until:  # in short goes, so that Ctrl-C is heard
            sweeps = min(until - self.sweeps, 32)
            work = Work.of_size(len(self.model.affinity))
            self.loss, made, self.converged = improve(edges, self.model, sweeps, tolerance, work)
            self.sweeps += made
        return self


def fit_desicom(
    similarity: Graph, k: int, starts: int, max_iterations: int, tolerance: float, seed: int, random_start: bool = False
) -> Factorization:
    """Minimise ‖S - A R Aᵀ‖² for non-negative S. Clusters come largest first; A's columns have unit length."""
    unit, norm = unit_norm(similarity)
    edges = _edges(unit)
    arrays = {}
    if random_start:
        best = _Attempt(random_model(unit.shape[0], k, np.random.default_rng(seed)))
        best.loss = improve(edges, best.model, 0, tolerance, Work.of_size(k))[0]
        arrays["progress"] = progress(
            lambda n: (best.advance(edges, n, tolerance).loss, best.converged), max_iterations
        )
    else:
        trials = [
            _Attempt(model).advance(edges, min(_TRIAL_SWEEPS, max_iterations), tolerance)
            for model in starting_models(unit, k, starts, seed)
        ]
        finalists = sorted(trials, key=lambda attempt: attempt.loss)[:_FINALISTS]
        best = min((attempt.advance(edges, max_iterations, tolerance) for attempt in finalists), key=lambda a: a.loss)

    order = np.argsort(-np.bincount(best.model.labels, minlength=k), kind="stable")
    labels = np.argsort(order)[best.model.labels]
    loadings = np.zeros((len(labels), k))
    loadings[np.arange(len(labels)), labels] = best.model.loadings
    affinity = best.model.affinity[np.ix_(order, order)] * norm
    sums = loadings.sum(axis=0)
    return Factorization(
        loss=max(best.loss, 0.0),
        iterations=best.sweeps,
        converged=best.converged,
        arrays=arrays,
        labels=labels,
        loadings=loadings,
        affinity=affinity,
        # Scaling A's columns to sum to one moves those sums into R, and leaves A R Aᵀ as it was.
        probabilities=row_shares(affinity * np.outer(sums, sums)),
        warnings=convergence_warnings("desicom", best.converged, best.sweeps),
    )


def _edges(similarity: Graph) -> Edges:
    """A complex matrix carries both directions on one pattern of links."""
    size, both = similarity.shape[0], similarity + 1j * similarity.T
    both.sort_indices()
    rows = np.arange(size).repeat(np.diff(both.indptr))
    kept = both.indices != rows
    halves = np.bincount((2 * rows + (both.indices > rows))[kept], minlength=2 * size)
    bounds = np.append(0, np.cumsum(halves)).astype(np.uint32)
    return Edges(bounds, both.indices[kept].astype(np.uint32), both.data[kept], similarity.diagonal())
