"""How long guilds last. Absence is not disbanding: many vanish from a census and come back."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy.special import ndtr

from playfield import Finding
from playfield.words import counted, told_apart
from playfield_plugins.guilds.histograms.timeline import DAY
from playfield_plugins.guilds.inference import LEVEL
from playfield_plugins.guilds.model import GuildModel
from playfield_plugins.guilds.scanning import Scanning
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes
from playfield_plugins.numerics.rows import labelled

_LEAST_GRACE_DAYS = 30
_POINTS = 60
_MOST_GUILDS, _LEAST_ENDED = 50_000, 10  # in the test
_LEAST_RATIO = 1.5  # small guilds are first seen later and last seen sooner, which explains a smaller one
_MOST_LUCK = 0.01


def fitting_grace(model: GuildModel) -> float:
    """Long enough to cover 95% of the absences after which a guild was seen again."""
    cells, values = model.cells.of(model.analysed[:: len(model.analysed) // _MOST_GUILDS + 1]), model.study.state.values
    bounds = np.array([values["start"], *model.timeline.cuts, values["end"]]) / DAY
    timed = cells.slice < model.timeline.slices - 1
    in_order = np.sort(cells.guild[timed] * np.int64(len(bounds)) + cells.slice[timed])
    guild, piece = np.divmod(in_order, len(bounds))
    absences = (bounds[piece[1:]] - bounds[piece[:-1] + 1])[np.diff(guild) == 0]
    return float(np.ceil(max(_LEAST_GRACE_DAYS, np.quantile(absences, 0.95) if len(absences) else 0)))


class _Lives(NamedTuple):
    """From the first sighting. `kind` is the archetype that a guild started as, from 0."""

    guild: Indexes
    kind: Indexes
    days: Floats
    disbanded: Flags


def survival(
    model: GuildModel, scanning: Scanning, kinds: Indexes, grace: float, random: np.random.Generator
) -> tuple[dict[str, pa.Table], Finding]:
    """`kinds` gives every guild's first archetype, or -1.

    A disbanding shows only once the grace period has passed, so the guilds still alive are censored
    that long before their site was last scanned in earnest.
    """
    if (span := scanning.steady_until - scanning.start) < 2 * grace:
        until = f", before collection all but stops after {day}" if (day := scanning.collapse()) else ""
        sentence = (
            f"The data spans {counted(max(round(span), 1), 'day')}{until}: too short to tell disbanding from an "
            f"absence of {grace:.0f} days. Steady scans for over {2 * grace:.0f} days would settle it."
        )
        return {}, Finding(sentence, "lifetime", False, "Untested: it needs two grace periods.")
    horizon = scanning.site_ends[scanning.site] - grace
    days = np.minimum(scanning.last_seen, horizon) - scanning.first_seen
    guilds = np.flatnonzero((kinds >= 0) & (days >= 0))
    lives = _Lives(guilds, kinds[guilds], days[guilds], (scanning.last_seen < horizon)[guilds])
    tables, some = _tables(model, lives), random.choice(len(guilds), min(len(guilds), _MOST_GUILDS), replace=False)
    return tables, _finding(model, scanning, _Lives._make(column[some] for column in lives), tables)


def _finding(model: GuildModel, scanning: Scanning, lives: _Lives, tables: dict[str, pa.Table]) -> Finding:
    """A log-rank test within sites, of every pair of kinds."""
    failed = "No kind of guild could be shown to disband sooner than another"
    settle = "More guilds, scanned steadily for longer, would settle it."
    ended = np.bincount(lives.kind, lives.disbanded, len(model.basis))
    if ended.max() < _LEAST_ENDED:
        sentence = f"{failed}: too few disbanded while scanning was steady. {settle}"
        return Finding(
            sentence, "lifetime", False, f"Untested: {ended.sum():.0f} disbanded; one kind needs {_LEAST_ENDED}."
        )
    if (luck := np.median(_chances_of_being_missed(model, scanning, lives.guild[lives.disbanded]))) > _MOST_LUCK:
        sentence = f"{failed}: those that vanish were seen so seldom that they may only have been missed. {settle}"
        return Finding(sentence, "lifetime", False, f"The median one had a chance of {luck:.0%} to go unseen if alive.")
    expected = np.bincount(lives.kind, _hazards(lives, scanning.site[lives.guild]), len(ended)).clip(1e-9)
    rates = (ended + 0.5) / (expected + 0.5)
    ratios = rates[:, None] / rates
    scores = np.log(ratios) / np.sqrt(1 / expected[:, None] + 1 / expected)
    scores *= (ended[:, None] >= _LEAST_ENDED) & (ratios >= _LEAST_RATIO)
    short, long = np.unravel_index(scores.argmax(), scores.shape)
    p_value = min(ndtr(-scores[short, long]) * max(len(ended) * (len(ended) - 1), 2), 1)
    evidence = (
        f"Log-rank within realm and faction, on {len(lives.guild):,} guilds of which {ended.sum():,.0f} disbanded: "
        f"p = {max(p_value, 1e-9):.2g} for all pairs of kinds whose rates differ {_LEAST_RATIO}-fold or more."
    )
    if p_value > LEVEL:
        return Finding(f"{failed}. {settle}", "lifetime", False, evidence)
    medians = {row["archetype"] - 1: row["median_days"] for row in tables["lifetimes"].to_pylist()}
    sentence = (
        f"Guilds that start as archetype {short + 1} disband sooner than those that start as {long + 1}, at "
        f"{ratios[short, long]:.1f} times the rate"
    )
    if None not in (medians[short], medians[long]):
        sentence += ": half within {} days, against {}".format(*told_apart(medians[short], medians[long], 0))
    return Finding(f"{sentence}.", "lifetime", True, evidence)


def _chances_of_being_missed(model: GuildModel, scanning: Scanning, guilds: Indexes) -> Floats:
    """That all of a guild's sightings fell as early as they did, had it lasted as long as its site was scanned."""
    site, so_far = scanning.site[guilds], np.pad(scanning.effort.cumsum(axis=1), [(0, 0), (1, 0)])

    def effort_until(days: Floats) -> Floats:
        place = np.interp(days, scanning.bounds, np.arange(len(scanning.bounds)))
        period = np.minimum(place.astype(int), len(scanning.bounds) - 2)
        return np.asarray(so_far[site, period] + (place - period) * scanning.effort[site, period])

    first, last = effort_until(scanning.first_seen[guilds]), effort_until(scanning.last_seen[guilds])
    visits = model.guilds["observations"].to_numpy()[guilds] / model.members.clump
    return np.asarray(((last - first) / (so_far[site, -1] - first).clip(1e-9)) ** (visits - 1).clip(1))


