"""JSON that holds the rows in a list of objects, however deep, or in several such lists."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from playfield.inputs.recordings import Recording
from playfield.inputs.tables.grid import Chunk, Grid, HeaderScore, Rejects, chunks_of_rows
from playfield.inputs.tables.json_lines import Record, flattened
from playfield.inputs.text import json_errors, whole_text

_MOST_BYTES = 1 << 26  # as Python objects it takes about twenty times as much
_ROWS_FOR_HEADER = 1000
_NEXT_VALUE = re.compile(r"[^\s,\x1a]")

Item = tuple[Record, Record]  # an object's own fields, and those of the objects around it


def keys_in(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r'"([^"\n]{1,80})"\s*:', text)))


class JsonDocument(Grid):
    """A field of an enclosing object, such as the player or the frame's time, counts if the rows lack it."""

    format, unit = "JSON", "item"

    def __init__(self, recording: Recording, score: HeaderScore, encoding: str | None) -> None:
        text, self.warnings = whole_text(recording, encoding, _MOST_BYTES)
        lists: defaultdict[str, list[Item]] = defaultdict(list)
        with json_errors(recording):
            _gather(list(_values(text)), "", {}, lists)
        headers = {path: _header(items, score) for path, items in lists.items()}
        path = max(headers, key=lambda path: (score(headers[path]), len(lists[path])), default="")
        self.header, self._items = headers.get(path, []), lists[path]
        if alike := [other for other in headers if other != path and score(headers[other]) == score(self.header)]:
            self.warnings = [*self.warnings, f"only the list {path!r} was read, not {', '.join(map(repr, alike[:8]))}."]

    def chunks(self, columns: Mapping[str, int], rejects: Rejects) -> Iterator[Chunk]:
        rows = ([own.get(name, outer.get(name)) for name in self.header] for own, outer in self._items)
        return chunks_of_rows(enumerate(rows, 1), columns)


def _values(text: str) -> Iterator[Any]:
    """Loggers often write one value after another. A list at the top counts as its items."""
    decoder, place = json.JSONDecoder(), 0
    while found := _NEXT_VALUE.search(text, place):
        value, place = decoder.raw_decode(text, found.start())
        yield from value if isinstance(value, list) else [value]


def _gather(value: Any, path: str, outer: Record, lists: defaultdict[str, list[Item]]) -> None:
    """File each object in a list under the keys that lead to that list."""
    is_list = isinstance(value, list)
    for item in value if is_list else [value]:
        if isinstance(item, dict):
            inner = {key: field for key, field in item.items() if _holds_objects(field)}
            own = dict(flattened({key: field for key, field in item.items() if key not in inner}))
            if is_list:
                lists[path].append((own, outer))
            for key, field in inner.items():
                _gather(field, f"{path}.{key}".lstrip("."), outer | own, lists)


def _holds_objects(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_holds_objects, value.values()))
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def _header(items: list[Item], score: HeaderScore) -> list[str]:
    some = items[:_ROWS_FOR_HEADER]
    header = list(dict.fromkeys(name for own, _ in some for name in own))
    for name in list(dict.fromkeys(name for _, outer in some for name in outer))[:_ROWS_FOR_HEADER]:
        if name not in header and score([*header, name]) > score(header):
            header.append(name)
    return header
