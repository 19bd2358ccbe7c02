"""How sessions go and end, and what kind of player comes back."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import BeforeValidator, Field

from playfield import (
    Analysis,
    Batch,
    Flag,
    Overview,
    Plan,
    Result,
    Section,
    Seed,
    Simulator,
    Study,
    Use,
    Workflow,
    hookimpl,
)
from playfield_plugins.movement.regions.report import OF_REGIONS
from playfield_plugins.movement.sessions.report import SECTIONS
from playfield_plugins.movement.workflows import MovementParams


def _as_steps(given: object) -> object:
    return [step.strip() for step in given.split(",") if step.strip()] if isinstance(given, str) else given or ()


class SessionParams(Analysis.Params):
    funnel: Annotated[tuple[str, ...], BeforeValidator(_as_steps)] = Field(
        default=(), max_length=50, description="Events or places, in order; else the usual way through."
    )
    by: str | None = Field(default=None, description="The column to compare by.")
    day: str | None = Field(default=None, description="The column that names the day, if times have no date.")


class Sessions(Analysis):
    """Each player's stay in each recording, how it ended, and where."""

    name = "sessions"
    needs = ("regions",)
    method = "Survival is the Kaplan-Meier estimate, with sessions whose ending is unknown censored."
    Params = SessionParams
    params: SessionParams

    def analyse(self, study: Study) -> Result:
        from playfield_plugins.movement.sessions.analysis import analyse_sessions

        result = analyse_sessions(study, self.params.funnel, self.params.by, self.params.day)
        return replace(result, values={**result.values, "prominence": 2, "without_sections": OF_REGIONS})


class Players(Overview):
    """Each player's profile over all maps, where sessions drop off, and what goes with lasting or returning."""

    name = "players"
    needs = ("sessions",)

    class Params(Analysis.Params):
        seed: Seed = 0
        of_some_maps: bool = Field(default=False, description="Whether other maps are left out, with returns to them.")

    params: Params

    def combine(self, parts: Sequence[Mapping[str, Result]]) -> Result:
        from playfield_plugins.movement.sessions.players import over_all_maps

        return over_all_maps([part["sessions"] for part in parts], self.params.seed, self.params.of_some_maps)


class SessionsWorkflow(Workflow):
    """Tell how long players last, where and how their sessions end, and who comes back."""

    name = "sessions"

    class Params(MovementParams):
        funnel: Annotated[str | list[str] | None, Flag("--funnel", "A,B,C")] = Field(
            default=None, description="Events or places, in order; else the usual way through is proposed."
        )
        compare: Annotated[str | None, Flag("--compare", "COLUMN")] = Field(
            default=None, description="Compare by any column of a table, such as the build."
        )
        day: Annotated[str | None, Flag("--day", "COLUMN")] = Field(
            default=None, description="The column that names the day, if the times have no date."
        )

        def kept_columns(self) -> list[str]:
            return sorted({*super().kept_columns(), *filter(None, [self.day])})

    params: Params

    def plan(self) -> Plan:
        """Regions serve only as places where the map names none."""
        params = self.params
        funnel = params.funnel
        if isinstance(funnel, list) and len(funnel) == 1:
            (funnel,) = funnel
        own = Use("sessions", funnel=funnel, by=params.compare, day=params.day)
        players = Use("players", of_some_maps=bool(params.map))
        analyses = [Use("regions", quiet=True), Use("floor"), Use("explorer"), own, players]
        return replace(params.regions_plan([], everyone=True), analyses=analyses)


class GameParams(Simulator.Params):
    players: int = Field(default=340, ge=1, le=1_000_000, description="How many people.")
    days: int = Field(default=5, ge=1, le=365, description="For how many days.")
    maps: int = Field(default=3, ge=1, le=3, description="How many maps.")
    drop_off: float = Field(
        default=5, ge=1, description="How many times as often sessions end on the Bridge; 1 for none."
    )
    hook: float = Field(
        default=0.3, ge=0, le=0.5, description="What an early pickup adds to the chance of coming back."
    )
    seed: Seed = 0


class SyntheticGame(Simulator):
    """A synthetic log of short matches over several days, with bots, players who return, and a planted drop-off."""

    name = "game"
    gives = "log"
    Params = GameParams
    params: GameParams

    def generate(self) -> Iterator[Batch]:
        from playfield_plugins.movement.sessions.simulator import simulated_days

        return simulated_days(self.params)


@hookimpl
def playfield_workflows() -> list[type[Workflow]]:
    return [SessionsWorkflow]


@hookimpl
def playfield_analyses() -> list[type[Analysis]]:
    return [Sessions, Players]


@hookimpl
def playfield_simulators() -> list[type[Simulator]]:
    return [SyntheticGame]


@hookimpl
def playfield_sections() -> list[type[Section]]:
    return SECTIONS
