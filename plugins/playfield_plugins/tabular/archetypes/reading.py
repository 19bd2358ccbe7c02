"""Telling which of a table's columns are measures, and reading them."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import Batch, Recording
from playfield.tables import Chunk, Table, Vocabulary, normal
from playfield.words import counted, listed
from playfield_plugins.numerics.arrays import Floats, Matrix
from playfield_plugins.tabular.archetypes.layout import GROUP, GUILD, ID, MEASURE, ROWS, TEAM, Layout
from playfield_plugins.tabular.archetypes.source import AnyTable

MOST_COLUMNS = 2000
_SAMPLE_CELLS = 300
_BATCH_ROWS = 1 << 16
_MANY_CELLS = 1 << 19  # in a file's first batch
_LARGEST_SINGLE = float(np.finfo(np.float32).max)
_MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL", "None", "\\N", "-", "?", ".")
_NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")
_DURATION = r"^(?:(?P<hours>\d+):)?(?P<minutes>\d+):(?P<seconds>[0-5]\d(?:\.\d+)?)$"
_NUMERIC = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_duration)
_UNIT_SIGN = r"^\s*([-+]?)[$€£¥]\s*|[\s\x{a0}]*[%$€£¥]\s*$"
_IDENTIFIER = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|guid)|id[\W_].*|unnamed: \d+|__index_level_\d+__|#|index|row|name|nick(name)?"
    r"|(player|user|account|character|steam|match|team|guild|game|session)([\W_]?(id\d*|name|no|number))?)"
    r"|.*[a-z](Id|ID)"
)
_NAMES_PEOPLE = re.compile(r"(guild|clan|player|user|account|character|nick|name|email|steam)(name|id|tag)?")
_TOTALS = pa.array(["total", "totals", "grand total", "sum", "average"])


class _AnyHeadings(Vocabulary):
    """The header is the row with the most words, since rows of data hold numbers."""

    def match(self, header: Sequence[str], mapped: Mapping[str, str]) -> dict[str, int]:
        words = {str(place): place for place, cell in enumerate(header) if _is_word(cell.strip())}
        return words if len(header) > 1 else {}


class Reader:
    def __init__(self, recording: Recording, params: AnyTable.Params) -> None:
        if params.columns:
            raise recording.error("--column is for other studies. Choose columns with --columns A,B, --id or --compare")
        self._recording, self._unread = recording, dict[str, tuple[int, str]]()
        self._with_gaps = set[int]()
        self._single: set[str] | None = None
        self._table = table = Table(recording, _AnyHeadings({}, lambda found: [] if found else ["numbers"]), params)
        self._header = [heading.strip() for heading in table.header]
        samples = self._samples()
        named = [self._place(name) for given in params.measures for name in self._split(given)]
        id_place, compare = (None if name is None else self._place(name) for name in (params.id, params.compare))
        others = [place for place in samples if place not in (id_place, compare, *named)]
        identifiers = [place for place in others if self._is_an_identifier(self._header[place])]
        texts = [place for place in others if place not in identifiers and not self._holds_numbers(samples[place])]
        for place in (place for place in named if not self._holds_numbers(samples[place])):
            raise recording.error(f"the column {self._header[place]!r} does not hold numbers")
        if id_place is None:
            id_place = self._likeliest_id({place: samples[place] for place in identifiers + texts})

        places = named or [place for place in others if place not in identifiers + texts]
        self.measures = {MEASURE + self._header[place]: place for place in places}
        group = GUILD if compare == id_place else _group_column(params.compare or "")
        self._labels = {name: place for name, place in ((ID, id_place), (group, compare)) if place is not None}
        table.columns = self.measures | self._labels
        table.numeric = list(self.measures)
        decimal = params.decimal or _decimal_mark([samples[place] for place in places])
        table.params = table.params.model_copy(update={"decimal": decimal})

        def headings(some: list[int]) -> list[str]:
            return [] if named else [self._unused_heading(p) for p in some if p != id_place and self._header[p]]

        self._layout = Layout(
            id=None if id_place is None else self._header[id_place] or "id",
            compare=None if compare is None else self._header[compare],
            identifiers=headings(identifiers),
            texts=headings(texts),
            chosen=bool(named),
        )

    def _unused_heading(self, place: int) -> str:
        return f"column {place + 1}" if self._recording.alias else self._header[place]

    def batches(self) -> Iterator[Batch]:
        if len(self.measures) < 2:
            found = f"only {self._table.heading(next(iter(self.measures)))!r}" if self.measures else "none"
            raise self._recording.error(f"archetypes need two columns of numbers, but it has {found}. {self._has()}")
        count = 0
        for chunk in (piece for whole in self._table.chunks() for piece in _pieces(whole)):
            rows = self._rows(chunk, count)
            count += len(rows)
            yield Batch({ROWS: self._layout.on(rows)})
        unread = [
            f"{counted(cells, 'cell')} of {heading!r} held no number, such as {example}, and counted as missing."
            for heading, (cells, example) in self._unread.items()
        ]
        yield Batch(warnings=[*self._table.warnings(), *unread], ledger=self._table.rejects.ledger())

    def _rows(self, chunk: Chunk, before: int) -> pa.Table:
        labels = {name: self._table.text(chunk.cells[name]) for name in self._labels}
        values = {name: self._numbers(name, chunk) for name in self.measures}
        is_total = np.zeros(len(chunk.lines), bool)
        if ID in labels:
            is_total[-2:] = np.asarray(pc.is_in(pc.utf8_lower(labels[ID][-2:]), _TOTALS))
        is_empty = np.ones(len(chunk.lines), bool)
        for column in values.values():
            is_empty &= is_empty.any() and np.isnan(column)
        kept = self._table.keep(chunk, {"with no number at all": ~is_empty, "of totals": ~is_total})
        rows = pa.table({"recording": pa.repeat(self._recording.label, len(kept))} | labels | self._compact(values))
        fields = [field.with_nullable(field.name not in values) for field in rows.schema]  # quicker to store
        rows = pa.Table.from_arrays(rows.columns, schema=pa.schema(fields))
        rows = rows if kept.all() else rows.filter(kept)
        return rows.add_column(1, "row", [np.arange(len(rows)) + before + 1])

    def _compact(self, values: dict[str, Floats]) -> dict[str, Matrix]:
        """A large table is stored in single precision where that loses nothing, which is several times as fast."""
        if self._single is None:
            is_large = sum(map(len, values.values())) >= _MANY_CELLS
            self._single = {name for name, own in values.items() if is_large and _needs_few_digits(own)}
        single = {
            name: values[name].clip(-_LARGEST_SINGLE, _LARGEST_SINGLE).astype(np.float32) for name in self._single
        }
        return values | single

    def _numbers(self, name: str, chunk: Chunk) -> Floats:
        """Looking for the words for a gap takes long, and so does stumbling on them."""
        place = self.measures[name]
        cells = _without_missing(chunk.cells[name]) if place in self._with_gaps else chunk.cells[name]
        values = self._table.numbers(cells)
        if np.count_nonzero(odd := ~np.isfinite(values)) == cells.null_count:
            return values
        self._with_gaps.add(place)
        values = np.where(odd, np.nan, values)
        if cells.type == pa.string():
            odd &= np.asarray(cells.is_valid())
            typed = _without_missing(self._table.text(cells.filter(odd)))
            again = self._table.numbers(pc.replace_substring_regex(typed, _UNIT_SIGN, r"\1"))
            again = np.where(np.isfinite(again), again, _durations(typed))
            values[odd] = again
            if len(bad := np.flatnonzero(~np.isfinite(again) & np.asarray(typed.is_valid()))):
                heading, example = self._table.heading(name), str(typed[bad[0]])[:30]
                count, first = self._unread.get(heading, (0, f"{example!r} on line {chunk.lines[odd][bad[0]]}"))
                self._unread[heading] = (count + len(bad), first)
        return values

    def _samples(self) -> dict[int, pa.Array]:
        """For each column, some of its filled cells."""
        if not any(self._header):
            raise self._recording.error("the file is empty")
        if len(self._header) > MOST_COLUMNS:
            raise self._recording.error(f"has {len(self._header):,} columns; the most is {MOST_COLUMNS:,}")
        numbers = [heading for heading in self._header if _NUMBER.fullmatch(heading)]
        counts_up = all(map(str.isdecimal, numbers)) and len({*np.diff([int(n) for n in numbers])}) == 1
        if 2 * len(numbers) > len(self._header) and not counts_up:  # such as levels or years
            raise self._recording.error("has no header. Add a first line that names the columns")
        first = next(self._table.peek({str(place): place for place in range(len(self._header))}), None)
        if first is None or not len(first.lines):
            raise self._recording.error("has no rows below its header")
        some = {int(place): cells[:_BATCH_ROWS] for place, cells in first.cells.items()}
        filled = {place: _without_missing(cells).drop_null() for place, cells in some.items()}
        self._with_gaps = {place for place, cells in filled.items() if len(cells) < len(some[place])}
        return {place: cells[:: len(cells) // _SAMPLE_CELLS + 1] for place, cells in filled.items()}

    def _is_an_identifier(self, heading: str) -> bool:
        return heading in self._table.index or bool(_IDENTIFIER.fullmatch(heading or "#"))

    def _holds_numbers(self, cells: pa.Array) -> bool:
        """A column that is empty so far may still get some."""
        if cells.type != pa.string():
            return any(is_a(cells.type) for is_a in _NUMERIC)
        bare = pc.replace_substring_regex(_without_missing(self._table.text(cells)).drop_null(), _UNIT_SIGN, r"\1")
        either = np.isfinite(self._table.numbers(bare, ".")) | np.isfinite(self._table.numbers(bare, ","))
        return bool((either | np.isfinite(_durations(bare))).sum() >= len(bare) / 2)

    def _likeliest_id(self, samples: dict[int, pa.Array]) -> int | None:
        """The first column whose cells nearly all differ; one without a heading only for want of another."""
        distinct = [place for place, cells in samples.items() if len(pc.unique(cells)) > 0.9 * len(cells)]
        return min(distinct, key=lambda place: not self._header[place], default=None)

    def _split(self, given: str) -> list[str]:
        """A heading may itself hold a comma."""
        return [given] if given in self._header else [name for name in given.split(",") if name.strip()]

    def _place(self, heading: str) -> int:
        if (place := self._table.find(heading)) is None:
            raise self._recording.error(f"has no column {heading!r}. {self._has()}")
        return place

    def _has(self) -> str:
        return f"Its columns are {listed([repr(heading[:40]) for heading in self._header if heading], 30)}"


def _group_column(heading: str) -> str:
    if _NAMES_PEOPLE.fullmatch(normal(heading)):
        return GUILD
    return TEAM if re.search("team|squad|club", normal(heading)) else GROUP


def _durations(cells: pa.Array) -> Floats:
    """The seconds in mm:ss or h:mm:ss; NaN for anything else."""
    parts = pc.extract_regex(cells, _DURATION).flatten()
    hours, minutes, seconds = (pc.utf8_lpad(part, 1, "0").cast(pa.float64()).to_numpy(False) for part in parts)
    return np.asarray(3600 * hours + 60 * minutes + seconds)


def _pieces(chunk: Chunk) -> Iterator[Chunk]:
    for start in range(0, len(chunk.lines), _BATCH_ROWS):
        rows = slice(start, start + _BATCH_ROWS)
        yield Chunk({name: cells[rows] for name, cells in chunk.cells.items()}, chunk.lines[rows])


def _needs_few_digits(values: Floats) -> bool:
    """Unlike long identifiers, and values that vary little beside their size."""
    filled = values[np.isfinite(values)]
    return bool(len(filled) and 1e-9 < np.abs(filled).max() < 1e7 and np.abs(filled).max() < 1e3 * filled.std())


def _is_word(cell: str) -> bool:
    return any(map(str.isalpha, cell)) and cell not in _MISSING and not _NUMBER.fullmatch(cell)


def _without_missing(cells: pa.Array) -> pa.Array:
    if cells.type != pa.string() or (pc.min(pc.binary_length(cells)).as_py() or 0) > max(map(len, _MISSING)):
        return cells
    missing = pc.is_in(cells, pa.array(_MISSING))
    return pc.if_else(missing, None, cells) if missing.true_count else cells


def _decimal_mark(samples: list[pa.Array]) -> str | None:
    """The mark, if the samples leave no doubt. `Table` takes longer, and passes over cells with units."""
    texts = pa.chunked_array([cells for cells in samples if cells.type == pa.string()], pa.string())
    bare = pc.replace_substring_regex(texts, _UNIT_SIGN, r"\1").combine_chunks()
    shown = [mark for mark in ".," if pc.match_substring_regex(bare, rf"^-?\d+[{mark}](\d\d?|\d{{4,}})$").true_count]
    return shown[0] if len(shown) == 1 else None
