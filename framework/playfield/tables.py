"""For sources: reading text, and tables in any format, as people really save them."""

from playfield.inputs.tables import dates, numbers
from playfield.inputs.tables.columns import Vocabulary, normal, unit_of
from playfield.inputs.tables.grid import Chunk, Rejects
from playfield.inputs.tables.params import TableParams, TextParams
from playfield.inputs.tables.table import Table, is_text
from playfield.inputs.text import head_text, json_errors, whole_text

__all__ = [
    "Chunk",
    "Rejects",
    "Table",
    "TableParams",
    "TextParams",
    "Vocabulary",
    "dates",
    "head_text",
    "is_text",
    "json_errors",
    "normal",
    "numbers",
    "unit_of",
    "whole_text",
]
