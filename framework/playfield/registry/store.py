"""The folder beside the database: results as Parquet and NumPy files, each named by its SHA-256."""

import errno
import hashlib
import os
from collections import UserDict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from playfield.inputs.scratch import scratch_folder
from playfield.model.alongside import alongside
from playfield.model.dataset import Batch
from playfield.model.errors import InputError, RegistryError
from playfield.model.ledger import Ledger, added, as_entries
from playfield.model.results import Result
from playfield.registry.packing import packed, unpacked
from playfield.registry.parquet import layout_of, left_coded, parquet_writer, texts_in
from playfield.registry.table_files import TableFiles

_MAPPED_BYTES = 1 << 26  # larger arrays and tables are read only where they are used
_THREADED_BYTES = 1 << 20  # smaller files are read before threads have started
_CANNOT_WRITE = (errno.ENOSPC, errno.EFBIG, errno.EROFS, errno.EDQUOT)


@dataclass(frozen=True)
class Stored:
    """A result on disk. `files` maps `matrix` or `tables/regions` to a file; `details` is the rest."""

    files: Mapping[str, str]
    details: Mapping[str, Any]


class _OnDemand(UserDict[str, Any]):
    """In place of a table or array it may hold the name of its file, until that is asked for."""

    def __init__(self, items: Mapping[str, Any], load: Callable[[str], Any]) -> None:
        super().__init__(items)
        self._load = load

    def __getitem__(self, name: str) -> Any:
        if isinstance(self.data[name], str):
            self.data[name] = self._load(self.data[name])
        return self.data[name]


