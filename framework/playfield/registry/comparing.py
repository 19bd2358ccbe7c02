"""What differs between two runs, and whether their results match."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from playfield.model.records import Difference, InputRecord, RunRecord, StepRecord, about

RELATIVE_TOLERANCE = 1e-6
ABSOLUTE_TOLERANCE = 1e-9
_NOT_PARAMETERS = {"files", "reuse", "tags", "dask"}
_UNSET: tuple[object, ...] = (None, "", [], {})

Facts = dict[tuple[str, str], Any]
"""By their kind and name."""
Unmatched = Callable[[StepRecord, StepRecord, Sequence[str]], Iterable[tuple[str, Any]]]
"""Says which of two steps' unequal files also differ in meaning."""


def options_of(run: RunRecord) -> dict[str, Any]:
    """Those that were set, and could change a result."""
    options = {}
    for name, value in run.parameters.items():
        is_unset = value in _UNSET or (name == "game" and value is False)
        if not is_unset and name not in _NOT_PARAMETERS:
            options[name] = value
    return options


def recorded_facts(run: RunRecord, inputs: Sequence[InputRecord], steps: Sequence[StepRecord]) -> Facts:
    facts: Facts = {("run", "flow"): run.flow, ("run", "status"): run.status}
    for item in inputs:
        facts["input", item.name] = item.sha256 or "unreadable"
    for name, value in options_of(run).items():
        facts["parameter", name] = value
    for name, version in run.versions.items():
        facts["version", name] = version
    for step in steps:
        facts["plugin", step.plugin] = f"version {step.plugin_version}, code {step.code_hash[:12]}"
        for name, value in step.parameters.items():
            if name not in run.parameters or run.parameters[name] != value:
                facts["parameter", f"{step.plugin}.{name}"] = value
    return facts


def differences(first: Facts, second: Facts) -> list[Difference]:
    found = []
    for kind, name in first | second:
        one = first.get((kind, name))
        other = second.get((kind, name))
        is_unknown = kind == "version" and None in (one, other)  # only one run recorded it
        if one != other and not is_unknown and not (one in _UNSET and other in _UNSET):
            found.append(Difference(kind, name, one, other))
    return found


def result_differences(
    first: Sequence[StepRecord], second: Sequence[StepRecord], unmatched: Unmatched
) -> Iterator[Difference]:
    ones = _by_name(first)
    others = _by_name(second)
    for name, step in (ones | others).items():
        if name in ones and name in others:
            yield from _step_differences(name, ones[name], others[name], unmatched)
        elif step.kind != "ledger":  # it tells of the results, and is none
            yield Difference("result", name, "made" if name in ones else None, "made" if name in others else None)


def _by_name(steps: Sequence[StepRecord]) -> dict[str, StepRecord]:
    """The steps that are not of single files, under names that are the same from one run to the next."""
    named = {}
    copies = Counter[str]()
    for step in steps:
        if step.kind in ("read", "prepare"):
            continue
        name = about(step.part, f"{step.plugin} {step.kind}")
        copies[name] += 1
        named[name if copies[name] == 1 else f"{name} ({copies[name]})"] = step
    return named


def _step_differences(name: str, one: StepRecord, other: StepRecord, unmatched: Unmatched) -> Iterator[Difference]:
    first = _numbers(one)
    second = _numbers(other)
    for metric in {**first, **second}:
        if not are_close(first.get(metric), second.get(metric)):
            yield Difference("result", f"{name}, {metric}", first.get(metric), second.get(metric))
    items = {**one.files, **other.files}
    unequal = [item for item in items if one.files.get(item) != other.files.get(item)]
    for item, shapes in unmatched(one, other, unequal) if unequal else ():
        yield Difference("result", f"{name}, {item.rpartition('/')[2]}", *shapes)


def _numbers(step: StepRecord) -> Mapping[str, float | None]:
    return {**step.details.get("metrics", {}), "loss": step.details.get("loss")}


def are_close(one: float | None, other: float | None) -> bool:
    if one is None or other is None:
        return one is other
    return abs(one - other) <= ABSOLUTE_TOLERANCE + RELATIVE_TOLERANCE * abs(other)
