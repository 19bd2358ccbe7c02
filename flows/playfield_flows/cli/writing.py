"""Writing a table as CSV or Parquet."""

import secrets
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, parquet

from playfield.errors import PlayfieldError, UsageError
from playfield.schemas import CENSUS
from playfield_flows.cli import terminal

_ROWS_AT_A_TIME = 1 << 18


def check_output(path: Path | None, inputs: Sequence[Path] = ()) -> None:
    if path is None:
        return
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise UsageError(f"{path}: the output's name must end in .csv or .parquet.")
    if path.exists() and any(given.exists() and path.samefile(given) for given in inputs):
        raise UsageError(f"{path} is also an input, and would be overwritten.")


def write_table(batches: Iterable[pa.Table], path: Path | None) -> int:
    """Give the number of rows. An existing file is replaced only once the new one is whole."""
    remaining = iter(batches)
    first, rows = next(remaining), 0
    with destination(path) as stream:
        is_parquet = path is not None and path.suffix.lower() == ".parquet"
        with (parquet.ParquetWriter if is_parquet else csv.CSVWriter)(stream, first.schema) as writer:
            for batch in _gathered(chain([first], remaining), first.schema):
                writer.write_table(batch if is_parquet else _without_formulas(batch))
                rows += len(batch)
            if is_parquet and first.schema.equals(CENSUS):  # it can then be read without a copy
                writer.add_key_value_metadata({"playfield": "census"})
    return rows


def write_and_say(batches: Iterable[pa.Table], path: Path | None) -> None:
    rows = write_table(batches, path)
    terminal.end_progress()
    if path:
        terminal.show(f"Wrote {rows:,} rows to {path}")


@contextmanager
def destination(path: Path | None) -> Iterator[IO[bytes]]:
    if path is None:
        yield sys.stdout.buffer
        return
    draft = path.with_name(f".{secrets.token_hex(8)}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as stream:
                yield stream
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise PlayfieldError(f"{path} cannot be written: {error.strerror or error}.") from error


def _gathered(batches: Iterable[pa.Table], schema: pa.Schema) -> Iterator[pa.Table]:
    """Small batches joined, since each would cost a Parquet row group."""
    waiting, rows = [], 0
    for batch in batches:
        if batch.column_names != schema.names:
            raise PlayfieldError("The files give different columns, so they cannot go into one table.")
        waiting.append(batch.cast(schema))
        if (rows := rows + len(batch)) >= _ROWS_AT_A_TIME:
            yield pa.concat_tables(waiting)
            waiting, rows = [], 0
    if rows:
        yield pa.concat_tables(waiting)


def _without_formulas(table: pa.Table) -> pa.Table:
    """A spreadsheet would run a name such as `=1+1`. It gets an apostrophe, which Playfield drops on reading."""
    for index, column in enumerate(table.schema):
        if pa.types.is_string(column.type):
            table = table.set_column(index, column, pc.replace_substring_regex(table[index], r"^('*[-=+@])", r"'\1"))
    return table
