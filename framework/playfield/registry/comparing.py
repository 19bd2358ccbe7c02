"""What differs between two runs, and whether their results match."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from playfield.model.records import Difference, InputRecord, RunRecord, StepRecord, about

RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE = 1e-6, 1e-9
_NOT_PARAMETERS = {"files", "reuse", "tags", "dask"}


def _by_name(steps: Sequence[StepRecord]) -> dict[str, StepRecord]:
    """The steps after reading, under names that are the same from one run to the next."""
    named, copies = {}, Counter[str]()
    for step in (step for step in steps if step.kind not in ("read", "prepare")):
        name = about(step.part, f"{step.plugin} {step.kind}")
        copies[name] += 1
        named[name if copies[name] == 1 else f"{name} ({copies[name]})"] = step
    return named


def recorded_facts(
    run: RunRecord, inputs: Sequence[InputRecord], steps: Sequence[StepRecord]
) -> dict[tuple[str, str], Any]:
    facts: dict[tuple[str, str], Any] = {("run", "flow"): run.flow, ("run", "status"): run.status}
    facts |= {("input", item.name): item.sha256 or "unreadable" for item in inputs}
    given = {name: value for name, value in run.parameters.items() if value not in (None, "", [], {})}
    facts |= {("parameter", name): value for name, value in given.items() if name not in _NOT_PARAMETERS}
    facts |= {("version", name): version for name, version in run.versions.items()}
    for step in steps:
        facts["plugin", step.plugin] = f"version {step.plugin_version}, code {step.code_hash[:12]}"
        own = {name: value for name, value in step.parameters.items() if run.parameters.get(name, ...) != value}
        facts |= {("parameter", f"{step.plugin}.{name}"): value for name, value in own.items()}
    return facts


def differences(first: Mapping[tuple[str, str], Any], second: Mapping[tuple[str, str], Any]) -> list[Difference]:
    unequal = [key for key in {**first, **second} if first.get(key) != second.get(key)]
    found = [Difference(*key, first.get(key), second.get(key)) for key in unequal]
    # A version that only one run recorded is not known to have changed.
    return [one for one in found if one.kind != "version" or None not in (one.first, one.second)]


def result_differences(
    first: Sequence[StepRecord], second: Sequence[StepRecord], unmatched: Callable[..., Iterable[tuple[str, Any]]]
) -> Iterator[Difference]:
    """`unmatched` says which of two steps' unequal files also differ in meaning."""
    ones, others = _by_name(first), _by_name(second)
    for name in {**ones, **others}:
        if (name not in ones or name not in others) and (ones | others)[name].kind == "ledger":
            continue  # it tells of the results, and is none
        if name not in ones or name not in others:
            yield Difference("result", name, "made" if name in ones else None, "made" if name in others else None)
            continue
        one, other = ones[name], others[name]
        numbers = [step.details.get("metrics", {}) | {"loss": step.details.get("loss")} for step in (one, other)]
        for metric in {**numbers[0], **numbers[1]}:
            if not _close(numbers[0].get(metric), numbers[1].get(metric)):
                yield Difference("result", f"{name}, {metric}", numbers[0].get(metric), numbers[1].get(metric))
        if unequal := [item for item in {**one.files, **other.files} if one.files.get(item) != other.files.get(item)]:
            for item, shapes in unmatched(one, other, unequal):
                yield Difference("result", f"{name}, {item.rpartition('/')[2]}", *shapes)


def _close(one: float | None, other: float | None) -> bool:
    if one is None or other is None:
        return one is other
    return abs(one - other) <= ABSOLUTE_TOLERANCE + RELATIVE_TOLERANCE * abs(other)
