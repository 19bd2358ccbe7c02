"""Rows on their way from sources to featurizers, a batch at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from playfield.schemas import NUMBERED_PER_BATCH

# Yields one recording's batches of the named table, with only the given columns (None: all).
Reader = Callable[[str, Sequence[str] | None], Iterator[pa.Table]]


@dataclass(frozen=True)
class Batch:
    """A piece of a recording that fits in memory. It never splits a track's segment."""

    tables: Mapping[str, pa.Table] = field(default_factory=dict)
    warnings: Sequence[str] = ()


class Dataset:
    """The tables of any number of recordings. It can be gone through any number of times."""

    def __init__(self, readers: Sequence[Reader], where: Mapping[str, str] | None = None) -> None:
        self._readers = readers
        self._where = dict(where or {})

    @classmethod
    def of(cls, batches: Iterable[Batch]) -> Dataset:
        """A dataset of batches that are held in memory."""
        return cls([partial(_read_batch, batch) for batch in batches])

    def where(self, **values: str) -> Dataset:
        """Only the rows that have these values."""
        return Dataset(self._readers, self._where | values)

    def batches(self, table: str, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        """The table's rows, in batches that are not empty."""
        needed = None if columns is None else list(dict.fromkeys([*columns, *self._where]))
        next_numbers: dict[str, int] = {}
        for reader in self._readers:
            for rows in reader(table, needed):
                rows = _renumbered(rows, next_numbers) if len(rows) else rows
                for column, value in self._where.items():
                    keep = pc.equal(rows[column], value)
                    rows = rows if pc.all(keep, skip_nulls=False).as_py() else rows.filter(keep)
                if len(rows):
                    yield rows if columns is None else rows.select(columns)

    def table(self, name: str, columns: Sequence[str] | None = None) -> pa.Table | None:
        """The whole table in memory, or None if it has no rows."""
        batches = list(self.batches(name, columns))
        return pa.concat_tables(batches, promote_options="permissive") if batches else None

    def distinct(self, table: str, column: str) -> list[str]:
        """A text column's values, in order of first appearance."""
        found = (pc.unique(rows[column]).to_pylist() for rows in self.batches(table, [column]))
        return list(dict.fromkeys(value for values in found for value in values if value is not None))


def _read_batch(batch: Batch, table: str, columns: Sequence[str] | None) -> Iterator[pa.Table]:
    if table in batch.tables:
        yield batch.tables[table] if columns is None else batch.tables[table].select(columns)


def _renumbered(rows: pa.Table, next_numbers: dict[str, int]) -> pa.Table:
    for index, column in enumerate(rows.schema):
        if NUMBERED_PER_BATCH.items() <= (column.metadata or {}).items():
            numbers = pc.add(rows[index], next_numbers.get(column.name, 0))
            next_numbers[column.name] = pc.max(numbers).as_py() + 1
            rows = rows.set_column(index, column, numbers)
    return rows
