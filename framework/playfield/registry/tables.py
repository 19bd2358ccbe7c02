"""Putting a stored table together from the steps that hold its pieces."""

from collections.abc import Iterator, Sequence
from functools import partial

import pyarrow as pa

from playfield.dataset import Dataset
from playfield.registry.records import StepRecord
from playfield.registry.store import Store, Stored
from playfield.results import Features


def dataset_of(store: Store, reads: Sequence[Stored]) -> Dataset:
    return Dataset([partial(store.batches, stored) for stored in reads])


def gather_table(store: Store, steps: Sequence[StepRecord], name: str) -> pa.Table:
    reads = [Stored(s.files, s.details) for s in steps if s.kind == "read" and f"bulk/{name}" in s.files]
    if reads:
        rows = dataset_of(store, reads).table(name)
        return store.load_item(reads[0].files[f"bulk/{name}"]) if rows is None else rows
    return pa.concat_tables(_pieces(store, steps, name), promote_options="permissive")


def _pieces(store: Store, steps: Sequence[StepRecord], name: str) -> Iterator[pa.Table]:
    for step in steps:
        if file := step.files.get(f"tables/{name}") or step.files.get(f"bulk/{name}"):
            table = store.load_item(file)
        elif name == "features" and step.kind == "features":
            features = store.load(Stored(step.files, step.details))
            assert isinstance(features, Features)
            table = _as_table(features)
        else:
            continue
        for column, value in step.part.items():
            if column not in table.column_names:
                table = table.append_column(column, pa.repeat(value, len(table)))
        yield table


def _as_table(features: Features) -> pa.Table:
    """The row labels, then one column for each of the matrix's."""
    names = [*features.rows.column_names, *map(str, features.columns[0].to_pylist())]
    return pa.table([*features.rows.columns, *features.dense().T], names=names)
