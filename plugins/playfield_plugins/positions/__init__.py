"""Position logs from any game, in any table."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from playfield import Batch, Recording, Result, Source, hookimpl
from playfield_plugins.common.params import MapName
from playfield_plugins.common.tables.params import TableParams
from playfield_plugins.common.tracks import describe_tracks


class PositionParams(TableParams):
    map_name: MapName = None
    up: Literal["y", "z"] | None = Field(
        default=None, description="The vertical axis; else the one with least movement."
    )
    time_unit: Literal["s", "ms", "us", "min"] | None = Field(default=None, description="Of a numeric time column.")
    tick_rate: float | None = Field(default=None, gt=0, description="Ticks a second, if time is in ticks; else 60.")
    longest_step: float | None = Field(
        default=None, gt=0, description="A longer step is a respawn; else from the data."
    )


class PositionTable(Source):
    """Any table with a time and a position in each row: CSV, TSV, JSON, Parquet or .xlsx."""

    name = "position-table"
    gives = "tracks"
    Params = PositionParams
    params: PositionParams

    def recognises(self, recording: Recording) -> float:
        from playfield_plugins.positions.columns import open_positions

        return open_positions(recording, self.params).confidence()

    def read(self, recording: Recording) -> Iterator[Batch]:
        from playfield_plugins.positions.tracks import read_positions

        yield read_positions(recording, self.params)

    def describe(self, recording: Recording) -> Result:
        from playfield_plugins.positions.columns import open_positions

        table = open_positions(recording, self.params)
        columns = {name: table.heading(name) for name in table.columns}
        return describe_tracks(
            {"format": f"positions in {table.grid.format}", "columns": columns}, self.read(recording)
        )


@hookimpl
def playfield_sources() -> list[type[Source]]:
    return [PositionTable]