def _hazards(lives: _Lives, site: Indexes) -> Floats:
    """How many disbandings each guild's time at risk would bring, at the rates of all its site's guilds."""
    hazards, order = np.zeros(len(site)), np.argsort(site, kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(site[order])) + 1):
        when = np.unique(lives.days[own], return_inverse=True)[1]
        at_risk = np.bincount(when)[::-1].cumsum()[::-1]
        hazards[own] = np.cumsum(np.bincount(when, lives.disbanded[own]) / at_risk)[when]
    return hazards


def _tables(model: GuildModel, lives: _Lives) -> dict[str, pa.Table]:
    """Kaplan-Meier curves, and their medians."""
    _, kinds, days, disbanded = lives
    curves, summaries = [], list[dict[str, Any]]()
    for number in model.numbers.tolist():
        if (own := kinds == number - 1).any():
            times, alive, at_risk = kaplan_meier(days[own], disbanded[own])
            shown = np.unique(np.searchsorted(times, np.linspace(0, times[-1], _POINTS), "right") - 1)
            curve = pa.table({"days": times, "surviving": alive, "at_risk": at_risk})
            curves.append(labelled(curve.take(shown), archetype=number))
            median = float(times[np.argmax(alive <= 0.5)]) if alive[-1] <= 0.5 else None
            summaries.append(
                {"archetype": number, "guilds": own.sum(), "disbanded": disbanded[own].sum(), "median_days": median}
            )
    return {"survival": pa.concat_tables(curves), "lifetimes": pa.Table.from_pylist(summaries)} if curves else {}


def kaplan_meier(days: Floats, ended: Flags) -> tuple[Floats, Floats, Indexes]:
    """The distinct times from 0, the share surviving each, and how many were at risk then."""
    times, leaving = np.unique(np.append(0, days), return_counts=True)
    leaving[0] -= 1
    at_risk = np.cumsum(leaving[::-1])[::-1]
    endings = np.bincount(np.searchsorted(times, np.sort(days[ended])), minlength=len(times))
    return times, np.cumprod(1 - endings / at_risk, dtype=float), at_risk
