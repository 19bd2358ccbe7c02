"""JSON that holds its rows in lists of objects, however deep, or in columns. ijson parses it, once, as a stream."""

import marshal
import re
import shlex
import weakref
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from tempfile import SpooledTemporaryFile
from typing import Any

import ijson
import numpy as np
import pyarrow as pa

from playfield.inputs.recordings import HEAD_BYTES, Glance, Recording
from playfield.inputs.tables.grid import COMPLETE, Chunk, Grid, HeaderScore, Rejects
from playfield.inputs.tables.params import TableParams
from playfield.inputs.text import encoding_of, head_text, open_text
from playfield.model.words import counted, listed

_ROWS_HELD, _MOST_NAMES, _MOST_VALUES = 1 << 16, 1000, 10_000_000
_LISTS_SHOWN = 12
_NAMES_SHOWN = 7
_NOT_FINITE = re.compile(r'(?<![\w"])(NaN|-?Infinity)(?=\s*[,\]}])')  # Python writes them, though JSON has none
_BY_COLUMN = re.compile(r'\s*\{\s*"[^"]*"\s*:\s*(\{\s*"\d+"\s*:|\[\s*[^{\s])')

Events = Iterator[tuple[str, Any]]
Fields = dict[str, Any]


@dataclass(slots=True, eq=False)
class _Object:
    fields: Fields
    outer: "_Object | None"
    is_open: bool = True

    def inherited(self) -> tuple[Fields, "_Object | None"]:
        """Its fields and those around it, as far as the first object that may still get more; and that object."""
        if self.is_open or self.outer is None:
            return ({}, self) if self.is_open else (self.fields, None)
        fields, unfinished = self.outer.inherited()
        return fields | self.fields, unfinished


