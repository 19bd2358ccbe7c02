"""Whether two groups differ, like for like."""

from collections.abc import Mapping
from functools import partial
from itertools import combinations, product
from math import comb, prod
from typing import Any

import numpy as np

from playfield.claims.claim import ERROR_RATE, Claim
from playfield.claims.design import BOTH, FIRST_ONLY, SECOND_ONLY, Design, confounder
from playfield.claims.resampling import (
    Flags,
    Floats,
    Indexes,
    as_columns,
    bootstrapped,
    corrected_p,
    draws_for,
    in_turn,
    interval,
    ratio,
)
from playfield.claims.unanimity import widened_for_unanimity
from playfield.claims.units import numbered
from playfield.model.words import listed, plural


def compare(
    values: Any,
    second: Any,
    *,
    per: Any = None,
    unit: Any = None,
    noun: str = "row",
    within: Mapping[str, Any] | None = None,
    least: float = 0.0,
    tries: int = 1,
    seed: int = 0,
) -> list[Claim]:
    """Whether the rows for which `second` is true have more or less than the rest. The effect is second less first.

    The statistic: `values` has a column for each candidate, and NaN where it is unknown. A group's is the sum of its
    values over the sum of `per`, such as deaths per minute; or without `per`, their mean.
    The unit: rows with the same `unit` are shuffled and resampled together. `noun` is what one is called.
    The strata: rows are compared only with those that agree in all columns of `within`, such as `{"side": sides}`.
    The family: all columns, and `tries` times that if the topic makes so many comparisons, as of pairs of players.
    """
    random = np.random.default_rng(seed)
    within = {name: column for name, column in (within or {}).items() if numbered(column).any()}
    candidates = as_columns(values).shape[1]
    shared = partial(Claim, noun=noun, family=candidates * tries, least=least)
    design = Design.of(values, second, unit, within, per, random)
    if design is None:
        unknown = dict.fromkeys(("value", "baseline", "effect", "low", "high"), np.nan)
        units = len(second) if unit is None else len(np.unique(numbered(unit)))
        impossible = partial(shared, p=1.0, units=units, test="", confounded_with=confounder(second, within))
        return [impossible(index=index, **unknown) for index in range(candidates)]
    p = _shuffled(design, tries, random)
    baselines, seen = (level[0] for level in _levels(design, np.ones((1, design.units))))
    resampled = bootstrapped(partial(_effects, design), design.kind, random)
    low, high = interval(resampled, _smaller_side(design))
    is_yes_or_no = _are_yes_or_no(as_columns(values)) if per is None else np.zeros(candidates, bool)
    low, high = widened_for_unanimity(design, is_yes_or_no, baselines, seen, low, high)
    test = _test_name(design, noun, within)
    return [
        shared(
            index=index,
            value=float(seen[index]),
            baseline=float(baselines[index]),
            effect=float(seen[index] - baselines[index]),
            low=float(low[index]),
            high=float(high[index]),
            p=float(p[index]),
            units=design.units_seen,
            test=test,
        )
        for index in range(candidates)
    ]


def has_enough_units(second: Any, *, unit: Any = None, within: Mapping[str, Any] | None = None, tries: int = 1) -> bool:
    """Whether any difference at all could pass `compare`. That takes four units in each group, or seven in both."""
    design = Design.of(np.ones(len(second)), second, unit, within or {}, None, np.random.default_rng(0))
    if design is None:
        return False
    is_balanced = all(2 * _seconds(design, members) == len(members) for members in _blocks(design))
    as_clear = 2 if is_balanced else 1  # the mirror image of what was seen
    return as_clear * tries / _arrangements(design) <= ERROR_RATE


def _are_yes_or_no(values: Floats) -> Flags:
    return np.asarray((np.isin(values, (0, 1)) | np.isnan(values)).all(axis=0))


def _blocks(design: Design) -> list[Indexes]:
    """The units of one group that may change places."""
    is_single = design.kind != BOTH
    return [np.flatnonzero(is_single & (design.block == block)) for block in np.unique(design.block[is_single])]


def _seconds(design: Design, members: Indexes) -> int:
    return int(np.sum(design.kind[members] == SECOND_ONLY))


def _arrangements(design: Design) -> int:
    swaps = int(2 ** int(np.sum(design.kind == BOTH)))
    return swaps * prod(comb(len(members), _seconds(design, members)) for members in _blocks(design))


