"""A table in any format, with its columns recognised and its cells read as text, numbers or times."""

import re
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from playfield.inputs.formulas import UNGUARD
from playfield.inputs.recordings import Recording, folder_columns
from playfield.inputs.tables import dates, numbers
from playfield.inputs.tables.columns import Vocabulary, normal
from playfield.inputs.tables.formats import open_grid
from playfield.inputs.tables.grid import COMPLETE, Chunk, Rejects, is_number
from playfield.inputs.tables.params import TableParams
from playfield.inputs.watched import unwatched
from playfield.model.frames import as_floats
from playfield.model.words import listed

_PROSE = (".md", ".rst", ".html")  # a folder's notes may well list the columns of its tables
_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".parquet", ".xlsx")


class Table:
    """A table in any format, with its columns recognised by a vocabulary.

    What is ambiguous in one cell is settled by the whole file, by a parameter, or not at all: never by a guess.
    """

    def __init__(self, recording: Recording, vocabulary: Vocabulary, params: TableParams) -> None:
        self.recording = recording
        """The file."""
        self.params = params
        """The user's choices."""
        self._vocabulary, self._in_folders = vocabulary, folder_columns(unwatched(recording))
        self._grid = open_grid(unwatched(recording), self._score, self._adds_a_needed_column, params)
        self._zones: set[str] = set()
        self.format = self._grid.format
        """Such as `Parquet`."""
        self.header = self._with_folders(self._grid.header)
        """The file's own columns, then those that folders such as `map=dust` add."""
        self.columns = vocabulary.match(self.header, params.columns)
        """The columns to read: our name for each, and its place in `header`. A source may add and remove some."""
        self.index = self._grid.index
        """The headings of the columns that were a data frame's index."""
        self.rejects = Rejects(self._grid.unit)
        """The rows that were left out so far."""
        self.rejects._sheets = self._grid.sheets
        self.numeric: Collection[str] = ()
        """Set it to the columns whose cells show which decimal mark the file uses."""

    def find(self, heading: str) -> int | None:
        """The place in `header` of any column, however it is cased or padded. Put it in `columns` to read it."""
        return Vocabulary({"wanted": ""}, lambda _: []).match(self.header, {"wanted": heading}).get("wanted")

    def explain(self, notes: Mapping[str, tuple[str, str]] | None = None) -> pa.Table:
        """For `Source.describe`: how each column is understood or that it is ignored, and the option that changes it.

        `notes` gives, by our name for a column, other words for those two: `{"time": ("time in ms", "--set ...")}`.
        """
        ours, rows = {place: name for name, place in self.columns.items()}, []
        for place, heading in enumerate(name.strip() for name in self.header):
            if name := ours.get(place):
                read_as, option = (notes or {}).get(name, (name, f"--column {name}=OTHER"))
            else:
                read_as, option = "ignored", f"--column NAME={shlex.quote(heading)}"
            origin = " (from a folder's name)" if place >= len(self._grid.header) else ""
            if heading or name:
                rows.append({"column": heading + origin, "read_as": read_as, "to_change": option})
        return pa.Table.from_pylist(rows)

    def peek(self, columns: Mapping[str, int]) -> Iterator[Chunk]:
        """Any columns, by their places in `header`, without counting rows as left out. It may be left unfinished."""
        return self._chunks(columns, Rejects())

    def confidence(self) -> float:
        """High if the needed columns are there. If not, just enough to explain that for a file named outright."""
        if not self._vocabulary.lacking(self.columns):
            return 0.1 if self.recording.name.lower().endswith(_PROSE) else 0.6
        is_table = self.recording.name.lower().endswith(_SUFFIXES) or (len(self.columns) > 1 or "JSON" in self.format)
        return min(0.05 + 0.01 * len(self.columns), 0.19) if is_table and self._grid.header else 0.0

    def chunks(self) -> Iterator[Chunk]:
        """The cells of `columns`, without blank rows. If a needed column is absent, an error says what to do."""
        self._check_columns()
        columns = dict(self.columns)
        for chunk in self._chunks(columns, self.rejects):
            blank = np.ones(len(chunk.lines), bool)
            for name, cells in chunk.cells.items():
                if blank.any() and columns[name] < len(self._grid.header):
                    blank &= np.asarray(pc.is_null(self.text(cells) if _is_text(cells) else cells))
            if not blank.any():
                yield chunk
            elif not blank.all():
                yield Chunk({name: cells.filter(~blank) for name, cells in chunk.cells.items()}, chunk.lines[~blank])

    def warnings(self) -> list[str]:
        """What to tell the user, once the chunks have been read."""
        zones = [
            f"{zone} was taken as {dates.SHARED_ZONES[zone][0]}; else write the offset." for zone in sorted(self._zones)
        ]
        return [*self._grid.warnings, *zones, *self.rejects.warnings()]

    def heading(self, column: str) -> str:
        """What the file calls one of `columns`."""
        return self.header[self.columns[column]].strip()

    def keep(self, chunk: Chunk, usable: dict[str, NDArray[np.bool_]]) -> NDArray[np.bool_]:
        """The rows that pass every check; the others are rejected for the first that they fail."""
        kept = np.ones(len(chunk.lines), bool)
        for cause, passes in usable.items():
            self.rejects.add(cause, chunk.lines[kept & ~passes])
            kept &= passes
        return kept

    def text(self, cells: pa.Array) -> pa.Array:
        """Trimmed, and null if empty."""
        if pa.types.is_floating(cells.type):  # whole numbers turn into floats wherever one is missing
            cells = pc.if_else(pc.is_nan(cells), None, cells)
            with suppress(pa.ArrowInvalid):
                cells = cells.cast(pa.int64())
        cells = cells if _is_text(cells) else cells.cast(pa.string())
        if (plain := _if_plain(cells)) is not None:
            return plain
        if self.format != "Parquet" and not pc.all(pc.string_is_ascii(cells)).as_py():  # typed text varies unseen
            cells = pc.replace_substring(pc.utf8_normalize(cells, "NFC"), "\N{NO-BREAK SPACE}", " ")
        cells = pc.utf8_trim(cells, " \t\r\n\0\N{ZERO WIDTH SPACE}\N{IDEOGRAPHIC SPACE}")
        if self._grid.delimiter and pc.any(pc.starts_with(cells, "'")).as_py():
            cells = pc.replace_substring_regex(cells, *UNGUARD)
        empty = pc.equal(cells, "")
        return pc.if_else(empty, None, cells) if pc.any(empty).as_py() else cells

    def numbers(self, cells: pa.Array, decimal: str | None = None) -> NDArray[np.float64]:
        """NaN where there is no number. The decimal mark is the file's unless one is given."""
        if not _is_text(cells):
            return as_floats(cells)
        if decimal:
            return numbers.parse_numbers(numbers.tidied(cells), decimal)
        if self.params.decimal != "," and (not self._grid.delimiter or self._decimal == "."):
            with suppress(pa.ArrowInvalid):
                return as_floats(cells)
        return numbers.parse_numbers(numbers.tidied(cells), self._decimal)

    def moments(self, cells: pa.Array, column: str) -> NDArray[np.float64]:
        """Dates with optional times of day as seconds from 1970; NaN where there is none."""
        if not _is_text(cells) and not pa.types.is_temporal(cells.type):
            return dates.from_numbers(as_floats(cells))
        for kind in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
            with suppress(pa.ArrowInvalid):
                pc.cast(cells[:1], kind, safe=False)  # failing on all of them would be slow
                return as_floats(pc.cast(cells, kind, safe=False).cast(pa.int64())) / 1e6
        cells = self.text(cells)
        self._zones.update(zone for zone in dates.SHARED_ZONES if pc.any(pc.ends_with(cells, f" {zone}")).as_py())
        either = dates.in_both_orders(cells)
        same = np.array_equal(either[0], either[1], equal_nan=True)
        seconds = either[0 if same else dates.ORDERS.index(self._date_order(column))]
        if (missing := np.isnan(seconds)).any():
            seconds[missing] = dates.from_numbers(self.numbers(cells.filter(missing)))
        return seconds

    @cached_property
    def _decimal(self) -> str:
        if self.params.decimal:
            return self.params.decimal
        doubtful = None
        for chunk in self._look_ahead(self.numeric):
            texts = [cells for cells in chunk.cells.values() if _is_text(cells)]
            if self._grid.delimiter != ";" and all(map(_are_plain_numbers, texts)):
                break
            texts = list(map(pc.unique, texts))
            cells = numbers.marked(numbers.tidied(pa.concat_arrays([pa.array([], pa.string()), *texts])))
            if any((votes := numbers.decimal_votes(cells)).values()):
                return max(votes, key=votes.__getitem__)
            # A point is a decimal mark unless semicolons suggest a country where it may not be.
            suspects = cells if self._grid.delimiter == ";" else cells.filter(pc.match_substring(cells, ","))
            doubtful = doubtful or next(iter(suspects[:1].to_pylist()), None)
            if doubtful is None and self._grid.delimiter != ";":
                break
        if doubtful:
            raise self.recording.error(
                f"{doubtful!r} may have decimals or thousands, and no other number settles it. "
                "Use --set decimal=. or --set decimal=,"
            )
        return "."

    def _date_order(self, column: str) -> str:
        if not self.params.date_order:
            self.params = self.params.model_copy(update={"date_order": self._find_date_order(column)})
        return str(self.params.date_order)

    def _find_date_order(self, column: str) -> str:
        doubtful = None
        for chunk in self._look_ahead([column]):
            day_first, month_first = dates.in_both_orders(days := self.text(chunk.cells[column]))
            only = [np.isfinite(day_first) & np.isnan(month_first), np.isfinite(month_first) & np.isnan(day_first)]
            if only[0].any() and only[1].any():
                first, second = (f"{days[int(o.argmax())]} ({self._grid.unit} {chunk.lines[o.argmax()]})" for o in only)
                raise self.recording.error(f"has both the day first, as in {first}, and the month, as in {second}")
            if only[0].any() or only[1].any():
                return dates.ORDERS[int(only[1].any())]
            if doubtful is None and len(differing := np.flatnonzero(np.abs(day_first - month_first) > 0)):
                doubtful = (days[int(differing[0])].as_py(), chunk.lines[differing[0]])
        if doubtful and not re.search(
            r"\d\. ?\d+\.", doubtful[0]
        ):  # only the day-first countries write dates with points
            raise self.recording.error(
                f"the date {doubtful[0]!r} ({self._grid.unit} {doubtful[1]}) may have the day or the month first, and "
                "no other date settles it. Use --set date_order=day-first or --set date_order=month-first"
            )
        return "day-first"

    def _look_ahead(self, names: Collection[str]) -> Iterator[Chunk]:
        columns = {name: place for name, place in self.columns.items() if name in names}
        return self.peek(columns) if columns else iter(())

    def _chunks(self, columns: Mapping[str, int], rejects: Rejects) -> Iterator[Chunk]:
        own = {name: place for name, place in columns.items() if place < len(self._grid.header)}
        shared = {name: self._in_folders[self.header[place]] for name, place in columns.items() if name not in own}
        for chunk in self._grid.chunks(own, rejects):
            added = {name: pa.repeat(pa.scalar(text, pa.string()), len(chunk.lines)) for name, text in shared.items()}
            yield Chunk({**chunk.cells, **added}, chunk.lines)

    def _with_folders(self, header: Sequence[str]) -> list[str]:
        return [*header, *(name for name in self._in_folders if normal(name) not in map(normal, header))]

    def _score(self, header: Sequence[str]) -> float:
        found = self._vocabulary.match(self._with_folders(header), self.params.columns)
        return len(found) + (0 if self._vocabulary.lacking(found) else COMPLETE)

    def _adds_a_needed_column(self, names: Sequence[str]) -> bool:
        lacking = self._vocabulary.lacking(self._vocabulary.match(names, self.params.columns))
        return len(lacking) < len(self._vocabulary.lacking({}))

    def _check_columns(self) -> None:
        header = [name.strip() for name in self.header]
        has = f"Its columns are {listed([repr(name[:40]) for name in header if name], 30) or 'none'}."
        for ours, theirs in self.params.columns.items():
            if ours not in self._vocabulary.names:
                raise self.recording.error(f"--column takes {listed(list(self._vocabulary.names), 30)}, not {ours!r}")
            if theirs and ours not in self._vocabulary.match(header, self.params.columns):
                raise self.recording.error(f"has no column {theirs!r}. {has}")
        if not self.recording.head:
            raise self.recording.error("the file is empty")
        self._grid.check()
        if not self.columns and 2 * sum(map(is_number, header)) > len(header):
            raise self.recording.error(
                f"has no header: it starts with values. Add a first line that names its {len(header)} columns"
            )
        if lacking := self._vocabulary.lacking(self.columns):
            advice = " ".join(f"--column {name}=NAME" for name in lacking)
            raise self.recording.error(f"no column was recognised for {listed(lacking)}. {has} Use {advice}")
        if twice := [header[place] for place in self.columns.values() if header.count(header[place]) > 1]:
            raise self.recording.error(f"has two columns named {twice[0]!r}; rename one")


