"""Guilds seen so far, against time. The paper calls the growth exponential once and a power law once."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy.special import ndtri, pdtrc

from playfield import Finding
from playfield_plugins.guilds.histograms.timeline import DAY
from playfield_plugins.guilds.inference import LEVEL
from playfield_plugins.guilds.model import GuildModel
from playfield_plugins.guilds.scanning import Scanning
from playfield_plugins.numerics.arrays import Floats, Indexes

_POINTS = 80
_LEAST_DAYS = 90
_CLOSE_FIT = 0.98  # R²; any rising curve reaches 0.9 or so


class _Law(NamedTuple):
    factor: float
    rate: float
    r_squared: float
    curve: Floats


def growth_tables(model: GuildModel) -> dict[str, pa.Table]:
    """All guilds count, however small, and disbanded ones too.

    Both laws are lines through the logarithm, from when a hundredth of the guilds had been seen.
    """
    start, end = model.study.state.values["start"], model.study.state.values["end"]
    if start is None or end - start < 3 * DAY:
        return {}
    days = np.unique(np.linspace(0, (end - start) // DAY + 1, _POINTS + 1).round()[1:].clip(1))
    first_seen = model.guilds["first_seen"].cast(pa.int64()).fill_null(2**62).to_numpy()
    curves, fits = [], []
    for group, members in model.groups.items():
        counts = np.searchsorted(np.sort(first_seen[members]), start + days * DAY)
        if (seen := counts > 0.01 * counts[-1]).sum() < 4:
            continue
        curve: dict[str, Any] = {"group": [group] * seen.sum(), "day": days[seen], "guilds": counts[seen]}
        curve["date"] = (start + (days[seen] - 1) * DAY).astype("datetime64[ms]").astype("datetime64[D]")
        for name, law in _laws(days[seen], counts[seen]).items():
            curve[name] = law.curve
            fits.append(
                {"group": group, "law": name, "factor": law.factor, "rate": law.rate, "r_squared": law.r_squared}
            )
        curves.append(pa.table(curve))
    return {"growth": pa.concat_tables(curves), "growth_fits": pa.Table.from_pylist(fits)} if curves else {}


def growth_finding(model: GuildModel, scanning: Scanning) -> Finding:
    """A law needs guilds that are really new, a close fit, and a clear lead over the other law."""
    span, settle = scanning.steady_until - scanning.start, "Even scans of the same realms for longer would settle it."
    if span < _LEAST_DAYS:
        sentence = f"In {span:.0f} days of steady scanning, new guilds cannot be told from newly found ones. {settle}"
        return Finding(sentence, "growth", False, f"Untested: it needs {_LEAST_DAYS} days.")
    first_seen = np.sort(scanning.first_seen[scanning.first_seen <= scanning.steady_until]) - scanning.start
    days = np.linspace(0, span, _POINTS + 1)[1:]
    counts = np.searchsorted(first_seen, days, "right")
    seen = counts > 0.01 * counts[-1]
    newcomers, expected = _newcomers(model, scanning)
    evidence = f"{newcomers:,} guilds were first seen late, against {expected:,.0f} had all been there from the start."
    if seen.sum() < 4 or newcomers < max(2 * expected, 10) or pdtrc(newcomers - 1, expected) > LEVEL:
        sentence = f"No growth could be shown: the guilds that turn up late may have been there all along. {settle}"
        return Finding(sentence, "growth", False, evidence)
    laws = _laws(days[seen], counts[seen])
    exponential, power = laws["exponential"], laws["power_law"]
    fits = f"R² {exponential.r_squared:.3f} for an exponential, {power.r_squared:.3f} for a power law"
    evidence += f" On the logarithm of all guilds seen so far, {fits}."
    if _leads(power, exponential):
        sentence = (
            f"The number of guilds seen so far grows as a power of time, with exponent {power.rate:.2f} ({fits})."
        )
    elif _leads(exponential, power) and _quickens(first_seen / span):
        doubling = np.log(2) / exponential.rate
        sentence = f"The number of guilds seen so far grows exponentially, doubling in {doubling:,.0f} days ({fits})."
    else:
        sentence = f"New guilds turn up, but neither law of growth could be shown to hold. {settle}"
        return Finding(sentence, "growth", False, evidence)
    return Finding(sentence, "growth", True, evidence)


def _laws(days: Floats, counts: Indexes) -> dict[str, _Law]:
    logs, laws = np.log(counts), {}
    for name, x in (("exponential", days), ("power_law", np.log(days))):
        rate, level = np.polyfit(x, logs, 1)
        explained = 1 - np.var(logs - level - rate * x) / (np.var(logs) or 1)
        laws[name] = _Law(np.exp(level), rate, explained, np.exp(level + rate * x))
    return laws


def _leads(law: _Law, other: _Law) -> bool:
    return law.r_squared >= _CLOSE_FIT and 2 * (1 - law.r_squared) < 1 - other.r_squared


def _quickens(first_seen: Floats) -> bool:
    """Whether guilds turn up ever faster after the first quarter. A steady trickle fits an exponential well too."""
    late = (first_seen[first_seen > 0.25] - 0.25) / 0.75
    return bool(np.sum(late - 0.5) > ndtri(1 - LEVEL) * np.sqrt(len(late) / 12))


def _newcomers(model: GuildModel, scanning: Scanning) -> tuple[int, float]:
    """How many guilds were first seen after their site's first quarter of sightings, and how many by luck would be."""
    so_far = scanning.effort.cumsum(axis=1) / scanning.effort.sum(axis=1, keepdims=True).clip(1)
    period = (so_far >= 0.25).argmax(axis=1)
    missed = (1 - so_far[np.arange(len(period)), period])[scanning.site]
    chances = missed ** (model.guilds["observations"].to_numpy() / model.members.clump).clip(1)
    is_late = (scanning.first_seen >= scanning.bounds[period + 1][scanning.site]) & (missed > 0)
    return int(is_late.sum()), float(chances[~np.isnan(scanning.first_seen)].sum())
