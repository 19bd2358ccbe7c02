"""The waypoint graph's parameters."""

import re
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from playfield import Featurizer, Names, Seed

Similarity = Literal["diffusion", "flow", "temporal", "spatial"]
_SPAN = re.compile(r"(\d+(:\d\d)?)?-(\d+(:\d\d)?)?")


def _one_as_itself(given: object) -> object:
    return given[0] if isinstance(given, list | tuple) and len(given) == 1 else given


Spans = Annotated[list[str] | str | None, BeforeValidator(_one_as_itself)]
"""One part of a recording or match, such as `1:00-5:00`, or several."""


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
    time: Spans = Field(
        default=None,
        description="Use only these parts of each recording, from its start: 60-300 in seconds, 1:00-5:00, or 60-.",
    )
    clock: Spans = Field(
        default=None,
        description="Use only these parts of each match, by its clock: 2:00-5:00, 120-300 in seconds, or 10:00-.",
    )
    where: Names = Field(
        default=(), description="Use only samples with COLUMN=VALUE. Several values of one column are alternatives."
    )
    keep_warmup: bool = Field(default=False, description="Keep play from before the match starts.")
    keep_falls: bool = Field(default=False, description="Keep falls into the void.")
    keep_new_ground: bool = Field(
        default=False, description="With --from-run: join play where the stored run saw none to the nearest region."
    )
    idle_seconds: float = Field(
        default=0, ge=0, description="Leave out standing still that lasts longer than this; 0 keeps it all."
    )
    seed: Seed = 0

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Self:
        if self.similarity == "spatial" and self.waypoints > 5000:
            raise ValueError("the spatial similarity is dense, so it takes at most 5,000 waypoints")
        if malformed := [pair for pair in self.where if "=" not in pair[1:]]:
            raise ValueError(f"write --where as COLUMN=VALUE, unlike {malformed[0]!r}")
        return self

    @model_validator(mode="after")
    def _parts_run_forwards(self) -> Self:
        for whole, parts in (("recording", self.time), ("match", self.clock)):
            for start, end in spans(parts):
                if start >= end:
                    raise ValueError(f"the part of the {whole} must end after it starts, unlike {parts}")
        return self

    @property
    def wanted_values(self) -> dict[str, list[str]]:
        """`where`, by column."""
        wanted: dict[str, list[str]] = {}
        for column, _, value in (pair.partition("=") for pair in self.where):
            wanted.setdefault(column.strip(), []).append(value.strip())
        return wanted


def spans(parts: list[str] | str | None) -> list[tuple[float, float]]:
    """The seconds at which each part such as `1:00-5:00` starts and ends."""
    found = []
    for part in [parts] if isinstance(parts, str) else parts or ():
        if not _SPAN.fullmatch(part):
            raise ValueError(f"a part of the play is written like 60-300, 1:00-5:00 or 60-, unlike {part!r}")
        start, end = part.split("-")
        found.append((_seconds(start or "0"), _seconds(end or "inf")))
    return found


def _seconds(text: str) -> float:
    minutes, _, seconds = text.rpartition(":")
    return 60 * float(minutes or 0) + float(seconds)
