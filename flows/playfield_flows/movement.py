"""Flows on how players move through a level."""

from pathlib import Path
from typing import Any

from playfield import InputError, Registry, steps
from playfield.recordings import find_recordings
from playfield.run import Run
from playfield_flows import tasks
from playfield_flows.outcome import Outcome
from playfield_flows.plans import Plan, plan_regions, plan_styles
from playfield_flows.server.connection import flow


@flow
def regions(
    files: list[Path] | Path,
    *,
    k: int | str = 5,
    waypoints: int = 250,
    method: str = "desicom",
    similarity: str = "flow",
    map: str | None = None,
    player: list[str] | str | None = None,
    everyone: bool = False,
    team: list[str] | str | None = None,
    time: str | None = None,
    clock: str | None = None,
    names: dict[int, str] | None = None,
    compare: str | None = None,
    against: list[Path] | Path | None = None,
    from_run: str | None = None,
    seed: int = 0,
    settings: dict[str, Any] | None = None,
    strict: bool = False,
    anonymise: bool = False,
    plugins: list[Path] | None = None,
    tags: list[str] | None = None,
    reuse: bool = True,
    dask: str | None = None,
    registry: Path | None = None,
) -> Outcome:
    """Find the regions of each map in the recordings, and the traffic between them."""
    arguments = dict(locals())
    plan = plan_regions(**arguments)
    with tasks.recorded("regions", arguments) as run:
        reads = tasks.read(run, _listed(files) + _listed(against), plan.sources, plan.featurizer.takes, strict)
        if against:
            plan = plan_regions(**arguments, second_set=_labels(run, against))
        tasks.for_each(
            run, steps.split(run, reads, plan.featurizer, only=map), lambda part: tasks.study(run, plan, part)
        )
        return tasks.finish(run)


@flow
def styles(
    files: list[Path] | Path,
    *,
    reference: list[Path] | Path | None = None,
    k: int | str = 5,
    waypoints: int = 250,
    method: str = "desicom",
    similarity: str = "flow",
    map: str | None = None,
    player: list[str] | str | None = None,
    team: list[str] | str | None = None,
    time: str | None = None,
    clock: str | None = None,
    aliases: dict[str, str] | None = None,
    from_run: str | None = None,
    seed: int = 0,
    settings: dict[str, Any] | None = None,
    strict: bool = False,
    anonymise: bool = False,
    plugins: list[Path] | None = None,
    tags: list[str] | None = None,
    reuse: bool = True,
    dask: str | None = None,
    registry: Path | None = None,
) -> Outcome:
    """Compare how players move, on common waypoints and regions."""
    arguments = dict(locals())
    plan = plan_styles(**arguments)
    with tasks.recorded("styles", arguments) as run:
        reads = tasks.read(run, files, plan.sources, plan.featurizer.takes, strict)
        models = tasks.read(run, reference, plan.sources, plan.featurizer.takes, True) if reference else []

        def study(part: steps.Part) -> None:
            tasks.study(run, plan, part, _reference_state(run, plan, models, part) if models else None)

        tasks.for_each(run, steps.split(run, reads, plan.featurizer, only=map), study)
        return tasks.finish(run)


def _listed(paths: list[Path] | Path | None) -> list[Path]:
    return [paths] if isinstance(paths, Path) else paths or []


def _labels(run: Run, paths: list[Path] | Path) -> list[str]:
    """What the run calls the recordings at these paths."""
    places = {(str(recording.path), recording.member) for recording, _ in find_recordings(paths)}
    inputs = Registry(run.database.path).inputs(run.id)
    reads = [item.step for item in inputs if item.step and (item.path, item.member) in places]
    return steps.dataset(run, reads, {}).distinct("tracks", "recording")


def _reference_state(run: Run, plan: Plan, reads: list[str], part: steps.Part) -> str:
    """Waypoints from the reference's followed players, whichever players are compared."""
    parts = steps.split(run, reads, plan.featurizer)
    if not (same := [other for other in parts if other.where == part.where]):
        raise InputError(f"The reference is of another map: {', '.join(other.where['map'] for other in parts)}.")
    featurizer = plan.featurizer.with_params(player=(), team=(), time=None, clock=None, everyone=False)
    return tasks.fit_state(run, featurizer, same[0])
