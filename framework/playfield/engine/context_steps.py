"""The steps that read a run's further input, and that label its recordings with it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from playfield.engine.context import ContextFile, Shelf, read_shelf, stored_file
from playfield.engine.intake import Input, Intake
from playfield.engine.run import Recipe, Run
from playfield.engine.steps import Part, dataset
from playfield.inputs.recordings import Paths, fingerprint
from playfield.model.dataset import Batch
from playfield.model.records import InputRecord
from playfield.plugin.context import ContextSource
from playfield.plugin.interfaces import Source
from playfield.registry.store import Stored


def read_context(run: Run, given: Mapping[str, Paths], sources: Sequence[Source], strict: bool) -> list[Shelf]:
    return [
        read_shelf(kind, paths, sources, Intake(run.warn, strict, run.pseudonyms, hashes_all=True), partial(_read, run))
        for kind, paths in given.items()
    ]


def labelled_reads(run: Run, reads: Sequence[str], shelves: Sequence[Shelf]) -> list[str]:
    """A read that gains labels becomes the first parent of one that holds them too, and stands in for it."""
    for shelf in shelves:
        reads = [_labelled(run, key, shelf) for key in reads]
    return list(reads)


def set_in_context(part: Part, shelves: Sequence[Shelf]) -> Part:
    files = (shelf.file_for(part.where.get(shelf.source.matched_by, "")) for shelf in shelves)
    return replace(part, context=[file.key for file in files if file])


def _read(run: Run, item: Input) -> ContextFile:
    assert isinstance(item.source, ContextSource)
    others = item.source.also_reads(item.recording)
    if run.pseudonyms:
        others = [replace(other, alias=run.pseudonyms.of("Recording", other.name)) for other in others]
    files = {item.recording: (item.size, item.full_hash())} | {other: fingerprint(other) for other in others}
    recipe = run.recipe("read", item.source, files={file.label: sha256 for file, (_, sha256) in files.items()})
    _record(run, recipe, item.read())
    for warning in run.stored(recipe.key).details["warnings"]:
        run.warn(warning)
    run.journal.add_inputs(
        [InputRecord(file.label, str(file.path), file.member, *found, recipe.key) for file, found in files.items()]
    )
    return stored_file(run, recipe.key, item.recording.name)


def _labelled(run: Run, read: str, shelf: Shelf) -> str:
    table, stored = shelf.source.takes, run.stored(read)
    parts = dataset(run, [read], {}).distinct(table, shelf.source.matched_by)
    files = {part: file for part in parts if shelf.labeller(part) and (file := shelf.file_for(part))}
    if not files:
        return read
    keys = sorted({file.key for file in files.values()})
    using = {part: keys.index(file.key) for part, file in files.items()}
    recipe = run.recipe("read", files[min(files)].source, [read, *keys], using=using)
    batches = (Batch({table: shelf.labelled(rows)}) for rows in run.store.batches(stored, table, None))
    _record(run, recipe, batches, stored)
    return recipe.key


def _record(run: Run, recipe: Recipe, batches: Iterable[Batch], earlier: Stored | None = None) -> None:
    """`earlier` is the read that this one stands in for."""

    def save() -> Stored:
        stored = run.store.save_batches(batches)
        if earlier is None:
            return stored
        return Stored({**earlier.files, **stored.files}, {**stored.details, "ledger": earlier.details["ledger"]})

    run.stored_step(recipe, save, {})
