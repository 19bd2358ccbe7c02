"""The kinds of array, and going through tall matrices without copying them whole."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playfield import InputError
from playfield_plugins.numerics.threads import map_ahead

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indexes = NDArray[np.intp]
Matrix = Any  # a NumPy array of any real type, or a SciPy sparse matrix

_BLOCK_CELLS = 1 << 16  # small enough to stay in the processor's cache
_ROWS_FOR_A_THREAD = 1 << 16


def blocks(matrix: Matrix) -> Iterator[tuple[slice, Floats]]:
    """The rows, some at a time, dense and in double precision."""
    is_dense = isinstance(matrix, np.ndarray)
    height = max(_BLOCK_CELLS * (1 if is_dense else 16) // matrix.shape[1], 256)
    for start in range(0, matrix.shape[0], height):
        rows = slice(start, start + height)
        yield rows, np.asarray(matrix[rows] if is_dense else matrix[rows].toarray(), np.float64)


def checked_rows(rows: Any, basis: Floats) -> Matrix:
    matrix = getattr(rows, "matrix", rows)
    matrix = matrix.tocsr() if hasattr(matrix, "tocsr") else np.asarray(matrix)
    if matrix.ndim != 2 or matrix.shape[1] != basis.shape[1]:
        raise InputError(f"The basis has {basis.shape[1]} columns, but the rows have the shape {matrix.shape}.")
    if not np.isfinite((matrix if isinstance(matrix, np.ndarray) else matrix.data).sum()):
        raise InputError("The rows hold NaN or infinite values.")
    return matrix


def products_with(matrix: Matrix, columns: Floats) -> Iterator[tuple[slice, Floats]]:
    """`matrix @ columns`, some rows at a time."""
    if isinstance(matrix, np.ndarray):
        return ((rows, block @ columns) for rows, block in blocks(matrix))
    return iter([(slice(None), matrix @ columns)])


def squared_lengths(rows: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


def relative_loss(matrix: Matrix, coefficients: Floats, basis: Floats) -> float:
    """‖V - H Z‖² / ‖V‖²"""
    error = total = 0.0
    for rows, block in blocks(matrix):
        residual = coefficients[rows] @ basis - block
        error += float(np.vdot(residual, residual))
        total += float(np.vdot(block, block))
    return error / total if total else 0.0


def random_stream(seed: int, purpose: str) -> np.random.Generator:
    """Independent for each purpose. A sampler that shared a data generator's stream would be biased."""
    return np.random.default_rng([seed, *purpose.encode()])


def weighted_sample(matrix: Matrix, size: int, random: np.random.Generator) -> tuple[Floats, Floats]:
    """About `size` rows that stand for all of them, with their weights.

    Remote rows decide a fit but are rare, so a row's chance is 80% in proportion to its squared
    distance from the mean and 20% uniform. Its weight is the inverse of that chance.
    """
    if matrix.shape[0] <= size:
        return np.ascontiguousarray(matrix, np.float64), np.ones(matrix.shape[0])
    chosen, weights = sample_rows(matrix, 1.0, size, random)
    return np.asarray(matrix[chosen], np.float64), weights


def sample_rows(
    matrix: Matrix, weights: Floats | float, size: int, random: np.random.Generator
) -> tuple[Indexes, Floats]:
    """Which rows `weighted_sample` takes and their new weights, for rows that have weights already."""
    count = matrix.shape[0]
    weights = np.broadcast_to(weights, count)
    if count <= size:
        return np.arange(count), np.array(weights)
    mean = np.asarray(matrix[:: max(count // 50_000, 1)].mean(axis=0, dtype=np.float64))

    def remoteness(first: int) -> Floats:
        some = matrix[first : first + _ROWS_FOR_A_THREAD]
        return np.concatenate([squared_lengths(block - mean) for _, block in blocks(some)])

    distances = weights * np.concatenate(list(map_ahead(remoteness, range(0, count, _ROWS_FOR_A_THREAD))))
    chances = np.minimum(size * (0.8 * distances / (distances.sum() or 1) + 0.2 * weights / weights.sum()), 1)
    chosen = np.flatnonzero(random.random(count) < chances)
    return chosen, weights[chosen] / chances[chosen]
