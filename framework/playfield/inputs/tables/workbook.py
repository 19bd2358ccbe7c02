"""Excel workbooks (.xlsx). Sheets that have the needed columns are read as one table."""

import io
import re
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from itertools import islice
from typing import Any

from playfield.inputs.recordings import Recording
from playfield.inputs.tables.columns import normal
from playfield.inputs.tables.grid import (
    COMPLETE,
    HEADER_WITHIN,
    ROWS_PER_SHEET,
    Chunk,
    Grid,
    HeaderScore,
    Rejects,
    chunks_of_rows,
)
from playfield.inputs.tables.strict_workbook import as_transitional, is_strict
from playfield.model.errors import InputError
from playfield.model.words import counted, listed

_MOST_WORKBOOK_BYTES = 1 << 30
_ERRORS = {"#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A", "#SPILL!", "#CALC!"}
# openpyxl, when it streams a sheet, shows both of these as empty cells.
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+)(\d+):[A-Z]+(\d+)"')
_UNCALCULATED = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f\b[^>]*?(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>')


class Workbook(Grid):
    format, unit = "Excel workbook", "row"

    def __init__(self, recording: Recording, score: HeaderScore, only: str | None) -> None:
        self._recording, self._book = recording, _open(recording)
        titles = [sheet.title for sheet in self._book.worksheets]
        if only is not None and only not in titles:
            raise recording.error(f"has no sheet {only!r}, but {_quoted(titles)}")
        found = {title: top for title in titles if only in (None, title) and (top := self._find_header(title, score))}
        if not found:
            raise recording.error("the workbook is empty")
        best = max(found, key=lambda title: score(found[title][1]))
        header, self._sheets = found[best][1], {}
        for title, (row, names) in found.items():
            shared = [name for name in header if normal(name) in map(normal, names)]
            if title == best or (score(shared) >= COMPLETE and self._book[title].sheet_state == "visible"):
                self._sheets[title] = (row, names)
        self._notes = []
        if unread := [title for title in found if title not in self._sheets and score(found[title][1]) >= COMPLETE]:
            self._notes.append(f"{_quoted(unread)} was not read. To read such a sheet, use --set sheet=NAME.")
        if len(self._sheets) > 1:
            self._notes.append(f"the sheets {_quoted(self._sheets)} are one table. For just one, use --set sheet=NAME.")
            others = {normal(name): name for _, names in self._sheets.values() for name in [*names, "sheet"]}
            header = [*header, *(name for key, name in others.items() if key not in map(normal, header))]
        self.header, self.sheets = header, list(self._sheets)

    def chunks(self, columns: Mapping[str, int], rejects: Rejects) -> Iterator[Chunk]:
        unusable: list[str] = []
        for title in self._sheets:
            rows = self._rows(title, list(columns.values()), unusable)
            yield from chunks_of_rows(rows, {name: place for place, name in enumerate(columns)})
        self.warnings = list(self._notes)
        if unusable:
            self.warnings.append(
                f"has an error, or a formula that was never calculated, in {counted(len(unusable), 'cell')}, taken as "
                f"empty: {listed(unusable, 8)}. Mend or recalculate the workbook in a spreadsheet program, and save it."
            )

    def _find_header(self, title: str, score: HeaderScore) -> tuple[int, list[str]] | None:
        rows = list(islice(_sheet_rows(self._book[title]), HEADER_WITHIN))
        widths = Counter(sum(map(bool, row)) for row in rows)
        marks = [(score(row), widths[width] * (width > 1)) for row in rows for width in [sum(map(bool, row))]]
        return (best := marks.index(max(marks)), rows[best]) if rows else None

    def _rows(self, title: str, wanted: list[int], unusable: list[str]) -> Iterator[tuple[int, list[str | None]]]:
        from openpyxl.utils import get_column_letter

        (above, names), sheet = self._sheets[title], self._book[title]
        keys = [normal(name) for name in names]
        places = [
            place if names[place : place + 1] == [name] else keys.index(normal(name)) if normal(name) in keys else None
            for place, name in ((place, self.header[place]) for place in wanted)
        ]
        letters = ["" if place is None else get_column_letter(place + 1) for place in places]
        with sheet._get_source() as source:
            xml = source.read()
        uncalculated = {cell.decode() for cell in _UNCALCULATED.findall(xml)} if b"<f" in xml else set()
        merged: defaultdict[str, dict[int, int]] = defaultdict(dict)
        for letter, top, bottom in _MERGED.findall(xml):
            merged[letter.decode()][int(top)] = int(bottom)
        del xml
        first = self.sheets.index(title) * ROWS_PER_SHEET
        spanning: dict[str, tuple[int, str]] = {}  # for a column, the last row of a merged cell and its text
        for number, row in islice(enumerate(_sheet_rows(sheet), 1), above + 1, None):
            cells: list[str | None] = []
            for place, letter, ours in zip(places, letters, wanted, strict=True):
                if place is None:
                    cells.append(title if self.header[ours] == "sheet" and any(row) else None)
                    continue
                text = row[place] if place < len(row) else ""
                if text in _ERRORS or (not text and f"{letter}{number}" in uncalculated):
                    unusable.append(f"{letter}{number}" + f" of {title!r}" * (len(self._sheets) > 1))
                    text = ""
                if number in merged[letter]:
                    spanning[letter] = (merged[letter][number], text)
                last, shared = spanning.get(letter, (0, ""))
                cells.append(shared if number <= last else text)
            yield first + number, cells


def _open(recording: Recording) -> Any:
    from openpyxl import load_workbook

    try:
        content = io.BytesIO(recording.read_bytes())
        archive = zipfile.ZipFile(content)
        if sum(entry.file_size for entry in archive.infolist()) > _MOST_WORKBOOK_BYTES:
            raise recording.error("the workbook expands to over 1 GB; save it as CSV")
        if is_strict(archive):
            content = as_transitional(archive)
        return load_workbook(content, read_only=True, data_only=True)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, OverflowError, SyntaxError, OSError) as error:
        raise recording.error(f"the workbook is damaged ({error})") from None


def _sheet_rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs state them wrongly
    for row in sheet.iter_rows(values_only=True):
        yield ["" if cell is None else str(cell.total_seconds() if type(cell) is timedelta else cell) for cell in row]


def _quoted(titles: Sequence[str] | Mapping[str, Any]) -> str:
    return listed(list(map(repr, titles)), 8)
