"""Guilds seen so far, against time. The paper calls the growth exponential once and a power law once."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from playfield import Finding, claims
from playfield_plugins.guilds.histograms.timeline import DAY
from playfield_plugins.guilds.model import GuildModel
from playfield_plugins.guilds.scanning import Scanning
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes
from playfield_plugins.numerics.pooling import estimate_of_totals

_POINTS = 80  # of a curve
_LEAST_POINTS = 4  # to fit a law to
_FITTED_FROM = 0.01  # of the guilds; the logarithm of the first few is all noise
_LEAST_DAYS_DRAWN = 3
_LEAST_DAYS = 90  # for a claim
_YEAR = 365.25  # days
_NEVER = 2**62
_EARLY = 0.25  # the share of a census in which guilds are still being discovered
_LEAST_NEWCOMERS = 10
_TIMES_LUCK = 2  # as many newcomers as luck would bring
_CLOSE_FIT = 0.98  # R²; any rising curve reaches 0.9 or so
_CLEAR_LEAD = 2  # times as much variance that the other law leaves
_SOUGHT = "a law by which the number of guilds grows"


class _Law(NamedTuple):
    """A line through the logarithm of the guilds seen so far."""

    factor: float
    rate: float
    r_squared: float
    curve: Floats

    def leads(self, other: "_Law") -> bool:
        is_clearly_better = _CLEAR_LEAD * (1 - self.r_squared) < 1 - other.r_squared
        return self.r_squared >= _CLOSE_FIT and is_clearly_better


def growth_tables(model: GuildModel) -> dict[str, pa.Table]:
    """All guilds count, however small, and disbanded ones too."""
    if model.start is None or model.end - model.start < _LEAST_DAYS_DRAWN * DAY:
        return {}
    last_day = (model.end - model.start) // DAY + 1
    evenly = np.linspace(0, last_day, _POINTS + 1)[1:]
    all_days = np.unique(evenly.round().clip(1))
    first_seen = model.guilds["first_seen"].cast(pa.int64()).fill_null(_NEVER).to_numpy()
    curves = []
    fits = []
    for group, members in model.groups.items():
        counts = np.searchsorted(np.sort(first_seen[members]), model.start + all_days * DAY)
        is_fitted = _worth_fitting(counts)
        if is_fitted.sum() < _LEAST_POINTS:
            continue
        days = all_days[is_fitted]
        counts = counts[is_fitted]
        moments = (model.start + (days - 1) * DAY).astype("datetime64[ms]")
        curve: dict[str, Any] = {"group": [group] * len(days), "day": days, "guilds": counts}
        curve["date"] = moments.astype("datetime64[D]")
        for name, law in _laws(days, counts).items():
            curve[name] = law.curve
            fits.append(
                {"group": group, "law": name, "factor": law.factor, "rate": law.rate, "r_squared": law.r_squared}
            )
        curves.append(pa.table(curve))
    if not curves:
        return {}
    return {"growth": pa.concat_tables(curves), "growth_fits": pa.Table.from_pylist(fits)}


def growth_finding(model: GuildModel, scanning: Scanning, seed: int) -> Finding:
    """A law needs guilds that are really new, a close fit, and a clear lead over the other law."""
    if model.why_lives_are_unknown:
        return claims.untested("growth", _SOUGHT, model.why_lives_are_unknown)
    span = scanning.steady_until - scanning.start
    if span < _LEAST_DAYS:
        return claims.untested("growth", _SOUGHT, f"it takes {_LEAST_DAYS} days of steady scanning")
    while_steady = scanning.first_seen <= scanning.steady_until
    first_seen = scanning.first_seen[while_steady] - scanning.start
    days = np.linspace(0, span, _POINTS + 1)[1:]
    arrival = np.searchsorted(days, first_seen).clip(max=_POINTS - 1)
    counts = np.bincount(arrival, minlength=_POINTS).cumsum()
    is_fitted = _worth_fitting(counts)
    if is_fitted.sum() < _LEAST_POINTS:
        return claims.untested("growth", _SOUGHT, "nearly all guilds were first seen at the very end")

    newcomers = _newcomers(model, scanning, seed)
    are_new = newcomers.value >= max(_TIMES_LUCK * newcomers.baseline, _LEAST_NEWCOMERS)
    laws = _laws(days[is_fitted], counts[is_fitted])
    is_power = laws["power_law"].leads(laws["exponential"])
    is_exponential = laws["exponential"].leads(laws["power_law"]) and _quickens(first_seen / span, seed)
    times = np.log(days[is_fitted]) if is_power else days[is_fitted]
    times = times - times.mean()

    def pace(arrivals: Floats) -> float:
        """The exponent, or the doublings in a year."""
        slope = times @ np.log(arrivals.cumsum()[is_fitted].clip(1)) / (times @ times)
        return float(slope if is_power else slope * _YEAR / np.log(2))

    guilds = np.arange(len(arrival))
    by_guild = sparse.csr_array((np.ones(len(guilds)), (guilds, arrival)), (len(guilds), _POINTS))
    (size,) = estimate_of_totals(pace, by_guild, noun="guild", seed=seed)
    if is_power:
        how = f"as a power of time, with exponent {size.amount()}"
    else:
        how = f"exponentially, doubling {size.amount(what='times a year')}"
    sentence = f"The number of guilds seen so far grows {how}, over {size.rests_on}."
    follows_a_law = are_new and (is_power or is_exponential)
    return newcomers.measured_by(size).finding("growth", sentence, _SOUGHT, also=follows_a_law)


def _worth_fitting(counts: Indexes) -> Flags:
    return np.asarray(counts > _FITTED_FROM * counts[-1])


def _laws(days: Floats, counts: Indexes) -> dict[str, _Law]:
    logs = np.log(counts)
    return {"exponential": _line_through(days, logs), "power_law": _line_through(np.log(days), logs)}


def _line_through(x: Floats, logs: Floats) -> _Law:
    rate, intercept = np.polyfit(x, logs, 1)
    residuals = logs - intercept - rate * x
    r_squared = 1 - np.var(residuals) / (np.var(logs) or 1)
    return _Law(np.exp(intercept), rate, r_squared, np.exp(intercept + rate * x))


def _quickens(first_seen: Floats, seed: int) -> bool:
    """Whether guilds turn up ever faster after the early part. A steady trickle fits an exponential well too.

    `first_seen` are shares of the span. In a trickle, the later ones are spread evenly about their middle.
    """
    past_the_middle = first_seen[first_seen > _EARLY] - (1 + _EARLY) / 2
    if not len(past_the_middle):
        return False
    (claim,) = estimate_of_totals(np.sum, past_the_middle[:, None], noun="guild", above=0, seed=seed)
    return claim.holds


def _newcomers(model: GuildModel, scanning: Scanning, seed: int) -> claims.Claim:
    """Whether more guilds were first seen after their site's early sightings than by luck would be."""
    effort = scanning.effort
    share_so_far = effort.cumsum(axis=1) / effort.sum(axis=1, keepdims=True).clip(1)
    last_early = (share_so_far >= _EARLY).argmax(axis=1)
    late_share_of_site = 1 - share_so_far[np.arange(len(effort)), last_early]
    late_share = late_share_of_site[scanning.site]
    late_from = scanning.bounds[last_early + 1][scanning.site]
    is_late = (scanning.first_seen >= late_from) & (late_share > 0)

    visits = (model.sightings / model.members.clump).clip(1)
    chances = late_share**visits
    chances = chances[~np.isnan(scanning.first_seen)]
    by_luck = chances.sum()
    how = "draws how many guilds would be first seen late if all had been there from the start"
    (claim,) = claims.against_chance(
        is_late.sum(), lambda random: random.poisson(by_luck), how=how, units=len(chances), noun="guild", seed=seed
    )
    return claim
