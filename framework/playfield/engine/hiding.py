"""Taking the names out of all that a source gives for one file: its rows, its warnings and its errors."""

import re
from collections.abc import Callable, Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from playfield.engine.pseudonyms import KEPT, Pseudonyms, naming_columns
from playfield.inputs.recordings import Recording, folder_columns
from playfield.model.dataset import Batch
from playfield.model.errors import InputError
from playfield.model.schemas import CENSUS, EVENTS, TRACKS

_MOST_REMEMBERED = 100_000
_FREE_TEXT = ("event", "item", "cause", "place")  # of the game, but a log may write "shot by Ann" there
# Whatever a message takes from a file stands in quotes, or in an option that it suggests.
_FROM_THE_FILE = re.compile(r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(?!\w)|(--column \w+=|--keep )(\S*\w)""")
_WORD = re.compile(r"[A-Z]?[a-z]{2,}|[^\W\d_]+|\d{6,}")
_PLAIN_WORDS = {
    *TRACKS.names, *EVENTS.names, *CENSUS.names, "name", "other", "id", "pos", "position", "tick", "frame", "timestamp",
    "date", "ms", "round", "session", "scene", "death", "kill", "score", "pickup", "capture", "plant", "defuse", "none",
}  # fmt: skip


class Hider:
    def __init__(self, pseudonyms: Pseudonyms, recording: Recording) -> None:
        self._pseudonyms, self._label = pseudonyms, recording.label
        of_the_path = (recording.path.name, recording.name, recording.member, *folder_columns(recording).values())
        self._of_the_path = {name: pseudonyms.of(KEPT, name) for name in of_the_path if name}
        self._people: dict[str, str] = {}

    def batches(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """Warnings wait until the end, when all names are known."""
        warnings: list[str] = []
        for batch in batches:
            warnings += batch.warnings
            yield Batch({name: self._rows(name, rows) for name, rows in batch.tables.items()}, (), batch.may_overlap)
        yield Batch({}, list(map(self.message, warnings)))

    def message(self, text: str) -> str:
        def hidden(found: re.Match[str]) -> str:
            if _is_plain(taken := found[2] or found[0][1:-1]):
                return found[0]
            return f"{found[1] or ''}{self._people.get(taken, '…')!r}"

        return _replaced(_FROM_THE_FILE.sub(hidden, text), self._of_the_path | self._people)

    def error(self, error: InputError) -> InputError:
        cause = str(error).removeprefix(f"{self._label}: ")
        hint = " (names are hidden; `playfield inspect` shows them)" * (self.message(cause) != cause)
        return InputError(f"{self._label}: {self.message(cause)}{hint}")

    def _rows(self, table: str, rows: pa.Table) -> pa.Table:
        for column, kind in naming_columns(table, rows.schema).items():
            rows = _changed(rows, column, lambda name, kind=kind: self._stand_in(kind, name))  # type: ignore[misc]
        for column in (column for column in _FREE_TEXT if table != "census" and column in rows.column_names):
            rows = _changed(rows, column, lambda text: _replaced(text, self._people))
        if table == "columns" and {"column", "read_as", "to_change"} <= {*rows.column_names}:
            is_shown = [
                not row["read_as"].startswith("ignored") or _is_plain(row["column"]) for row in rows.to_pylist()
            ]
            for column in ("column", "to_change"):
                shown = pc.if_else(pa.array(is_shown, pa.bool_()), rows[column], "…")
                rows = rows.set_column(rows.column_names.index(column), column, shown)
        return rows

    def _stand_in(self, kind: str, name: str) -> str:
        stand_in = name if name == self._label else self._pseudonyms.of(kind, name)
        if kind != KEPT and stand_in != name and len(self._people) < _MOST_REMEMBERED:
            self._people[name] = stand_in
        return stand_in


def _changed(rows: pa.Table, column: str, change: Callable[[str], str]) -> pa.Table:
    coded = pc.dictionary_encode(rows[column].cast(pa.string()).combine_chunks())
    texts = pa.array(list(map(change, coded.dictionary.to_pylist())), pa.string())
    return rows.set_column(rows.column_names.index(column), column, texts.take(coded.indices))


def _replaced(text: str, stand_ins: dict[str, str]) -> str:
    """Whole words only, in any letter case. A name that is a common word here is taken for that word."""
    lower = text.lower()
    found = {name.lower(): new for name, new in stand_ins.items() if name.lower() in lower and not _is_plain(name)}
    names = "|".join(map(re.escape, sorted(found, key=len, reverse=True)))
    pattern = rf"(?i)(?<![^\W_])(?:{names})(?![^\W_])"
    return re.sub(pattern, lambda name: found.get(name[0].lower(), "…"), text) if found else text


def _is_plain(text: str) -> bool:
    return all((len(word) == 1 and word.isascii()) or word.lower() in _PLAIN_WORDS for word in _WORD.findall(text))
