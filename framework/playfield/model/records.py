"""The plain objects that queries return."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playfield.model.display import html_facts
from playfield.model.findings import as_row, stored_findings


@dataclass(frozen=True)
class RunRecord:
    """One run of a flow."""

    id: str
    flow: str
    status: str
    """`running`, `completed`, `failed` (see `error`) or `crashed` (interrupted or killed)."""
    started: str
    """ISO 8601, in UTC."""
    finished: str | None
    parameters: Mapping[str, Any]
    seed: int | None
    versions: Mapping[str, str]
    warnings: Sequence[str]
    error: str | None
    prefect_run: str | None
    report: Path | None
    tags: Sequence[str]

    def _repr_html_(self) -> str:
        shown = ("status", "error", "started", "tags", "parameters", "warnings", "report")
        return html_facts(f"Run {self.id}: {self.flow}", {name: getattr(self, name) for name in shown})


@dataclass(frozen=True)
class InputRecord:
    """One file that a run was given."""

    name: str
    path: str
    member: str | None
    """Where it lies inside a zip archive."""
    size: int | None = None
    sha256: str | None = None
    """Of the uncompressed content."""
    step: str | None = None
    error: str | None = None


@dataclass(frozen=True)
class Link:
    """A table that one run stored and another read, as `run:RUN/TABLE`."""

    stored_by: str
    table: str
    read_by: str


@dataclass(frozen=True)
class StepRecord:
    """One result, as a run used it."""

    key: str
    kind: str
    """`read`, `prepare`, `state`, `features`, `fit`, `analysis` or `ledger`."""
    plugin: str
    plugin_version: str
    distribution: str
    code_hash: str
    parameters: Mapping[str, Any]
    facts: Mapping[str, Any]
    details: Mapping[str, Any]
    """The result's values, metrics, findings and warnings."""
    seconds: float
    made_by: str
    """The run that computed it."""
    parents: Sequence[str]
    files: Mapping[str, str]
    part: Mapping[str, Any]
    """Which part of the run it belongs to, such as `{"map": "harbour"}`."""
    reused: bool


@dataclass(frozen=True)
class Difference:
    """One thing that differs between two runs."""

    kind: str
    """`run`, `input`, `parameter`, `version`, `plugin` or `result`."""
    name: str
    first: Any
    second: Any


OF_ALL_PARTS = "of_all_parts"
"""The fact that marks an analysis which saw all parts together."""


def part_title(part: Mapping[str, Any]) -> str:
    """`harbour`, or `harbour, k=3`."""
    return ", ".join(value if isinstance(value, str) else f"{name}={value}" for name, value in part.items())


def about(part: Mapping[str, Any], message: str) -> str:
    return f"{part_title(part)}: {message}" if part else message


def table_names(steps: Sequence[StepRecord]) -> list[str]:
    items = set().union(*(step.files for step in steps))
    paths = (name.partition("/") for name in items)
    names = {name for collection, _, name in paths if collection in ("tables", "bulk")}
    return sorted(names | {"features" for step in steps if step.kind == "features"})


def findings_by_part(steps: Sequence[StepRecord]) -> list[tuple[Mapping[str, Any], list[str]]]:
    """Each part that was analysed, with its conclusions first and then what they rest on."""
    overviews_first = sorted(steps, key=lambda step: OF_ALL_PARTS not in step.facts)
    parts = {str(step.part): step.part for step in overviews_first if step.kind == "analysis"}
    ordered = sorted(steps, key=lambda s: (s.kind != "analysis", -s.details.get("values", {}).get("prominence", 0)))

    def findings(part: Mapping[str, Any]) -> list[str]:
        own = (s for s in ordered if s.part == part or (s.kind != "analysis" and s.part.items() <= part.items()))
        return [text for step in own for text in stored_findings(step.details)]

    return [(part, findings(part)) for part in parts.values()]


def finding_rows(steps: Sequence[StepRecord]) -> list[dict[str, Any]]:
    """What a run says, as rows of its table `findings`, each with the part that it is about."""
    return [as_row(finding) | {"part": part} for part, findings in findings_by_part(steps) for finding in findings]


def main_fit(steps: Sequence[StepRecord]) -> StepRecord:
    """The fit that the last analysis was about; without an analysis, the first."""
    fits = {step.key: step for step in steps if step.kind == "fit"}
    analysed = [step.parents[0] for step in steps if step.kind == "analysis" and step.parents[0] in fits]
    return fits[analysed[-1]] if analysed else next(iter(fits.values()))