class Store:
    def __init__(self, folder: Path, only_while: Path | None = None) -> None:
        """`only_while` is a run's lock file. Once that is gone, workers anywhere give up at their next batch."""
        self.folder = folder
        self.only_while = only_while
        self._verified: set[str] = set()
        self._batch_sizes: dict[str, list[int]] = {}

    def __getstate__(self) -> dict[str, Any]:
        """It goes along with each task, and workers need no sizes."""
        return vars(self) | {"_batch_sizes": {}}

    def path(self, file: str) -> Path:
        return self.folder.joinpath("results", file[:2], file)

    def adopt(self, stored: Stored) -> None:
        """Take for sound the files that a worker has just saved, and so hashed."""
        self._verified.update(file for file in stored.files.values() if self.path(file).is_file())

    def is_sound(self, file: str) -> bool:
        """Whether the file is there and still has the content that its name promises."""
        if file in self._verified:
            return True
        path = self.path(file)
        if not path.is_file() or not file.startswith(_sha256(path)):
            return False
        self._verified.add(file)
        return True

    def sound_path(self, file: str) -> Path:
        path = self.path(file)
        if not self.is_sound(file):
            problem = "damaged" if path.exists() else "missing"
            raise RegistryError(f"The stored result {path} is {problem}. Running the same flow again restores it.")
        return path

    def save(self, result: Result) -> Stored:
        items, details = packed(result)
        large = {name: item for name, item in items.items() if getattr(item, "nbytes", 0) > _MAPPED_BYTES}
        if not large:
            return Stored(self._save_each(items), details)
        wait = alongside("store", partial(self._save_each, large))
        files = self._save_each({name: item for name, item in items.items() if name not in large}) | wait()
        return Stored({name: files[name] for name in items}, details)

    def _save_each(self, items: Mapping[str, Any]) -> dict[str, str]:
        with self._drafts() as drafts:
            return {name: self._keep(_written(item, drafts)) for name, item in items.items()}

    def save_batches(self, batches: Iterable[Batch]) -> Stored:
        warnings: list[str] = []
        cites: dict[str, None] = {}
        ledgers: list[Ledger] = []
        may_overlap = False
        with self._drafts() as drafts:
            with TableFiles(drafts) as tables:
                for batch in batches:
                    self._check_running()
                    warnings += batch.warnings
                    cites |= dict.fromkeys(batch.cites)
                    ledgers.append(batch.ledger)
                    may_overlap |= batch.may_overlap
                    tables.add(batch.tables)
            files = {f"bulk/{name}": self._keep(path) for name, path in tables.paths.items()}
        details = {"type": "Result", "warnings": warnings, "may_overlap": may_overlap, "cites": list(cites)}
        return Stored(files, details | {"ledger": as_entries(added(ledgers))})

    def load(self, stored: Stored, kept: dict[str, Any] | None = None) -> Result:
        """`kept` holds tables and sparse matrices from one call to the next. Each caller may change its own.

        What is huge in `bulk` and `arrays` is read only when it is asked for. Such a table is not kept.
        """

        def item(file: str) -> Any:
            if kept is None or file.endswith(".npy"):
                return self.load_item(file)
            if file not in kept:
                kept[file] = self.load_item(file)
            return kept[file] if file.endswith(".parquet") else kept[file].copy()

        items = {name: file if self._is_put_off(name, file) else item(file) for name, file in stored.files.items()}
        result = unpacked(items, stored.details)
        if not any(isinstance(found, str) for found in items.values()):
            return result
        return replace(result, bulk=_OnDemand(result.bulk, self.load_item), arrays=_OnDemand(result.arrays, item))

    def _is_put_off(self, name: str, file: str) -> bool:
        return name.startswith(("bulk/", "arrays/")) and self.sound_path(file).stat().st_size > _MAPPED_BYTES

    def load_item(self, file: str) -> Any:
        path = self.sound_path(file)
        if path.suffix == ".parquet":
            with pq.ParquetFile(path, pre_buffer=False) as parquet:
                return parquet.read(use_threads=path.stat().st_size > _THREADED_BYTES)
        if path.suffix == ".npy":
            is_large = path.stat().st_size > _MAPPED_BYTES
            return np.asarray(np.load(path, "c" if is_large else None, allow_pickle=False))
        from scipy import sparse

        return sparse.csr_array(sparse.load_npz(path))

    def column_names(self, file: str) -> list[str]:
        return list(pq.read_schema(self.sound_path(file)).names)

    def batches(
        self,
        stored: Stored,
        table: str,
        columns: Sequence[str] | None,
        only: Sequence[int] | None = None,
        coded: bool = False,
    ) -> Iterator[pa.Table]:
        """A step's batches, or `only` those with these numbers. If `coded`, all text stays dictionary-encoded."""
        path = self._table_path(stored, table)
        if path is None:
            return
        layout = layout_of(path)
        as_codes = left_coded(layout) if columns or "in_place" in stored.details else None
        if coded:
            as_codes = texts_in(layout)
        is_shared_out = only is not None  # then other workers keep the other cores busy
        with pq.ParquetFile(path, metadata=layout, read_dictionary=as_codes, pre_buffer=False) as parquet:
            for number in only or range(layout.num_row_groups):
                self._check_running()
                yield parquet.read_row_group(number, columns, use_threads=not is_shared_out)
        self._table_path(stored, table)  # it may have changed meanwhile

    def batch_sizes(self, stored: Stored, table: str) -> list[int]:
        file = stored.files.get(f"bulk/{table}")
        if file in self._batch_sizes:
            return self._batch_sizes[file]
        path = self._table_path(stored, table)
        if path is None:
            return []
        layout = layout_of(path)
        sizes = [layout.row_group(number).num_rows for number in range(layout.num_row_groups)]
        if file:
            self._batch_sizes[file] = sizes
        return sizes

    def count_rows(self, stored: Stored, table: str) -> int:
        return sum(self.batch_sizes(stored, table))

    def _table_path(self, stored: Stored, table: str) -> Path | None:
        in_place = stored.details.get("in_place", {}).get(table)
        if in_place:
            path = Path(in_place["path"])
            status = path.stat()
            if [status.st_size, status.st_mtime_ns] != in_place["stamp"]:
                raise InputError(f"{path.name}: changed while it was being read; try again when it is complete")
            return path
        file = stored.files.get(f"bulk/{table}")
        return self.sound_path(file) if file else None

    @contextmanager
    def _drafts(self) -> Iterator[Path]:
        parent = self.folder / "drafts"
        self._check_running()
        try:
            parent.mkdir(parents=True, exist_ok=True)
            with scratch_folder(parent) as folder:
                yield folder
        except OSError as error:
            if error.errno not in _CANNOT_WRITE:
                raise
            raise RegistryError(f"Results cannot be stored in {self.folder}: {os.strerror(error.errno)}.") from error

    def _check_running(self) -> None:
        if self.only_while and not self.only_while.exists():
            raise RegistryError(f"The run has ended, or this worker does not see the folder {self.folder}.")

    def _keep(self, draft: Path) -> str:
        with draft.open("r+b") as stream:
            os.fsync(stream.fileno())
        file = _sha256(draft) + draft.suffix
        self._check_running()
        if self.is_sound(file):
            return file
        self.path(file).parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.replace(self.path(file))
        except PermissionError:  # on Windows, if another writer was first and the file is open
            if not self.is_sound(file):
                raise
        self._verified.add(file)
        return file


def _written(item: Any, folder: Path) -> Path:
    if isinstance(item, pa.Table):
        path = folder / "draft.parquet"
        with parquet_writer(path, item.schema) as writer:
            writer.write_table(item)
    elif isinstance(item, np.ndarray):
        path = folder / "draft.npy"
        np.save(path, item, allow_pickle=False)
    else:
        from scipy import sparse

        path = folder / "draft.npz"
        sparse.save_npz(path, sparse.csr_array(item), compressed=False)
    return path


def _sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
