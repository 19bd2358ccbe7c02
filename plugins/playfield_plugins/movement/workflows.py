"""The studies of how players move through a level."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from playfield import TRACKS, Flag, Plan, UsageError, Use, Workflow, hookimpl
from playfield_plugins.movement.level_options import LevelOptions
from playfield_plugins.movement.play.options import Spans
from playfield_plugins.movement.upgrades import playfield_upgrade_tables
from playfield_plugins.numerics.conditions import Where, conditions_in

# The hooks that this entry point brings.
__all__ = ["playfield_upgrade_tables", "playfield_workflows"]

_ALL_METHODS = ("desicom", "dedicom", "spectral", "kmeans")
# What these methods must be told when the rows are waypoints.
_FOR_WAYPOINTS: dict[str, dict[str, Any]] = {"dedicom": {"aim": "clusters"}, "kmeans": {"on": "positions"}}
_OF_RIVALS = ("player", "team", "squad", "won")  # to compare by these takes the opponents too
_WITHOUT_ORDER = (*_OF_RIVALS, "recording", "round", "place")  # they have no before and after
# Columns that sources give under these names, whatever the file calls them.
_OF_SOURCES = (*TRACKS.names, "bot", "health", "equipment", "squad", "place", "round", "clock", "event", "killer")
# For `--k auto`.
_MOST_REGIONS_TRIED = 10
_LEAST_WAYPOINTS_EACH = 3
_RANGE = re.compile(r"(\d{1,2})(?:-|\.\.)(\d{1,2})")
_LIST = re.compile(r"-?\d+(,\d+)*")


def _as_typed(given: object) -> object:
    return ",".join(map(str, given)) if isinstance(given, list | tuple | range) else given


class MovementParams(LevelOptions):
    k: Annotated[int | str, BeforeValidator(_as_typed)] = Field(
        default=5, description="How many regions: a number, a range such as 3-8, or auto."
    )
    waypoints: int = Field(default=250, description="How many waypoints.")
    method: str = Field(
        default="desicom", description="desicom, dedicom, spectral or kmeans; several with commas, or all."
    )
    similarity: str = Field(default="diffusion", description="diffusion, flow, temporal or spatial.")
    map: str | None = Field(default=None, description="Only this map; else each map gets its own result.")
    player: list[str] | str | None = Field(default=None, description="Only this player; may be repeated.")
    team: list[str] | str | None = Field(default=None, description="Only this team; may be repeated.")
    time: Spans = Field(
        default=None, description="Only this part of each recording, such as 60-300 or 1:00-5:00; may be repeated."
    )
    clock: Spans = Field(
        default=None, description="Only this part of each match, by its clock, such as 2:00-5:00; may be repeated."
    )
    keep: Annotated[list[str] | str | None, Flag("--keep", "COLUMN")] = Field(
        default=None, description="Carry this column of a table along, such as the build; may be repeated."
    )
    where: Where = ()
    bots: bool = Field(default=False, description="Study bots too.")

    def graph(self, **more: Any) -> Use:
        """The waypoint graph of all the play."""
        return Use("waypoints", waypoints=self.waypoints, similarity=self.similarity, bots=self.keeps_bots(), **more)

    def keeps_bots(self) -> bool:
        """They cannot be compared with people if they are left out."""
        return self.bots or self.compared_by().lower() == "bot"

    def compared_by(self) -> str:
        return getattr(self, "compare", None) or ""

    def chosen(self) -> dict[str, Any]:
        """The options that choose the play."""
        return self.model_dump(include={"player", "team", "time", "clock", "where"})

    def regions_plan(self, analyses: Sequence[Use], names: dict[int, str] | None = None, **selection: Any) -> Plan:
        """The chosen play, its regions, and then these analyses."""
        methods = self._methods()
        sizes = self._numbers_of_regions()
        if len(sizes) > 1 and len(methods) > 1:
            raise UsageError("Give several values of --k or several of --method, not both.")
        k = sizes[0] if len(sizes) == 1 else None
        candidates = [_fit(methods[0], size) for size in sizes]
        side_by_side = [Use("methods")] if len(methods) > 1 else []
        plan = Plan(
            sources=[Use("position-table", keep=self.kept_columns() or None)],
            featurizer=self.graph(**self.chosen(), **selection),
            factorizers=[_fit(method, k) for method in methods],
            choose_k=(Use("choose-k"), candidates) if k is None else None,
            analyses=[Use("regions", names=names), *side_by_side, Use("region-trust"), *analyses],
            only=self.map,
        )
        return self.on_the_level(plan)

    def kept_columns(self) -> list[str]:
        """Those to keep, to filter by and to compare by, unless all tracks have them."""
        used = [self.compared_by(), *(condition.column for condition in conditions_in(self.where))]
        spelt = [name.lower() if name.lower() in _OF_SOURCES else name for name in used]
        names = {name.casefold(): name for name in [*spelt, *_as_list(self.keep)]}
        return sorted(set(names.values()) - {"", *TRACKS.names})

    def _methods(self) -> Sequence[str]:
        if self.method == "all":
            return _ALL_METHODS
        return list(dict.fromkeys(self.method.split(",")))

    def _numbers_of_regions(self) -> list[int]:
        k = str(self.k)
        if k == "auto":
            most = min(self.waypoints // _LEAST_WAYPOINTS_EACH, _MOST_REGIONS_TRIED)
            return list(range(2, max(most, 2) + 1))
        span = _RANGE.fullmatch(k)
        if span:
            fewest, most = sorted(map(int, span.groups()))
            return list(range(fewest, most + 1))
        if not _LIST.fullmatch(k):
            raise UsageError(f"--k takes a number, a range such as 3-8, a list such as 3,5,8, or auto; not {k!r}.")
        return sorted(set(map(int, k.split(","))))


def _as_list(given: list[str] | str | None) -> list[str]:
    return [given] if isinstance(given, str) else given or []


def _fit(method: str, k: int | None) -> Use:
    return Use(method, k=k, **_FOR_WAYPOINTS.get(method, {}))


def _comparisons(by: str, **of_styles: Any) -> list[Use]:
    """Sets of recordings, and columns such as the build, also have a before and an after."""
    styles = Use("styles", by=by, **of_styles)
    return [styles] if by.lower() in _WITHOUT_ORDER else [styles, Use("changes", by=by)]


class RegionsWorkflow(Workflow):
    """Find the regions that players treat a level as having, and the traffic between them."""

    name = "regions"

    class Params(MovementParams):
        everyone: bool = Field(default=False, description="All players in sight, not just the followed.")
        names: Annotated[dict[int, str] | None, Flag("--name", "NUMBER=NAME")] = Field(
            default=None, description="Name a region."
        )
        compare: Annotated[str | None, Flag("--compare", "COLUMN")] = Field(
            default=None, description="Compare by team, squad, won, player, recording or any column of a table."
        )
        against: list[Path] | Path | None = Field(
            default=None, description="A second set of recordings to compare; may be repeated."
        )

    params: Params

    def plan(self) -> Plan:
        params = self.params
        by = "set" if params.against else params.compare
        analyses = [Use("routes"), Use("heatmaps"), *(_comparisons(by) if by else ())]
        everyone = params.everyone or (by or "").lower() in _OF_RIVALS
        plan = params.regions_plan(analyses, params.names, everyone=everyone)
        sets = {"against": params.against} if params.against else {}
        return replace(plan, sets=sets, fallback=self._without_tracks(by))

    def _without_tracks(self, by: str | None) -> Plan:
        analyses = [Use("event-heat", bots=self.params.keeps_bots(), **self.params.chosen())]
        if by:
            analyses.append(Use("event-changes", by=by))
        return Plan(featurizer=Use("event-positions"), analyses=analyses)


class StylesWorkflow(Workflow):
    """Compare how players move, on common waypoints and regions."""

    name = "styles"

    class Params(MovementParams):
        compare: Annotated[str, Flag("--compare", "COLUMN")] = Field(
            default="player",
            description="What to compare: player, team, squad, won, recording, round or any column of a table.",
        )
        reference: list[Path] | Path | None = Field(
            default=None, description="Take the waypoints from this recording alone."
        )
        aliases: Annotated[dict[str, str] | None, Flag("--alias", "NAME=SAME")] = Field(
            default=None, description="Two names of one person."
        )

    params: Params

    def plan(self) -> Plan:
        """A reference counts by its followed players."""
        params = self.params
        analyses = _comparisons(params.compare, aliases=params.aliases)
        # Wherever the reference did not go, the others' play still counts.
        plan = params.regions_plan(analyses, everyone=True, keep_new_ground=bool(params.reference))
        return replace(plan, reference=(params.reference, params.graph()) if params.reference else None)


@hookimpl
def playfield_workflows() -> list[type[Workflow]]:
    return [RegionsWorkflow, StylesWorkflow]
