"""The steps that follow reading. Each takes and gives keys, never data."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np

from playfield.engine.context import context_of, stored_file
from playfield.engine.run import Run
from playfield.engine.workers import SpreadDataset, distinct_in_each, fit_into, spread_tallies
from playfield.model.dataset import Batch, Dataset
from playfield.model.errors import InputError, UsageError, unknown
from playfield.model.records import StepRecord, about, main_fit, part_title
from playfield.model.results import Factorization, Features, Result
from playfield.model.schemas import EVENTS
from playfield.plugin.interfaces import Analysis, Factorizer, Featurizer, Preparer, Study
from playfield.registry.queries import Queries
from playfield.registry.store import Stored
from playfield.registry.tables import dataset_of
from playfield.report.page import first_report

log = logging.getLogger("playfield")


@dataclass(frozen=True)
class Part:
    """Rows that may be pooled, such as those of one map, and the read steps that hold them."""

    where: Mapping[str, str]
    reads: Sequence[str]
    labels: Mapping[str, Any] = field(default_factory=dict)
    """What else sets its results apart, such as the value of a swept parameter."""
    sets: Mapping[str, Sequence[str]] = field(default_factory=dict)
    context: Sequence[str] = ()
    """The steps that read its further input."""

    @property
    def name(self) -> dict[str, Any]:
        return {**self.where, **self.labels}


def split(run: Run, reads: Sequence[str], featurizer: Featurizer[Any], only: str | None = None) -> list[Part]:
    """The parts that the featurizer keeps apart, or `only` the one so named, in any letter case."""
    column = featurizer.split_by
    if column is None:
        return [Part({}, reads)]
    holders: dict[str, list[str]] = {}
    for key, values in zip(reads, distinct_in_each(run, reads, featurizer.takes, column), strict=True):
        for value in values:
            holders.setdefault(value, []).append(key)
    if not holders:
        raise InputError(f"The recordings hold no {featurizer.takes}.")
    others = reads if column in EVENTS.names else []  # events may lie in files of their own
    for key, values in zip(others, distinct_in_each(run, others, "events", column), strict=True):
        for value in values:
            if value in holders and key not in holders[value]:
                holders[value].append(key)
    chosen = [value for value in holders if only is None or value.casefold() == only.casefold()]
    if not chosen:
        raise InputError(unknown(column, str(only), holders))
    return [Part({column: value}, holders[value]) for value in chosen]


@dataclass(frozen=True)
class Borrowed:
    """The keys of another run's steps."""

    state: str
    fit: str
    analyses: Sequence[str]


def borrow(run: Run, stored: Sequence[StepRecord], part: Part) -> Borrowed:
    """Let this run build on another's steps for the same part."""
    own = [step for step in stored if step.kind not in ("read", "prepare") and step.part == part.where]
    if not any(step.kind == "fit" for step in own):
        fitted = ", ".join(dict.fromkeys(part_title(step.part) for step in stored if step.kind == "fit"))
        raise InputError(f"The stored run has no result for it, only for: {fitted}.")
    run.borrowed |= {step.key: step for step in own}
    states, analyses = ([step.key for step in own if step.kind == kind] for kind in ("state", "analysis"))
    return Borrowed(states[-1], main_fit(own).key, analyses)


def prepared(run: Run, part: Part, preparers: Sequence[Preparer]) -> Part:
    """The part with the steps that hold its prepared tables."""

    def save(preparer: Preparer, read: str) -> Stored:
        batches = dataset_of(run.store, [run.stored(read)]).batches(preparer.takes)
        return run.store.save_batches(Batch({preparer.gives: preparer.prepare(rows)}) for rows in batches)

    keys = [
        run.stored_step(run.recipe("prepare", preparer, [read]), partial(save, preparer, read), {})
        for preparer in preparers
        for read in part.reads
        if run.store.count_rows(run.stored(read), preparer.takes)
    ]
    return replace(part, reads=[*part.reads, *keys])


def fit_state(run: Run, featurizer: Featurizer[Any], part: Part, like: str | None = None) -> str:
    """The featurizer's state for this part: fitted afresh, or adapted from the state step `like`."""
    log.info("%s", about(part.where, f"Surveying the data ({featurizer.name})"))
    data = dataset(run, part.reads, part.where)

    def compute() -> Result:
        return featurizer.adapt(run.result(like), data) if like else featurizer.fit(data)

    parents = [like, *part.reads] if like else part.reads
    return run.step(run.recipe("state", featurizer, parents, where=part.where), compute, part.name)


def featurize(run: Run, featurizer: Featurizer[Any], part: Part, like: str | None = None) -> str:
    """Two steps: the featurizer's state, then the matrix."""
    state, data = fit_state(run, featurizer, part, like), dataset(run, part.reads, part.where)
    log.info("%s", about(part.where, f"Making features ({featurizer.name})"))
    recipe = run.recipe("features", featurizer, [state, *part.reads], where=part.where)

    def compute() -> Result:
        if run.workers:
            return spread_tallies(run, run.workers, featurizer, state, part.reads, part.where)
        return featurizer.transform(run.result(state), data)

    return run.step(recipe, compute, part.name)


