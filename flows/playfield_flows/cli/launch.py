"""Running a flow from the command line: starting quickly, stopping at once, and saying what came of it."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import playfield_flows
from playfield import InputError, Registry
from playfield.engine.intake import check_readable
from playfield.engine.performing import Performance
from playfield.engine.run import Run
from playfield.inputs import scratch
from playfield.model.records import finding_rows, findings_by_part, part_title
from playfield.registry.database import Database, registry_path
from playfield_flows.cli import progress, terminal
from playfield_flows.cli.findings import show_findings
from playfield_flows.hosted import hosted_flow
from playfield_flows.outcome import Outcome
from playfield_flows.recipes import plan_flow
from playfield_flows.server.internals import models_built_on_use
from playfield_flows.server.kept import server_if_needed
from playfield_flows.server.private import stop_private_server

_GRACE_SECONDS = 1.5  # for an interrupted run to be recorded as such
log = logging.getLogger("playfield")


def run_flow(
    flow: str, arguments: Mapping[str, Any], show: Callable[[Mapping[str, Any]], None] = lambda summary: None
) -> dict[str, Any]:
    """Mistakes that can be seen without Prefect do not wait for it. Nor does `show`, with a private server."""
    signal.signal(signal.SIGINT, _interrupt)
    signal.signal(signal.SIGTERM, _interrupt)
    assignment = plan_flow(flow, arguments)
    registry = registry_path(assignment.options.registry)
    server = server_if_needed()
    Database(registry, create=True)
    try:
        if not assignment.options.anonymise:  # its errors call files by their real names
            check_readable(assignment.files, assignment.sources, assignment.featurizer.takes)
    except InputError as error:
        with Run.start(registry, flow, assignment.parameters):
            raise error from None

    try:
        # Dask's client, and a plugin that imports Prefect, need the flow run in this process.
        if not server or assignment.options.dask or _is_prefect_loaded():
            summary = _summary(_run_here(flow, arguments), registry)
            progress.end()
            show(summary)
            return summary
        with Run.start(registry, flow, assignment.parameters) as run, hosted_flow(server, flow, run) as as_task:
            outcome = Outcome(run.id, Performance(run, assignment, as_task).perform())
            progress.end()
            show(summary := _summary(outcome, registry))
            sys.stdout.flush()
        return summary | {"status": Registry(registry).run(run.id).status}
    finally:
        progress.end()


def _is_prefect_loaded() -> bool:
    return "prefect" in sys.modules


def _run_here(flow: str, arguments: Mapping[str, Any]) -> Outcome:
    log.info("Starting Prefect")
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    with models_built_on_use():
        run_as_flow = playfield_flows.flow_for(flow)
    outcome: Outcome = run_as_flow(**arguments)
    return outcome


def _interrupt(number: int, _: object) -> None:
    """Unwind, so that the run is recorded; but compiled code or a compiler may not hear, so set a limit."""

    def leave() -> None:
        progress.end()
        stop_private_server()
        scratch.remove_own()
        os._exit(128 + number)

    limit = threading.Timer(_GRACE_SECONDS, leave)
    limit.daemon = True
    limit.start()
    raise KeyboardInterrupt


def _summary(outcome: Outcome, registry: Path | None) -> dict[str, Any]:
    stored = Registry(registry)
    run, steps = stored.run(outcome.run), stored.steps(outcome.run)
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
