"""The kinds of array, and going through tall matrices without copying them whole."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playfield import InputError

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indexes = NDArray[np.intp]
Matrix = Any  # a NumPy array of any real type, or a SciPy sparse matrix

TINY = 1e-300
"""Stands in for a divisor of zero, so that 0 / 0 gives 0. It changes no other quotient."""

_DENSE_BLOCK_CELLS = 1 << 16  # small enough to stay in the processor's cache
_SPARSE_BLOCK_CELLS = 1 << 20  # slicing a sparse matrix is slow, so it is done less often
_LEAST_BLOCK_ROWS = 256
_ROWS_FOR_A_MEAN = 50_000
_CHANCE_BY_DISTANCE = 0.8  # remote rows decide a fit, but are rare
_CHANCE_BY_WEIGHT = 0.2  # the rest, so that ordinary rows are drawn too
GOLDEN_SECTION = 0.618  # its multiples spread evenly between 0 and 1


def blocks(matrix: Matrix) -> Iterator[tuple[slice, Floats]]:
    """The rows, some at a time, dense and in double precision."""
    count, width = matrix.shape
    is_dense = isinstance(matrix, np.ndarray)
    cells = _DENSE_BLOCK_CELLS if is_dense else _SPARSE_BLOCK_CELLS
    height = max(cells // width, _LEAST_BLOCK_ROWS)
    for rows in slices(count, height):
        block = matrix[rows] if is_dense else matrix[rows].toarray()
        yield rows, np.asarray(block, np.float64)


def slices(count: int, size: int) -> Iterator[slice]:
    """Those that cover `count` items, `size` at a time."""
    for start in range(0, count, size):
        yield slice(start, start + size)


def checked_rows(rows: Any, basis: Floats) -> Matrix:
    """New rows for a fitted basis: Features, an array or a sparse matrix."""
    matrix = getattr(rows, "matrix", rows)
    matrix = matrix.tocsr() if hasattr(matrix, "tocsr") else np.asarray(matrix)
    width = basis.shape[1]
    if matrix.ndim != 2 or matrix.shape[1] != width:
        raise InputError(f"The basis has {width} columns, but the rows have the shape {matrix.shape}.")
    values = matrix if isinstance(matrix, np.ndarray) else matrix.data
    if not np.isfinite(values.sum()):
        raise InputError("The rows hold NaN or infinite values.")
    return matrix


def products_with(matrix: Matrix, columns: Floats) -> Iterator[tuple[slice, Floats]]:
    """`matrix @ columns`, some rows at a time."""
    if not isinstance(matrix, np.ndarray):
        yield slice(None), matrix @ columns
        return
    for rows, block in blocks(matrix):
        yield rows, block @ columns


def squared_lengths(rows: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


def column_sums(tall: Floats) -> Floats:
    """Several times as fast as `sum(axis=0)`."""
    return np.ones(len(tall)) @ tall


def as_shares(rows: Floats) -> Floats:
    """Each row scaled to sum to one. A row of zeros stays."""
    totals = rows.sum(axis=1, keepdims=True)
    return np.asarray(rows / totals.clip(TINY))


def largest_first(values: NDArray[Any]) -> Indexes:
    """The order that sorts the values downwards. Equal ones keep theirs."""
    return np.argsort(-values, kind="stable")


def dense_rows(matrix: Matrix, rows: Indexes) -> Floats:
    """Some rows of a dense matrix, in double precision."""
    return np.asarray(matrix[rows], np.float64)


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

    A row's chance grows with its squared distance from the mean. Its weight is the inverse of that chance.
    """
    count = matrix.shape[0]
    if count <= size:
        return np.ascontiguousarray(matrix, np.float64), np.ones(count)
    chosen, weights = sample_rows(matrix, 1.0, size, random)
    return dense_rows(matrix, chosen), weights


def sample_rows(
    matrix: Matrix, weights: Floats | float, size: int, random: np.random.Generator
) -> tuple[Indexes, Floats]:
    """Which rows `weighted_sample` takes and their new weights, for rows that have weights already."""
    count = matrix.shape[0]
    weights = np.broadcast_to(weights, count)
    if count <= size:
        return np.arange(count), np.array(weights)
    mean = rough_mean(matrix, _ROWS_FOR_A_MEAN)
    remoteness = [squared_lengths(block - mean) for _, block in blocks(matrix)]
    distances = weights * np.concatenate(remoteness)
    by_distance = _CHANCE_BY_DISTANCE * distances / (distances.sum() or 1)
    by_weight = _CHANCE_BY_WEIGHT * weights / weights.sum()
    chances = np.minimum(size * (by_distance + by_weight), 1)
    chosen = np.flatnonzero(random.random(count) < chances)
    return chosen, weights[chosen] / chances[chosen]


def rough_mean(matrix: Matrix, rows: int) -> Floats:
    """The mean of about so many rows, evenly spaced."""
    stride = max(matrix.shape[0] // rows, 1)
    return np.asarray(matrix[::stride].mean(axis=0, dtype=np.float64))
