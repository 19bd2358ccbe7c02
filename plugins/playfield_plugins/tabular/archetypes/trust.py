"""How many archetypes a table carries, whether they recur, and whether they stand for distinct kinds."""

import numpy as np
import pyarrow as pa

from playfield import Factorizer, Finding, InputError, Result, Study
from playfield.words import counted, listed
from playfield_plugins.numerics.arrays import Floats, random_stream, squared_lengths
from playfield_plugins.numerics.recurrence import RECURS, largest_recurring_k, recurrence, refit
from playfield_plugins.numerics.threads import side_by_side
from playfield_plugins.tabular.archetypes.clouds import CLOUDS, Separation, separation
from playfield_plugins.tabular.archetypes.model import TableModel

_MOST_K, _ROWS_FOR_EACH = 10, 10
_SAMPLE_ROWS, _TESTED_ROWS = 2000, 1000
_NO_GAIN = 0.005  # of the variation
_CHOOSING_RESAMPLES = 10


def choose_k(study: Study, factorizer: Factorizer, seed: int) -> Result:
    """The elbow is the k whose last archetype gains most beside the next one's."""
    rows, errors = _sample(study, _SAMPLE_ROWS, seed), _errors(study, factorizer, _MOST_K + 1, seed)
    gains = (-np.diff(errors["held_out_error"].to_numpy() ** 2)).clip(_NO_GAIN)
    sizes = range(2, min(len(gains), max(len(rows) // _ROWS_FOR_EACH, 2)) + 1)
    elbows = sorted(sizes, key=lambda k: -gains[k - 2] / gains[k - 1 :].max())[:4]
    recurring = (largest_recurring_k(rows, factorizer, [k], _CHOOSING_RESAMPLES, seed) for k in elbows)
    if k := next(filter(None, recurring), None):
        said = f"k = {k} was chosen: the error levels off there, and its archetypes recur. --k sets another."
    else:
        k, said = 2, "k = 2 was taken for want of better: no number of archetypes both fits and recurs."
    return Result(tables={"errors": errors}, values={"k": k}, findings=[said])


def errors_around(study: Study, seed: int) -> Result:
    return Result(tables={"errors": _errors(study, study.factorizer, min(study.factorizer.params.k + 3, 16), seed)})


def assess(study: Study, resamples: int, seed: int) -> Result:
    model = TableModel(study)
    matrix, count = study.features.matrix, len(study.features.rows)
    if not study.earlier and study.factorizer.params.k > count:
        raise InputError(f"{counted(count, 'row')} cannot have {study.factorizer.params.k} archetypes. Lower --k.")
    rows, k = _sample(study, _TESTED_ROWS, seed, complete=True), len(model.basis)
    is_testable = k >= 2 and len(rows) >= _ROWS_FOR_EACH * k
    resampled, found = side_by_side(
        lambda: recurrence(matrix, model.basis, model.coefficients, study.factorizer, resamples, seed),
        lambda: separation(rows, k, random_stream(seed, "single clouds")) if is_testable else None,
    )
    recurs, distance = resampled
    return Result(
        tables={"stability": pa.table({"archetype": model.numbers, "recurs": recurs, "distance": distance})},
        values={"prominence": 2},
        metrics={"stability": recurs.mean()},
        findings=[_kinds(found, len(rows), recurs, resamples)],
    )


def _kinds(found: Separation | None, rows: int, recurs: Floats, resamples: int) -> Finding:
    k = len(recurs)
    if found is None:
        needed = "two archetypes or more" if k < 2 else f"{_ROWS_FOR_EACH * k} rows for {k} archetypes"
        sentence = f"Whether there are distinct kinds was not tested: that takes {needed}."
        return Finding(sentence, "archetype", False, f"{counted(rows, 'row')} and {counted(k, 'archetype')}.")
    shaky = [str(number) for number in np.flatnonzero(recurs < RECURS) + 1]
    evidence = (
        f"{k} groups explain {found.rows:.0%} of the variation in {counted(rows, 'row')}, against "
        f"{np.median(found.clouds):.0%} (at most {found.clouds.max():.0%}) in {CLOUDS} single clouds with the same "
        f"skew and correlations. {k - len(shaky)} of {k} archetypes recur in {RECURS:.0%} of {resamples} resamples."
    )
    if not found.is_distinct:
        sentence = (
            "No distinct kinds were found: the rows split hardly better than a single cloud does, so the archetypes "
            "only mark its edges. Other columns may tell kinds apart."
        )
        return Finding(sentence, "archetype", False, evidence)
    if k - len(shaky) < 2:
        sentence = f"The rows are no single cloud, but these {k} archetypes do not recur. Try another --k."
        return Finding(sentence, "archetype", False, evidence)
    which = f"{k - len(shaky)} of the {k}" if shaky else f"all {k}"
    sentence = f"The rows are of distinct kinds, and {which} archetypes recur when the rows are resampled."
    return Finding(sentence + (f" Be wary of {listed(shaky, 9)}." if shaky else ""), "archetype", True, evidence)


def _sample(study: Study, size: int, seed: int, complete: bool = False) -> Floats:
    """In random order. Filled gaps lie between kinds and blur them, so `complete` avoids them if it can."""
    is_whole = np.asarray(study.features.arrays["complete"])
    among = np.flatnonzero(is_whole) if complete and is_whole.mean() >= 0.5 else np.arange(len(is_whole))
    rows = random_stream(seed, "rows of a table").choice(among, min(size, len(among)), replace=False)
    return np.asarray(study.features.matrix[rows], np.float64)


def _errors(study: Study, factorizer: Factorizer, most: int, seed: int) -> pa.Table:
    """As shares of the spread about the mean, with a quarter of the rows held out."""
    rows = _sample(study, _SAMPLE_ROWS, seed)
    held_out, fitted = np.split(rows, [len(rows) // 4])
    errors, starts = [], len(fitted) // 600 + 1  # a poor fit would make the next an elbow; few rows get more anyway
    for k in range(1, min(most, len(fitted)) + 1):
        fit = refit(factorizer, fitted, k, starts)
        left = [
            squared_lengths(factorizer.apply(fit, own) @ np.asarray(fit.basis) - own).sum()
            / (squared_lengths(own - fitted.mean(axis=0)).sum() or 1)
            for own in (fitted, held_out)
        ]
        errors.append({"k": k, "error": left[0] ** 0.5, "held_out_error": left[1] ** 0.5})
    return pa.Table.from_pylist(errors)
