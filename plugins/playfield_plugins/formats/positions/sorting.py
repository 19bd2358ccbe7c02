"""Bringing each track's rows together, on disk if there are too many for memory.

With DuckDB's ORDER BY in its place, a large log is read more slowly and in more memory:
see `sorting` in benchmarks/plumbing.py.
It needs no merge: each run is sorted alone, and a piece takes the same range of keys from every run.
"""

import tempfile
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import lru_cache, partial
from itertools import pairwise
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from playfield import Recording, alongside
from playfield_plugins.formats.positions.rows import columns_of, first_rows, groups, present
from playfield_plugins.formats.tracks import repeated
from playfield_plugins.numerics.arrays import Indexes

MOST_ROWS = 250_000_000
MOST_TRACKS = 2_000_000
ROWS_IN_MEMORY = 1_000_000
_BLOCKS_IN_A_RUN = 256  # one block of each run waits in memory
_PIECES_BETWEEN_RELEASES = 16  # freed memory piles up, but what is given back must be fetched again
_MOST_BYTES_ALONGSIDE = 1 << 27  # of a run that is sorted while the next is read
_LONG_STRETCH = 1000  # rows
_BYTES_AT_A_TIME = 1 << 22
_PACKED = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
_IN_THIS_THREAD = pa.ipc.IpcReadOptions(use_threads=False)

_Key = tuple[float, ...]
"""A row's values in the columns that give the order. The group's number alone stands for the start of its track."""


class Sorter:
    """Gives pieces that hold whole tracks, except that one too long for a piece is cut by time or by line."""

    def __init__(self, recording: Recording, keys: Sequence[str], by_time: bool, cleanup: ExitStack) -> None:
        self._recording = recording
        self._keys = keys
        self._order = ["group", "time", "line"] if by_time else ["group", "line"]
        self._cleanup = cleanup
        self._numbers: dict[tuple[Any, ...], int] = {}
        self._texts: dict[str, int] = {}
        self._waiting: list[pa.Table] = []
        self._spool: _Spool | None = None
        self._rows = 0
        self._writing: list[Callable[[], None]] = []

    def add(self, rows: pa.Table) -> None:
        self._waiting.append(rows.append_column("group", [self._numbered(rows)]))
        self._rows += len(rows)
        if sum(map(len, self._waiting)) <= ROWS_IN_MEMORY:
            return
        if self._spool is None:
            self._check_size(_rows_in(self._recording))
            file = self._cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            self._spool = _Spool(file, self._order)
            self._cleanup.callback(self._finish_writing)
        self._check_size(self._rows)
        self._write_run(self._spool)

    def pieces(self) -> Iterator[pa.Table]:
        """With a column `group`. Each group's rows are in the order of the file."""
        if self._spool is None:
            if self._rows:
                yield self._taken()
            return
        if self._waiting:
            self._write_run(self._spool)
        self._finish_writing()
        keys = list(self._numbers)
        for rows in self._spool.pieces():
            yield self._with_texts(_sorted(rows, ["group", "line"]), keys)

    def _write_run(self, spool: "_Spool") -> None:
        """Without the keys that are text, which a track's number stands for."""
        rows = self._taken()
        keys = present(rows, self._keys)
        self._texts = {name: place for place, name in enumerate(keys) if rows[name].type == pa.string()}
        self._finish_writing()
        write = partial(spool.write_run, rows.drop_columns(list(self._texts)))
        if rows.nbytes > _MOST_BYTES_ALONGSIDE:
            write()
        else:
            self._writing.append(alongside("sort", write))

    def _finish_writing(self) -> None:
        if self._writing:
            self._writing.pop()()

    def _with_texts(self, rows: pa.Table, keys: Sequence[tuple[Any, ...]]) -> pa.Table:
        group = rows["group"].to_numpy()
        firsts = first_rows(group)
        counts = np.diff(firsts, append=len(rows))
        for name, place in self._texts.items():
            texts = [keys[number][place] for number in group[firsts].tolist()]
            rows = rows.append_column(name, repeated(texts, counts))
        return rows

    def _numbered(self, rows: pa.Table) -> Indexes:
        """Each row's track, in order of first appearance in the file."""
        group = groups(rows, self._keys)
        firsts = rows.take(first_rows(group))
        cells = [firsts[name].cast(pa.string()).to_pylist() for name in present(rows, self._keys)]
        keys = zip(*cells, strict=True) if cells else [()]
        numbers = [self._numbers.setdefault(key, len(self._numbers)) for key in keys]
        if len(self._numbers) > MOST_TRACKS:
            raise self._recording.error(f"has over {MOST_TRACKS:,} tracks, the limit for one table. Split it")
        return np.array(numbers, np.int64)[group]

    def _check_size(self, rows: int) -> None:
        if rows > MOST_ROWS:
            raise self._recording.error(f"has over {MOST_ROWS:,} rows, the limit for one table. Split it, or thin it")

    def _taken(self) -> pa.Table:
        rows = pa.concat_tables(self._waiting, promote_options="default")
        self._waiting = []
        return rows.combine_chunks()