class JsonDocument(Grid):
    """A field of an enclosing object, such as the player or the frame's time, counts if the rows lack it.

    Which list holds the table is known only at the end, so until then the rows of all wait in a temporary file.
    """

    format, unit = "JSON", "item"

    def __init__(
        self,
        recording: Recording,
        score: HeaderScore,
        adds_a_needed_column: Callable[[Sequence[str]], bool],
        params: TableParams,
    ) -> None:
        self._recording = recording
        self._spool = SpooledTemporaryFile(1 << 24)  # noqa: SIM115
        weakref.finalize(self, self._spool.close)
        self._parse(params.encoding)
        self._wanted = params.list
        headers = {path: self._header(path, score) for path in self._pieces}
        # A list within each row, such as an inventory, has all that the row has, and yet is no table of its own.
        self._tables = [
            path
            for path, header in headers.items()
            if score(header) >= COMPLETE and adds_a_needed_column(list(self._own_names[path]))
        ]
        named = [path for path in headers if _spelt(path) == params.list]
        likely = named or self._tables or headers
        self._path = max(likely, key=lambda path: (score(headers[path]), self._counts[path]), default="")
        self.header = headers.get(self._path, [])

    @property
    def is_flat(self) -> bool:
        """Whether the outermost objects are the rows, beyond doubt."""
        return not self._path and (len(self._tables) < 2 or self._wanted == _spelt(""))

    def check(self) -> None:
        if self._wanted == _spelt(self._path) or len(self._tables) < 2:
            return
        readings = [
            f"--set {shlex.quote(f'list={_spelt(path)}')}  # {counted(self._counts[path], 'row')}, "
            f"with {listed([repr(name) for name in self._own_names[path]], _NAMES_SHOWN)}"
            for path in self._tables[:_LISTS_SHOWN]
        ]
        cause = f"has no list {self._wanted!r}, but" if self._wanted else "holds"
        raise self._recording.error(
            "\n  ".join([f"{cause} {len(self._tables)} lists that could be the table. Choose one reading:", *readings])
        )

    def chunks(self, columns: Mapping[str, int], rejects: Rejects) -> Iterator[Chunk]:
        first = 1
        for start, size, unfinished in self._pieces[self._path]:
            self._spool.seek(start)
            rows, places = marshal.loads(self._spool.read(size))
            around = [outer.inherited()[0] if outer else {} for outer in unfinished]
            cells = {}
            for name, key in ((name, self.header[place]) for name, place in columns.items()):
                others = [fields.get(key) for fields in around]
                cells[name] = _texts([row.get(key, others[place]) for row, place in zip(rows, places, strict=True)])
            yield Chunk(cells, np.arange(first, first + len(rows)))
            first += len(rows)

    def _parse(self, encoding: str | None, has_commas: bool = False) -> None:
        """Loggers often write one value after another, and some put commas between them."""
        self._held: defaultdict[str, list[_Object]] = defaultdict(list)
        self._pieces: defaultdict[str, list[tuple[int, int, list[_Object | None]]]] = defaultdict(list)
        self._own_names: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self._outer_names: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self._counts, self._count = Counter[str](), 0
        head = head_text(self._recording, encoding)
        is_glance = isinstance(self._recording, Glance) and not _BY_COLUMN.match(head)  # columns follow each other
        name, self.warnings = ("", []) if is_glance else encoding_of(self._recording, encoding)
        try:
            blocks = [head] if is_glance else self._blocks(name)
            self._values(_events(blocks, has_commas, is_whole=not is_glance), None, "", is_top=True)
        except ijson.JSONError:
            if not has_commas and self._held.get("") and not head.lstrip().startswith("["):
                return self._parse(encoding, has_commas=True)
            if not is_glance:
                raise self._recording.error(self._fault(name, has_commas)) from None
        except (RecursionError, ValueError, ArithmeticError):
            raise self._recording.error("the JSON is nested too deeply or has too long a number") from None
        return self._write_held()

    def _blocks(self, encoding: str) -> Iterator[str]:
        with open_text(self._recording, encoding) as text:
            yield from iter(lambda: text.read(HEAD_BYTES), "")

    def _fault(self, encoding: str, has_commas: bool) -> str:
        """ijson tells no line, so it is given one at a time until it fails again."""
        number, cause = 1, "it is not valid JSON"

        def lines() -> Iterator[str]:
            nonlocal number, cause
            for line in (line for block in self._blocks(encoding) for line in block.splitlines(keepends=True)):
                yield line
                number += line.endswith("\n")
            cause = "it is cut off"

        with suppress(ijson.JSONError):
            deque(_events(lines(), has_commas, is_whole=True), maxlen=0)
        return f"line {number}: {cause}"

    def _values(self, events: Events, outer: _Object | None, path: str, is_top: bool = False) -> list[Any]:
        """Go through a list. Its objects are rows, which are filed under the keys that lead here; give the rest."""
        values: list[Any] = []
        for event, value in events:
            if event == "end_array":
                break
            if event == "start_map":
                row = _Object({}, outer)
                self._held[path].append(self._fill(row, events, path))
                if is_top and (rows := _from_columns(row.fields)):
                    self._held[path][-1:] = [_Object(fields, None, False) for fields in rows]
                self._count += 1
                if self._count % _ROWS_HELD == 0:
                    self._write_held()
                continue
            values.append(self._values(events, outer, path) if event == "start_array" else _text(value))
            self._check_size(len(values))
        return values

    def _fill(self, owner: _Object, events: Events, path: str) -> _Object:
        fields = owner.fields
        for event, key in events:
            if event == "end_map":
                break
            event, value = next(events, ("null", None))
            if event == "start_map":
                inner = self._fill(_Object({}, owner), events, f"{path}.{key}".lstrip("."))
                fields.update((f"{key}.{name}", item) for name, item in inner.fields.items())
                self._check_size(len(fields))
            elif event != "start_array":
                fields[key] = None if value is None else str(value)
            elif values := self._values(events, owner, f"{path}.{key}".lstrip(".")):
                fields[key] = values
        owner.is_open = False
        return owner

    def _check_size(self, values: int) -> None:
        if max(values, len(self._pieces) * 100) > _MOST_VALUES:
            raise self._recording.error("holds too much in one JSON object. Save it as a list of rows, or as CSV")

    def _write_held(self) -> None:
        for path, held in self._held.items():
            around = {outer: outer.inherited() if outer else ({}, None) for outer in {row.outer: 0 for row in held}}
            unfinished = {outer: place for place, outer in enumerate({outer: 0 for _, outer in around.values()})}
            rows = [around[row.outer][0] | row.fields for row in held]
            content = marshal.dumps((rows, [unfinished[around[row.outer][1]] for row in held]))
            self._pieces[path].append((self._spool.seek(0, 2), self._spool.write(content), list(unfinished)))
            _add_names(self._own_names[path], (row.fields for row in held))
            _add_names(self._outer_names[path], (fields for fields, _ in around.values()))
            self._counts[path] += len(held)
        self._held.clear()

    def _header(self, path: str, score: HeaderScore) -> list[str]:
        header, outer_names = list(self._own_names[path]), self._outer_names[path]
        around = (outer.inherited()[0] for _, _, unfinished in self._pieces[path] for outer in unfinished if outer)
        _add_names(outer_names, around)
        for name in (name for name in outer_names if name not in self._own_names[path]):
            if score([name]) == score([]) or score([*header, name]) > score(header):  # it must displace no column
                header.append(name)
        return header


