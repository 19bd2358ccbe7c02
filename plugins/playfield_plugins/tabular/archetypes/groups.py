"""Whether groups of rows differ in their mixture of archetypes."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import stats

from playfield import Finding, Result, Study, UsageError
from playfield.words import counted, listed
from playfield_plugins.numerics.arrays import Floats, Indexes, random_stream
from playfield_plugins.tabular.archetypes.model import TableModel

_MOST_GROUPS, _FEWEST = 12, 5
_DRAWS, _LEVEL = 999, 0.02
_MOST_PERMUTED = 5000  # with more units, the χ² distribution that the permutations tend to serves instead


def compare_groups(study: Study, seed: int) -> Result:
    model = TableModel(study)
    if not (column := model.layout.compare):
        raise UsageError("The analysis table-groups needs --compare COLUMN.")
    names, group, mixtures = _units(study.features.rows, model.mixtures)
    sizes = np.bincount(group, minlength=len(names))
    largest = sorted(np.flatnonzero(sizes >= _FEWEST), key=lambda code: (-sizes[code], names[code]))[:_MOST_GROUPS]
    if len(largest) < 2 or len(model.basis) < 2:
        sentence = f"Groups by {column} were not compared: that takes two archetypes, and two groups of {_FEWEST} rows."
        return Result(findings=[Finding(sentence, "difference", False, f"It has {counted(len(names), 'value')}.")])

    members = [mixtures[group == code] for code in largest]
    means, names = np.array([own.mean(axis=0) for own in members]), [names[code] for code in largest]
    margins = np.array([stats.t.ppf(0.975, len(own) - 1) * stats.sem(own) for own in members])
    p_value, k = p_value_of(members, random_stream(seed, "groups of rows")), len(model.basis)
    shares = {
        "group": np.repeat(names, k),
        "archetype": np.tile(model.numbers, len(names)),
        "share": means.ravel(),
        "low": (means - margins).clip(0, 1).ravel(),
        "high": (means + margins).clip(0, 1).ravel(),
        "rows": sizes[largest].repeat(k),
    }
    test = "permutation" if sizes[largest].sum() <= _MOST_PERMUTED else "χ²"
    compared = listed([f"{name} ({len(own):,})" for name, own in zip(names, members, strict=True)])
    evidence = (
        f"A {test} test of the mean coefficients of {compared}: p {'≤' if p_value <= 0.001 else '='} "
        f"{max(p_value, 0.001):.2g}, held against {_LEVEL}. Rows with the same identifier count once."
    )
    left_out = f"Only the {len(names)} largest of the {len(sizes):,} groups by {column} were compared."
    return Result(
        tables={"group_shares": pa.table(shares)},
        values={"prominence": 1},
        metrics={"p_value": p_value},
        findings=[
            Finding(_sentence(column, names, means, margins, p_value), "difference", p_value <= _LEVEL, evidence)
        ],
        warnings=[left_out] if len(names) < len(sizes) else [],
    )


def p_value_of(members: list[Floats], random: np.random.Generator) -> float:
    """Of Pillai's trace: the variation between the groups' means, once the coefficients are whitened."""
    pooled, sizes = np.vstack(members), np.array([len(own) for own in members])
    axes, spreads, _ = np.linalg.svd(pooled - pooled.mean(axis=0), full_matrices=False)
    white = axes[:, spreads > 1e-7 * len(pooled) ** 0.5]
    if not white.size:
        return 1.0

    def trace(rows: Floats) -> float:
        return float((np.add.reduceat(rows, sizes.cumsum() - sizes) ** 2 / sizes[:, None]).sum())

    observed = trace(white)
    if len(white) > _MOST_PERMUTED:
        return float(stats.chi2.sf((len(white) - 1) * observed, (len(sizes) - 1) * white.shape[1]))
    as_large = sum(trace(white[random.permutation(len(white))]) >= observed - 1e-12 for _ in range(_DRAWS))
    return (as_large + 1) / (_DRAWS + 1)


def _units(labels: pa.Table, mixtures: Floats) -> tuple[list[str], Indexes, Floats]:
    """The groups' names, and each unit's group and mixture. One player's rows are no independent evidence."""
    grouped = np.asarray(labels["group"].is_valid())
    labels, mixtures = labels.filter(grouped), mixtures[grouped]
    coded = pc.dictionary_encode(labels["group"].combine_chunks())
    names, group = coded.dictionary.to_pylist(), coded.indices.to_numpy().astype(np.intp)
    if "id" not in labels.column_names:
        return names, group, mixtures
    person = pc.dictionary_encode(labels["id"].combine_chunks()).indices.fill_null(-1).to_numpy().astype(np.intp)
    person = np.where(person < 0, len(person) + np.arange(len(person)), person)
    pairs, unit, counts = np.unique(person * len(names) + group, return_inverse=True, return_counts=True)
    return names, pairs % max(len(names), 1), np.column_stack([np.bincount(unit, own) / counts for own in mixtures.T])


def _sentence(column: str, names: list[str], means: Floats, margins: Floats, p_value: float) -> str:
    if p_value > _LEVEL:
        return f"No difference by {column} could be shown. More rows in each group might show a small one."
    gaps = means[:, None] - means[None]
    clearness = gaps / np.hypot(margins[:, None], margins[None]).clip(1e-9)
    more, less, index = np.unravel_index(clearness.argmax(), gaps.shape)
    digits = 0 if gaps[more, less, index] >= 0.02 else 1
    return (
        f"The groups by {column} differ. Most clearly, archetype {index + 1} makes up {means[more, index]:.{digits}%} "
        f"of the average row in {names[more]}, and {means[less, index]:.{digits}%} in {names[less]}."
    )
