"""The short ways in from Python, which need neither Prefect nor a registry."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import pyarrow as pa

from playfield.catalog import installed
from playfield.dataset import Batch, Dataset
from playfield.errors import InputError, PlayfieldWarning, UsageError, unknown
from playfield.intake import Intake, as_input_error
from playfield.interfaces import Factorizer
from playfield.recordings import Paths
from playfield.settings import configure


def read(paths: Paths, table: str | None = None, *, strict: bool = False, **settings: Any) -> pa.Table:
    """Read files, folders, globs or archives into one Arrow table.

    `table` defaults to the main one, such as `tracks`; a demo also has `events`. `settings` are
    parameters of the sources. What was left out is issued as a PlayfieldWarning.
    """
    messages: list[str] = []
    try:
        return read_table(paths, table, settings, Intake(messages.append, strict))
    finally:
        for message in messages:
            warnings.warn(message, PlayfieldWarning, stacklevel=2)


def factorizer(name: str, /, **params: Any) -> Factorizer:
    """The named factorizer with these parameters, ready to `fit`."""
    made: Factorizer = installed().create("factorizer", name, **params)
    return made


def read_table(paths: Paths, table: str | None, settings: Mapping[str, Any], intake: Intake) -> pa.Table:
    inputs = intake.gather(paths, configure(installed().all("source"), {}, settings))
    kinds = sorted({item.source.gives for item in inputs})
    if table is None and len(kinds) > 1:
        raise InputError(f"The files hold both {' and '.join(kinds)}; choose one table.")
    files = list(_read_each(intake, intake.warn))
    intake.conclude(len(files))
    batches = [batch for file in files for batch in file]
    table = table or kinds[0]
    known = {name: rows for batch in batches for name, rows in batch.tables.items()}
    if table not in known:
        raise UsageError(unknown("table", table, known))
    rows = Dataset.of(batches).table(table)
    return known[table] if rows is None else rows


def _read_each(intake: Intake, warn: Callable[[str], None]) -> Iterator[list[Batch]]:
    for item in intake.inputs:
        try:
            batches = list(item.read())
        except Exception as error:
            intake.fail(item.recording, as_input_error(item.recording, item.source, error))
            continue
        for batch in batches:
            for message in batch.warnings:
                warn(message)
        yield batches
