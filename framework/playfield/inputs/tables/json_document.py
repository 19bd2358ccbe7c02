"""JSON that holds its rows in lists of objects, however deep, or in columns. It is parsed once, as a stream."""

import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import ijson
import numpy as np
import pyarrow as pa

from playfield.inputs.advice import OFFER_OF_INIT
from playfield.inputs.recordings import HEAD_BYTES, Glance, Recording
from playfield.inputs.tables import json_stream
from playfield.inputs.tables.grid import COMPLETE, Chunk, Grid, HeaderScore, Rejects
from playfield.inputs.tables.json_lists import ListOfRows, Lists
from playfield.inputs.tables.params import TableParams
from playfield.inputs.text import encoding_of, head_text, open_text
from playfield.model.words import counted, listed

_LISTS_SHOWN = 12
_NAMES_SHOWN = 7
_BY_COLUMN = re.compile(r'\s*\{\s*"[^"]*"\s*:\s*(\{\s*"\d+"\s*:|\[\s*[^{\s])')


class JsonDocument(Grid):
    """A field of an enclosing object, such as the player or the frame's time, counts if the rows lack it."""

    format = "JSON"
    unit = "item"

    def __init__(
        self,
        recording: Recording,
        score: HeaderScore,
        adds_a_needed_column: Callable[[Sequence[str]], bool],
        params: TableParams,
    ) -> None:
        self._recording = recording
        self._wanted = params.list
        self._lists = self._parse(params.encoding)
        lists = self._lists.by_path
        headers = {path: _header(rows, score) for path, rows in lists.items()}
        complete = [path for path, header in headers.items() if score(header) >= COMPLETE]
        # A list within each row, such as an inventory, has all that the row has, and yet is no table of its own.
        self._tables = [path for path in complete if adds_a_needed_column(list(lists[path].own_names))]
        named = [path for path in headers if _spelt(path) == params.list]
        likely = named or self._tables or headers
        self._path = max(likely, key=lambda path: (score(headers[path]), lists[path].count), default="")
        self.header = headers.get(self._path, [])

    @property
    def is_flat(self) -> bool:
        """Whether the outermost objects are the rows, beyond doubt."""
        return not self._path and not self._is_in_doubt

    @property
    def _is_in_doubt(self) -> bool:
        return len(self._tables) > 1 and self._wanted != _spelt(self._path)

    def check(self) -> None:
        if not self._is_in_doubt:
            return
        cause = f"has no list {self._wanted!r}, but" if self._wanted else "holds"
        lines = [f"{cause} {len(self._tables)} lists that could be the table. Choose one reading:"]
        for path in self._tables[:_LISTS_SHOWN]:
            rows = self._lists.by_path[path]
            option = shlex.quote(f"list={_spelt(path)}")
            names = listed(list(map(repr, rows.own_names)), _NAMES_SHOWN)
            lines.append(f"--set {option}  # {counted(rows.count, 'row')}, with {names}")
        raise self._recording.error("\n  ".join(lines) + f"\n{OFFER_OF_INIT}")

    def chunks(self, columns: Mapping[str, int], rejects: Rejects) -> Iterator[Chunk]:
        keys = {name: self.header[place] for name, place in columns.items()}
        first = 1
        for count, values in self._lists.columns(self._path, keys.values()):
            yield Chunk({name: _texts(values[key]) for name, key in keys.items()}, np.arange(first, first + count))
            first += count

    def _parse(self, given_encoding: str | None, has_commas: bool = False) -> Lists:
        head = head_text(self._recording, given_encoding)
        # A table's columns follow each other, so its head does not show them all.
        is_glance = isinstance(self._recording, Glance) and not _BY_COLUMN.match(head)
        encoding, self.warnings = ("", []) if is_glance else encoding_of(self._recording, given_encoding)
        blocks = [head] if is_glance else self._blocks(encoding)
        lists = Lists(self._recording)
        try:
            lists.take(json_stream.events(blocks, has_commas, is_whole=not is_glance))
        except ijson.JSONError:
            may_have_commas = lists.holds_an_outermost_object and not head.lstrip().startswith("[")
            if may_have_commas and not has_commas:
                return self._parse(given_encoding, has_commas=True)
            if not is_glance:
                raise self._recording.error(json_stream.fault(self._blocks(encoding), has_commas)) from None
        except (RecursionError, ValueError, ArithmeticError):
            raise self._recording.error("the JSON is nested too deeply or has too long a number") from None
        lists.write_held()
        return lists

    def _blocks(self, encoding: str) -> Iterator[str]:
        with open_text(self._recording, encoding) as text:
            yield from iter(lambda: text.read(HEAD_BYTES), "")


def _header(rows: ListOfRows, score: HeaderScore) -> list[str]:
    """An enclosing object's field must displace no column."""
    header = list(rows.own_names)
    for name in rows.outer_names():
        is_unknown = score([name]) == score([])
        if is_unknown or score([*header, name]) > score(header):
            header.append(name)
    return header


def _spelt(path: str) -> str:
    """As `--set list=` takes it."""
    return path or "."


def _texts(values: list[Any]) -> pa.Array:
    texts = [str(value).replace("'", "") if type(value) is list else value for value in values]
    return pa.array(texts, pa.string())
