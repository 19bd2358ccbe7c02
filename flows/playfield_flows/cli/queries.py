"""The commands that read stored results."""

from dataclasses import asdict
from datetime import datetime
from pathlib import PurePath
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import playfield
from playfield_flows.cli import terminal
from playfield_flows.cli.options import AsJson, Output, RegistryPath, RunName, pairs

if TYPE_CHECKING:
    from playfield.model.records import RunRecord

_LISTED = 50


def runs(
    flow: Annotated[str | None, Option(help="Such as regions.")] = None,
    status: Annotated[str | None, Option(help="running, completed, failed or crashed.")] = None,
    map: Annotated[str | None, Option(help="Runs with a result for this map.")] = None,
    parameter: Annotated[list[str] | None, Option("--parameter", "--param", help="Such as k=5.")] = None,
    metric: Annotated[list[str] | None, Option(help="Such as 'modularity>0.7'.")] = None,
    tag: Annotated[str | None, Option(help="Runs with this tag.")] = None,
    since: Annotated[str | None, Option(help="From this date or time.")] = None,
    until: Annotated[str | None, Option(help="Up to and including this date.")] = None,
    limit: Annotated[int | None, Option(min=1, help=f"The newest so many; else {_LISTED}, or all in JSON.")] = None,
    registry: RegistryPath = None,
    as_json: AsJson = False,
) -> None:
    """List the stored runs, newest first."""
    from playfield.registry.database import registry_path

    filters = {"flow": flow, "status": status, "map": map, "tag": tag, "since": since, "until": until}
    path = registry_path(registry)
    most = limit or (None if as_json else _LISTED)
    found = (
        playfield.Registry(path).runs(most, parameter=parameter, metric=metric, **filters)
        if registry or path.exists()
        else []
    )
    show_runs(found, as_json)
    if not as_json and not found:
        terminal.say(
            f"No run in {path} matches." if path.exists() else "There are no runs yet. Try `playfield example`."
        )
    elif limit is None and len(found) == most:
        terminal.say(f"These are the newest {most}; --limit shows more.")


def show_runs(found: "list[RunRecord]", as_json: bool) -> None:
    if as_json:
        terminal.show_json([_as_dict(run) for run in found])
    else:
        terminal.show_rows([_as_line(run) for run in found])


def sql(
    query: Annotated[str, Argument(help="Over the tables and views in docs/reference/registry.md.")],
    format: Annotated[Literal["table", "csv", "json"], Option(help="How to print the rows.")] = "table",
    as_csv: Annotated[bool, Option("--csv", help="The same as --format csv.")] = False,
    registry: RegistryPath = None,
    as_json: AsJson = False,
) -> None:
    """Ask the registry anything, read-only."""
    from playfield.registry.sql import run_query

    names, rows = run_query(playfield.Registry(registry).path, query)
    names = [f"{name}:{index}" if name in names[:index] else name for index, name in enumerate(names)]
    if as_json or format == "json":
        terminal.show_json([dict(zip(names, row, strict=True)) for row in rows])
    elif as_csv or format == "csv":
        terminal.show_csv([names, *rows])
    else:
        terminal.show_rows([dict(zip(names, row, strict=True)) for row in rows])


def show(run: RunName, registry: RegistryPath = None, as_json: AsJson = False) -> None:
    """Show a run: its findings, inputs, parameters, steps and tables."""
    from playfield.model.records import about, finding_rows, findings_by_part, part_title, table_names
    from playfield.registry.privacy import shareable_inputs, shareable_run
    from playfield_flows.cli.findings import show_findings

    stored = playfield.Registry(registry)
    record = shareable_run(stored.run(run))
    inputs = shareable_inputs(record, stored.inputs(record.id))
    steps = stored.steps(record.id)
    metrics = [{**step.part, **step.details["metrics"]} for step in steps if step.details.get("metrics")]
    if as_json:
        rows = finding_rows(steps)
        findings = {"findings": [about(row["part"], row["sentence"]) for row in rows], "finding_rows": rows}
        parts = {"inputs": list(map(asdict, inputs)), "steps": list(map(asdict, steps))}
        results = findings | {"metrics": metrics, "tables": table_names(steps)}
        terminal.show_json(_as_dict(record) | parts | results)
        return
    head = _as_dict(record) | {"warnings": None, "tables": table_names(steps)}
    terminal.show_pairs(head | {"parameters": {**record.parameters, "files": None}})
    terminal.show_heading("Findings", bool(finding_rows(steps)))
    for part, said in findings_by_part(steps):
        show_findings(part_title(part), said, "  ", in_full=True)
    for title, lines in (("Metrics", metrics), ("Warnings", record.warnings)):
        terminal.show_heading(title, bool(lines))
        for line in lines:
            terminal.show(f"  {terminal.cell(line)}")
    terminal.show_heading("Inputs", bool(inputs))
    files = [{"file": item.name, "bytes": item.size, "sha256": item.sha256 or item.error} for item in inputs]
    terminal.show_rows(files, "  ")
    terminal.show_heading("Steps", bool(steps))
    step_lines = [
        {
            "key": step.key[:12],
            "step": step.kind,
            "plugin": step.plugin,
            "of": part_title(step.part) or list(step.facts.get("files", ()))[:3],
            "took": "reused" if step.reused else f"{step.seconds:.2f} s",
            "parameters": step.parameters,
        }
        for step in steps
    ]
    terminal.show_rows(step_lines, "  ")


def export(
    run: RunName,
    table: Annotated[str, Argument(metavar="TABLE", help="Such as waypoints; `playfield show` lists them.")],
    output: Output = None,
    where: Annotated[list[str] | None, Option(metavar="COLUMN=VALUE", help="Only the rows with this value.")] = None,
    registry: RegistryPath = None,
) -> None:
    """Write one of a run's tables; waypoints and regions also as .graphml or .obj."""
    from playfield_flows.cli.graph_files import SUFFIXES, write_graph
    from playfield_flows.cli.writing import check_output, inputs_of, refuse_inputs, write_and_say

    stored = playfield.Registry(registry)
    refuse_inputs(output, inputs_of(stored))
    if output and output.suffix.lower() in SUFFIXES:
        write_graph(stored, run, table, pairs("--where", where), output)
        terminal.show(f"Wrote {output}")
        return
    check_output(output)
    write_and_say([stored.table(run, table, **pairs("--where", where))], output)


def _as_dict(run: "RunRecord") -> dict[str, Any]:
    return {"run": run.id} | {name: value for name, value in vars(run).items() if name != "id"}


def _as_line(run: "RunRecord") -> dict[str, Any]:
    files = run.parameters.get("recipe", run.parameters).get("files", [])
    names = [PurePath(file).name for file in ([files] if isinstance(files, str) else files)]
    return {
        "run": run.id,
        "flow": run.flow,
        "status": run.status,
        "started": f"{datetime.fromisoformat(run.started).astimezone():%Y-%m-%d %H:%M}",
        "tags": run.tags,
        "files": ", ".join(names[:2]) + (f" and {len(names) - 2} more" if len(names) > 2 else ""),
    }
