"""What is known about a part of the data besides its recordings, such as the level that it was played on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from playfield.model.dataset import Dataset

Labeller: TypeAlias = Callable[[pa.Table], pa.Array]


@dataclass(frozen=True, eq=False)
class Context:
    """The further input that was matched to one part of the data."""

    data: Dataset = field(default_factory=lambda: Dataset([]))
    """Its tables."""
    labellers: Sequence[tuple[str, Labeller]] = ()
    """Each with the column that it fills."""

    def labelled(self, rows: pa.Table) -> pa.Table:
        """Any rows with the labels that the recordings' own rows got, such as `place`."""
        for column, labeller in self.labellers:
            rows = with_labels(rows, column, labeller(rows))
        return rows


def with_labels(rows: pa.Table, column: str, labels: pa.Array) -> pa.Table:
    """Where there is no new label, an old one stays."""
    if column not in rows.column_names:
        return rows.append_column(column, labels)
    return rows.set_column(rows.column_names.index(column), column, pc.coalesce(labels, rows[column].cast(pa.string())))
