"""Rows of result tables."""

from typing import Any

import numpy as np
import pyarrow as pa

from playfield_plugins.numerics.arrays import Floats

Row = dict[str, Any]


def positions_in(table: pa.Table) -> Floats:
    return np.column_stack([table[axis].to_numpy() for axis in "xyz"]).astype(float, copy=False)


def labelled(table: pa.Table, **labels: object) -> pa.Table:
    """With a column in front for each label, which is the same in all rows."""
    for place, (name, value) in enumerate(labels.items()):
        table = table.add_column(place, name, pa.repeat(value, len(table)))
    return table
