"""The steps that follow reading. Each takes and gives keys, never data."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np

from playfield.dataset import Dataset
from playfield.errors import InputError, unknown
from playfield.interfaces import Analysis, Factorizer, Featurizer, Study
from playfield.registry.records import StepRecord, about, part_title
from playfield.registry.tables import dataset_of
from playfield.results import Factorization, Features, Result
from playfield.run import Run
from playfield.spreading import fit_into, spread_tallies

log = logging.getLogger("playfield")


@dataclass(frozen=True)
class Part:
    """Rows that may be pooled, such as those of one map, and the read steps that hold them."""

    where: Mapping[str, str]
    reads: Sequence[str]
    labels: Mapping[str, Any] = field(default_factory=dict)
    """What else sets its results apart, such as the value of a swept parameter."""

    @property
    def name(self) -> dict[str, Any]:
        return {**self.where, **self.labels}


def split(run: Run, reads: Sequence[str], featurizer: Featurizer[Any], only: str | None = None) -> list[Part]:
    """The parts that the featurizer keeps apart, or `only` the one so named, in any letter case."""
    column = featurizer.split_by
    if column is None:
        return [Part({}, reads)]
    holders: dict[str, list[str]] = {}
    for key in reads:
        for value in dataset(run, [key], {}).distinct(featurizer.takes, column):
            holders.setdefault(value, []).append(key)
    if not holders:
        raise InputError(f"The recordings hold no {featurizer.takes}.")
    chosen = [value for value in holders if only is None or value.casefold() == only.casefold()]
    if not chosen:
        raise InputError(unknown(column, str(only), holders))
    return [Part({column: value}, holders[value]) for value in chosen]


def borrow(run: Run, stored: Sequence[StepRecord], part: Part) -> dict[str, list[str]]:
    """Let this run build on another's steps for the same part. Gives their keys by kind."""
    own = [step for step in stored if step.kind != "read" and step.part == part.where]
    if not any(step.kind == "fit" for step in own):
        fitted = ", ".join(dict.fromkeys(part_title(step.part) for step in stored if step.kind == "fit"))
        raise InputError(f"The stored run has no result for it, only for: {fitted}.")
    run.borrowed |= {step.key: step for step in own}
    keys = {kind: [step.key for step in own if step.kind == kind] for kind in ("state", "fit", "analysis")}
    return keys | {"fit": [main_fit(own).key]}


def main_fit(stored: Sequence[StepRecord]) -> StepRecord:
    """The fit that the last analysis was about; without an analysis, the first."""
    fits = {step.key: step for step in stored if step.kind == "fit"}
    return next((fits[s.parents[0]] for s in reversed(stored) if s.kind == "analysis"), next(iter(fits.values())))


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


def factorize(run: Run, factorizer: Factorizer, features: str, like: str | None = None) -> str:
    """Fit the features, or apply the fit step `like` to them."""
    part = run.steps[features].part
    log.info("%s", about(part, f"Fitting {factorizer.name}"))

    def compute() -> Result:
        data = run.result(features)
        return _applied(factorizer, run.result(like), data) if like else factorizer.fit(data)

    return run.step(run.recipe("fit", factorizer, [features, like] if like else [features]), compute, part)


def factorize_each(run: Run, features: str, points: Sequence[tuple[Factorizer, Mapping[str, Any]]]) -> list[str]:
    """The fits of a sweep, each with its labels; on the run's workers, if it has any."""
    recipes, data = [run.recipe("fit", factorizer, [features]) for factorizer, _ in points], run.stored(features)
    work = [
        (run.store, factorizer, data, run.reusable(recipe))
        for (factorizer, _), recipe in zip(points, recipes, strict=True)
    ]
    jobs = [run.workers.submit(fit_into, *arguments) for arguments in work] if run.workers else []
    keys = []
    for index, (recipe, (_, labels)) in enumerate(zip(recipes, points, strict=True)):
        log.info("Fitting %s (%d of %d)", part_title(labels), index + 1, len(points))
        stored, seconds = jobs[index].result() if jobs else fit_into(*work[index])
        keys.append(run.record(recipe, stored, {**run.steps[features].part, **labels}, seconds))
    return keys


def analyse(run: Run, analysis: Analysis, parents: Sequence[str], part: Mapping[str, Any] | None = None) -> str:
    """`parents` are fits of the same features, the main one first, and any earlier analyses."""
    part = run.steps[parents[0]].part if part is None else part
    log.info("%s", about(part, f"Analysing ({analysis.name})"))
    return run.step(run.recipe("analysis", analysis, parents), lambda: analysis.analyse(_study(run, parents)), part)


def _applied(factorizer: Factorizer, fit: Factorization, features: Features) -> Factorization:
    """A basis gets the new rows' coefficients. Clusters of a fixed set of rows, such as waypoints, just stay."""
    if fit.basis is None or fit.basis.shape[1] != len(features.columns):
        return replace(fit, warnings=())
    matrix = features.dense()
    coefficients = factorizer.apply(fit, matrix)
    return Factorization(
        basis=fit.basis,
        coefficients=coefficients,
        labels=None if fit.labels is None else coefficients.argmax(axis=1),
        loss=float(np.sum((matrix - coefficients @ fit.basis) ** 2) / (np.sum(matrix**2) or 1)),
        iterations=0,
        converged=True,
    )


def dataset(run: Run, reads: Sequence[str], where: Mapping[str, str]) -> Dataset:
    return dataset_of(run.store, [run.stored(key) for key in reads]).where(**where)


def _study(run: Run, parents: Sequence[str]) -> Study:
    own = [run.steps[key] for key in parents if key in run.steps]
    fits = [step for step in own if step.kind == "fit"]
    features = run.steps[fits[0].parents[0]]
    state, *reads = features.parents
    return Study(
        data=dataset(run, reads, features.facts["where"]),
        featurizer=cast(Featurizer[Any], run.plugins[features.key]),
        state=run.result(state),
        features=run.result(features.key),
        fits=[(cast(Factorizer, run.plugins[step.key]), run.result(step.key)) for step in fits],
        analyses={step.plugin: run.result(step.key) for step in own if step.kind == "analysis"},
        earlier={run.borrowed[key].plugin: run.result(key) for key in parents if key not in run.steps},
    )