def _other_arrangements(design: Design, weights: Floats) -> Floats:
    """All but the one that was seen."""
    blocks = _blocks(design)
    mixed = np.flatnonzero(design.kind == BOTH)
    choices = [[(), (unit,)] for unit in mixed]
    choices += [list(combinations(members, _seconds(design, members))) for members in blocks]
    arranged = np.zeros((_arrangements(design), design.units))
    for row, chosen in zip(arranged, product(*choices), strict=True):
        row[[unit for units in chosen for unit in units]] = 1
    arranged[:, mixed] = 2 * arranged[:, mixed] - 1
    for members in blocks:
        arranged[:, members] -= _seconds(design, members) / len(members)
    return arranged[~np.isclose(arranged, weights).all(axis=1)]


def _shuffled(design: Design, tries: int, random: np.random.Generator) -> Floats:
    """A studentised score test. Units of one group are shuffled in their blocks; those of both have them swapped."""
    is_mixed = design.kind == BOTH
    exposure_of_second = design.by_stratum(design.exposures * design.is_second[:, None])
    share_of_second = ratio(exposure_of_second, design.by_stratum(design.exposures), undefined=0)
    contrast = design.is_second[:, None] - share_of_second[design.stratum]
    scores = design.by_unit(design.residuals * np.where(is_mixed[design.unit, None], contrast, 1))
    blocks = _blocks(design)
    weights = np.ones(design.units)
    for members in blocks:
        is_second = design.kind[members] == SECOND_ONLY
        weights[members] = is_second - is_second.mean()

    def draw(count: int) -> Floats:
        drawn = np.tile(weights, (count, 1))
        drawn[:, is_mixed] = random.choice([-1.0, 1.0], (count, is_mixed.sum()))
        for members in blocks:
            drawn[:, members] = random.permuted(drawn[:, members], axis=1)
        return drawn

    def clearness(drawn: Floats) -> Floats:
        return ratio(np.abs(drawn @ scores), np.sqrt(drawn**2 @ scores**2), undefined=0)

    if _arrangements(design) == 1:
        return np.ones(scores.shape[1])
    if _arrangements(design) <= draws_for(1):  # then all are tried, or the seed would decide
        others = _other_arrangements(design, weights)
        return corrected_p(weights, in_turn(others), clearness, tries, len(others))
    return corrected_p(weights, draw, clearness, tries, draws_for(tries))


def _levels(design: Design, weights: Floats) -> tuple[Floats, Floats]:
    """Each group's statistic for each row of units' weights. Strata count as in Mantel and Haenszel's estimate."""
    shape = (len(weights), design.totals.shape[1])
    levels = (np.zeros(shape), np.zeros(shape))
    total_weight = np.zeros(shape)
    for stratum in range(design.strata):
        rates = []
        exposures = []
        for is_second in (0, 1):
            cells = (design.stratum == stratum) & (design.is_second == is_second)
            drawn = weights[:, design.unit[cells]]
            exposures.append(drawn @ design.exposures[cells])
            rates.append(ratio(drawn @ design.totals[cells], exposures[-1], undefined=0))
        weight = ratio(exposures[0] * exposures[1], exposures[0] + exposures[1], undefined=0)
        total_weight += weight
        for level, rate in zip(levels, rates, strict=True):
            level += weight * rate
    return ratio(levels[0], total_weight), ratio(levels[1], total_weight)


def _effects(design: Design, weights: Floats) -> Floats:
    first, second = _levels(design, weights)
    return second - first


def _smaller_side(design: Design) -> int:
    """The units of the group that has fewer, which is what an interval rests on."""
    counts = np.bincount(design.kind, minlength=3)
    return int(counts[BOTH] + min(counts[FIRST_ONLY], counts[SECOND_ONLY]))


def _test_name(design: Design, noun: str, within: Mapping[str, Any]) -> str:
    is_mixed = design.kind == BOTH
    ways = []
    if not is_mixed.all():
        ways.append(f"shuffles whole {plural(2, noun)} between the groups")
    if is_mixed.any():
        ways.append(f"swaps the groups within a {noun}")
    like_for_like = f", for the same {listed(list(within))}" if within else ""
    return f"a permutation test that {' and '.join(ways)}{like_for_like}"
