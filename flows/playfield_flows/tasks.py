"""The framework's steps as Prefect tasks, and what every flow does around them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import flow_run

from playfield import InputError, reading, steps
from playfield.registry.database import registry_path
from playfield.registry.records import about
from playfield.report.page import write_report
from playfield.run import Run
from playfield_flows.outcome import Outcome
from playfield_flows.plans import Plan

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")


def _task(step: Callable[Arguments, Value]) -> Callable[Arguments, Value]:
    # The registry does the caching, by content and across runs.
    return cast(Callable[Arguments, Value], task(cache_policy=NO_CACHE, persist_result=False)(step))


read = _task(reading.read)
fit_state = _task(steps.fit_state)
featurize = _task(steps.featurize)
factorize = _task(steps.factorize)
analyse = _task(steps.analyse)
report = _task(write_report)


@contextmanager
def recorded(flow: str, arguments: Mapping[str, Any]) -> Iterator[Run]:
    """Record the flow's run in the registry that its arguments name."""
    parameters = {name: value for name, value in arguments.items() if name != "registry"}
    with Run.start(registry_path(arguments["registry"]), flow, parameters, flow_run.id) as run:
        yield run


def study(run: Run, plan: Plan, part: steps.Part, reference: str | None = None) -> None:
    """Features, then each fit, then each analysis. `reference` is a state step to adapt."""
    stored = steps.borrow(run, plan.stored, part) if plan.stored else {}
    features = featurize(run, plan.featurizer, part, stored["state"][-1] if stored else reference)
    done = [factorize(run, plan.factorizers[0], features, stored["fit"][0] if stored else None)]
    done += [factorize(run, factorizer, features) for factorizer in plan.factorizers[1:]]
    if plan.chooser:
        chosen = run.result(analyse(run, plan.chooser, tuple(done))).values["k"]
        done = [key for key in done if run.steps[key].parameters["k"] == chosen]
    done += stored.get("analysis", [])
    for analysis in plan.analyses:
        done.append(analyse(run, analysis, tuple(done)))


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
    return Outcome(run=run.id, report=path)
