"""Intervals where all units answer alike, which a bootstrap would take for certainty."""

import numpy as np

from playfield.claims.claim import CONFIDENCE
from playfield.claims.design import Design
from playfield.claims.resampling import Flags, Floats, ratio


def widened_for_unanimity(
    design: Design, is_yes_or_no: Flags, first: Floats, second: Floats, low: Floats, high: Floats
) -> tuple[Floats, Floats]:
    """For yes or no, to at least Newcombe's interval for a difference of shares, which joins Wilson's for each."""
    is_unanimous = is_yes_or_no & np.isin([first, second], (0, 1)).any(axis=0)
    below_first, above_first = margins(first.clip(0, 1), _units(design, 0))
    below_second, above_second = margins(second.clip(0, 1), _units(design, 1))
    lowest = np.fmin(low, second - first - np.hypot(below_second, above_first))
    highest = np.fmax(high, second - first + np.hypot(above_second, below_first))
    low, high = _widened_for_nothing_seen(design, second - first, low, high)
    return np.where(is_unanimous, lowest, low), np.where(is_unanimous, highest, high)


def _widened_for_nothing_seen(design: Design, effect: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Where a group has none at all, Wilson's share of its units might have had some, at the rate of those that do."""
    has_some = design.totals != 0
    rate = ratio(design.totals.sum(axis=0), (design.exposures * has_some).sum(axis=0), undefined=0)
    for is_second, sign in enumerate((-1, 1)):
        has_none = ~has_some[design.is_second == is_second].any(axis=0)
        _, share = margins(np.zeros(1), _units(design, is_second))
        shift = sign * share * rate * has_none
        low = np.where(shift < 0, effect - np.hypot(effect - low, shift), low)
        high = np.where(shift > 0, effect + np.hypot(high - effect, shift), high)
    return low, high


def _units(design: Design, is_second: int) -> float:
    """Before any pooling."""
    return len(np.unique(design.unit[design.is_second == is_second])) * design.units_seen / design.units


def margins(share: Floats, units: float) -> tuple[Floats, Floats]:
    """How far Wilson's interval reaches below and above. SciPy's takes only whole counts."""
    from scipy import stats

    added = stats.norm.ppf((1 + CONFIDENCE) / 2) ** 2
    centre = (units * share + added / 2) / (units + added)
    reach = np.sqrt(added * (units * share * (1 - share) + added / 4)) / (units + added)
    return share - centre + reach, centre + reach - share
