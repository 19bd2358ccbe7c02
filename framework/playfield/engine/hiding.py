"""Taking the names out of all that a source gives for one file: its rows, its warnings and its errors."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from playfield.engine.pseudonyms import NAMES, OF_EVENTS, RECORDING, VALUE, Pseudonyms, is_stand_in, kind_of
from playfield.engine.vocabulary import EVENT_KINDS, is_neutral_label, is_of_a_game
from playfield.inputs.recordings import Recording, folder_columns
from playfield.model.dataset import Batch
from playfield.model.errors import InputError
from playfield.model.ledger import added
from playfield.model.words import listed
from playfield.plugin.context import ContextSource
from playfield.plugin.interfaces import Source

_LEFT_OUT = "…"
_MOST_REMEMBERED = 100_000
_UNMISTAKABLE_LETTERS = 5  # a name this long is hardly part of a longer word by chance

# Whatever a message takes from a file stands in quotes, or in an option that it suggests.
_QUOTED = r"""(?<!\w)(?P<quoted>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(?!\w)"""
_SHELL_WORD = r"""(?:'[^']*'|"[^"]*"|[^\s'"])+(?<![.,;])"""
_SUGGESTED = rf"(?P<option>--keep |--column (?='?\w+=)|--set (?='?list=))(?P<argument>{_SHELL_WORD})"
_FROM_THE_FILE = re.compile(f"{_SUGGESTED}|{_QUOTED}")
_EXPLANATION = {"file", "column", "read_as", "to_change"}  # the table `columns`


class Hider:
    def __init__(self, pseudonyms: Pseudonyms, recording: Recording) -> None:
        self._pseudonyms = pseudonyms
        self._label = recording.label
        of_the_path = (recording.path.name, recording.name, recording.member, *folder_columns(recording).values())
        self._of_the_path = {name: pseudonyms.of(VALUE, name) for name in of_the_path if name}
        self._people: dict[str, str] = {}
        self._doubted_columns: set[str] = set()

    def batches(self, batches: Iterable[Batch], source: Source) -> Iterator[Batch]:
        """Warnings wait until the end, when all names are known."""
        warnings: list[str] = []
        for batch in batches:
            warnings += batch.warnings
            tables = {name: self._rows(rows, source) for name, rows in batch.tables.items()}
            ledger = added({(what, self.message(reason)): count} for (what, reason), count in batch.ledger.items())
            yield replace(batch, tables=tables, warnings=(), ledger=ledger)
        warnings = list(map(self.message, warnings))
        if self._doubted_columns:
            columns = listed(sorted(self._doubted_columns))
            warnings.append(f"--anonymise replaced text in {columns} that could hold a name.")
        yield Batch({}, warnings)

    def message(self, text: str) -> str:
        text = _FROM_THE_FILE.sub(self._quotation, text)
        return _replaced(text, self._of_the_path | self._people)

    def error(self, error: InputError) -> InputError:
        cause = str(error).removeprefix(f"{self._label}: ")
        hidden = self.message(cause)
        hint = "" if hidden == cause else " (names are hidden; `playfield inspect` shows them)"
        return InputError(f"{self._label}: {hidden}{hint}")

    def _quotation(self, found: re.Match[str]) -> str:
        if found["quoted"]:
            text = found["quoted"][1:-1]
            if text in self._people:
                return repr(self._people[text])
            return found[0] if _is_plain(text) else repr(_LEFT_OUT)
        argument = found["argument"].strip("'")
        if found["option"] == "--keep ":
            return found[0] if _is_plain(argument) else f"--keep {_LEFT_OUT!r}"
        ours, _, theirs = argument.partition("=")
        return found[0] if _is_plain(theirs) else f"{found['option']}{ours}={_LEFT_OUT!r}"

    def _rows(self, rows: pa.Table, source: Source) -> pa.Table:
        if {*rows.column_names} == _EXPLANATION:
            return self._explanation(rows)
        for column in (name for name in rows.column_names if name in NAMES):  # first, so that the rest know them
            rows = _changed(rows, column, partial(self._name, NAMES[column]))
        if isinstance(source, ContextSource):  # it describes the world, in text of its own such as outlines
            return rows
        for field in rows.schema:
            if field.name in NAMES or field.name in source.impersonal:
                continue
            if is_text(field.type):
                rows = _changed(rows, field.name, partial(self._text, field.name))
            elif _may_enclose_text(field.type):
                rows = _with_column(rows, field.name, pa.nulls(len(rows), field.type))
                self._doubted_columns.add(field.name)
        return rows

    def _name(self, kind: str, name: str) -> str:
        stand_in = self._pseudonyms.of(kind, name)
        if stand_in != name and len(self._people) < _MOST_REMEMBERED:
            self._people[name] = stand_in
        return stand_in

    def _text(self, column: str, text: str) -> str:
        kind = kind_of(column)
        if kind is None:
            return _replaced(text, self._people) if column == "place" else text
        # A player may be called after a weapon.
        is_somebody = column in OF_EVENTS and text in self._people and text not in EVENT_KINDS
        hidden = self._pseudonyms.stand_in(kind, text) if is_somebody else self._pseudonyms.of(kind, text)
        if hidden != text and kind != RECORDING:
            self._doubted_columns.add(column)
        return hidden

    def _explanation(self, rows: pa.Table) -> pa.Table:
        """How each column of the file was read. The heading of one that is kept is in every table anyway."""
        kept = {row["column"] for row in rows.to_pylist() if "kept" in row["read_as"].split("; ")}
        rows = _changed(rows, "column", lambda text: text if text in kept or _is_plain(text) else _LEFT_OUT)
        rows = _changed(rows, "file", partial(self._pseudonyms.of, RECORDING))
        rows = _changed(rows, "read_as", self.message)
        return _changed(rows, "to_change", self.message)


def is_text(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind):
        kind = kind.value_type
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _may_enclose_text(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind):
        kind = kind.value_type
    if pa.types.is_nested(kind):
        return any(_may_enclose_text(kind.field(index).type) for index in range(kind.num_fields))
    return is_text(kind) or kind in (pa.binary(), pa.large_binary(), pa.binary_view())


def _changed(rows: pa.Table, column: str, change: Callable[[str], str]) -> pa.Table:
    coded = pc.dictionary_encode(rows[column].cast(pa.string()).combine_chunks())
    texts = pa.array(list(map(change, coded.dictionary.to_pylist())), pa.string())
    return _with_column(rows, column, texts.take(coded.indices))


def _with_column(rows: pa.Table, column: str, cells: pa.Array) -> pa.Table:
    return rows.set_column(rows.column_names.index(column), column, cells)


def _replaced(text: str, stand_ins: Mapping[str, str]) -> str:
    """In any letter case. A name that is a common word here is taken for that word."""
    lower = text.lower()
    found = {name.lower(): new for name, new in stand_ins.items() if name.lower() in lower and not _is_plain(name)}
    if not found:
        return text
    pattern = "|".join(map(_pattern_for, sorted(found, key=len, reverse=True)))
    return re.sub(pattern, lambda name: found.get(name[0].lower(), _LEFT_OUT), text, flags=re.IGNORECASE)


def _pattern_for(name: str) -> str:
    """A long name is found at the start of a word, as in `QuillonsRoom`, and a short one only as a whole word."""
    ending = "" if len(name) >= _UNMISTAKABLE_LETTERS else r"(?![^\W_])"
    return rf"(?<![^\W_]){re.escape(name)}{ending}"


def _is_plain(text: str) -> bool:
    return is_of_a_game(text) or is_neutral_label(text) or is_stand_in(text)
