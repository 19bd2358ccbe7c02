"""Whether a table's archetypes recur, and whether they stand for distinct kinds."""

import numpy as np
import pyarrow as pa

from playfield import Finding, InputError, Result, Study, claims
from playfield.words import counted
from playfield_plugins.numerics.arrays import Floats, dense_rows, random_stream
from playfield_plugins.numerics.recurrence import RECURS, recurrence, which_recur
from playfield_plugins.tabular.archetypes.clouds import separation
from playfield_plugins.tabular.archetypes.model import ROWS_FOR_EACH, TableModel
from playfield_plugins.tabular.archetypes.narrowing import narrowed

_TESTED_ROWS = 1000
_TESTED_COLUMNS = 400  # the clouds' correlations cost the cube of their number
_SOUGHT = "distinct kinds rather than one cloud"


def assess(study: Study, resamples: int, seed: int) -> Result:
    model = TableModel(study)
    count = len(study.features.rows)
    asked = study.factorizer.params.k
    if not study.earlier and asked > count:
        raise InputError(f"{counted(count, 'row')} cannot have {asked} archetypes. Lower --k.")
    matrix, basis = narrowed(study.factorizer, study.features.matrix, model.basis)
    recurs, distance = recurrence(matrix, basis, model.coefficients, study.factorizer, resamples, seed, model.unit)
    return Result(
        tables={"stability": pa.table({"archetype": model.numbers, "recurs": recurs, "distance": distance})},
        values={"prominence": 2},
        metrics={"stability": recurs.mean()},
        findings=[kinds_finding(model, recurs, seed)],
    )


def kinds_finding(model: TableModel, recurs: Floats, seed: int) -> Finding:
    if model.k < 2:
        return claims.untested("archetype", _SOUGHT, "it takes two archetypes or more")
    rows = _independent_rows(model, seed)
    if len(rows) < ROWS_FOR_EACH * model.k:
        needed = counted(ROWS_FOR_EACH * model.k, model.noun)
        return claims.untested("archetype", _SOUGHT, f"k = {model.k} takes {needed} without gaps, not {len(rows)}")
    variation = "their variation"
    if rows.shape[1] > _TESTED_COLUMNS:
        some = random_stream(seed, "columns of a table").choice(rows.shape[1], _TESTED_COLUMNS, replace=False)
        rows = rows[:, np.sort(some)]
        variation += f" in {_TESTED_COLUMNS} columns drawn at random"
    claim = separation(rows, model.k, model.noun, seed)
    sentence = (
        f"The rows are of distinct kinds: {model.k} groups explain {claim.value:.0%} of {variation}, "
        f"{claim.amount('.1f', 'points', 100)} more than in a single cloud, over {claim.rests_on}. "
        f"{which_recur(recurs)}"
    )
    if model.k > 2:
        sentence += " One kind may have several."
    some_recur = bool(np.sum(recurs >= RECURS) >= 2)
    sought = f"kinds that recur at k = {model.k}" if claim.holds and not some_recur else _SOUGHT
    return claim.finding("archetype", sentence, sought, also=some_recur)


def _independent_rows(model: TableModel, seed: int) -> Floats:
    """One of each unit, at random. Filled gaps are more regular than real values, so rows with many are left out."""
    features = model.study.features
    shuffled = random_stream(seed, "rows of a table").permutation(np.flatnonzero(features.arrays["complete"]))
    _, firsts = np.unique(model.unit[shuffled], return_index=True)
    return dense_rows(features.matrix, shuffled[np.sort(firsts)[:_TESTED_ROWS]])
