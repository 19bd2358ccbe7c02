"""Excel workbooks (.xlsx)."""

import io
import zipfile
from collections.abc import Iterator, Mapping
from datetime import timedelta
from itertools import islice
from typing import Any

from playfield.inputs.recordings import Recording
from playfield.inputs.tables.grid import Chunk, Grid, HeaderScore, Rejects, best_header, chunks_of_rows
from playfield.model.errors import InputError

_MOST_WORKBOOK_BYTES = 1 << 30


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