def _is_text(cells: pa.Array) -> bool:
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def _are_plain_numbers(cells: pa.Array) -> bool:
    with suppress(pa.ArrowInvalid):
        cells[:1].cast(pa.float64())  # failing on all of them would be slow
        return cells.cast(pa.float64()) is not None
    return False


def _if_plain(cells: pa.Array) -> pa.Array | None:
    """With empty cells as null, if nothing else needs doing: they are ASCII, with no padding or apostrophe in front."""
    if not isinstance(cells, pa.StringArray) or cells.offset or cells.null_count or not len(cells):
        return None
    _, offsets, data = cells.buffers()
    ends = np.frombuffer(offsets, np.int32, len(cells) + 1)
    codes, filled = np.frombuffer(data or b"", np.int8, ends[-1]), ends[1:] > ends[:-1]
    if (lowest := codes.min(initial=127)) < 0:  # beyond ASCII
        return None
    valid = None if filled.all() else pa.py_buffer(np.packbits(filled, bitorder="little"))
    if lowest <= ord("'"):  # an empty cell has no letter of its own, so the letters beside it are looked at again
        bounds = ends.astype(np.intp)
        if min(codes.take(bounds[:-1], mode="wrap").min(), codes.take(bounds[1:] - 1).min()) <= ord("'"):
            return None
    return pa.StringArray.from_buffers(len(cells), offsets, data or pa.py_buffer(b""), valid)