def _spelt(path: str) -> str:
    """As `--set list=` takes it."""
    return path or "."


def _events(blocks: Iterable[str], has_commas: bool, is_whole: bool) -> Events:
    def batches() -> Iterator[list[tuple[str, Any]]]:
        found, rest = ijson.sendable_list(), "[" * has_commas
        parser = ijson.basic_parse_coro(found, multiple_values=True, allow_comments=True)
        try:
            for block in blocks:
                text = rest + block.strip("\ufeff\x1a")
                cut = max(len(text.rstrip("-NaInfity, \n")), len(text) - 99)  # such a word may go on
                text, rest = text[:cut], text[cut:]
                if text:  # nothing would mean the end
                    parser.send((_NOT_FINITE.sub("null", text) if "NaN" in text or "Inf" in text else text).encode())
                yield found
                found.clear()
            if is_whole:
                parser.send(b"]" if has_commas else b" ")
                parser.close()
        except ijson.JSONError:
            yield found  # what came before the fault
            raise
        yield found

    return chain.from_iterable(batches())


def _from_columns(fields: Fields) -> list[Fields]:
    """The rows of an object that holds a table as pandas writes one: by column, by row number, or split."""
    names, data = fields.get("columns"), fields.get("data")
    if isinstance(names, list) and isinstance(data, list) and all(isinstance(row, list) for row in data):
        return [dict(zip(map(str, names), row, strict=False)) for row in data]
    if all(isinstance(values, list) for values in fields.values()) and len(set(map(len, fields.values()))) == 1:
        return [dict(zip(fields, row, strict=True)) for row in zip(*fields.values(), strict=True)]
    rows: defaultdict[str, Fields] = defaultdict(dict)
    for key, value in fields.items():
        if not (found := re.fullmatch(r"(?P<column>.+)\.(?P<row>\d+)|(?P<index>\d+)\.(?P<field>.+)", key)):
            return []
        rows[found["row"] or found["index"]][found["column"] or found["field"]] = value
    return list(rows.values())


def _add_names(names: dict[str, None], rows: Iterable[Fields]) -> None:
    names.update(dict.fromkeys(islice(dict.fromkeys(chain.from_iterable(rows)), max(_MOST_NAMES - len(names), 0))))


def _text(value: Any) -> str | None:
    return None if value is None else str(value)


def _texts(values: list[Any]) -> pa.Array:
    return pa.array([str(v).replace("'", "") if type(v) is list else v for v in values], pa.string())
