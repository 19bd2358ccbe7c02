"""Synthetic tables of players' statistics: single clouds, and planted kinds."""

import numpy as np
import pyarrow as pa
import pyarrow.csv


def corners(k, width):
    return 4 * np.random.default_rng([k, width]).standard_normal((k, width))


CLOUDS = {
    "round": lambda random, rows, width: random.standard_normal((rows, width)),
    "correlated": lambda random, rows, width: random.standard_normal((rows, width)) @ corners(width, width),
    "skewed": lambda random, rows, width: random.lognormal(random.standard_normal((rows, 1)) / 2, 0.7, (rows, width)),
    "counts": lambda random, rows, width: random.poisson(random.gamma(3, 1, (rows, 1)), (rows, width)) * 1.0,
    "uniform": lambda random, rows, width: random.random((rows, width)),
}


def mixtures(random, rows, width, k=4, concentration=0.3, noise=0.3):
    """Rows between k planted corners. A small concentration puts them close to one."""
    weights = random.dirichlet(np.full(k, concentration), rows)
    return weights @ corners(k, width) + noise * random.standard_normal((rows, width))


def written(path, matrix, **others):
    """The measures are called m0, m1, and so on."""
    pyarrow.csv.write_csv(pa.table(others | {f"m{i}": column for i, column in enumerate(matrix.T)}), path)
    return path
