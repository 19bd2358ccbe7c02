"""Whether guilds change archetype from period to period more than the luck of who was seen makes them seem to."""

import numpy as np

from playfield import Finding
from playfield_plugins.guilds.histograms.cells import as_sparse, row_sums
from playfield_plugins.guilds.inference import LEVEL, sign_flips
from playfield_plugins.guilds.model import GuildModel
from playfield_plugins.guilds.scanning import Scanning
from playfield_plugins.guilds.trend import untested_for_last_sightings
from playfield_plugins.numerics.arrays import Flags, Indexes

_MOST_GUILDS, _MOST_PAIRS, _LEAST_PAIRS = 2000, 3000, 20
_DEALS = 4
_LEAST_EXCESS = 0.05


def churn_finding(model: GuildModel, scanning: Scanning, random: np.random.Generator) -> Finding:
    if model.last_sightings_only:
        return untested_for_last_sightings("single guilds change archetype", "change")
    period, (guild, before, after) = model.timeline.period, _consecutive(model, scanning, random)
    settle = f"More sightings of each guild in each {period} would settle it."
    if len(guild) < _LEAST_PAIRS:
        sentence = f"Too few guilds were seen well in two {period}s running to tell whether they change kind. {settle}"
        return Finding(sentence, "change", False, f"Untested: {len(guild)} pairs of {period}s, of {_LEAST_PAIRS}.")

    def changed(first: Indexes, second: Indexes) -> Flags:
        return np.asarray(np.not_equal(*(model.apply(as_sparse(own)).argmax(axis=1) for own in (first, second))))

    totals = np.array([before.sum(axis=1), after.sum(axis=1)])
    observed, by_chance = changed(before, after), np.zeros(len(guild))
    for _ in range(_DEALS):
        dealt = _dealt_anew(before + after, totals[0], model.members.turnover, random)
        by_chance += changed(*map(_with_totals, dealt, totals)) / _DEALS
    p_value = sign_flips(np.bincount(guild, observed - by_chance).astype(float)[:, None], random)[0]
    p_value = p_value if observed.sum() > by_chance.sum() else 1.0
    evidence = (
        f"{len(guild):,} pairs of {period}s, against dealing each pair's sightings anew: {observed.mean():.0%} change "
        f"their leading archetype, and {by_chance.mean():.0%} by chance; p = {p_value:.2g}."
    )
    if p_value <= LEVEL and observed.mean() - by_chance.mean() >= _LEAST_EXCESS:
        sentence = (
            f"From one {period} to the next, {observed.mean():.0%} of guilds are seen as another archetype, where "
            f"chance would make it {by_chance.mean():.0%}."
        )
        return Finding(sentence, "change", True, evidence)
    sentence = f"Guilds could not be shown to change archetype from {period} to {period} more than by chance. {settle}"
    return Finding(sentence, "change", False, evidence)


def _consecutive(
    model: GuildModel, scanning: Scanning, random: np.random.Generator
) -> tuple[Indexes, Indexes, Indexes]:
    """A sample of guilds that were seen often enough in two periods running: which guild, and both histograms."""
    guilds = np.sort(random.permutation(model.analysed)[:_MOST_GUILDS])
    guild, period, counts = model.by_period(guilds)
    enough = (row_sums(counts) >= model.min_size) & np.isin(period, scanning.steady_periods())
    pairs = np.flatnonzero((np.diff(guild) == 0) & (np.diff(period) == 1) & enough[1:] & enough[:-1])
    pairs = random.permutation(pairs)[:_MOST_PAIRS]
    before, after = (counts[rows].toarray().astype(np.intp) for rows in (pairs, pairs + 1))
    return np.searchsorted(guilds, guild[pairs]), before, after


def _dealt_anew(pooled: Indexes, first: Indexes, clump: float, random: np.random.Generator) -> tuple[Indexes, Indexes]:
    """Two hands in the proportions seen. One character's sightings come together, so they are dealt in clumps."""
    clumps = np.floor(pooled / clump + random.random(pooled.shape)).astype(np.intp)
    rows, commonest = np.arange(len(pooled)), pooled.argmax(axis=1)
    clumps[rows, commonest] += (2 - clumps.sum(axis=1)).clip(0)
    left, hand = clumps.sum(axis=1), np.zeros_like(clumps)
    wanted = np.rint(left * first / pooled.sum(axis=1)).astype(np.intp).clip(1, left - 1)
    for column, own in enumerate(clumps.T):
        left = left - own
        hand[:, column] = random.hypergeometric(own, left, wanted)
        wanted = wanted - hand[:, column]
    return hand, clumps - hand


def _with_totals(counts: Indexes, totals: Indexes) -> Indexes:
    return np.asarray(np.rint(counts * (totals / counts.sum(axis=1))[:, None]), np.intp)
