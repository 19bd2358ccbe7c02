"""The flow on guilds."""

from pathlib import Path
from typing import Any

from playfield import steps
from playfield_flows import tasks
from playfield_flows.outcome import Outcome
from playfield_flows.plans import plan_guilds
from playfield_flows.server.connection import flow


@flow
def guilds(
    files: list[Path] | Path,
    *,
    k: int = 8,
    method: str = "chnmf",
    preset: str = "readable",
    windows: list[str] | str | None = None,
    compare: str | None = None,
    guild: list[str] | str | None = None,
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
    """Find which kinds of guild a census holds, and how they change."""
    arguments = dict(locals())
    plan = plan_guilds(**arguments)
    with tasks.recorded("guilds", arguments) as run:
        tasks.study(run, plan, steps.Part({}, tasks.read(run, files, plan.sources, plan.featurizer.takes, strict)))
        return tasks.finish(run)
