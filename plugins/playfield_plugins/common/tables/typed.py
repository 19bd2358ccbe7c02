"""Formats whose cells have types: Parquet, JSON Lines and .xlsx."""

import io
import json
import re
import zipfile
from collections.abc import Iterator, Mapping
from datetime import timedelta
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from playfield import InputError, Recording
from playfield_plugins.common.tables import grid
from playfield_plugins.common.tables.grid import Chunk, Grid, HeaderScore, Rejects, best_header, chunks_of_rows
from playfield_plugins.common.text import encoding_of, head_text

_MOST_WORKBOOK_BYTES = 1 << 30


class Parquet(Grid):
    format, unit = "Parquet", "row"

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        with recording.open() as stream:
            try:
                schema = pq.read_schema(stream)
            except (pa.ArrowException, OSError) as error:
                raise recording.error(f"the Parquet file is damaged or cut off ({error})") from None
        self.header = schema.empty_table().flatten().column_names

    def chunks(self, columns: Mapping[str, int], rejects: Rejects) -> Iterator[Chunk]:
        row, names = 1, sorted({self.header[place] for place in columns.values()})
        with self._recording.open() as stream:
            try:
                for batch in pq.ParquetFile(stream).iter_batches(grid.ROWS_PER_CHUNK, columns=names):
                    table = pa.Table.from_batches([batch]).flatten()
                    cells = {name: _plain(table[self.header[place]].chunk(0)) for name, place in columns.items()}
                    yield Chunk(cells, np.arange(row, row + len(table)))
                    row += len(table)
            except (pa.ArrowException, OSError) as error:
                raise self._recording.error(f"the Parquet file is damaged after row {row - 1} ({error})") from None


def _plain(cells: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(cells.type):
        return cells.dictionary_decode()
    return pc.binary_join(cells.cast(pa.list_(pa.string())), " ") if pa.types.is_nested(cells.type) else cells


class JsonLines(Grid):
    format = "JSON Lines"

    def __init__(self, recording: Recording, encoding: str | None) -> None:
        self._recording, self._encoding = recording, encoding
        records = map(_record, re.split("[\r\n]", head_text(recording, encoding)))
        self.header = list(dict.fromkeys(name for record in records for name in record or ()))

    def chunks(self, columns: Mapping[str, int], rejects: Rejects) -> Iterator[Chunk]:
        return chunks_of_rows(self._rows(rejects), columns)

    def _rows(self, rejects: Rejects) -> Iterator[tuple[int, list[str | None]]]:
        encoding, self.warnings = encoding_of(self._recording, self._encoding)
        with self._recording.open() as stream:
            for number, line in enumerate(io.TextIOWrapper(stream, encoding), 1):
                if (record := _record(line)) is not None:
                    yield number, [record.get(name) for name in self.header]
                elif line.strip("[] \t\n"):
                    rejects.add("with no JSON object", [number])


def _record(line: str) -> dict[str, str | None] | None:
    try:
        value = json.loads(line.strip("\ufeff, \t\r\n"))
        return dict(_flattened(value, "")) if isinstance(value, dict) else None
    except (ValueError, RecursionError):
        return None


def _flattened(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, str | None]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, None if value is None else str(value).encode(errors="replace").decode()


class Workbook(Grid):
    format, unit = "Excel workbook", "row"

    def __init__(self, recording: Recording, score: HeaderScore) -> None:
        self._recording = recording
        tops = {sheet.title: list(islice(_sheet_rows(sheet), 200)) for sheet in self._open().worksheets}
        found = {title: best_header(rows, score) for title, rows in tops.items() if rows}
        if not found:
            raise recording.error("the workbook is empty")
        self._sheet = max(found, key=lambda title: found[title][0][0])
        (best, _), self._header_row = found[self._sheet]
        self.header = tops[self._sheet][self._header_row]
        if alike := [title for title in found if title != self._sheet and found[title][0][0] == best]:
            self.warnings = [f"only the sheet {self._sheet!r} was read, not {', '.join(map(repr, alike))}."]

    def chunks(self, columns: Mapping[str, int], rejects: Rejects) -> Iterator[Chunk]:
        rows = enumerate(_sheet_rows(self._open()[self._sheet]), 1)
        return chunks_of_rows(islice(rows, self._header_row + 1, None), columns)

    def _open(self) -> Any:
        from openpyxl import load_workbook

        try:
            content = io.BytesIO(self._recording.read_bytes())
            if sum(entry.file_size for entry in zipfile.ZipFile(content).infolist()) > _MOST_WORKBOOK_BYTES:
                raise self._recording.error("the workbook expands to over 1 GB; save it as CSV")
            return load_workbook(content, read_only=True, data_only=True)
        except InputError:
            raise
        except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, OSError) as error:
            raise self._recording.error(f"the workbook is damaged ({error})") from None


def _sheet_rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs state them wrongly
    for row in sheet.iter_rows(values_only=True):
        yield ["" if cell is None else str(cell.total_seconds() if type(cell) is timedelta else cell) for cell in row]
