"""Plain NMF: scikit-learn's on a weighted sample, then exact coefficients for every row."""

import warnings

import numpy as np
from sklearn.decomposition import NMF

from playfield import Factorization
from playfield_plugins.methods.archetypes.coefficients import completed, require_non_negative
from playfield_plugins.methods.archetypes.convex import SAMPLE_ROWS
from playfield_plugins.numerics.arrays import Matrix, random_stream, weighted_sample


def fit_nmf(matrix: Matrix, k: int, seed: int, max_iterations: int) -> Factorization:
    """Basis rows are scaled to sum to one, so a coefficient is the amount that its part adds."""
    require_non_negative(matrix, "nmf")
    rows, weights = weighted_sample(matrix, SAMPLE_ROWS, random_stream(seed, "archetypes"))
    basis, iterations = np.zeros((k, rows.shape[1])), 0
    if rows.any():
        model = NMF(min(k, *rows.shape), init="nndsvda", max_iter=max_iterations, random_state=seed % 2**32)
        with warnings.catch_warnings(action="ignore"):  # `converged` says it
            model.fit(rows * np.sqrt(weights)[:, None] / rows.max())
        basis[: len(model.components_)], iterations = model.components_, model.n_iter_
    basis /= basis.sum(axis=1, keepdims=True).clip(1e-300)
    return completed(matrix, basis, "nmf", False, iterations=iterations, converged=iterations < max_iterations)
