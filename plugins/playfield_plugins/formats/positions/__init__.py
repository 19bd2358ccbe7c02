"""Logs of positions and events from any game, in any table."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from playfield import Batch, Draft, Recording, Result, Section, Source, hookimpl
from playfield_plugins.formats.positions.params import PositionParams
from playfield_plugins.formats.positions.report import ColumnsUnderstood
from playfield_plugins.formats.positions.vocabulary import NAMES


class PositionTable(Source):
    """Any table with a timed position or an event in each row: CSV, TSV, JSON, Parquet or .xlsx."""

    name = "position-table"
    version = "6"
    gives = "tracks"
    column_names = tuple(NAMES)
    Params = PositionParams
    params: PositionParams

    @cached_property
    def _glances(self) -> dict[tuple[Path, str | None], Any]:
        """What `recognises` saw of each file, for `survey`."""
        return {}

    def recognises(self, recording: Recording) -> float:
        from playfield_plugins.formats.positions.opening import confidence, glance, open_table

        table = open_table(recording, self.params)
        self._glances[recording.path, recording.member] = glance(table, self.params)
        return confidence(table)

    def survey(self, recordings: Sequence[Recording], warn: Callable[[str], None]) -> Sequence[Mapping[str, Any]]:
        return self.survey_all([(self, recording) for recording in recordings], warn)

    @classmethod
    def survey_all(
        cls, files: Sequence[tuple[Source, Recording]], warn: Callable[[str], None]
    ) -> Sequence[Mapping[str, Any]]:
        from playfield_plugins.formats.positions.survey import survey

        own = cast(Sequence[tuple[PositionTable, Recording]], files)
        glances = {recording: source._glance_at(recording) for source, recording in own}
        for source, _ in own:
            source._glances.clear()
        return survey(glances, warn)

    def _glance_at(self, recording: Recording) -> Any:
        file = (recording.path, recording.member)
        if file not in self._glances:
            self.recognises(recording)
        return self._glances[file]

    def read(self, recording: Recording) -> Iterator[Batch]:
        from playfield_plugins.formats.positions.reading import read_log

        yield from read_log(self._understood(recording), self.decided)

    def _understood(self, recording: Recording) -> Any:
        from playfield_plugins.formats.positions.understanding import understand

        return understand(recording, self.params.with_columns(self.decided.get("columns", {})))

    def read_together(self, recordings: Sequence[Recording]) -> Iterator[tuple[Sequence[Recording], Sequence[Batch]]]:
        from playfield_plugins.formats.positions.pooling import read_pools

        return read_pools(recordings, self.params, self.decided)

    def draft(self, recordings: Sequence[Recording]) -> Sequence[Draft]:
        from playfield_plugins.formats.positions.drafting.drafts import drafts_for

        return drafts_for(recordings)

    def describe(self, recording: Recording) -> Result:
        from playfield_plugins.formats.positions.description import describe_log
        from playfield_plugins.formats.positions.reading import read_log

        log = self._understood(recording)
        return describe_log(log, read_log(log, self.decided))


@hookimpl
def playfield_sources() -> list[type[Source]]:
    return [PositionTable]


@hookimpl
def playfield_sections() -> list[type[Section]]:
    return [ColumnsUnderstood]