class _Block(NamedTuple):
    first: _Key
    offset: int
    size: int


class _Spool:
    """A temporary file of sorted runs, each in blocks that can be read alone."""

    def __init__(self, file: IO[bytes], order: Sequence[str]) -> None:
        self._file = file
        self._order = order
        self._runs: list[list[_Block]] = []

    def write_run(self, rows: pa.Table) -> None:
        rows = _sorted(rows, self._order)
        height = max(ROWS_IN_MEMORY // _BLOCKS_IN_A_RUN, 1)
        starts = range(0, len(rows), height)
        self._runs.append([self._written(rows.slice(start, height)) for start in starts])

    def pieces(self) -> Iterator[pa.Table]:
        readers = [lru_cache(1)(self._read) for _ in self._runs]  # a piece starts in the block where the last ended
        for number, (low, high) in enumerate(pairwise([None, *self._cuts(), None])):
            runs = zip(self._runs, readers, strict=True)
            parts = [part for run, read in runs for part in self._between(run, read, low, high)]
            rows = pa.concat_tables(parts)
            if len(rows):
                yield rows
            if number % _PIECES_BETWEEN_RELEASES == 0:
                pa.default_memory_pool().release_unused()

    def _written(self, rows: pa.Table) -> _Block:
        """Packing measured numbers and lines would take longest, and save little."""
        measured = ["line", *(column.name for column in rows.schema if pa.types.is_floating(column.type))]
        written = pa.BufferOutputStream()
        for part, options in ((rows.select(measured), None), (rows.drop_columns(measured), _PACKED)):
            with pa.ipc.new_stream(written, part.schema, options=options) as writer:
                writer.write_table(part)
        first = tuple(rows[name][0].as_py() for name in self._order)
        offset = self._file.tell()
        return _Block(first, offset, size=self._file.write(written.getvalue()))

    def _read(self, block: _Block) -> pa.Table:
        self._file.seek(block.offset)
        written = pa.BufferReader(self._file.read(block.size))
        measured, others = (pa.ipc.open_stream(written, options=_IN_THIS_THREAD).read_all() for _ in range(2))
        return pa.table(columns_of(measured) | columns_of(others))

    def _cuts(self) -> list[_Key]:
        """The keys at which pieces start: the start of a track, unless the piece before began in it too."""
        firsts = sorted(block.first for run in self._runs for block in run)
        cuts = []
        for before, key in pairwise(firsts[::_BLOCKS_IN_A_RUN]):
            is_same_track = key[0] == before[0]
            cuts.append(key if is_same_track else key[:1])
        return cuts

    def _between(
        self, run: list[_Block], read: Callable[[_Block], pa.Table], low: _Key | None, high: _Key | None
    ) -> Iterator[pa.Table]:
        """The run's rows from `low` to just before `high`. Only the first and last block can hold others."""
        firsts = [block.first for block in run]
        start = max(bisect_right(firsts, low) - 1, 0) if low else 0
        end = bisect_left(firsts, high) if high else len(run)
        for number in range(start, end):
            rows = read(run[number])
            if low and number == start:
                rows = rows[self._count_before(rows, low) :]
            if high and number == end - 1:
                rows = rows[: self._count_before(rows, high)]
            yield rows

    def _count_before(self, rows: pa.Table, key: _Key) -> int:
        first = 0
        end = len(rows)
        for name, bound in zip(self._order, key, strict=False):
            tied_so_far = rows[name].to_numpy()[first:end]
            end = first + int(tied_so_far.searchsorted(bound, "right"))
            first += int(tied_so_far.searchsorted(bound, "left"))
        return first


def _sorted(rows: pa.Table, names: Sequence[str]) -> pa.Table:
    """A track's rows mostly come in order."""
    rows = _grouped(rows)
    is_same_track = np.diff(rows["group"].to_numpy()) == 0
    goes_back = (np.diff(rows[name].to_numpy()) < 0 for name in names[1:])
    if any((is_same_track & back).any() for back in goes_back):
        return rows.sort_by([(name, "ascending") for name in names])
    return rows


def _grouped(rows: pa.Table) -> pa.Table:
    """Long stretches of one group are moved whole. Otherwise NumPy sorts small numbers by counting."""
    group = rows["group"].to_numpy()
    changes = group[1:] != group[:-1]
    if np.count_nonzero(changes) * _LONG_STRETCH > len(rows):
        offsets = group - group.min()
        return rows.take(np.argsort(offsets.astype(np.min_scalar_type(offsets.max())), kind="stable"))
    bounds = [0, *np.flatnonzero(changes) + 1, len(rows)]
    stretches = sorted(pairwise(bounds), key=lambda stretch: group[stretch[0]])
    return pa.concat_tables(rows[first:end] for first, end in stretches).combine_chunks()


def _rows_in(recording: Recording) -> int:
    """Without parsing them, and counting no further than the limit."""
    with recording.open() as stream:
        if recording.head.startswith(b"PAR1"):
            return int(pq.read_metadata(stream).num_rows)
        lines = 0
        while lines <= MOST_ROWS and (block := stream.read(_BYTES_AT_A_TIME)):
            lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
    return lines - 1
