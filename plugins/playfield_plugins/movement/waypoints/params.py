"""The waypoint graph's parameters."""

from typing import Literal, Self

from pydantic import Field, model_validator

from playfield import Featurizer, Names, Seed

Similarity = Literal["diffusion", "flow", "temporal", "spatial"]
_SPAN = r"^(\d+(:\d\d)?)?-(\d+(:\d\d)?)?$"


class WaypointParams(Featurizer.Params):
    waypoints: int = Field(default=250, ge=2, le=20_000, description="How many waypoints to place.")
    similarity: Similarity = Field(
        default="diffusion",
        description="diffusion: where play spreads in a few seconds. flow: moves plus nearness. "
        "temporal: counts of moves. spatial: one minus the scaled length of the shortest path.",
    )
    player: Names = Field(default=(), description="Use only these players, followed or not.")
    everyone: bool = Field(default=False, description="Use all players in sight, not just the followed ones.")
    team: Names = Field(default=(), description="Use only these teams' players, followed or not.")
    time: str | None = Field(
        default=None,
        pattern=_SPAN,
        description="Use only this part of each recording, from its start: 60-300 in seconds, 1:00-5:00, or 60-.",
    )
    clock: str | None = Field(
        default=None,
        pattern=_SPAN,
        description="Use only this part of each match, by its clock: 2:00-5:00, 120-300 in seconds, or 10:00-.",
    )
    where: Names = Field(
        default=(), description="Use only samples with COLUMN=VALUE. Several values of one column are alternatives."
    )
    keep_warmup: bool = Field(default=False, description="Keep play from before the match starts.")
    keep_falls: bool = Field(default=False, description="Keep falls into the void.")
    idle_seconds: float = Field(
        default=10, ge=0, description="Leave out standing still that lasts longer than this; 0 keeps it all."
    )
    seed: Seed = 0

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Self:
        if self.similarity == "spatial" and self.waypoints > 5000:
            raise ValueError("the spatial similarity is dense, so it takes at most 5,000 waypoints")
        if self.clock and span(self.clock)[0] >= span(self.clock)[1]:
            raise ValueError(f"the part of the match must end after it starts, unlike {self.clock}")
        if malformed := [pair for pair in self.where if "=" not in pair[1:]]:
            raise ValueError(f"write --where as COLUMN=VALUE, unlike {malformed[0]!r}")
        return self

    @property
    def wanted_values(self) -> dict[str, list[str]]:
        """`where`, by column."""
        wanted: dict[str, list[str]] = {}
        for column, _, value in (pair.partition("=") for pair in self.where):
            wanted.setdefault(column.strip(), []).append(value.strip())
        return wanted


def span(text: str) -> tuple[float, float]:
    """The seconds at which a part such as `1:00-5:00` starts and ends."""
    start, end = text.split("-")
    return _seconds(start or "0"), _seconds(end or "inf")


def _seconds(text: str) -> float:
    minutes, _, seconds = text.rpartition(":")
    return 60 * float(minutes or 0) + float(seconds)
