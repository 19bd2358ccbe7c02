"""Bringing each track's rows together, on disk if there are too many for memory."""

import io
import tempfile
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from playfield import Recording
from playfield_plugins.formats.positions.paths import groups
from playfield_plugins.numerics.arrays import Flags

MOST_ROWS, MOST_TRACKS = 250_000_000, 2_000_000
ROWS_IN_MEMORY = 1_000_000
_BLOCKS = 256  # in a run. Reading one piece wastes up to two blocks of each run
_PACKED = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
_Key = tuple[float, ...]


class _Block(NamedTuple):
    first: _Key
    offset: int
    size: int


class Sorter:
    """Gives pieces that hold whole tracks, except that one too long for a piece is cut by time or by line."""

    def __init__(self, recording: Recording, keys: Sequence[str], by_time: bool, cleanup: ExitStack) -> None:
        self._recording, self._keys, self._cleanup = recording, keys, cleanup
        self._order = ["group", *(["time"] if by_time else []), "line"]
        self._numbers: dict[tuple[Any, ...], int] = {}
        self._waiting: list[pa.Table] = []
        self._runs: list[list[_Block]] = []
        self._spool: IO[bytes] = io.BytesIO()
        self._rows = 0

    def add(self, rows: pa.Table) -> None:
        self._waiting.append(rows.append_column("group", [self._numbered(rows)]))
        self._rows += len(rows)
        if sum(map(len, self._waiting)) > ROWS_IN_MEMORY:
            if not self._runs:
                self._check_size(_rows_in(self._recording))
                self._spool = self._cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            self._check_size(self._rows)
            self._write_run()

    def pieces(self) -> Iterator[pa.Table]:
        """With a column `group`. Each group's rows are in the order of the file."""
        if not self._runs:
            if self._rows:
                yield self._taken()
            return
        self._write_run()
        cuts = self._cuts()
        for low, high in zip([None, *cuts], [*cuts, None], strict=True):
            rows = pa.concat_tables([part for run in self._runs for part in self._between(run, low, high)])
            if len(rows):
                yield rows.take(np.argsort(rows["line"].to_numpy(), kind="stable"))

    def _numbered(self, rows: pa.Table) -> Any:
        group = groups(rows, self._keys)
        firsts = rows.take(np.unique(group, return_index=True)[1])
        cells = [firsts[name].cast(pa.string()).to_pylist() for name in self._keys if name in rows.column_names]
        keys = zip(*cells, strict=True) if cells else [()]
        numbers = np.array([self._numbers.setdefault(key, len(self._numbers)) for key in keys], np.int64)
        if len(self._numbers) > MOST_TRACKS:
            raise self._recording.error(f"has over {MOST_TRACKS:,} tracks, the limit for one table. Split it")
        return numbers[group]

    def _check_size(self, rows: int) -> None:
        if rows > MOST_ROWS:
            raise self._recording.error(f"has over {MOST_ROWS:,} rows, the limit for one table. Split it, or thin it")

    def _taken(self) -> pa.Table:
        rows, self._waiting = pa.concat_tables(self._waiting, promote_options="default").combine_chunks(), []
        return rows

    def _write_run(self) -> None:
        if not self._waiting:
            return
        rows = self._taken()
        rows = rows.take(pc.sort_indices(rows, [(name, "ascending") for name in self._order]))
        run, height = [], max(ROWS_IN_MEMORY // _BLOCKS, 1)
        for start in range(0, len(rows), height):
            block, offset = rows.slice(start, height), self._spool.tell()
            with pa.ipc.new_stream(self._spool, rows.schema, options=_PACKED) as writer:
                writer.write_table(block)
            first = tuple(block[name][0].as_py() for name in self._order)
            run.append(_Block(first, offset, self._spool.tell() - offset))
        self._runs.append(run)

    def _cuts(self) -> list[_Key]:
        """The keys at which pieces start: the start of a track, unless the piece before began in it too."""
        cuts: list[_Key] = []
        firsts = sorted(block.first for run in self._runs for block in run)
        group = firsts[0][0]
        for key in firsts[_BLOCKS::_BLOCKS]:
            cuts.append(key if key[0] == group else key[:1])
            group = key[0]
        return cuts

    def _between(self, run: list[_Block], low: _Key | None, high: _Key | None) -> Iterator[pa.Table]:
        start = max(bisect_right(run, low, key=lambda block: block.first) - 1, 0) if low else 0
        end = bisect_left(run, high, key=lambda block: block.first) if high else len(run)
        for number in range(start, end):
            self._spool.seek(run[number].offset)
            rows = pa.ipc.open_stream(self._spool.read(run[number].size)).read_all()
            if low and number == start:
                rows = rows.filter(~self._before(rows, low))
            yield rows.filter(self._before(rows, high)) if high and number == end - 1 else rows

    def _before(self, rows: pa.Table, key: _Key) -> Flags:
        before = np.zeros(len(rows), bool)
        for name, bound in list(zip(self._order, key, strict=False))[::-1]:
            values = rows[name].to_numpy()
            before = (values < bound) | ((values == bound) & before)
        return before


def _rows_in(recording: Recording) -> int:
    """Without parsing them, and counting no further than the limit."""
    with recording.open() as stream:
        if recording.head.startswith(b"PAR1"):
            return int(pq.read_metadata(stream).num_rows)
        lines = 0
        while lines <= MOST_ROWS and (block := stream.read(1 << 22)):
            lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
    return lines - 1
