"""Convex-hull NMF (Thurau, Kersting and Bauckhage): archetypes that are real rows."""

import numpy as np

from playfield import Factorization
from playfield_plugins.methods.archetypes.coefficients import coefficients_on, completed
from playfield_plugins.methods.archetypes.convex import best_basis
from playfield_plugins.methods.archetypes.hulls import hull_candidates
from playfield_plugins.methods.archetypes.swaps import Swaps
from playfield_plugins.numerics.arrays import (
    Floats,
    Indexes,
    Matrix,
    blocks,
    random_stream,
    sample_rows,
    squared_lengths,
)

_SEARCHED_ROWS = 50_000  # in the weighted sample whose corners are the candidates
_SCORED_ROWS, _SCORED_FOR_EACH_START = 4000, 1000  # in the one that they are judged by
_FEW_ROWS, _SMALL_DATA_FACTOR = 1500, 3  # starts cost little on fewer, so up to this many times as many are tried


def fit_chnmf(matrix: Matrix, k: int, seed: int, selection: str, max_dimensions: int, starts: int) -> Factorization:
    """The published steps fit the candidates alone, so they ignore where the mass of the data lies."""
    random, is_published = random_stream(seed, "archetypes"), selection == "published"
    searched, weights = sample_rows(matrix, 1.0, len(matrix) if is_published else _SEARCHED_ROWS, random)
    pool = matrix if len(searched) == len(matrix) else matrix[searched]
    rows, dimensions = hull_candidates(pool, max_dimensions)
    rows = _at_least(k, rows, pool)
    if not is_published:
        rows = _with_far_side(rows, pool, weights @ pool / weights.sum())
    candidates, rounds = np.asarray(pool[rows], np.float64), 1
    if len(rows) <= k:
        chosen = np.arange(k) % len(rows)
    elif is_published:
        chosen = _nearest_distinct(best_basis(candidates, np.ones(len(rows)), candidates, k, random).rows, candidates)
    else:
        scored, weights = sample_rows(pool, weights, min(_SCORED_ROWS, _SCORED_FOR_EACH_START * starts), random)
        sample = np.asarray(pool[scored], np.float64)
        rows = np.append(rows, scored[_overlooked(sample, candidates, k)])
        candidates = np.asarray(pool[rows], np.float64)
        starts *= min(max(_FEW_ROWS // len(matrix), 1), _SMALL_DATA_FACTOR)
        _, chosen, _, rounds = Swaps(candidates, sample, weights).best(k, starts, random)
    return completed(
        matrix,
        candidates[chosen],
        "chnmf",
        on_simplex=True,
        exemplars=searched[rows[chosen]],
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


def _with_far_side(rows: Indexes, matrix: Matrix, centre: Floats) -> Indexes:
    """Add the row furthest from the candidates' centre towards the data's, while it lies beyond all of them.

    Small guilds can lie amid the large ones in every plane of leading axes, yet no mixture of large ones is small.
    """
    for _ in range(matrix.shape[1]):
        candidates = np.asarray(matrix[rows], np.float64)
        towards = centre - candidates.mean(axis=0)
        row = np.concatenate([block @ towards for _, block in blocks(matrix)]).argmax()
        if ((matrix[row] - candidates) @ towards).min() <= 1e-9 * (towards @ towards):
            break
        rows = np.append(rows, row)
    return rows


def _nearest_distinct(targets: Floats, candidates: Floats) -> Indexes:
    chosen: list[int] = []
    for target in targets:
        distances = squared_lengths(candidates - target)
        distances[chosen] = np.inf
        chosen.append(int(distances.argmin()))
    return np.array(chosen)
