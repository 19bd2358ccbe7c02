"""The flow that joins any source, featurizer and factorizer."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from playfield import steps
from playfield.catalog import installed
from playfield_flows import tasks
from playfield_flows.outcome import Outcome
from playfield_flows.recipes import load_recipe, plan_pipeline
from playfield_flows.server.connection import flow


@flow
def pipeline(
    recipe: dict[str, Any] | Path,
    *,
    strict: bool = False,
    anonymise: bool = False,
    plugins: list[Path] | None = None,
    tags: list[str] | None = None,
    reuse: bool = True,
    dask: str | None = None,
    registry: Path | None = None,
) -> Outcome:
    """Run a pipeline file, or a dictionary with the same content. Points of a sweep share their common steps."""
    installed().load_files(plugins or ())
    recipe = recipe if isinstance(recipe, dict) else load_recipe(recipe)
    arguments = dict(locals())
    sweep = plan_pipeline(**arguments)
    with tasks.recorded("pipeline", arguments) as run:

        def study(part: steps.Part) -> None:
            for featurizer, varied in sweep.featurizers:
                features = tasks.featurize(run, featurizer, replace(part, labels=varied))
                fits = tasks.factorize_each(run, features, sweep.factorizers)
                tasks.analyse(run, installed().create("analysis", "scores"), tuple(fits), run.steps[features].part)
                for fit in fits:
                    tasks.analyse_in_turn(run, sweep.analyses, [fit])

        reads = tasks.read(run, recipe["files"], sweep.sources, sweep.featurizer.takes, strict)
        tasks.for_each(run, steps.split(run, reads, sweep.featurizer, only=recipe.get("map")), study)
        return tasks.finish(run)
