"""What steps give: plain, immutable containers of arrays, tables and JSON values."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from playfield.model.errors import InputError

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = "Array | csr_array[np.float64]"


@dataclass(frozen=True, kw_only=True, eq=False)
class Result:
    """Whatever a step has to say. The registry stores all of it."""

    tables: Mapping[str, pa.Table] = field(default_factory=dict, repr=False)
    """Small tables, which can be exported and also queried in SQL."""
    bulk: Mapping[str, pa.Table] = field(default_factory=dict, repr=False)
    """Tables that grow with the input, which can be exported."""
    arrays: Mapping[str, Matrix] = field(default_factory=dict, repr=False)
    values: Mapping[str, Any] = field(default_factory=dict)
    """Anything that JSON can hold. Findings are listed by `prominence`, the highest first; it defaults to 0."""
    metrics: Mapping[str, float] = field(default_factory=dict)
    findings: Sequence[str] = ()
    """What the terminal and the report's summary say: a `Finding` for each claim, a plain sentence for the rest."""
    warnings: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True, eq=False)
class Features(Result):
    """A matrix whose rows and columns carry labels (each table's first column) and attributes."""

    matrix: Matrix = field(repr=False)
    rows: pa.Table = field(repr=False)
    columns: pa.Table = field(repr=False)

    def __post_init__(self) -> None:
        if self.matrix.shape != (len(self.rows), len(self.columns)):
            raise ValueError(
                f"a matrix of shape {self.matrix.shape} cannot have {len(self.rows)} row labels "
                f"and {len(self.columns)} column labels"
            )

    def dense(self) -> Array:
        """The matrix as a NumPy array."""
        return self.matrix if isinstance(self.matrix, np.ndarray) else self.matrix.toarray()


def as_features(data: object) -> Features:
    """Check Features, or wrap an array or sparse matrix as Features with numbered rows and columns."""
    from scipy import sparse

    given: Any = data.matrix if isinstance(data, Features) else data
    try:
        matrix = given if sparse.issparse(given) else np.asarray(given)
    except ValueError as error:
        raise InputError(f"The data is not a matrix: {error}") from error
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise InputError(f"The data must be a matrix with rows and columns; its shape is {matrix.shape}.")
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"The matrix must hold real numbers, not {matrix.dtype}.")
    if sparse.issparse(matrix):
        matrix = sparse.csr_array(matrix, dtype=np.float64)
    if not np.isfinite([matrix.min(), matrix.max()]).all():
        raise InputError("The matrix holds NaN or infinite values.")
    if isinstance(data, Features):
        return data
    rows, columns = (np.arange(size) for size in matrix.shape)
    return Features(matrix=matrix, rows=pa.table({"row": rows}), columns=pa.table({"column": columns}))


@dataclass(frozen=True, kw_only=True, eq=False)
class Factorization(Result):
    """A fitted model. What a method does not give is None; a subclass may add fields.

    Methods for an n by n similarity S give S ≈ loadings @ affinity @ loadings.T.
    Methods for an n by m table V give V ≈ coefficients @ basis.
    """

    loss: float
    """The squared error as a share of the squared norm of the data."""
    iterations: int
    converged: bool
    labels: Array | None = field(default=None, repr=False)
    """(n,): each row's cluster, from 0."""
    loadings: Array | None = field(default=None, repr=False)
    """(n, k)"""
    affinity: Array | None = field(default=None, repr=False)
    """(k, k): from the row's component to the column's."""
    probabilities: Array | None = field(default=None, repr=False)
    """(k, k): the affinities with their arbitrary scale removed and each row summing to one."""
    coefficients: Array | None = field(default=None, repr=False)
    """(n, k)"""
    basis: Array | None = field(default=None, repr=False)
    """(k, m)"""
    exemplars: Array | None = field(default=None, repr=False)
    """(k,): the row of the data that each row of the basis is, for methods that choose real rows."""
