"""One Prefect flow body, and the flows that give it each workflow's name and signature."""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from prefect import Flow, task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import flow_run

from playfield import PlayfieldError, Workflow
from playfield.engine.performing import Performance
from playfield.engine.run import Run
from playfield.model.records import about, findings_by_part
from playfield.plugin.catalog import installed
from playfield.plugin.workflow import RunOptions
from playfield.registry.database import registry_path
from playfield_flows.declared import as_keyword, summary
from playfield_flows.outcome import Outcome
from playfield_flows.recipes import PIPELINE, plan_flow
from playfield_flows.server.calling import ConnectedFlow
from playfield_flows.server.connection import is_private, refusals_explained
from playfield_flows.workers import dask_workers


def flow_for(name: str, plugins: Iterable[str | Path] = ()) -> Flow[..., Outcome]:
    """The named workflow as a Prefect flow. `plugins` are single files to load first, as with `--plugin`."""
    files = tuple(Path(path).absolute() for path in plugins)
    installed().load_files(files)
    if name == PIPELINE:
        return pipeline
    workflow: type[Workflow] = installed().get("workflow", name)
    return _workflow_flow(workflow, files)


@cache
def _workflow_flow(workflow: type[Workflow], plugins: tuple[Path, ...]) -> Flow[..., Outcome]:
    files = inspect.Parameter("files", inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=list[Path] | Path)
    own = [as_keyword(name, field) for name, field in workflow.Params.model_fields.items()]
    own.sort(key=lambda option: option.name == "seed")
    shared = {name: as_keyword(name, field) for name, field in RunOptions.model_fields.items()}
    shared["plugins"] = shared["plugins"].replace(default=list(plugins) or None)
    return _flow(workflow.name, summary(workflow), [files, *own, *shared.values()], plugins)


def _flow(
    name: str, description: str, parameters: list[inspect.Parameter], plugins: Iterable[Path] = ()
) -> Flow[..., Outcome]:
    signature = inspect.Signature(parameters, return_annotation=Outcome)

    def body(*args: Any, **kwargs: Any) -> Outcome:
        given = signature.bind(*args, **kwargs)
        given.apply_defaults()
        return _perform(name, given.arguments)

    # Prefect makes a deployment's entry point of these, and reads a dot or a colon in it as a separator.
    body.__module__ = "playfield_flows.deployed"
    body.__name__ = body.__qualname__ = "+".join(quote(str(word)).replace(".", "%2E") for word in (name, *plugins))
    body.__doc__, body.__annotations__ = description, {one.name: one.annotation for one in parameters}
    vars(body)["__signature__"] = signature
    return ConnectedFlow(body, name=name.replace("_", "-"), persist_result=False, validate_parameters=False)


def _perform(name: str, arguments: Mapping[str, Any]) -> Outcome:
    assignment = plan_flow(name, arguments)
    options = assignment.options
    with Run.start(registry_path(options.registry), name, assignment.parameters, flow_run.id) as run:
        with dask_workers(options.dask) if options.dask else nullcontext() as run.workers:
            report = Performance(run, assignment, cache(_as_task)).perform()
        if not is_private():
            _leave_summary(run, report)
        return Outcome(run.id, report, run.database.path)


def _as_task(step: Callable[..., Any]) -> Callable[..., Any]:
    return task(cache_policy=NO_CACHE, persist_result=False)(step)  # the registry caches, by content and across runs


def _leave_summary(run: Run, report: Path) -> None:
    from prefect.artifacts import create_markdown_artifact

    findings = [about(part, text) for part, texts in findings_by_part(list(run.steps.values())) for text in texts]
    lines = ["- " + re.sub(r"([][<>*_`\\!&#|])", r"\\\1", finding) for finding in findings[:200]]
    text = "\n".join([f"Run `{run.id}`, report `{report.name}`", "", *lines])
    try:
        with refusals_explained():
            create_markdown_artifact(text, key="playfield-summary", description="What the run found")
    except PlayfieldError as error:
        run.warn(f"The summary was not left on the server. {error}")


pipeline = _flow(
    PIPELINE,
    "Run a pipeline file, or a dictionary with the same content. Points of a sweep share their common steps.",
    [
        inspect.Parameter("recipe", inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=dict[str, Any] | Path),
        *(
            as_keyword(name, field)
            for name, field in RunOptions.model_fields.items()
            if name not in ("from_run", "settings")
        ),
    ],
)
