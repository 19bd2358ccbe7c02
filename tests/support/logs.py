"""Writing synthetic logs, and reading them with their warnings."""

import warnings

import numpy as np
import pyarrow as pa
from pyarrow import csv

import playfield


def read(paths, table=None, **settings):
    with warnings.catch_warnings(record=True, action="always") as caught:
        rows = playfield.read(paths, table, **settings)
    return rows, " ".join(str(warning.message) for warning in caught)


def walk(samples=200, seed=0, step=0.1, **more):
    """A wander at 4 units a second, from a place of its own."""
    random = np.random.default_rng(seed)
    heading = np.cumsum(random.normal(0, 0.2, samples))
    x, y = (random.uniform(-90, 90) + np.cumsum(0.4 * way(heading)) for way in (np.cos, np.sin))
    columns = {"time": np.arange(samples) * step, "x": x, "y": y} | more
    return pa.table({name: [cells] * samples if np.isscalar(cells) else cells for name, cells in columns.items()})


def save(path, *tables, by=None):
    rows = pa.concat_tables([pa.table(table) for table in tables], promote_options="permissive")
    path.parent.mkdir(exist_ok=True)
    csv.write_csv(rows.sort_by(by) if by else rows, path)
    return path
