"""Writing a table as CSV or Parquet."""

import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from playfield import Registry
from playfield.inputs.formulas import GUARD, guarded
from playfield.inputs.saving import replacing
from playfield.model.errors import UsageError
from playfield.model.schemas import CENSUS
from playfield.registry.parquet import parquet_writer
from playfield_flows.cli import progress, terminal

_ROWS_AT_A_TIME = 1 << 18
_PACKED = pa.ipc.IpcWriteOptions(compression="zstd")


def check_output(path: Path | None, inputs: Sequence[Path] = ()) -> None:
    if path is None:
        return
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise UsageError(f"{path}: the output's name must end in .csv or .parquet.")
    refuse_inputs(path, inputs)


def refuse_inputs(path: Path | None, inputs: Iterable[Path]) -> None:
    if path and path.exists() and any(given.exists() and path.samefile(given) for given in inputs):
        raise UsageError(f"{path} is also an input, which its runs need. Choose another name.")


def inputs_of(registry: Registry) -> Iterator[Path]:
    """Of all its runs, since `rerun` needs them."""
    return (Path(row["path"]) for row in registry.sql("SELECT DISTINCT path FROM inputs"))


def write_table(batches: Iterable[pa.Table], path: Path | None) -> int:
    """Give the number of rows. An existing file is replaced only once the new one is whole."""
    remaining = iter(batches)
    first = next(remaining)
    rows = 0
    with replacing(path) if path else nullcontext(sys.stdout.buffer) as stream:
        is_parquet = path is not None and path.suffix.lower() == ".parquet"
        start = partial(parquet_writer, statistics=True) if is_parquet else csv.CSVWriter
        schema = first.schema if is_parquet else _without_formulas(first.slice(0, 0)).schema
        with start(stream, schema) as writer:
            for batch in _gathered(chain([first], remaining), first.schema):
                writer.write_table(batch if is_parquet else _without_formulas(batch))
                rows += len(batch)
            if is_parquet and first.schema.equals(CENSUS):  # it can then be read without a copy
                writer.add_key_value_metadata({"playfield": "census"})
    return rows


def write_and_say(batches: Iterable[pa.Table], path: Path | None) -> None:
    rows = write_table(batches, path)
    progress.end()
    if path:
        terminal.show(f"Wrote {rows:,} rows to {path}")


def with_all_columns(batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Each batch with the columns of all the others too, empty. They wait on disk until all are known."""
    with tempfile.TemporaryFile() as spool:
        schemas = []
        for batch in batches:
            with pa.ipc.new_stream(spool, batch.schema, options=_PACKED) as writer:
                writer.write_table(batch)
            schemas.append(batch.schema)
        widest = pa.unify_schemas(schemas, promote_options="permissive").empty_table()
        spool.seek(0)
        for _ in schemas:
            yield pa.concat_tables([widest, pa.ipc.open_stream(spool).read_all()], promote_options="permissive")


def _gathered(batches: Iterable[pa.Table], schema: pa.Schema) -> Iterator[pa.Table]:
    """Small batches joined, since each would cost a Parquet row group."""
    waiting = []
    rows = 0
    for batch in batches:
        waiting.append(batch.cast(schema))
        rows += len(batch)
        if rows >= _ROWS_AT_A_TIME:
            yield pa.concat_tables(waiting)
            waiting = []
            rows = 0
    if rows:
        yield pa.concat_tables(waiting)


def _without_formulas(table: pa.Table) -> pa.Table:
    columns = [_guarded_cells(column) for column in table.columns]
    headings = [guarded(heading) for heading in table.column_names]
    return pa.table(columns, names=headings)


def _guarded_cells(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if column.type not in (pa.string(), pa.large_string(), pa.string_view()):
        return column
    return pc.replace_substring_regex(column.cast(pa.large_string()), *GUARD)
