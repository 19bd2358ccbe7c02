"""The papers' algorithms as a textbook would write them: dense, with interpreted loops and library linear algebra."""

from itertools import combinations

import numpy as np
from scipy.optimize import nnls
from scipy.spatial import ConvexHull

MOST_ITERATIONS, TOLERANCE = 100, 1e-5


def _affinity(similarity, loadings):
    inverse = np.linalg.inv(loadings.T @ loadings)
    return inverse @ loadings.T @ similarity @ loadings @ inverse


def _iterate(similarity, loadings, affinity, update):
    """Gives the squared loss as a share of the matrix's."""
    residual = np.inf
    for _ in range(MOST_ITERATIONS):
        loadings = update(loadings, affinity)
        affinity = _affinity(similarity, loadings)
        before, residual = residual, np.linalg.norm(similarity - loadings @ affinity @ loadings.T)
        if abs(before - residual) < TOLERANCE:
            break
    return residual**2 / np.sum(similarity**2)


def dedicom(similarity, k, seed):
    def update(loadings, affinity):
        pull = similarity @ loadings @ affinity.T + similarity.T @ loadings @ affinity
        return np.linalg.qr(pull @ np.linalg.inv(affinity @ affinity.T + affinity.T @ affinity))[0]

    random = np.random.default_rng(seed)
    return _iterate(similarity, np.linalg.qr(random.random((len(similarity), k)))[0], random.random((k, k)), update)


def desicom(similarity, k, seed):
    """A singular matrix means another try with the next seed."""

    def sweep(loadings, affinity):
        for row in range(len(similarity)):
            others = np.delete(loadings, row, axis=0)
            sent, received = np.delete(similarity[row], row), np.delete(similarity[:, row], row)
            forward, backward, best = others @ affinity, others @ affinity.T, (np.inf, 0, 0.0)
            for column in range(k):
                own = affinity[column, column]
                u = forward[:, column] @ forward[:, column] + backward[:, column] @ backward[:, column]
                v = received @ forward[:, column] + sent @ backward[:, column]
                quadratic = u - 2 * similarity[row, row] * own
                for a in np.roots([4 * own**2, 0, 2 * quadratic, -2 * v]).real:
                    best = min(best, (own**2 * a**4 + quadratic * a**2 - 2 * v * a, column, a))
            trial = loadings.copy()
            trial[row] = np.eye(k)[best[1]] * best[2]
            if np.abs(trial.sum(axis=0)).min() > 1e-6:
                loadings = trial
        return loadings

    while True:
        random = np.random.default_rng(seed)
        try:
            return _iterate(similarity, random.random((len(similarity), k)), random.random((k, k)), sweep)
        except np.linalg.LinAlgError:
            seed += 1000


def _on_simplex(rows, basis):
    weight = 200 * np.abs(basis).max()
    system = np.vstack([basis.T, np.full(len(basis), weight)])
    return np.array([nnls(system, np.append(row, weight), maxiter=10_000)[0] for row in rows])


def chnmf(matrix, k, seed):
    """The six published steps, with between 2 and 10 axes. Gives the relative error."""
    variances, axes = np.linalg.eigh(np.cov(matrix.T))
    count = np.clip(np.searchsorted(np.cumsum(variances[::-1]), 0.95 * variances.sum()) + 1, 2, 10)
    scores = matrix @ axes[:, ::-1][:, :count]
    corners = [ConvexHull(scores[:, pair]).vertices for pair in combinations(range(count), 2)]
    candidates = matrix[np.unique(np.concatenate(corners))]
    basis, residual = np.random.default_rng(seed).permutation(candidates)[:k], np.inf
    for _ in range(MOST_ITERATIONS):
        mix = _on_simplex(candidates, basis)
        basis = _on_simplex(np.linalg.lstsq(mix, candidates)[0], candidates) @ candidates
        before, residual = residual, np.linalg.norm(candidates - mix @ basis)
        if abs(before - residual) < TOLERANCE * residual:
            break
    basis = candidates[[np.linalg.norm(candidates - row, axis=1).argmin() for row in basis]]
    return np.linalg.norm(matrix - _on_simplex(matrix, basis) @ basis) / np.linalg.norm(matrix)
