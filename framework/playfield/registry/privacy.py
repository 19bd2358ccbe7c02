"""An anonymised run's record holds its real paths and options, for `rerun`. This is what others may see of it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from playfield.model.records import InputRecord, RunRecord


def is_anonymised(run: RunRecord) -> bool:
    return bool(run.parameters.get("anonymise"))


def shareable_run(run: RunRecord) -> RunRecord:
    if not is_anonymised(run):
        return run
    parameters = without_text(run.parameters) | {"from_run": run.parameters.get("from_run")}
    return replace(run, parameters=parameters, tags=[])


def shareable_inputs(run: RunRecord, inputs: Sequence[InputRecord]) -> list[InputRecord]:
    if not is_anonymised(run):
        return list(inputs)
    return [replace(item, path=item.name, member=None) for item in inputs]


def without_text(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Only the numbers and switches."""
    return {name: value for name, value in parameters.items() if isinstance(value, int | float)}
