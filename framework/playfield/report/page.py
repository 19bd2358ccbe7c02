"""Putting the page together from the sections that plugins offer."""

import re
import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

from markupsafe import Markup

from playfield.catalog import installed
from playfield.errors import RegistryError, explain
from playfield.registry.queries import Registry, findings_by_part
from playfield.registry.records import StepRecord, part_title
from playfield.registry.store import Store
from playfield.report.view import View, templates
from playfield.run import Run


def write_report(run: Run) -> Path:
    """Write the run's report into the registry's folder, and record where it is."""
    registry = Registry(run.database.path)
    steps = registry.steps(run.id)
    names = [part_title(part) for part, _ in findings_by_part(steps)]
    subject = re.sub(r"[^a-z0-9]+", "-", names[0].lower())[:40].strip("-") if len(names) == 1 else ""
    name = "-".join(filter(None, [registry.run(run.id).flow, subject, run.id]))
    path = run.database.folder / "reports" / f"{name}.html"
    save_text(path, render_page(registry, run.id, run.warnings, run.warn))
    run.journal.update(report=path.relative_to(run.database.folder).as_posix())
    return path


def save_text(path: Path, text: str) -> None:
    """The file is either whole or as it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}")
    try:
        draft.write_text(text, encoding="utf-8", errors="replace")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def render_page(registry: Registry, run: str, warnings: Sequence[str], warn: Callable[[str], None]) -> str:
    record, steps, inputs = registry.run(run), registry.steps(run), registry.inputs(run)
    store, found = Store(registry.folder), findings_by_part(steps)
    parts = []
    for part, findings in found:
        own = _steps_of(part, steps)
        keys = {step.key for step in own}
        view = View(record, part, own, [item for item in inputs if item.step in keys], store, len(found))
        others = tuple(f"{part_title(other)}: " for other, _ in found if other != part)
        parts.append(
            {
                "title": part_title(part),
                "findings": findings,
                "warnings": [
                    warning.removeprefix(f"{part_title(part)}: ")
                    for warning in warnings
                    if not warning.startswith(others)
                ],
                "sections": list(_sections(view, warn)),
            }
        )
    plotly = (resources.files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8")
    return templates(__package__).get_template("page.html").render(run=record, parts=parts, plotly=Markup(plotly))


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
