"""The files that one step reads: a single one, or hundreds of small ones. This is what a worker does with them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import pyarrow.parquet as pq

from playfield.engine.input import Input
from playfield.engine.recognising import as_input_error
from playfield.engine.run import Done, timed
from playfield.inputs.recordings import Paths, find_recordings, folder_columns
from playfield.model.dataset import Batch, Dataset
from playfield.model.ledger import added
from playfield.registry.store import Store, Stored

Bundle = Sequence[Input]

_MOST_SINGLE_FILES = 100  # beyond this many, as in a folder of scans, small ones share a step
_BUNDLE_FILES = 500
_SMALL_BYTES = 200_000
_IN_PLACE_BYTES = 1 << 26


def bundled(inputs: Sequence[Input], sets: Iterable[Paths]) -> list[Bundle]:
    """A step's files are all in the same sets, since a set is known by its steps."""
    if len(inputs) <= _MOST_SINGLE_FILES:
        return [[item] for item in inputs]
    members = [{(found.path, found.member) for found, _ in find_recordings(paths)} for paths in sets]
    bundles: list[Bundle] = []
    filling: dict[object, list[Input]] = {}
    for item in inputs:
        if item.size >= _SMALL_BYTES:
            bundles.append([item])
            continue
        place = (item.recording.path, item.recording.member)
        kind = (item.source.name, item.recording.entry, *(place in one_set for one_set in members))
        if kind not in filling or len(filling[kind]) >= _BUNDLE_FILES:
            filling[kind] = []
            bundles.append(filling[kind])
        filling[kind].append(item)
    return bundles


def read_in_place(item: Input) -> Stored | None:
    """A large census that Playfield itself wrote is read where it lies: a copy would be the same."""
    source = item.source
    is_altered = item.pseudonyms or source.params != source.Params() or folder_columns(item.recording)
    is_packed = item.size != item.stamp[0]
    if is_altered or is_packed or item.size < _IN_PLACE_BYTES or not item.recording.head.startswith(b"PAR1"):
        return None
    path = item.recording.path
    metadata = pq.read_metadata(path).metadata or {}
    if metadata.get(b"playfield") != source.gives.encode():
        return None
    place = {"path": str(path), "stamp": list(item.stamp)}
    return Stored({}, {"type": "Result", "in_place": {source.gives: place}})


def read_into(store: Store, bundle: Bundle) -> Done:
    failures: dict[str, str] = {}
    first = bundle[0]
    batches = first.read() if len(bundle) == 1 else _joined(bundle, failures)
    try:
        done = timed(partial(store.save_batches, batches))
    except Exception as error:
        failure = as_input_error(first.recording, first.source, error)
        raise failure from failure.__cause__
    depends_on_place = any(item.watched.was_located for item in bundle)
    details = {**done.stored.details, "failures": failures, "depends_on_place": depends_on_place}
    return replace(done, stored=Stored(done.stored.files, details))


def _joined(bundle: Bundle, failures: dict[str, str]) -> Iterator[Batch]:
    batches, done = _read_together(bundle)
    for item in bundle:
        if item.recording.label in done:
            continue
        try:
            batches += list(item.read())
        except Exception as error:
            failures[item.recording.label] = str(as_input_error(item.recording, item.source, error))
    if any(batch.may_overlap for batch in batches):  # they must keep their rows' identities
        yield from batches
    else:
        yield _as_one(batches)


def _as_one(batches: Sequence[Batch]) -> Batch:
    data = Dataset.of(batches)
    names = sorted({name for batch in batches for name in batch.tables})
    tables = {name: data.table(name) for name in names}
    return Batch(
        {name: rows for name, rows in tables.items() if rows is not None},
        [warning for batch in batches for warning in batch.warnings],
        cites=[paper for batch in batches for paper in batch.cites],
        ledger=added(batch.ledger for batch in batches),
    )


def _read_together(bundle: Bundle) -> tuple[list[Batch], set[str]]:
    """What the source can read in groups, and the labels of those files. Names are hidden file by file."""
    alike: dict[str, dict[str, Input]] = {}
    for item in bundle:
        if not item.pseudonyms:
            circumstances = ascii((item.source.decided, folder_columns(item.recording)))
            alike.setdefault(circumstances, {})[item.recording.label] = item
    batches: list[Batch] = []
    done: set[str] = set()
    for items in alike.values():
        source = next(iter(items.values())).source
        for recordings, rows in source.read_together([item.recording for item in items.values()]):
            labels = [recording.label for recording in recordings]
            if not any(items[label].has_changed() for label in labels):
                batches += rows
                done.update(labels)
    return batches, done
