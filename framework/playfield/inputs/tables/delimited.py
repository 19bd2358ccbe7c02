"""CSV, TSV and other delimited text. Arrow parses it; we find the header, and keep count of the lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv as arrow_csv

from playfield.inputs.formulas import unguarded
from playfield.inputs.recordings import HEAD_BYTES, Recording
from playfield.inputs.tables.grid import COMPLETE, HEADER_WITHIN, Chunk, Grid, HeaderScore, Rejects, is_number
from playfield.inputs.text import encoding_of, head_text, open_text

_BLOCK_CHARACTERS = 1 << 24
_PIECE_CHARACTERS = 1 << 20  # decoded at a time: so much stays in the cache, and needs no fresh memory
_ROWS_SAMPLED = 40
_BRACKETED = re.compile(rb"(?<![^,\n])( *)([(\[] *[-+.\d]+(?:[eE][-+]?\d+)?(?:, *[-+.\deE]+){1,3} *[)\]])(?=,|\n|$)")
_DIGITS = str.maketrans("", "", "0123456789.-")

_Parsed = tuple[Chunk, list[int], list[int]]  # with the lines that were left out, and those that were mended


class Delimited(Grid):
    format = "delimited text"

    def __init__(self, recording: Recording, score: HeaderScore, encoding: str | None) -> None:
        self._recording, self._given_encoding = recording, encoding
        lines = head_text(recording, encoding).split("\n", 300)[:300]
        self._above, self.delimiter = _find_header(lines[:HEADER_WITHIN], score)
        header, *below = lines[self._above :]
        self.header = list(map(unguarded, _split(re.sub(r"^[#%] +", "", header), self.delimiter)))
        self._below, self._score = below, score
        if self._has_row_names(header):
            self.header = ["", *self.header]
        self._whole: list[_Parsed] = []

    def chunks(self, columns: Mapping[str, int], rejects: Rejects) -> Iterator[Chunk]:
        self.warnings = self._encoding[1]
        mended: list[int] = []
        for chunk, bad, longer in self._parsed(sorted({0, *columns.values()})):
            rejects.add(f"without the header's {len(self.header)} cells", bad)
            mended += longer
            yield Chunk({name: chunk.cells[str(place)] for name, place in columns.items()}, chunk.lines)
        if mended:
            self.warnings = [
                *self.warnings,
                f"has more cells than the header in {len(mended):,} of its rows, first on line {mended[0]}. "
                f"They were taken as part of the last column, {self.header[-1]!r}.",
            ]

    def _parsed(self, places: Sequence[int]) -> Iterator[_Parsed]:
        """A small file is parsed once, however often its columns are asked for."""
        if len(self._recording.head) < HEAD_BYTES:
            self._whole = self._whole or [self._parse(*block, range(len(self.header))) for block in self._numbered()]
            yield from self._whole
            return
        for block, lines in self._numbered():
            yield self._parse(block, lines, places)

    def _numbered(self) -> Iterator[tuple[bytes, range]]:
        """Each block in UTF-8, with the numbers of its lines."""
        line = self._above + 2
        for data in map(self._tidied, self._blocks(self._encoding[0])):
            yield data, range(line, line := line + _count(data, "\n"))

    @cached_property
    def _encoding(self) -> tuple[str, list[str]]:
        return encoding_of(self._recording, self._given_encoding)

    @cached_property
    def _sample(self) -> str:
        return "\n".join(self._below)

    @cached_property
    def _rows(self) -> list[list[str]]:
        return [row for line in self._below[:_ROWS_SAMPLED] if any(row := _split(line, self.delimiter))]

    def _has_row_names(self, header: str) -> bool:
        """R starts each row with a name, for which the header has no cell."""
        if len(_split("".join(self._below[:1]), self.delimiter)) != len(self.header) + 1:
            return False
        names = [row[0] for row in self._rows if len(row) == len(self.header) + 1 and row[-1]]
        is_numbered = self.delimiter in " \t" and names == [str(number + 1) for number in range(len(names))]
        return 0 < len(set(names)) == len(self._rows) and (is_numbered or header.startswith('"'))

    @cached_property
    def _width(self) -> int:
        """Rows, or the header, may end in a spare delimiter."""
        if self.header[-1:] != [""] and all(
            len(_split(r, self.delimiter)) == len(self.header) for r in self._below[:3]
        ):
            return len(self.header)
        named = max((place + 1 for place, name in enumerate(self.header) if name), default=0)
        widths = Counter(len(row) for row in self._rows if len(row) >= named and not any(row[len(self.header) :]))
        return max(widths, key=lambda width: (widths[width], width == len(self.header)), default=len(self.header))

    def _ends_in_free_text(self) -> bool:
        """Then a delimiter too many is likely to be there, where it shifts nothing."""
        last = [row[-1] for row in self._rows if len(row) == len(self.header) == self._width]
        is_unknown = self._score(self.header[:-1]) == self._score(self.header)
        return bool(last and self.header[-1]) and is_unknown and not any(map(is_number, last))

    def _blocks(self, encoding: str) -> Iterator[bytes]:
        """Whole lines below the header in UTF-8, cut outside quotes where that is possible."""
        size = min(_BLOCK_CHARACTERS, _PIECE_CHARACTERS if len(self._recording.head) == HEAD_BYTES else HEAD_BYTES)
        with open_text(self._recording, encoding) as stream:
            for _ in range(self._above + 1):
                stream.readline(_BLOCK_CHARACTERS)
            encoded = iter(lambda: stream.read(size).encode(), b"")
            while pieces := list(islice(encoded, _BLOCK_CHARACTERS // size)):
                rest = [stream.readline(_BLOCK_CHARACTERS)]
                if len(rest[0]) == _BLOCK_CHARACTERS:
                    raise self._recording.error(f"a line is longer than {_BLOCK_CHARACTERS:,} characters")
                quotes, added = sum(_count(piece, '"') for piece in pieces) + rest[0].count('"') if rest[0] else 0, 0
                while quotes % 2 and added < _BLOCK_CHARACTERS and (line := stream.readline(_BLOCK_CHARACTERS)):
                    rest.append(line)
                    quotes, added = quotes + line.count('"'), added + len(line)
                data = b"".join([*pieces, *map(str.encode, rest)])
                yield data if data.endswith(b"\n") else data.rstrip(b"\x1a") + b"\n"

    def _tidied(self, data: bytes) -> bytes:
        if self.delimiter == " ":
            return re.sub(rb"(?m)^ | $", b"", re.sub(rb"[ \t]+", b" ", data))
        if f'{self.delimiter} "' in self._sample:
            data = re.sub(f'(?m)("[^"]*(?:""[^"]*)*")|(?<=[{self.delimiter}]) +(?=")'.encode(), rb"\1", data)
        # Unity writes a position as (1.0, 2.0, 3.0), and few people think of quoting it.
        may_have_vectors = self.delimiter == "," and ("(" in self._sample or "[" in self._sample)
        return _BRACKETED.sub(rb'"\2"', data) if may_have_vectors and _BRACKETED.search(self._sample.encode()) else data

    def _parse(self, data: bytes, span: range, places: Sequence[int]) -> _Parsed:
        table, ragged = self._read(data, places)
        lines = np.arange(span.start, span.stop)
        if len(table) + len(ragged) != len(span):  # some cell holds a line break
            lines = self._first_lines(data, *self._read(data, range(self._width)), span.start)
        columns = zip(table.column_names, table.columns, strict=True)
        cells = {name: cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks() for name, cells in columns}
        if not ragged:
            return Chunk(cells, lines), [], []
        rows = {row: _split(text, self.delimiter) for row, text in ragged.items()} if self._ends_in_free_text() else {}
        last = self._width - 1
        longer = {n: [*row[:last], self.delimiter.join(row[last:])] for n, row in rows.items() if row[self._width :]}
        bad = [row for row, text in ragged.items() if row not in longer and text.strip(f"{self.delimiter} \t\x1a")]
        kept = np.append(np.delete(lines, list(ragged)), lines[list(longer)])
        for place in places if longer else ():
            more = pa.array([row[place] for row in longer.values()], pa.string())
            cells[str(place)] = pa.concat_arrays([cells[str(place)], more]).take(np.argsort(kept))
        return Chunk(cells, np.sort(kept)), lines[bad].tolist(), lines[list(longer)].tolist()

    def _read(self, data: bytes, places: Sequence[int]) -> tuple[pa.Table, dict[int, str]]:
        """The rows of the usual width, and the text of the others by their numbers."""
        ragged: dict[int, str] = {}

        def note_ragged(row: Any) -> str:
            ragged[row.number - 1] = row.text
            return "skip"

        names, types = list(map(str, range(self._width))), {str(place): pa.string() for place in places}
        table = arrow_csv.read_csv(
            pa.py_buffer(data),
            arrow_csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
            arrow_csv.ParseOptions(
                delimiter=self.delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=note_ragged,
            ),
            arrow_csv.ConvertOptions(
                column_types=types, include_columns=list(types), include_missing_columns=True, check_utf8=False
            ),
        )
        return table, ragged

    def _first_lines(self, data: bytes, table: pa.Table, ragged: dict[int, str], first: int) -> NDArray[np.int64]:
        heights = np.ones(len(table) + len(ragged), np.int64)
        whole = np.delete(np.arange(len(heights)), list(ragged))
        heights[whole] += sum(pc.count_substring(cells, "\n").to_numpy() for cells in table.columns)
        heights[list(ragged)] += np.array([row.count("\n") for row in ragged.values()], np.int64)
        starts, lines = np.cumsum(heights) - heights, data.decode().split("\n")
        for start, height in zip(starts[heights > 1], heights[heights > 1], strict=True):
            if self._swallows_rows(lines[start : start + height]):
                raise self._recording.error(f'line {first + start} opens a quote (") that it does not close')
        return first + starts

    def _swallows_rows(self, lines: list[str]) -> bool:
        """A quote that is never closed makes one tall cell of lines that have a row's cells, and its numbers."""
        first, *others = (line.split(self.delimiter) for line in lines)
        numeric = [place for place, cell in enumerate(first[: self._width]) if is_number(cell)]
        rows = (row for row in others if min(len(row), len(first)) >= self._width)
        return any(all(is_number(row[place]) for place in numeric) for row in rows)


