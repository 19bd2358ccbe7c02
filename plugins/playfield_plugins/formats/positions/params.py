"""The parameters of the source that reads logs."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, field_validator

from playfield import Names
from playfield.tables import TableParams
from playfield_plugins.formats.params import MapName


class PositionParams(TableParams):
    map_name: MapName = None
    up: Literal["y", "z"] | None = Field(
        default=None, description="The vertical axis; else the one with least movement."
    )
    handed: Literal["left", "right"] | None = Field(
        default=None, description="Of the axes. With the up axis, it tells how the level looks from above."
    )
    engine: Literal["unity", "unreal", "godot", "source"] | None = Field(
        default=None, description="Whose axes the log has: which is up, and how the level looks from above."
    )
    time_unit: Literal["s", "ms", "us", "ns", "min", "days"] | None = Field(
        default=None, description="Of a time column that holds numbers."
    )
    tick_rate: float | None = Field(
        default=None, gt=0, description="Ticks a second, to count time in ticks; else 60, or 64 for CS2."
    )
    longest_step: float | None = Field(
        default=None, gt=0, description="A longer step is a respawn; else from the data."
    )
    keep: Names = Field(default=(), description="More columns to carry along, as text. Or use --keep.")
    death: Names = Field(default=(), description="What else the event column calls a player's death.")
    events: dict[str, Names] = Field(
        default={}, description="How the log spells each kind of event, as KIND=SPELLING,...; `position` is a sample."
    )
    table: Literal["tracks", "events"] | None = Field(
        default=None, description="What every row is; else the file's name, columns and rows tell."
    )

    @field_validator("events", mode="before")
    @classmethod
    def _events_from_text(cls, given: Any) -> Any:
        if not isinstance(given, str):
            return given
        events: dict[str, list[str]] = {}
        for pair in given.split(","):
            kind, sign, spelling = pair.partition("=")
            if not sign:
                raise ValueError("write it as KIND=SPELLING,KIND=SPELLING")
            events.setdefault(kind, []).append(spelling)
        return events

    @field_validator("events")
    @classmethod
    def _one_kind_each(cls, events: dict[str, Names]) -> dict[str, Names]:
        kinds: dict[str, str] = {}
        for kind, spellings in events.items():
            if not kind.strip():
                raise ValueError("a kind of event needs a name")
            for spelling in spellings:
                other = kinds.setdefault(spelling.strip().casefold(), kind)
                if other != kind:
                    raise ValueError(f"{spelling!r} is listed both as {other} and as {kind}")
        return events

    def with_columns(self, columns: Mapping[str, str]) -> Self:
        """Those that the user named win."""
        return self.model_copy(update={"columns": {**columns, **self.columns}}) if columns else self
