"""A third party's workflow in a single file, with a hyphen in its name. It takes next to no time."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

import playfield
from support import toy_plugin


class Dice(toy_plugin.Dice):
    name = "dice"


class Faces(toy_plugin.Faces):
    name = "faces"


class FairDice(playfield.Workflow):
    """Count the faces of dice."""

    name = "fair-dice"

    class Params(playfield.Workflow.Params):
        against: list[Path] | Path | None = None
        table: Annotated[Any, Field(exclude=True)] = None

    def plan(self):
        return playfield.Plan(featurizer=playfield.Use("faces"))
