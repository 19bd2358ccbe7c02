"""Running a flow from the command line: starting quickly, stopping at once, and saying what came of it."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from playfield.inputs import scratch
from playfield.model.errors import InputError
from playfield.model.records import finding_rows, findings_by_part, part_title
from playfield_flows.cli import progress, terminal
from playfield_flows.cli.findings import show_findings
from playfield_flows.server.launch import Launch

if TYPE_CHECKING:
    from playfield.engine.planning import RunPlan
    from playfield_flows.outcome import Outcome
    from playfield_flows.server.private import PrivateServer

_GRACE_SECONDS = 1.5  # for an interrupted run to be recorded as such
# Most studies need them sooner or later. Arrow loads pandas if it is installed.
_SLOW_TO_LOAD = ("numba", "pandas", "scipy.spatial", "scipy.stats", "sklearn.cluster")

log = logging.getLogger("playfield")


@cache
def start_server_if_needed() -> "PrivateServer | None":
    """It takes longest, so it starts first."""
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    launch = None if os.environ.get("PREFECT_API_URL") else Launch()
    from playfield_flows.server.connection import configured_url
    from playfield_flows.server.private import private_server

    if not configured_url():
        return private_server(launch)
    if launch:
        launch.end()
    return None


def run_flow(name: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Mistakes that can be seen without a server do not wait for it."""
    signal.signal(signal.SIGINT, _interrupt)
    signal.signal(signal.SIGTERM, _interrupt)
    server = start_server_if_needed()
    from playfield_flows.flows import flow_for
    from playfield_flows.pipelines import plan_flow
    from playfield_flows.runners import processes_if_worthwhile

    plan = plan_flow(name, arguments)
    _check_early(plan)
    runner = None if plan.options.dask else processes_if_worthwhile(plan.recordings)
    flow = flow_for(name).with_options(task_runner=runner).planned(plan)
    log.info("Starting Prefect")
    try:
        if server:
            _load_libraries_meanwhile(server)
        return _summary(flow(**arguments))
    finally:
        progress.end()


def _load_libraries_meanwhile(server: "PrivateServer") -> None:
    for name in _SLOW_TO_LOAD:
        if server.is_starting():
            with suppress(ImportError):
                import_module(name)


def _check_early(plan: "RunPlan") -> None:
    from playfield.engine.recognising import check_readable
    from playfield.engine.run import Run
    from playfield.registry.database import Database

    Database(plan.registry, create=True)
    if plan.options.anonymise:  # these errors call files by their real names
        return
    try:
        check_readable(plan.files, plan.sources, plan.featurizer.takes)
    except InputError as error:
        with Run.start(plan.registry, plan.flow, plan.parameters):
            raise error from None


def _interrupt(number: int, _: object) -> None:
    """Unwind, so that the run is recorded; but compiled code or a finaliser may not pass it on, so set a limit."""

    def leave() -> None:
        progress.end()
        scratch.remove_own()
        os._exit(128 + number)

    limit = threading.Timer(_GRACE_SECONDS, leave)
    limit.daemon = True
    limit.start()
    sys.unraisablehook = lambda _: None  # a finaliser that is interrupted would print a traceback
    raise _Interrupt


class _Interrupt(KeyboardInterrupt):
    """If the plain kind passes through an `exec`, Python ends by the signal even though it was handled."""


def _summary(outcome: "Outcome") -> dict[str, Any]:
    from playfield import Registry

    stored = Registry(outcome.registry)
    run = stored.run(outcome.run)
    steps = stored.steps(outcome.run)
    return {
        "run": run.id,
        "status": run.status,
        "report": run.report,
        "steps": len(steps),
        "reused": sum(step.reused for step in steps),
        "results": [{**part, "findings": findings} for part, findings in findings_by_part(steps)],
        "finding_rows": finding_rows(steps),
        "warnings": run.warnings,
    }


def show_summary(found: Mapping[str, Any]) -> None:
    for result in found["results"]:
        title = part_title({name: value for name, value in result.items() if name != "findings"})
        show_findings(title, result["findings"])
        terminal.show()
    reuse = f" (reused {found['reused']} of {found['steps']} steps)" if found["reused"] else ""
    terminal.show_pairs({"Run": found["run"] + reuse, "Report": found["report"]})