def factorize(run: Run, features: str, points: Sequence[tuple[Factorizer, Mapping[str, Any]]]) -> list[str]:
    """A fit by each factorizer, with its labels; on the run's workers, if it has any."""
    recipes, data = [run.recipe("fit", factorizer, [features]) for factorizer, _ in points], run.stored(features)
    work = [
        (run.store, factorizer, data, run.reusable(recipe))
        for (factorizer, _), recipe in zip(points, recipes, strict=True)
    ]
    jobs = [run.workers.submit(fit_into, *arguments) for arguments in work] if run.workers else []
    keys = []
    for index, (recipe, (factorizer, labels)) in enumerate(zip(recipes, points, strict=True)):
        part = {**run.steps[features].part, **labels}
        log.info("%s", about(part, f"Fitting {factorizer.name} ({index + 1} of {len(points)})"))
        stored, seconds = jobs[index].result() if jobs else fit_into(*work[index])
        keys.append(run.record(recipe, stored, part, seconds))
    return keys


def apply_fit(run: Run, factorizer: Factorizer, features: str, fit: str) -> str:
    """Apply another run's fit step to the features."""
    recipe = run.recipe("fit", factorizer, [features, fit])
    return run.step(
        recipe, lambda: _applied(factorizer, run.result(fit), run.result(features)), run.steps[features].part
    )


def analyse(run: Run, analysis: Analysis, part: Part, parents: Sequence[str]) -> str:
    """`parents` are fits of the same features, the main one first, or else those features; and earlier analyses."""
    log.info("%s", about(part.name, f"Analysing ({analysis.name})"))
    parents = [*parents, *part.context]
    recipe = run.recipe("analysis", analysis, parents, **({"sets": part.sets} if part.sets else {}))
    return run.step(recipe, lambda: analysis.analyse(study_of(run, parents, part.sets)), part.name)


def write_report(run: Run) -> Path:
    run.finish_hashing()
    registry = Queries(run.database.path)
    path = first_report(registry, replace(registry.run(run.id), warnings=run.warnings), run.warn)
    run.journal.update(report=path.relative_to(run.database.folder).as_posix())
    return path


def _applied(factorizer: Factorizer, fit: Factorization, features: Features) -> Factorization:
    """A basis gets the new rows' coefficients. Clusters of a fixed set of rows, such as waypoints, just stay."""
    if fit.basis is None or fit.basis.shape[1] != len(features.columns):
        return replace(fit, warnings=())
    matrix = features.dense()
    coefficients = factorizer.apply(fit, matrix)
    return replace(
        fit,
        coefficients=coefficients,
        labels=None if fit.labels is None else coefficients.argmax(axis=1),
        exemplars=None,
        loss=float(np.sum((matrix - coefficients @ fit.basis) ** 2) / (np.sum(matrix**2) or 1)),
        iterations=0,
        converged=True,
        metrics={},
        findings=(),
        warnings=(),
    )


def dataset(run: Run, reads: Sequence[str], where: Mapping[str, str]) -> Dataset:
    stored = [run.stored(key) for key in reads]
    if workers := run.workers or run.helpers:
        return SpreadDataset(workers, run.store, stored, where)
    return dataset_of(run.store, stored).where(**where)


class _NotRunError(UsageError, KeyError):
    __str__ = Exception.__str__  # a KeyError would quote its message


class Analyses(dict[str, Result]):
    """The results so far. An analysis that asks for one that it did not declare is told so."""

    def __missing__(self, name: str) -> Result:
        raise _NotRunError(f"The analysis {name} has not run. An analysis that uses it should list it in `needs`.")


def study_of(run: Run, parents: Sequence[str], sets: Mapping[str, Sequence[str]]) -> Study:
    own = [run.steps[key] for key in parents if key in run.steps]
    fits = [step for step in own if step.kind == "fit"]
    features = run.steps[fits[0].parents[0]] if fits else own[0]
    state, *reads = features.parents
    return Study(
        data=dataset(run, reads, features.facts["where"]),
        featurizer=cast(Featurizer[Any], run.plugins[features.key]),
        state=run.result(state),
        features=run.result(features.key),
        fits=[(cast(Factorizer, run.plugins[step.key]), run.result(step.key)) for step in fits],
        analyses=Analyses({step.plugin: run.result(step.key) for step in own if step.kind == "analysis"}),
        earlier={run.borrowed[key].plugin: run.result(key) for key in parents if key not in run.steps},
        sets=sets,
        context=context_of(
            [stored_file(run, step.key) for step in own if step.kind == "read"], features.facts["where"]
        ),
    )
