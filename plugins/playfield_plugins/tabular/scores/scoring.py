"""Scoring fits. Errors are computed here, the same way for all, wherever a fit gives factors to compute them from."""

import time
from typing import Any

import numpy as np
import pyarrow as pa

from playfield import Factorization, Factorizer, Features, Result, Study
from playfield.words import counted
from playfield_plugins.numerics.arrays import Matrix, random_stream, relative_loss
from playfield_plugins.numerics.graphs import modularity
from playfield_plugins.numerics.rows import labelled

_MEASURES = ("error", "held_out_error", "held_out_modularity", "run_seconds")
_MOST_ROWS = 40_000


def score_fits(study: Study) -> Result:
    rows, assignments = [], []
    for method, (factorizer, fit) in zip(_names(study), study.fits, strict=True):
        label = {"method": method, "seed": factorizer.params.seed}
        row = label | dict.fromkeys(_MEASURES) | {"loss": fit.loss, "error": _error(study.features.matrix, fit)}
        halves = study.featurizer.halves(study.features, factorizer.params.seed)
        rows.append(row | (_on_halves(factorizer, *halves) if halves else _on_other_rows(study, factorizer)))
        if fit.labels is not None or fit.coefficients is not None:
            leading = np.asarray(fit.coefficients).argmax(axis=1) if fit.labels is None else fit.labels
            clusters = pa.array(leading).dictionary_encode().indices.to_numpy() + 1  # in order of first appearance
            assignments.append(labelled(study.features.rows.select([0]).append_column("cluster", [clusters]), **label))
    scores = pa.Table.from_pylist(rows)
    scores = scores.cast(pa.schema([(c.name, pa.float64() if c.name in _MEASURES else c.type) for c in scores.schema]))
    totals = [("seed", "count"), *((measure, "mean") for measure in _MEASURES)]
    summary = (
        scores.group_by("method", use_threads=False).aggregate(totals).rename_columns(["method", "seeds", *_MEASURES])
    )
    return Result(
        tables={"scores": scores, "score_summary": summary},
        bulk={"clusters": pa.concat_tables(assignments)} if assignments else {},
        findings=_findings(summary.to_pylist(), len(rows)),
    )


def _names(study: Study) -> list[str]:
    """Each factorizer's name, with whatever parameters set it apart."""
    described = [(f.name, f.params.model_dump(exclude={"seed"})) for f, _ in study.fits]

    def varies(name: str, key: str) -> bool:
        values = [params[key] for other, params in described if other == name or key == "k"]
        return any(value != values[0] for value in values)

    return [" ".join([name, *(f"{key}={own[key]}" for key in own if varies(name, key))]) for name, own in described]


def _error(matrix: Matrix, fit: Factorization) -> float | None:
    if fit.loadings is not None and fit.affinity is not None:
        return float(relative_loss(matrix, fit.loadings @ fit.affinity, fit.loadings.T) ** 0.5)
    if fit.coefficients is not None and fit.basis is not None and fit.basis.shape[1] == matrix.shape[1]:
        return float(relative_loss(matrix, fit.coefficients, fit.basis) ** 0.5)
    return None


def _timed(factorizer: Factorizer, data: Any) -> tuple[Factorization, float]:
    factorizer.fit(data)  # loading code is not fitting
    started = time.perf_counter()
    return factorizer.fit(data), time.perf_counter() - started


def _on_halves(factorizer: Factorizer, seen: Features, unseen: Features) -> dict[str, float | None]:
    fit, seconds = _timed(factorizer, seen)
    graph: Any = unseen.arrays.get("graph")
    held_out = None if fit.labels is None or graph is None else modularity(graph, fit.labels)
    return {"held_out_error": _error(unseen.matrix, fit), "held_out_modularity": held_out, "run_seconds": seconds}


def _on_other_rows(study: Study, factorizer: Factorizer) -> dict[str, float | None]:
    matrix = study.features.matrix
    if not factorizer.can_apply or matrix.shape[0] < 4:
        return {"run_seconds": _timed(factorizer, study.features)[1]}
    some = random_stream(factorizer.params.seed, "held out").permutation(matrix.shape[0])[:_MOST_ROWS]
    unseen, seen = (matrix[np.sort(rows)] for rows in np.split(some, [len(some) // 4]))
    fit, seconds = _timed(factorizer, seen)
    error = relative_loss(unseen, factorizer.apply(fit, unseen), np.asarray(fit.basis)) ** 0.5
    return {"held_out_error": error, "run_seconds": seconds}


def _findings(summary: list[dict[str, Any]], fits: int) -> list[str]:
    """Descriptions of this run's scores. Seeds share their data, so they cannot show that a setting is better."""
    verb = "was" if len(summary) == 1 else "were"
    found = [f"{counted(len(summary), 'setting')} {verb} tried, in {counted(fits, 'fit')}."]
    for measure, words, sign in (
        ("held_out_error", "lowest held-out error", 1),
        ("held_out_modularity", "highest held-out modularity", -1),
    ):
        if known := [row for row in summary if row[measure] is not None]:
            best, *others = sorted(known, key=lambda row: sign * row[measure])
            runner_up = f"; next came {others[0]['method']}, with {others[0][measure]:.3f}" if others else ""
            found.append(f"In this run {best['method']} had the {words}, {best[measure]:.3f}{runner_up}.")
    return found
