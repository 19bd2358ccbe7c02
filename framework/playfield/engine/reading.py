"""The step that every flow starts with: reading recordings into the registry's store."""

import hashlib
import logging
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from playfield.engine.bundles import Bundle, bundled, read_in_place, read_into
from playfield.engine.input import Input
from playfield.engine.intake import Intake
from playfield.engine.per_file import for_each_file
from playfield.engine.run import Done, Run, Step
from playfield.inputs.recordings import Paths, Recording, folder_columns
from playfield.model.errors import InputError
from playfield.model.records import InputRecord
from playfield.plugin.interfaces import Source

log = logging.getLogger("playfield")


def read(
    run: Run, paths: Paths, sources: Sequence[Source], kind: str, strict: bool = False, sets: Iterable[Paths] = ()
) -> list[str]:
    """Read every recording of this kind, several at a time, and give the steps' keys."""
    log.info("Looking at the files")
    intake = Intake(run.warn, strict, run.pseudonyms, run.executor)
    try:
        bundles = bundled(intake.gather(paths, sources, kind), sets)
        with run.journal.in_bursts(len(bundles)):
            steps_by_file = _read_all(run, bundles, intake)
    finally:
        run.journal.add_inputs([_record(recording, error=str(failure)) for recording, failure in intake.failures])
    intake.conclude(len(steps_by_file))
    return list(dict.fromkeys(steps_by_file))


def _read_all(run: Run, bundles: Sequence[Bundle], intake: Intake) -> list[str]:
    """The step of each file that could be read."""
    ready = [_without_reading(run, bundle) for bundle in bundles]
    unread = [bundle for bundle, done in zip(bundles, ready, strict=True) if done is None]
    outcomes = for_each_file(run.executor, "read", partial(read_into, run.store), unread)
    steps_by_file = []
    unhashed: list[tuple[str, Input]] = []
    for index, bundle in enumerate(bundles):
        log.info("Reading %s (%d of %d)", bundle[0].recording.label, index + 1, len(bundles))
        outcome = ready[index] or next(outcomes)
        if isinstance(outcome, Exception):
            intake.fail(bundle[0].recording, outcome)
            continue
        details = outcome.stored.details
        key = run.record(_step(run, bundle, details.get("depends_on_place", False)), outcome, {})
        intake.note(details.get("warnings", ()))
        failures = details.get("failures", {})
        good = [item for item in bundle if item.recording.label not in failures]
        unhashed += [(key, item) for item in _record_inputs(run, good, key)]
        steps_by_file += [key] * len(good)
        for item in bundle:
            if item.recording.label in failures:
                intake.fail(item.recording, InputError(failures[item.recording.label]))
    if unhashed:
        run.unhashed.append(partial(_hashes, unhashed))
    return steps_by_file


def _without_reading(run: Run, bundle: Bundle) -> Done | None:
    reused = run.reusable(_step(run, bundle, False)) or run.reusable(_step(run, bundle, True))
    in_place = read_in_place(bundle[0])
    if in_place:
        return Done(in_place, None if reused else 0.0)
    if reused and "in_place" in reused.stored.details:  # the same content, but now it is packed
        return None
    return reused


def _step(run: Run, bundle: Bundle, depends_on_place: bool) -> Step:
    """A file may move and keep its key, unless its source looked at the path or its folders hold other columns."""
    recordings = [item.recording for item in bundle]
    places: list[object] = [folder_columns(recording) for recording in recordings]
    if depends_on_place:
        places = [(str(recording.path), recording.member) for recording in recordings]
    decisions = [item.source.decided for item in bundle]
    facts: dict[str, Any] = {"files": {item.recording.label: item.content.identity for item in bundle}}
    for name, values in (("folders", places), ("decided", decisions)):
        if any(values):  # as a hash, since they may be long and may name people
            digest = hashlib.sha256(ascii(values).encode()).hexdigest()
            facts[name] = run.pseudonyms.of(name.title(), digest) if run.pseudonyms else digest
    return run.step("read", bundle[0].source, **facts)


def _record_inputs(run: Run, items: Sequence[Input], step: str) -> list[Input]:
    """Gives the large files whose SHA-256 no earlier run of the step has found."""
    hashes = [item.content.sha256 or run.journal.sha256_read_by(step) for item in items]
    pairs = list(zip(items, hashes, strict=True))
    run.journal.add_inputs([_record(item.recording, size=item.size, sha256=found, step=step) for item, found in pairs])
    return [item for item, found in pairs if not found]


def _hashes(unhashed: Sequence[tuple[str, Input]]) -> dict[str, str]:
    return {step: item.sha256() for step, item in unhashed}


def _record(recording: Recording, **outcome: Any) -> InputRecord:
    path = str(recording.path).encode(errors="backslashreplace").decode()
    return InputRecord(recording.label, path, recording.member, **outcome)
