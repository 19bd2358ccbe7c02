"""Writing a step's batches: one Parquet file for each table, and a row group for each batch."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Self

import pyarrow as pa
import pyarrow.parquet as pq

from playfield.model.alongside import alongside, has_idle_threads
from playfield.model.dataset import renumbered
from playfield.registry.parquet import batch_writer

_Tables = Mapping[str, pa.Table]

_CELLS_WORTH_A_TASK = 10_000_000


class TableFiles:
    """Where a thread is idle, large tables are written while their next batches are made."""

    def __init__(self, folder: Path) -> None:
        self.paths: dict[str, Path] = {}
        self._folder = folder
        self._open_files = ExitStack()
        self._writers: dict[str, pq.ParquetWriter] = {}
        self._next_numbers: dict[str, dict[str, int]] = {}
        self._waiting: list[_Tables] = []
        self._waiting_cells = 0
        self._under_way: list[Callable[[], None]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self._open_files:
            self._wait()
            if not failure:
                self._write(self._waiting)

    def add(self, tables: _Tables) -> None:
        if not has_idle_threads() or not self._writers:  # a disk that cannot be written to shows at once
            self._write([tables])
            return
        self._waiting.append(tables)
        self._waiting_cells += sum(rows.num_rows * rows.num_columns for rows in tables.values())
        if self._waiting_cells >= _CELLS_WORTH_A_TASK:
            self._wait()
            self._under_way.append(alongside("store", partial(self._write, self._waiting)))
            self._waiting = []
            self._waiting_cells = 0

    def _wait(self) -> None:
        while self._under_way:
            self._under_way.pop()()

    def _write(self, batches: list[_Tables]) -> None:
        """Each is let go once it is written."""
        while batches:
            for name, rows in batches.pop(0).items():
                rows = renumbered(rows, self._next_numbers.setdefault(name, {}))
                self._writer(name, rows.schema).write_table(rows, row_group_size=max(len(rows), 1))

    def _writer(self, name: str, schema: pa.Schema) -> pq.ParquetWriter:
        if name not in self._writers:
            self.paths[name] = self._folder / f"{len(self.paths)}.parquet"
            self._writers[name] = self._open_files.enter_context(batch_writer(self.paths[name], schema))
        return self._writers[name]
