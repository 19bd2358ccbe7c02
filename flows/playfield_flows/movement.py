"""Flows on how players move through a level."""

from pathlib import Path
from typing import Any

from playfield import steps
from playfield_flows import tasks
from playfield_flows.outcome import Outcome
from playfield_flows.plans import plan_regions
from playfield_flows.server.connection import flow


@flow
def regions(
    files: list[Path] | Path,
    *,
    k: int = 5,
    waypoints: int = 250,
    method: str = "desicom",
    similarity: str = "flow",
    map: str | None = None,
    player: list[str] | str | None = None,
    everyone: bool = False,
    seed: int = 0,
    settings: dict[str, Any] | None = None,
    strict: bool = False,
    registry: Path | None = None,
) -> Outcome:
    """Find the regions of each map in the recordings, and the traffic between them."""
    arguments = dict(locals())
    plan = plan_regions(**arguments)
    with tasks.recorded("regions", arguments) as run:
        reads = tasks.read(run, files, plan.sources, plan.featurizer.takes, strict)
        tasks.for_each(
            run, steps.split(run, reads, plan.featurizer, only=map), lambda part: tasks.study(run, plan, part)
        )
        return tasks.finish(run)
