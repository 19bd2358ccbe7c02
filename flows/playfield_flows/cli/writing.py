"""Writing a table as CSV or Parquet."""

import secrets
import sys
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
from pyarrow import csv, parquet

from playfield.errors import PlayfieldError, UsageError
from playfield_flows.cli import terminal


def check_output(path: Path | None, inputs: Sequence[Path] = ()) -> None:
    if path is None:
        return
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise UsageError(f"{path}: the output's name must end in .csv or .parquet.")
    if path.exists() and any(given.exists() and path.samefile(given) for given in inputs):
        raise UsageError(f"{path} is also an input, and would be overwritten.")


def write_table(table: pa.Table, path: Path | None) -> None:
    """An existing file is replaced only once the new one is whole."""
    terminal.end_progress()
    if path is None:
        csv.write_csv(table, sys.stdout.buffer)
        return
    draft = path.with_name(f".{secrets.token_hex(8)}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as stream:
                (csv.write_csv if path.suffix.lower() == ".csv" else parquet.write_table)(table, stream)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise PlayfieldError(f"{path} cannot be written: {error.strerror or error}.") from error
    terminal.show(f"Wrote {len(table):,} rows to {path}")
