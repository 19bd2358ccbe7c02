"""Any statistic with its interval, and whether it lies beyond a bound."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from playfield.claims.claim import Claim
from playfield.claims.resampling import RESAMPLES, Floats, as_columns, bootstrapped, interval, ratio
from playfield.claims.unanimity import margins
from playfield.claims.units import numbered
from playfield.model.words import plural

_LEAST_UNITS = 5  # fewer may agree by luck, and then seem to have no spread at all


def estimate(
    statistic: Callable[[Floats], Any],
    unit: Any,
    *,
    noun: str,
    above: float | None = None,
    below: float | None = None,
    resamples: int = RESAMPLES,
    tries: int = 1,
    seed: int = 0,
) -> list[Claim]:
    """The statistic's value for each candidate, which is the effect; and whether it is `above` or `below` a bound.

    `statistic` gets a weight for each row: how often the row's `unit` was drawn. For a mean, it is
    `lambda weights: numpy.average(values, weights=weights)`. Without a bound, no claim holds.
    """
    from scipy import stats

    units = numbered(unit)
    count = int(units.max(initial=-1)) + 1
    values = np.atleast_1d(np.asarray(statistic(np.ones(len(units))), float))

    def for_each_resample(weights: Floats) -> Floats:
        return as_columns([statistic(of_units[units]) for of_units in weights])

    resampled = bootstrapped(for_each_resample, np.zeros(count, np.intp), np.random.default_rng(seed), resamples)
    low, high = interval(resampled, count)
    bound = below if above is None else above
    p = np.ones(len(values))
    if bound is not None and count >= _LEAST_UNITS:
        margin = values - bound if above is not None else bound - values
        spread = np.ma.masked_invalid(resampled).std(axis=1).filled(np.inf) * np.sqrt(count / (count - 1))
        t = np.where(spread > 0, ratio(margin, spread), np.where(margin > 0, np.inf, -np.inf))
        # All units may fall on one side by luck, as often as so many coins do.
        tail = np.maximum(stats.t.sf(np.nan_to_num(t, nan=-np.inf), count - 1), 0.5**count)
        p = np.minimum(tail * len(values) * tries, 1)
    return [
        Claim(
            index=index,
            value=float(values[index]),
            baseline=np.nan if bound is None else bound,
            effect=float(values[index]),
            low=float(low[index]),
            high=float(high[index]),
            p=float(p[index]),
            units=count,
            noun=noun,
            test=f"a t test on a bootstrap of whole {plural(2, noun)}",
            family=len(values) * tries,
        )
        for index in range(len(values))
    ]


def share(part: Any, whole: Any = None, *, unit: Any = None, noun: str, seed: int = 0) -> Claim:
    """The sum of `part` over that of `whole`, or over the number of rows, with its interval. It claims nothing."""
    parts = np.asarray(part, float)
    wholes = np.ones(len(parts)) if whole is None else np.asarray(whole, float)
    units = np.arange(len(parts)) if unit is None else unit
    (size,) = estimate(lambda weights: weights @ parts / (weights @ wholes or 1), units, noun=noun, seed=seed)
    if parts.any() and not np.allclose(parts, wholes):
        return size
    below, above = margins(np.array(size.effect).round(), max(len(np.unique(numbered(units)[wholes > 0])), 1))
    return replace(size, low=max(size.effect - float(below), 0), high=min(size.effect + float(above), 1))


def observed(statistic: Callable[[Floats], Any], unit: Any, *, noun: str, seed: int = 0) -> list[Claim]:
    """For what a single sighting proves, such as that some ground was played on: only how much is in doubt.

    It holds if the statistic, which is as for `estimate`, is above zero.
    """
    test = f"direct observation, with a bootstrap of whole {plural(2, noun)} for its size"
    sizes = estimate(statistic, unit, noun=noun, seed=seed)
    return [replace(size, p=0.0 if size.effect > 0 else 1.0, test=test, family=1) for size in sizes]
