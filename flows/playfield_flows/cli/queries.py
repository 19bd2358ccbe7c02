"""The commands that read stored results."""

from dataclasses import asdict
from datetime import datetime
from pathlib import PurePath
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import playfield
from playfield_flows.cli import terminal
from playfield_flows.cli.options import AsJson, Output, RegistryPath, RunName, pairs

if TYPE_CHECKING:
    from playfield.registry.records import RunRecord


def runs(
    limit: Annotated[int | None, Option(min=1, help="Only the newest so many.")] = None,
    registry: RegistryPath = None,
    as_json: AsJson = False,
) -> None:
    """List the stored runs, newest first."""
    from playfield.registry.database import registry_path

    path = registry_path(registry)
    found = playfield.Registry(path).runs(limit) if registry or path.exists() else []
    if as_json:
        terminal.show_json([_as_dict(run) for run in found])
    elif found:
        terminal.show_rows([_as_line(run) for run in found])
    else:
        terminal.say(f"There are no runs in {path} yet. Try `playfield example`.")


def show(run: RunName, registry: RegistryPath = None, as_json: AsJson = False) -> None:
    """Show a run: its findings, inputs, parameters, steps and tables."""
    from playfield.registry.queries import findings_by_part, table_names
    from playfield.registry.records import about, part_title

    stored = playfield.Registry(registry)
    record = stored.run(run)
    inputs, steps = stored.inputs(record.id), stored.steps(record.id)
    metrics = [{**s.part, **s.details["metrics"]} for s in steps if s.details.get("metrics")]
    findings = [about(part, text) for part, texts in findings_by_part(steps) for text in texts]
    if as_json:
        parts = {"inputs": list(map(asdict, inputs)), "steps": list(map(asdict, steps))}
        results = {"findings": findings, "metrics": metrics, "tables": table_names(steps)}
        terminal.show_json(_as_dict(record) | parts | results)
        return
    head = _as_dict(record) | {"warnings": None, "tables": table_names(steps)}
    terminal.show_pairs(head | {"parameters": {**record.parameters, "files": None}})
    for title, lines in (("Findings", findings), ("Metrics", metrics), ("Warnings", record.warnings)):
        _show_heading(title, bool(lines))
        for line in lines:
            terminal.show(f"  {terminal.cell(line)}")
    _show_heading("Inputs", bool(inputs))
    terminal.show_rows([{"file": i.name, "bytes": i.size, "sha256": i.sha256 or i.error} for i in inputs], "  ")
    _show_heading("Steps", bool(steps))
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
    from playfield_flows.cli.graph_files import SUFFIXES, graph_text
    from playfield_flows.cli.writing import check_output, destination, write_and_say

    if output and output.suffix.lower() in SUFFIXES:
        with destination(output) as stream:
            stream.write(
                graph_text(
                    playfield.Registry(registry), run, table, pairs("--where", where), output.suffix.lower()
                ).encode()
            )
        terminal.show(f"Wrote {output}")
        return
    check_output(output)
    write_and_say([playfield.Registry(registry).table(run, table, **pairs("--where", where))], output)


def _show_heading(title: str, needed: bool) -> None:
    if needed:
        print(f"\n{title}")


def _as_dict(run: "RunRecord") -> dict[str, Any]:
    return {"run": run.id} | {name: value for name, value in vars(run).items() if name != "id"}


def _as_line(run: "RunRecord") -> dict[str, Any]:
    files = run.parameters.get("files", [])
    names = [PurePath(file).name for file in ([files] if isinstance(files, str) else files)]
    return {
        "run": run.id,
        "flow": run.flow,
        "status": run.status,
        "started": f"{datetime.fromisoformat(run.started).astimezone():%Y-%m-%d %H:%M}",
        "files": ", ".join(names[:2]) + (f" and {len(names) - 2} more" if len(names) > 2 else ""),
    }
