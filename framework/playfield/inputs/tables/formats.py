"""Telling by its first bytes which format a table is in."""

import re
from contextlib import nullcontext, suppress

from playfield.inputs.recordings import Recording
from playfield.inputs.tables.delimited import Delimited
from playfield.inputs.tables.grid import COMPLETE, Grid, HeaderScore
from playfield.inputs.tables.json_document import JsonDocument, keys_in
from playfield.inputs.tables.json_lines import JsonLines
from playfield.inputs.tables.parquet import Parquet
from playfield.inputs.tables.workbook import Workbook
from playfield.inputs.text import head_text
from playfield.model.errors import InputError


def open_grid(recording: Recording, score: HeaderScore, encoding: str | None) -> Grid:
    if recording.head.startswith(b"PAR1"):
        return Parquet(recording)
    if recording.head.startswith(b"PK\3\4") and recording.name.lower().endswith((".xlsx", ".xlsm")):
        return Workbook(recording, score)
    head = head_text(recording, encoding)
    if not re.match(r"\s*((#|//|`)[^\r\n]*+\s+)*+[\s\[]*\{", head):
        return Delimited(recording, score, encoding)
    lines = JsonLines(recording, encoding)
    lines_will_do = score(lines.header) >= COMPLETE
    # A document must be parsed whole, which is worth it only if it names the needed columns.
    if (lines_will_do and lines.starts_with_a_row) or score(keys_in(head)) < COMPLETE:
        return lines
    with suppress(InputError) if lines_will_do else nullcontext():
        return JsonDocument(recording, score, encoding)
    return lines
