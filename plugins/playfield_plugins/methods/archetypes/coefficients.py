"""The exact coefficients of rows on a fixed basis, and the fit that they complete."""

from typing import Any

import numpy as np

from playfield import Factorization, InputError
from playfield_plugins.methods.archetypes.simplex import solve, solver_for
from playfield_plugins.numerics.arrays import Floats, Matrix, blocks, products_with, squared_lengths
from playfield_plugins.numerics.threads import map_ahead

_ROWS_FOR_A_THREAD, _BLOCK_ROWS = 1 << 15, 1024


def coefficients_on(basis: Floats, matrix: Matrix, on_simplex: bool, start: Floats | None = None) -> Floats:
    """Least squares with each row's coefficients on the simplex, or else merely non-negative.

    `start`, for the simplex, is a near solution that is improved in place.
    """
    if not on_simplex:
        return _non_negative(basis, matrix)
    origin = basis[squared_lengths(basis).argmin()]  # small rows then keep their precision beside huge ones
    corners = basis - origin
    solver, offset, columns = solver_for(corners @ corners.T), corners @ origin, corners.T.copy()
    weights = np.empty((matrix.shape[0], len(basis))) if start is None else start
    for rows, products in products_with(matrix, columns):
        products -= offset
        solve(solver, products, weights[rows], start is not None)
    return weights


def _non_negative(basis: Floats, matrix: Matrix) -> Floats:
    """With rows and a non-negative basis at unit length, the coefficients sum to at most √k.

    So the cone can be cut off beyond that, which makes it a simplex with one corner at the origin.
    """
    k, lengths = len(basis), np.sqrt(squared_lengths(basis))
    stretch = np.divide(k**0.5 + 1, lengths, out=np.zeros(k), where=lengths > 0)
    corners = np.vstack([np.zeros(basis.shape[1]), basis * stretch[:, None]])
    solver, weights = solver_for(corners @ corners.T), np.empty((matrix.shape[0], k))
    for rows, block in blocks(matrix):
        sizes, found = np.sqrt(squared_lengths(block))[:, None], np.empty((len(block), k + 1))
        solve(solver, block @ corners.T / np.where(sizes > 0, sizes, 1), found, False)
        weights[rows] = found[:, 1:] * stretch * sizes
    return weights


def require_non_negative(matrix: Matrix, method: str) -> None:
    if (least := matrix.min()) < 0:
        raise InputError(f"{method} needs values of 0 or more, but one is {least:g}.")


def completed(matrix: Matrix, basis: Floats, method: str, on_simplex: bool, **fields: Any) -> Factorization:
    """The fit that a basis gives. `fields` hold at least `iterations` and `converged`."""
    coefficients, loss = _coefficients_and_loss(matrix, basis, on_simplex)
    warnings = [] if fields["converged"] else [f"{method} had not converged; raise max_iterations to go on."]
    if (used := int(np.sum(np.ones(len(coefficients)) @ coefficients > 0))) < len(basis):
        warnings.append(f"{method} needs only {used} of the {len(basis)} components asked for; the others are unused.")
    return Factorization(basis=basis, coefficients=coefficients, loss=loss, warnings=warnings, **fields)


def _coefficients_and_loss(matrix: Matrix, basis: Floats, on_simplex: bool) -> tuple[Floats, float]:
    coefficients, is_large = np.empty((len(matrix), len(basis))), len(matrix) > _ROWS_FOR_A_THREAD
    is_single = is_large and matrix.dtype == np.float32 and 1e-12 < np.abs(basis).max() < 1e12  # squares must fit
    precision: Any = np.float32 if is_single else np.float64

    def squares(first: int) -> Floats:
        """Of the residuals and of the rows themselves."""
        part, mix = (own[first : first + _ROWS_FOR_A_THREAD] for own in (matrix, coefficients))
        mix[:], sums = coefficients_on(basis, part, on_simplex), np.zeros(2)
        for start in range(0, len(part), _BLOCK_ROWS):
            block = np.asarray(part[start : start + _BLOCK_ROWS], precision)
            residuals = mix[start : start + _BLOCK_ROWS].astype(precision) @ basis.astype(precision)
            residuals -= block
            sums += np.vdot(residuals, residuals), np.vdot(block, block)
        return sums

    firsts = range(0, len(matrix), _ROWS_FOR_A_THREAD)
    error, total = np.sum(list(map_ahead(squares, firsts)) if is_large else [squares(0)], axis=0)
    return coefficients, float(error / total) if total else 0.0
