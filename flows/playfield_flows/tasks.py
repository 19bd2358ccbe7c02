"""The framework's steps as Prefect tasks, and what every flow does around them."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import flow_run

from playfield import Analysis, InputError, Registry, reading, steps
from playfield.registry.database import registry_path
from playfield.registry.records import about, findings_by_part
from playfield.report.page import write_report
from playfield.run import Run
from playfield_flows.outcome import Outcome
from playfield_flows.plans import Plan
from playfield_flows.server.connection import is_private
from playfield_flows.workers import dask_workers

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")


def _task(step: Callable[Arguments, Value]) -> Callable[Arguments, Value]:
    # The registry does the caching, by content and across runs.
    return cast(Callable[Arguments, Value], task(cache_policy=NO_CACHE, persist_result=False)(step))


read = _task(reading.read)
fit_state = _task(steps.fit_state)
featurize = _task(steps.featurize)
factorize = _task(steps.factorize)
factorize_each = _task(steps.factorize_each)
analyse = _task(steps.analyse)
report = _task(write_report)


@contextmanager
def recorded(flow: str, arguments: Mapping[str, Any]) -> Iterator[Run]:
    """Record the flow's run in the registry that its arguments name, so that it can be run again from anywhere."""
    parameters = {name: _absolute(value) for name, value in arguments.items() if name != "registry"}
    if parameters.get("from_run"):
        parameters["from_run"] = Registry(arguments["registry"]).run(parameters["from_run"]).id
    with Run.start(registry_path(arguments["registry"]), flow, parameters, flow_run.id) as run, ExitStack() as stack:
        if arguments["dask"]:
            run.workers = stack.enter_context(dask_workers(arguments["dask"]))
        yield run


def _absolute(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_absolute, value))
    return value.expanduser().absolute() if isinstance(value, Path) else value


def analyse_in_turn(run: Run, analyses: Sequence[Analysis], parents: Sequence[str]) -> None:
    """Each analysis sees the fits, and the analyses before it."""
    done = list(parents)
    for analysis in analyses:
        done.append(analyse(run, analysis, tuple(done)))


def study(run: Run, plan: Plan, part: steps.Part, reference: str | None = None) -> None:
    """Features, then each fit, then each analysis. `reference` is a state step to adapt."""
    stored = steps.borrow(run, plan.stored, part) if plan.stored else {}
    features = featurize(run, plan.featurizer, part, stored["state"][-1] if stored else reference)
    done = [factorize(run, plan.factorizers[0], features, stored["fit"][0] if stored else None)]
    done += [factorize(run, factorizer, features) for factorizer in plan.factorizers[1:]]
    if plan.chooser:
        chosen = run.result(analyse(run, plan.chooser, tuple(done))).values["k"]
        done = [key for key in done if run.steps[key].parameters["k"] == chosen]
    analyse_in_turn(run, plan.analyses, done + stored.get("analysis", []))


def for_each(run: Run, parts: Sequence[steps.Part], work: Callable[[steps.Part], object]) -> None:
    """A part with unusable data is left out with a warning, unless that leaves none."""
    failures = []
    for part in parts:
        try:
            work(part)
        except InputError as error:
            failures.append(about(part.where, str(error)))
    if len(failures) == len(parts):
        raise InputError(" ".join(failures))
    for failure in failures:
        run.warn(f"Left out {failure}")


def finish(run: Run) -> Outcome:
    path: Path = report(run)
    if not is_private():
        from prefect.artifacts import create_markdown_artifact

        parts = findings_by_part(list(run.steps.values()))
        lines = [f"- {_as_markdown(about(part, finding))}" for part, findings in parts for finding in findings]
        text = "\n".join([f"Run `{run.id}`, report `{path.name}`", "", *lines[:200]])
        create_markdown_artifact(text, key="playfield-summary", description="What the run found")
    return Outcome(run=run.id, report=path)


def _as_markdown(text: str) -> str:
    return re.sub(r"([][<>*_`\\!&#|])", r"\\\1", text)
