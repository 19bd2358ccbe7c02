"""Position logs from any game, in any table."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from playfield import Batch, Recording, Result, Source, hookimpl
from playfield.tables import TableParams
from playfield_plugins.formats.params import MapName
from playfield_plugins.formats.tracks import describe_tracks


class PositionParams(TableParams):
    map_name: MapName = None
    up: Literal["y", "z"] | None = Field(
        default=None, description="The vertical axis; else the one with least movement."
    )
    time_unit: Literal["s", "ms", "us", "min"] | None = Field(default=None, description="Of a numeric time column.")
    tick_rate: float | None = Field(
        default=None, gt=0, description="Ticks a second, to count time in ticks; else 60, or 64 for CS2."
    )
    longest_step: float | None = Field(
        default=None, gt=0, description="A longer step is a respawn; else from the data."
    )


class PositionTable(Source):
    """Any table with a time and a position in each row: CSV, TSV, JSON, Parquet or .xlsx."""

    name = "position-table"
    version = "2"
    gives = "tracks"
    Params = PositionParams
    params: PositionParams

    def recognises(self, recording: Recording) -> float:
        from playfield_plugins.formats.positions.columns import open_positions

        return open_positions(recording, self.params).confidence()

    def read(self, recording: Recording) -> Iterator[Batch]:
        from playfield_plugins.formats.positions.tracks import read_positions

        yield read_positions(recording, self.params)

    def describe(self, recording: Recording) -> Result:
        from playfield_plugins.formats.positions.columns import open_positions, tick_rate
        from playfield_plugins.formats.positions.match_state import facts_of

        table, (batch,) = open_positions(recording, self.params), self.read(recording)
        facts: dict[str, object] = {
            "format": f"positions in {table.format}",
            "columns": {name: table.heading(name) for name in table.columns},
        }
        if rate := self.params.tick_rate or tick_rate(table):
            facts["tick_rate"] = rate
        return describe_tracks(facts | facts_of(batch.tables["tracks"]), [batch])


@hookimpl
def playfield_sources() -> list[type[Source]]:
    return [PositionTable]
