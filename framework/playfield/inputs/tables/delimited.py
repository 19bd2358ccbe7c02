"""CSV, TSV and other delimited text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from playfield.inputs.recordings import Recording
from playfield.inputs.tables.grid import COMPLETE, Chunk, Grid, HeaderScore, Rejects, best_header
from playfield.inputs.text import encoding_of, head_text, text_blocks

_BLOCK_CHARACTERS = 1 << 24
_BRACKETED = re.compile(r"(?<![^,\n])( *)([(\[] *[-+.\d]+(?:[eE][-+]?\d+)?(?:, *[-+.\deE]+){1,3} *[)\]])(?=,|\n|$)")


class Delimited(Grid):
    format = "delimited text"

    def __init__(self, recording: Recording, score: HeaderScore, encoding: str | None) -> None:
        self._recording, self._encoding = recording, encoding
        lines = io.StringIO(head_text(recording, encoding), newline=None).read().split("\n")[:300]
        split = {delimiter: [_split(line, delimiter) for line in lines] for delimiter in ",;\t| "}
        found = {delimiter: best_header(rows, score) for delimiter, rows in split.items()}
        self.delimiter = max(found, key=lambda d: (found[d][0][0] >= COMPLETE, d != " ", found[d][0]))
        self._header_line = found[self.delimiter][1] + 1
        self.header, *rows = split[self.delimiter][self._header_line - 1 :]
        self._width = self._usual_width([row for row in rows if any(row)])
        below = "\n".join(lines[self._header_line :])
        self._padded_quotes = f'{self.delimiter} "' in below
        # Unity writes a position as (1.0, 2.0, 3.0), and few people think of quoting it.
        self._bare_vectors = self.delimiter == "," and bool(_BRACKETED.search(below))

    def _usual_width(self, rows: list[list[str]]) -> int:
        """Rows, or the header, may end in a spare delimiter."""
        named = max((place + 1 for place, name in enumerate(self.header) if name), default=0)
        widths = Counter(len(row) for row in rows if len(row) >= named and not any(row[len(self.header) :]))
        return max(widths, key=lambda width: (widths[width], width == len(self.header)), default=len(self.header))

    def chunks(self, columns: Mapping[str, int], rejects: Rejects) -> Iterator[Chunk]:
        encoding, self.warnings = encoding_of(self._recording, self._encoding)
        line = self._header_line + 1
        for text in self._blocks(encoding):
            if text.strip():
                yield self._parse(self._tidied(text), line, columns, rejects)
            line += text.count("\n")

    def _blocks(self, encoding: str) -> Iterator[str]:
        """Whole lines below the header, cut outside quotes where that is possible."""
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        pieces, size, to_skip = [], 0, self._header_line
        for block in text_blocks(self._recording, encoding):
            block = newlines.decode(block)
            if to_skip:
                *skipped, block = block.split("\n", to_skip)
                to_skip -= len(skipped)
                block = "" if to_skip else block
            pieces.append(block)
            size += len(block)
            if size >= _BLOCK_CHARACTERS:
                whole, end, rest = "".join(pieces).rpartition("\n")
                if not end:
                    raise self._recording.error(f"a line is longer than {_BLOCK_CHARACTERS:,} characters")
                if whole.count('"') % 2 == 0 or size >= 2 * _BLOCK_CHARACTERS:
                    yield whole + end
                    pieces, size = [rest], len(rest)
        yield "".join(pieces).rstrip("\x1a\n") + "\n"

    def _tidied(self, text: str) -> str:
        if self.delimiter == " ":
            return re.sub(r"(?m)^ | $", "", re.sub(r"[ \t]+", " ", text))
        if self._padded_quotes:
            text = re.sub(f'(?m)("[^"]*(?:""[^"]*)*")|(?<=[{self.delimiter}]) +(?=")', r"\1", text)
        return _BRACKETED.sub(r'"\2"', text) if self._bare_vectors else text

    def _parse(self, text: str, first_line: int, columns: Mapping[str, int], rejects: Rejects) -> Chunk:
        ragged: dict[int, str] = {}

        def note_ragged(row: Any) -> str:
            ragged[row.number - 1] = row.text
            return "skip"

        names, data = [str(place) for place in range(self._width)], text.encode()
        table = arrow_csv.read_csv(
            pa.py_buffer(data),
            arrow_csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
            arrow_csv.ParseOptions(
                delimiter=self.delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=note_ragged,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
        is_whole = np.ones(len(table) + len(ragged), bool)
        is_whole[list(ragged)] = False
        heights = np.ones(len(is_whole), np.int64)
        if len(is_whole) != text.count("\n"):  # some cell holds a line break
            heights[is_whole] += sum(pc.count_substring(cells, "\n").to_numpy() for cells in table.columns)
            heights[list(ragged)] += np.array([row.count("\n") for row in ragged.values()], np.int64)
        lines = first_line + np.cumsum(heights) - heights
        self._check_quotes(text, lines[heights > 1] - first_line, heights[heights > 1], first_line)
        bad = [lines[row] for row, content in ragged.items() if content.strip(f"{self.delimiter} \t")]
        rejects.add(f"without the header's {len(self.header)} cells", bad)
        return Chunk({name: table[place].combine_chunks() for name, place in columns.items()}, lines[is_whole])

    def _check_quotes(self, text: str, starts: Any, heights: Any, first_line: int) -> None:
        """A quote that is never closed swallows the rows after it, which then look like one tall cell."""
        lines = text.split("\n") if len(starts) else []
        for start, height in zip(starts, heights, strict=True):
            if sum(line.count(self.delimiter) >= self._width - 1 for line in lines[start : start + height]) > 1:
                raise self._recording.error(f'line {first_line + start} opens a quote (") that it does not close')


def _split(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]
