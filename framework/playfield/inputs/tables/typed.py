"""A table of text with a type for each column, so that a query can reckon with it."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

if TYPE_CHECKING:
    from playfield.inputs.tables.table import Table

_MISSING = pa.array(["na", "n/a", "nan", "null", "none"])
_WHOLE = r"^-?\d{1,18}$"
_NAME_IN_DIGITS = r"^(0\d+|\d{19,})$"  # as a number it would lose a zero, or its last digits
_OF_A_VERSION = re.compile(r"(?i)(build|version|\bver|patch|release)[\W_]?(id|no|number)?$")  # 1.10 is not 1.1
_NARROWEST_FIRST = (pa.int64(), pa.float64(), pa.bool_(), pa.string())


def write_typed(table: "Table", path: Path) -> None:
    """As Parquet. A column gets the narrowest type that holds all of its cells."""
    table.columns = {heading.strip(): place for place, heading in enumerate(table.header) if heading.strip()}
    table.numeric = list(table.columns)
    possible = {name: set(_NARROWEST_FIRST) for name in table.columns}
    with_words = set()
    with_values = set()
    for chunk in table.peek(table.columns):
        for name, cells in chunk.cells.items():
            texts = table.text(cells)
            known = _known(texts).drop_null()
            possible[name] &= _types_for(table, known)
            if len(known):
                with_values.add(name)
            elif texts.null_count < len(texts):
                with_words.add(name)
    for name in with_words - with_values:  # NA may well be North America
        possible[name] = {pa.string()}
    for name in filter(_OF_A_VERSION.search, possible):
        possible[name].discard(pa.float64())
    schema = pa.schema({name: next(filter(own.__contains__, _NARROWEST_FIRST)) for name, own in possible.items()})
    with pq.ParquetWriter(path, schema) as writer:
        for chunk in table.chunks():
            columns = [_as(table, table.text(chunk.cells[field.name]), field.type) for field in schema]
            writer.write_table(pa.table(columns, schema=schema))


def _known(texts: pa.Array) -> pa.Array:
    return pc.if_else(pc.is_in(pc.utf8_lower(texts), _MISSING), None, texts)


def _types_for(table: "Table", known: pa.Array) -> set[pa.DataType]:
    if not len(known):
        return set(_NARROWEST_FIRST)
    if pc.all(pc.is_in(pc.utf8_lower(known), pa.array(["true", "false"]))).as_py():
        return {pa.bool_(), pa.string()}
    if pc.any(pc.match_substring_regex(known, _NAME_IN_DIGITS)).as_py():
        return {pa.string()}
    if pc.all(pc.match_substring_regex(known, _WHOLE)).as_py():
        return {pa.int64(), pa.float64(), pa.string()}
    return {pa.string()} if np.isnan(table.numbers(known)).any() else {pa.float64(), pa.string()}


def _as(table: "Table", texts: pa.Array, kind: pa.DataType) -> pa.Array:
    if kind == pa.string():
        return texts
    if kind == pa.float64():
        return pa.array(table.numbers(texts), from_pandas=True)
    return _known(texts).cast(kind)
