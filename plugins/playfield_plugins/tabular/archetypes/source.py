"""Any table, as its measures, a name for each row, and a group."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePath

from playfield import Batch, InputError, Names, Recording, Source
from playfield.tables import TableParams
from playfield_plugins.tabular.archetypes.layout import ROWS

_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xlsm")


class AnyTable(Source):
    """Any table with columns of numbers.

    No hook offers it, since it would claim every table of positions and every census. Only its workflow names it.
    """

    name = "any-table"
    version = "2"
    gives = ROWS

    class Params(TableParams):
        id: str | None = None
        measures: Names = ()
        compare: str | None = None

    params: Params

    def recognises(self, recording: Recording) -> float:
        from playfield_plugins.tabular.archetypes.reading import Reader

        if PurePath(recording.name.lower()).suffix in _SUFFIXES or recording.head.startswith(b"PAR1"):
            return 1.0
        if b"\0\0" in recording.head:  # not even UTF-16
            return 0.0
        with suppress(InputError):
            return 0.7 if len(Reader(recording, self.params).measures) > 1 else 0.1
        return 0.1

    def read(self, recording: Recording) -> Iterator[Batch]:
        from playfield_plugins.tabular.archetypes.reading import Reader

        return Reader(recording, self.params).batches()
