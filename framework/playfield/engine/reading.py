"""The step that every flow starts with: reading recordings into the registry's store."""

import hashlib
import logging
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pyarrow.parquet as pq

from playfield.engine.helpers import Helpers
from playfield.engine.intake import Input, Intake, as_input_error
from playfield.engine.run import Job, Recipe, Run, Workers
from playfield.inputs.recordings import Paths, Recording, find_recordings, folder_columns
from playfield.model.dataset import Batch, Dataset
from playfield.model.errors import InputError
from playfield.model.ledger import added
from playfield.model.records import InputRecord
from playfield.plugin.interfaces import Source
from playfield.registry.store import Store, Stored

log = logging.getLogger("playfield")

# Beyond this many files, as in a folder of scans, small ones share a step.
_MOST_SINGLE_FILES, _BUNDLE_FILES, _SMALL_BYTES = 100, 500, 200_000
_IN_PLACE_BYTES = 1 << 26


def read(
    run: Run, paths: Paths, sources: Sequence[Source], kind: str, strict: bool = False, sets: Iterable[Paths] = ()
) -> list[str]:
    """Read every recording of this kind, several at a time, and give the steps' keys."""
    log.info("Looking at the files")
    intake = Intake(run.warn, strict, run.pseudonyms, hashes_all=True)
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
    keys, files_read = [], 0
    try:
        bundles = _bundles(intake.gather(paths, sources, kind), sets)
        if not (run.workers or run.helpers):
            run.helpers = Helpers.for_files([item.size for item in intake.inputs])
        jobs = [_start(run, bundle, pool) for bundle in bundles]
        for number, (bundle, job) in enumerate(jobs, 1):
            log.info("Reading %s (%d of %d)", bundle[0].recording.label, number, len(jobs))
            try:
                stored, seconds = job.result()
            except Exception as error:
                intake.fail(bundle[0].recording, as_input_error(bundle[0].recording, bundle[0].source, error))
                continue
            if seconds is not None and not run.workers:  # those may see another folder under the same path
                run.store.adopt(stored)
            recipe = _recipe(run, bundle, stored.details.get("depends_on_place", False))
            keys.append(run.record(recipe, stored, {}, seconds))
            intake.note(stored.details.get("warnings", ()))
            failed = stored.details.get("failures", {})
            good = [item for item in bundle if item.recording.label not in failed]
            run.journal.add_inputs([_noted(run, item, recipe.key) for item in good])
            files_read += len(good)
            for recording in (item.recording for item in bundle if item.recording.label in failed):
                intake.fail(recording, InputError(failed[recording.label]))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        run.journal.add_inputs([_record(recording, error=str(failure)) for recording, failure in intake.failures])
    intake.conclude(files_read)
    return keys


def _bundles(inputs: Sequence[Input], sets: Iterable[Paths]) -> list[list[Input]]:
    """A step's files are all in the same sets, since a set is known by its steps."""
    members = [{(found.path, found.member) for found, _ in find_recordings(paths)} for paths in sets]
    bundles: list[list[Input]] = []
    filling: dict[object, list[Input]] = {}
    for item in inputs:
        shares = len(inputs) > _MOST_SINGLE_FILES and item.size < _SMALL_BYTES
        key = (item.source.name, *((item.recording.path, item.recording.member) in each for each in members))
        if not shares:
            bundles.append([item])
        elif 0 < len(filling.get(key, ())) < _BUNDLE_FILES:
            filling[key].append(item)
        else:
            filling[key] = [item]
            bundles.append(filling[key])
    return bundles


def _start(run: Run, bundle: list[Input], threads: Workers) -> tuple[list[Input], Job]:
    reusable = run.reusable(_recipe(run, bundle, False)) or run.reusable(_recipe(run, bundle, True))
    if workers := run.workers or (run.helpers if bundle[0].source.in_processes and not reusable else None):
        return bundle, workers.submit(_read_into, run.store.for_job(), bundle, reusable)
    return bundle, threads.submit(_read_into, run.store, bundle, reusable)


