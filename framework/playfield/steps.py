"""The steps that flows are made of. Each takes and gives keys, never data."""

import logging
import os
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, cast

from playfield.dataset import Dataset
from playfield.errors import InputError, unknown
from playfield.intake import Input, Intake, as_input_error
from playfield.interfaces import Analysis, Factorizer, Featurizer, Source, Study
from playfield.recordings import Paths, Recording
from playfield.registry.records import InputRecord, about
from playfield.registry.store import Store, Stored
from playfield.registry.tables import dataset_of
from playfield.run import Recipe, Run

log = logging.getLogger("playfield")


@dataclass(frozen=True)
class Part:
    """Rows that may be pooled, such as those of one map, and the read steps that hold them."""

    where: Mapping[str, str]
    reads: Sequence[str]


def read(run: Run, paths: Paths, sources: Sequence[Source], kind: str, strict: bool = False) -> list[str]:
    """Read every recording of this kind, several at a time: one step for each."""
    log.info("Looking at the files")
    intake = Intake(run.warn, strict)
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
    keys = []
    try:
        jobs = [_start_reading(run, item, pool) for item in intake.gather(paths, sources, kind)]
        for number, (item, recipe, job) in enumerate(jobs, 1):
            log.info("Reading %s (%d of %d)", item.recording.label, number, len(jobs))
            try:
                stored, seconds = job.result()
            except Exception as error:
                intake.fail(item.recording, as_input_error(item.recording, item.source, error))
                continue
            keys.append(run.record(recipe, stored, {}, seconds))
            _record_input(run, item.recording, size=item.size, sha256=item.sha256, step=recipe.key)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for recording, failure in intake.failures:
            _record_input(run, recording, error=str(failure))
    intake.conclude(len(keys))
    return keys


def split(run: Run, reads: Sequence[str], featurizer: Featurizer[Any], only: str | None = None) -> list[Part]:
    """The parts that the featurizer keeps apart, or `only` the one so named, in any letter case."""
    column = featurizer.split_by
    if column is None:
        return [Part({}, reads)]
    holders: dict[str, list[str]] = {}
    for key in reads:
        for value in _dataset(run, [key], {}).distinct(featurizer.takes, column):
            holders.setdefault(value, []).append(key)
    if not holders:
        raise InputError(f"The recordings hold no {featurizer.takes}.")
    chosen = [value for value in holders if only is None or value.casefold() == only.casefold()]
    if not chosen:
        raise InputError(unknown(column, str(only), holders))
    return [Part({column: value}, holders[value]) for value in chosen]


def featurize(run: Run, featurizer: Featurizer[Any], part: Part) -> str:
    """Two steps: fit the featurizer's state, then make the matrix."""
    log.info("%s", about(part.where, f"Making features ({featurizer.name})"))
    data = _dataset(run, part.reads, part.where)
    facts = {"where": part.where}
    state = run.step(Recipe("state", featurizer, part.reads, facts), lambda: featurizer.fit(data), part.where)
    recipe = Recipe("features", featurizer, [state, *part.reads], facts)
    return run.step(recipe, lambda: featurizer.transform(run.result(state), data), part.where)


def factorize(run: Run, factorizer: Factorizer, features: str) -> str:
    part = run.steps[features].part
    log.info("%s", about(part, f"Fitting {factorizer.name}"))
    return run.step(Recipe("fit", factorizer, [features]), lambda: factorizer.fit(run.result(features)), part)


def analyse(run: Run, analysis: Analysis, parents: Sequence[str]) -> str:
    """`parents` are fits of the same features, the main one first, and any earlier analyses."""
    part = run.steps[parents[0]].part
    log.info("%s", about(part, f"Analysing ({analysis.name})"))
    return run.step(Recipe("analysis", analysis, parents), lambda: analysis.analyse(_study(run, parents)), part)


def _start_reading(
    run: Run, item: Input, pool: ThreadPoolExecutor
) -> tuple[Input, Recipe, Future[tuple[Stored, float | None]]]:
    recipe = Recipe("read", item.source, facts={"sha256": item.sha256, "name": item.recording.label})
    return item, recipe, pool.submit(_read_into, run.store, item, run.reusable(recipe))


def _read_into(store: Store, item: Input, reusable: Stored | None) -> tuple[Stored, float | None]:
    if reusable:
        return reusable, None
    started = time.perf_counter()
    return store.save_batches(item.read()), time.perf_counter() - started


def _record_input(run: Run, recording: Recording, **outcome: Any) -> None:
    path = str(recording.path).encode(errors="backslashreplace").decode()
    blank = dict.fromkeys(("size", "sha256", "step", "error"))
    run.journal.add_input(InputRecord(recording.label, path, recording.member, **(blank | outcome)))


def _dataset(run: Run, reads: Sequence[str], where: Mapping[str, str]) -> Dataset:
    return dataset_of(run.store, [run.stored(key) for key in reads]).where(**where)


def _study(run: Run, parents: Sequence[str]) -> Study:
    fits = [key for key in parents if run.steps[key].kind == "fit"]
    features = run.steps[run.steps[fits[0]].parents[0]]
    state, *reads = features.parents
    return Study(
        data=_dataset(run, reads, features.facts["where"]),
        featurizer=cast(Featurizer[Any], run.plugins[features.key]),
        state=run.result(state),
        features=run.result(features.key),
        fits=[(cast(Factorizer, run.plugins[key]), run.result(key)) for key in fits],
        analyses={run.steps[key].plugin: run.result(key) for key in parents if key not in fits},
    )
