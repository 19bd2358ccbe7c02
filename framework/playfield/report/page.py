"""Putting the page together from the sections that plugins offer."""

import json
import logging
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

from markupsafe import Markup

from playfield.catalog import installed
from playfield.errors import RegistryError, explain
from playfield.registry.queries import Registry
from playfield.registry.records import RunRecord, StepRecord, findings_by_part, part_title
from playfield.registry.store import Store
from playfield.report.view import View, templates
from playfield.run import Run
from playfield.saving import replacing

log = logging.getLogger("playfield")

_FIGURE = re.compile(r'data-name="([^"]*)"[^>]*><script[^>]*>([^<]*)')
_MOST_BYTES, _MOST_PARTS = 8_000_000, 300  # with Plotly itself, a report stays under 15 MB
_NO_ROOM = "There is no room for more figures in this report. Run this part alone, as with --map; its steps are reused."


def write_report(run: Run) -> Path:
    """Write the run's report into the registry's folder, and record where it is."""
    registry = Registry(run.database.path)
    path = _own_place(registry, registry.run(run.id))
    _write_page(path, registry, run.id, run.warnings, run.warn)
    run.journal.update(report=path.relative_to(run.database.folder).as_posix())
    return path


def rebuild_report(registry: Registry, run: RunRecord, path: Path | None) -> Path:
    if not findings_by_part(registry.steps(run.id)):
        raise RegistryError(f"Run {run.id} has no result to report: its status is {run.status}.")
    path = (path or run.report or _own_place(registry, run)).absolute()
    _write_page(path, registry, run.id, run.warnings, log.warning)
    return path


def figures(registry: Registry, run: str) -> dict[str, Any]:
    """Names that recur are numbered."""
    from plotly.graph_objects import Figure

    found, copies = {}, Counter[str]()
    for part in _parts(registry, run, [], log.warning):
        for name, figure in _FIGURE.findall("".join(part["sections"])):
            copies[name] += 1
            numbered = name if copies[name] == 1 else f"{name}-{copies[name]}"
            found[numbered] = Figure(json.loads(figure), skip_invalid=True).update_layout(template="none")
    return found


def _own_place(registry: Registry, run: RunRecord) -> Path:
    names = [part_title(part) for part, _ in findings_by_part(registry.steps(run.id))]
    subject = re.sub(r"[^a-z0-9]+", "-", names[0].lower())[:40].strip("-") if len(names) == 1 else ""
    return registry.folder / "reports" / f"{'-'.join(filter(None, [run.flow, subject, run.id]))}.html"


def _write_page(path: Path, registry: Registry, run: str, warnings: Sequence[str], warn: Callable[[str], None]) -> None:
    parts = _parts(registry, run, warnings, warn)
    plotly = (resources.files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8")
    template = templates(__package__).get_template("page.html")
    page = template.render(run=registry.run(run), parts=parts, plotly=Markup(plotly))
    with replacing(path) as stream:
        stream.write(page.encode(errors="replace"))


def _parts(registry: Registry, run: str, warnings: Sequence[str], warn: Callable[[str], None]) -> list[dict[str, Any]]:
    record, steps, inputs = registry.run(run), registry.steps(run), registry.inputs(run)
    store, found, room = Store(registry.folder), findings_by_part(steps), _MOST_BYTES
    parts = []
    for part, findings in found[:_MOST_PARTS]:
        own, title, sections = _steps_of(part, steps), part_title(part), []
        keys = {step.key for step in own}
        view = View(record, part, own, [item for item in inputs if item.step in keys], store, len(found))
        for section in _sections(view, warn) if room > 0 else ():
            room -= len(section.encode(errors="replace"))
            if room > 0:
                sections.append(section)
        others = tuple(f"{part_title(other)}: " for other, _ in found if other != part)
        notes = [warning.removeprefix(f"{title}: ") for warning in warnings if not warning.startswith(others)]
        notes = notes[: 200 // len(found) + 4]
        if room <= 0:
            notes.insert(0, _NO_ROOM)
        parts.append({"title": title, "findings": findings, "warnings": notes, "sections": sections})
    return parts


def _steps_of(part: Mapping[str, Any], steps: Sequence[StepRecord]) -> list[StepRecord]:
    """A part's own steps and those that they build on."""
    wanted: set[str] = set()
    for step in reversed(steps):
        if step.part == part or step.key in wanted:
            wanted.update([step.key, *step.parents])
    return list({step.key: step for step in steps if step.key in wanted}.values())


def _sections(view: View, warn: Callable[[str], None]) -> Iterator[Markup]:
    for section in sorted(installed().all("section"), key=lambda section: section.order):
        if set(section.needs) <= set(view.tables):
            try:
                yield Markup(section().render(view))
            except RegistryError:
                raise
            except Exception as error:  # one faulty plugin must not cost the whole report
                warn(f"The report section {section.name} failed and is left out: {explain(error)}")