def _recipe(run: Run, bundle: Sequence[Input], depends_on_place: bool) -> Recipe:
    """A file may move and keep its key, unless its source looked at the path or its folders hold other columns."""
    recordings = [item.recording for item in bundle]
    places = [(str(r.path), r.member) if depends_on_place else folder_columns(r) for r in recordings]
    facts: dict[str, Any] = {"files": {item.recording.label: item.identity for item in bundle}}
    for name, values in (("folders", places), ("decided", [item.source.decided for item in bundle])):
        if any(values):  # as a hash, since they may be long and may name people
            digest = hashlib.sha256(ascii(values).encode()).hexdigest()
            facts[name] = run.pseudonyms.of(name.title(), digest) if run.pseudonyms else digest
    return run.recipe("read", bundle[0].source, **facts)


def _in_place(item: Input) -> Stored | None:
    """A large census that Playfield itself wrote is read where it lies: a copy would be the same."""
    path, source = item.recording.path, item.source
    is_altered = item.pseudonyms or source.params != source.Params() or folder_columns(item.recording)
    is_packed = item.size != item.stamp[0]
    if is_altered or is_packed or item.size < _IN_PLACE_BYTES or not item.recording.head.startswith(b"PAR1"):
        return None
    if (pq.read_metadata(path).metadata or {}).get(b"playfield") != source.gives.encode():
        return None
    return Stored({}, {"type": "Result", "in_place": {source.gives: {"path": str(path), "stamp": list(item.stamp)}}})


def _read_into(store: Store, bundle: Sequence[Input], reusable: Stored | None) -> tuple[Stored, float | None]:
    if in_place := _in_place(bundle[0]):
        return in_place, None if reusable else 0.0
    if reusable and "in_place" not in reusable.details:
        return reusable, None
    started, failures = time.perf_counter(), dict[str, str]()
    stored = store.save_batches(bundle[0].read() if len(bundle) == 1 else _joined(bundle, failures))
    details = {**stored.details, "failures": failures, "depends_on_place": any(item.looks for item in bundle)}
    return Stored(stored.files, details), time.perf_counter() - started


def _joined(bundle: Sequence[Input], failures: dict[str, str]) -> Iterator[Batch]:
    batches, done = _read_together(bundle)
    for item in (item for item in bundle if item.recording.label not in done):
        try:
            batches += list(item.read())
        except Exception as error:
            failures[item.recording.label] = str(as_input_error(item.recording, item.source, error))
    if any(batch.may_overlap for batch in batches):  # they must keep their rows' identities
        yield from batches
        return
    tables = {name: Dataset.of(batches).table(name) for name in {name for batch in batches for name in batch.tables}}
    warnings = [warning for batch in batches for warning in batch.warnings]
    cites = [paper for batch in batches for paper in batch.cites]
    ledger = added(batch.ledger for batch in batches)
    yield Batch({name: rows for name, rows in tables.items() if rows is not None}, warnings, cites=cites, ledger=ledger)


def _read_together(bundle: Sequence[Input]) -> tuple[list[Batch], set[str]]:
    """What the source can read in groups, and the labels of those files. Names are hidden file by file."""
    alike: dict[str, dict[str, Input]] = {}
    for item in (item for item in bundle if not item.pseudonyms):
        alike.setdefault(ascii((item.source.decided, folder_columns(item.recording))), {})[item.recording.label] = item
    batches, done = list[Batch](), set[str]()
    for items in alike.values():
        source = next(iter(items.values())).source
        for recordings, rows in source.read_together([item.recording for item in items.values()]):
            if not any(items[recording.label].has_changed() for recording in recordings):
                batches += rows
                done.update(recording.label for recording in recordings)
    return batches, done


def _noted(run: Run, item: Input, step: str) -> InputRecord:
    """A large file's SHA-256 is known from an earlier run of the step, or else worked out while this run goes on."""
    if not (sha256 := item.sha256 or run.journal.sha256_read_by(step)):
        run.to_hash[step] = item.full_hash
    return _record(item.recording, size=item.size, sha256=sha256, step=step)


def _record(recording: Recording, **outcome: Any) -> InputRecord:
    path = str(recording.path).encode(errors="backslashreplace").decode()
    return InputRecord(recording.label, path, recording.member, **outcome)
