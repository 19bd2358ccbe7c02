"""The folder beside the database: results as Parquet and NumPy files, each named by its SHA-256."""

import errno
import hashlib
import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from playfield.inputs.ahead import in_background, in_turn, map_ahead
from playfield.inputs.scratch import scratch_folder
from playfield.model.dataset import Batch
from playfield.model.errors import InputError, RegistryError
from playfield.model.ledger import Ledger, added, as_entries
from playfield.model.results import Result
from playfield.registry.packing import packed, unpacked
from playfield.registry.parquet import left_coded, parquet_writer

_MAPPED_BYTES = 1 << 26  # larger arrays are read only where they are used
_KEPT_BYTES = 1 << 20
_SYNCED_BYTES = 1 << 25
_WRITERS = 4  # hashing, compressing and waiting for the disk all leave the interpreter free


@dataclass(frozen=True)
class Stored:
    """A result on disk. `files` maps `matrix` or `tables/regions` to a file; `details` is the rest."""

    files: Mapping[str, str]
    details: Mapping[str, Any]


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._verified: set[str] = set()
        self._is_closed = False

    def close(self) -> None:
        """Take no more results. Threads that a failed run has left behind then give up at their next batch."""
        self._is_closed = True

    def path(self, file: str) -> Path:
        return self.folder / "results" / file[:2] / file

    def for_job(self, *results: Stored) -> "Store":
        """A copy to send to another process. It knows only which of these results' files are sound."""
        copy = Store(self.folder)
        copy._verified = {file for stored in results for file in stored.files.values()} & self._verified
        return copy

    def adopt(self, stored: Stored) -> None:
        """Take for sound the files that a job has just saved, and so hashed."""
        self._verified.update(stored.files.values())

    def is_sound(self, file: str) -> bool:
        """Whether the file is there and still has the content that its name promises."""
        if file not in self._verified and self.path(file).is_file() and file.startswith(_hash(self.path(file))):
            self._verified.add(file)
        return file in self._verified

    def save(self, result: Result) -> Stored:
        items, details = packed(result)
        with ThreadPoolExecutor(_WRITERS) as pool:
            return Stored(dict(zip(items, pool.map(self._save_item, items.values()), strict=True)), details)

    def save_batches(self, batches: Iterable[Batch]) -> Stored:
        """Stream each table into one Parquet file, a row group for each batch, while the next batch is made."""
        details: dict[str, Any] = {"type": "Result", "warnings": [], "may_overlap": False, "cites": []}
        drafts: dict[str, _HashedFile] = {}
        writers: dict[str, pq.ParquetWriter] = {}
        ledgers: list[Ledger] = []

        def write(batch: Batch) -> None:
            self._check_open()
            ledgers.append(batch.ledger)
            details["warnings"] += batch.warnings
            details["may_overlap"] |= batch.may_overlap
            details["cites"] = [*dict.fromkeys([*details["cites"], *batch.cites])]
            for name, rows in batch.tables.items():
                if name not in writers:
                    drafts[name] = closing.enter_context(_HashedFile(cleanup.enter_context(self._draft())))
                    writers[name] = closing.enter_context(parquet_writer(drafts[name], rows.schema))
                writers[name].write_table(rows, row_group_size=max(len(rows), 1))

        with ExitStack() as cleanup:
            with ExitStack() as closing, ThreadPoolExecutor(1) as writer:
                list(in_turn((writer.submit(write, batch) for batch in batches), lead=2))
            files = {f"bulk/{name}": self._keep(Path(own.name), ".parquet", own.sha256) for name, own in drafts.items()}
        return Stored(files, details | {"ledger": as_entries(added(ledgers))})

    def load(self, stored: Stored, kept: dict[str, Any] | None = None) -> Result:
        """`kept` holds large tables and sparse matrices from one call to the next. Each caller may change its own."""

        def item(file: str) -> Any:
            if kept is None or file.endswith(".npy") or self.sound_path(file).stat().st_size < _KEPT_BYTES:
                return self.load_item(file)
            if file not in kept:
                kept[file] = self.load_item(file)
            return kept[file] if file.endswith(".parquet") else kept[file].copy()

        return unpacked({name: item(file) for name, file in stored.files.items()}, stored.details)

    def load_item(self, file: str) -> Any:
        path = self.sound_path(file)
        if path.suffix == ".parquet":
            with pq.ParquetFile(path) as parquet:
                return parquet.read()
        if path.suffix == ".npy":
            return np.asarray(np.load(path, "c" if path.stat().st_size > _MAPPED_BYTES else None, allow_pickle=False))
        from scipy import sparse

        return sparse.csr_array(sparse.load_npz(path))

    def column_names(self, file: str) -> list[str]:
        return list(pq.read_schema(self.sound_path(file)).names)

    def batches(
        self, stored: Stored, table: str, columns: Sequence[str] | None, only: range | None = None
    ) -> Iterator[pa.Table]:
        """A read's batches, each fetched while the one before is being used."""
        if not (path := self._table_path(stored, table)):
            return
        layout = pq.read_metadata(path)
        coded = left_coded(layout) if columns or "in_place" in stored.details else None

        def fetch(number: int) -> pa.Table:
            with pq.ParquetFile(path, metadata=layout, read_dictionary=coded) as parquet:
                return parquet.read_row_group(number, columns)

        numbers = only or range(layout.num_row_groups)
        yield from map_ahead(fetch, numbers, threads=2) if len(numbers) > 1 else map(fetch, numbers)
        self._table_path(stored, table)  # it may have changed meanwhile

    def count_batches(self, stored: Stored, table: str) -> int:
        return pq.read_metadata(path).num_row_groups if (path := self._table_path(stored, table)) else 0

    def count_rows(self, stored: Stored, table: str) -> int:
        return pq.read_metadata(path).num_rows if (path := self._table_path(stored, table)) else 0

    def _table_path(self, stored: Stored, table: str) -> Path | None:
        if outside := stored.details.get("in_place", {}).get(table):
            path, status = Path(outside["path"]), Path(outside["path"]).stat()
            if [status.st_size, status.st_mtime_ns] != outside["stamp"]:
                raise InputError(f"{path.name}: changed while it was being read; try again when it is complete")
            return path
        return self.sound_path(file) if (file := stored.files.get(f"bulk/{table}")) else None

    def sound_path(self, file: str) -> Path:
        if not self.is_sound(file):
            problem = "damaged" if self.path(file).exists() else "missing"
            raise RegistryError(
                f"The stored result {self.path(file)} is {problem}. Running the same flow again restores it."
            )
        return self.path(file)

    def _save_item(self, item: Any) -> str:
        with self._draft() as draft:
            if isinstance(item, pa.Table):
                with parquet_writer(draft, item.schema) as writer:
                    writer.write_table(item)
                return self._keep(draft, ".parquet")
            with draft.open("wb") as stream:
                if isinstance(item, np.ndarray):
                    np.save(stream, item, allow_pickle=False)
                else:
                    from scipy import sparse

                    sparse.save_npz(stream, sparse.csr_array(item), compressed=False)
            return self._keep(draft, ".npy" if isinstance(item, np.ndarray) else ".npz")

    @contextmanager
    def _draft(self) -> Iterator[Path]:
        drafts = self.folder / "drafts"
        try:
            drafts.mkdir(parents=True, exist_ok=True)
            with scratch_folder(drafts) as folder:
                yield folder / "draft"
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EFBIG, errno.EROFS, errno.EDQUOT):
                raise
            raise RegistryError(f"Results cannot be stored in {self.folder}: {os.strerror(error.errno)}.") from error

    def _check_open(self) -> None:
        if self._is_closed:
            raise RegistryError("The run has ended, and takes no more results.")

    def _keep(self, draft: Path, suffix: str, sha256: str = "") -> str:
        with draft.open("r+b") as stream:
            on_disk = in_background(partial(os.fsync, stream.fileno()))
            file = (sha256 or _hash(draft)) + suffix
            on_disk.result()
        self._check_open()
        if not self.is_sound(file):
            self.path(file).parent.mkdir(parents=True, exist_ok=True)
            try:
                draft.replace(self.path(file))
            except PermissionError:  # on Windows, if another writer was first and the file is open
                if not self.is_sound(file):
                    raise
            self._verified.add(file)
        return file


class _HashedFile(io.BufferedWriter):
    """Hashed as it is written, which must be from start to end. It goes to the disk meanwhile."""

    def __init__(self, path: Path) -> None:
        super().__init__(io.FileIO(path, "w"))
        self._digest, self._unsynced, self._syncing = hashlib.sha256(), 0, list[Future[None]]()

    def write(self, data: Any, /) -> int:
        self._digest.update(data)
        self._unsynced += (size := super().write(data))
        if self._unsynced > _SYNCED_BYTES and all(job.done() for job in self._syncing[-1:]):
            self._unsynced = 0
            self._syncing.append(in_background(partial(os.fsync, self.fileno())))
        return size

    def close(self) -> None:
        try:
            while self._syncing:
                self._syncing.pop().result()
        finally:
            super().close()

    @property
    def sha256(self) -> str:
        return self._digest.hexdigest()


def _hash(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