def _find_header(lines: list[str], score: HeaderScore) -> tuple[int, str]:
    """The line and the delimiter that give the most known columns. Titles and notes may stand above it."""
    marks: dict[tuple[int, str], tuple[Any, ...]] = {(0, ","): ()}
    tried = set()
    for number, (line, words) in enumerate(zip(lines, "\n".join(lines).translate(_DIGITS).split("\n"), strict=True)):
        if words in tried:  # most rows differ only in their numbers
            continue
        tried.add(words)
        for delimiter in (mark for mark in ",;\t| " if mark in line or mark == ","):
            cells = _split(line, delimiter)
            known, next_line = score(cells), "".join(lines[number + 1 : number + 2])
            is_wide = sum(map(bool, cells)) > 1
            is_regular = is_wide and line.count(delimiter) == next_line.count(delimiter)
            is_likelier = (is_regular, delimiter != ",", len(cells))  # commas may be decimal marks
            marks[number, delimiter] = (known >= COMPLETE, is_wide, delimiter != " ", known, is_likelier)
    return max(marks, key=marks.__getitem__)


def _count(data: bytes, character: str) -> int:
    """Faster than `bytes.count`."""
    codes, starts = np.frombuffer(data, np.uint8), range(0, len(data), _PIECE_CHARACTERS)
    return sum(int(np.count_nonzero(codes[start : start + _PIECE_CHARACTERS] == ord(character))) for start in starts)


def _split(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]
