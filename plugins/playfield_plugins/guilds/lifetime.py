"""Whether one kind of guild disbands sooner than another: a log-rank test within sites, of every pair of kinds."""

import numpy as np
import pyarrow as pa

from playfield import Finding, claims
from playfield.words import counted, told_apart
from playfield_plugins.guilds.model import GuildModel
from playfield_plugins.guilds.scanning import Scanning
from playfield_plugins.guilds.survival import Lives, observed_lives, survival_tables
from playfield_plugins.numerics.arrays import Floats, Indexes, random_stream
from playfield_plugins.numerics.pooling import estimate_of_totals

_MOST_GUILDS = 50_000  # in the test
_LEAST_DISBANDED = 10  # of the kind that is said to disband sooner
_LEAST_RATIO = 1.5  # small guilds are first seen later and last seen sooner, which explains a smaller one
_MOST_LUCK = 0.01  # the median chance that a guild which seems to have disbanded was only missed
_HALF_A_CASE = 0.5  # is added to counts, so that a kind without disbandings has a rate
_NEXT_TO_NOTHING = 1e-9  # in place of a divisor of 0
_DRAWS = 499
_SOUGHT = "a kind of guild that disbands sooner"


def lifetimes(
    model: GuildModel, scanning: Scanning, kinds: Indexes, first_periods: Indexes, grace: float, seed: int
) -> tuple[dict[str, pa.Table], Finding]:
    """The survival tables and the claim. Every guild has its first archetype, or -1, and the period of that."""
    if model.why_lives_are_unknown:
        return {}, claims.untested("lifetime", _SOUGHT, model.why_lives_are_unknown)
    span = scanning.steady_until - scanning.start
    if span < 2 * grace:
        days = counted(max(round(span), 1), "day")
        why = f"{days} of steady scanning cannot tell disbanding from an absence"
        return {}, claims.untested("lifetime", _SOUGHT, why)
    lives = observed_lives(scanning, kinds, grace)
    tables = survival_tables(lives)
    if model.keeps_size:
        lives = _after_first_period(lives, scanning, first_periods)
    count = len(lives.guild)
    lives = lives.take(random_stream(seed, "lifetimes").choice(count, min(count, _MOST_GUILDS), replace=False))
    obstacle = _why_untestable(model, scanning, lives)
    if obstacle:
        return tables, claims.untested("lifetime", _SOUGHT, obstacle)
    summary = [] if model.keeps_size else tables["lifetimes"].to_pylist()  # its medians include the first period
    medians = {row["archetype"] - 1: row["median_days"] for row in summary}
    return tables, _finding(lives, _hazards(lives, scanning.site[lives.guild]), medians, seed)


def _after_first_period(lives: Lives, scanning: Scanning, first_periods: Indexes) -> Lives:
    """A guild that ends within its first period has small counts in it, so its end would decide its kind."""
    period_ends = scanning.bounds[first_periods[lives.guild] + 1]
    days = lives.days - (period_ends - scanning.first_seen[lives.guild])
    return lives._replace(days=days).take(days >= 0)


def _why_untestable(model: GuildModel, scanning: Scanning, lives: Lives) -> str | None:
    if np.bincount(lives.kind, lives.disbanded, model.k).max() < _LEAST_DISBANDED:
        return "too few disbanded while scanning was steady"
    if np.ptp(lives.kind) == 0:
        return "all started as one kind"
    if np.median(_chances_of_being_missed(model, scanning, lives.guild[lives.disbanded])) > _MOST_LUCK:
        return "those that vanish were seen so seldom that they may only have been missed"
    return None


def _finding(lives: Lives, hazards: Floats, medians: dict[int, float | None], seed: int) -> Finding:
    claim, sooner, later, is_notable = _clearest_pair(lives, hazards, seed)
    of_the_pair = np.isin(lives.kind, [sooner, later])
    is_of_each = lives.kind[of_the_pair, None] == [sooner, later]
    amounts = np.hstack([is_of_each * lives.disbanded[of_the_pair, None], is_of_each * hazards[of_the_pair, None]])
    (ratio,) = estimate_of_totals(
        lambda totals: np.divide(*_rates(*totals.reshape(2, 2))), amounts, noun="guild", seed=seed
    )
    sentence = (
        f"Guilds that start as archetype {sooner + 1} disband sooner than those that start as {later + 1}, at "
        f"{ratio.amount('.1f', 'times the rate')}, over {ratio.rests_on}"
    )
    of_sooner = medians.get(sooner)
    of_later = medians.get(later)
    if of_sooner is not None and of_later is not None:
        short, long = told_apart(of_sooner, of_later, 0)
        sentence += f": half within {short} days, against {long}"
    sentence += ". A change of name counts as disbanding."
    return claim.measured_by(ratio).finding("lifetime", sentence, _SOUGHT, also=is_notable)


def _clearest_pair(lives: Lives, hazards: Floats, seed: int) -> tuple[claims.Claim, int, int, bool]:
    """Its claim, the kinds that disband sooner and later, and whether they differ enough to be told."""
    kinds, kind = np.unique(lives.kind, return_inverse=True)
    disbanded = np.bincount(kind, lives.disbanded).astype(float)
    expected = np.bincount(kind, hazards).clip(_NEXT_TO_NOTHING)
    sooner, later = np.nonzero(~np.eye(len(kinds), dtype=bool))
    errors = np.sqrt(1 / expected[sooner] + 1 / expected[later])

    def ratios(counts: Floats) -> Floats:
        rates = _rates(counts, expected)
        return np.asarray(rates[sooner] / rates[later])

    def by_chance(random: np.random.Generator) -> Floats:
        counts = random.multinomial(int(disbanded.sum()), expected / expected.sum())
        return np.asarray(np.log(ratios(counts.astype(float))) / errors)

    scores = np.log(ratios(disbanded)) / errors
    how = "scatters the disbandings over the kinds by their time at risk in each realm and faction (log-rank)"
    pairs = claims.against_chance(
        scores, by_chance, how=how, units=len(kind), noun="guild", draws=_DRAWS, least_spread=1, seed=seed
    )
    is_notable = (disbanded[sooner] >= _LEAST_DISBANDED) & (ratios(disbanded) >= _LEAST_RATIO)
    best = np.lexsort((scores, is_notable))[-1]
    return pairs[best], int(kinds[sooner[best]]), int(kinds[later[best]]), bool(is_notable[best])


def _rates(disbanded: Floats, expected: Floats) -> Floats:
    return (disbanded + _HALF_A_CASE) / (expected + _HALF_A_CASE)


def _chances_of_being_missed(model: GuildModel, scanning: Scanning, guilds: Indexes) -> Floats:
    """That all of a guild's sightings fell as early as they did, had it lasted as long as its site was scanned."""
    site = scanning.site[guilds]
    effort_before = np.pad(scanning.effort.cumsum(axis=1), [(0, 0), (1, 0)])
    periods = len(scanning.bounds) - 1

    def effort_until(days: Floats) -> Floats:
        place = np.interp(days, scanning.bounds, np.arange(periods + 1))
        period = np.minimum(place.astype(int), periods - 1)
        within_period = (place - period) * scanning.effort[site, period]
        return np.asarray(effort_before[site, period] + within_period)

    first = effort_until(scanning.first_seen[guilds])
    last = effort_until(scanning.last_seen[guilds])
    effort_left = (effort_before[site, -1] - first).clip(_NEXT_TO_NOTHING)
    visits = model.sightings[guilds] / model.members.clump
    return np.asarray(((last - first) / effort_left) ** (visits - 1).clip(1))


def _hazards(lives: Lives, site: Indexes) -> Floats:
    """How many disbandings each guild's time at risk would bring, at the rates of all its site's guilds."""
    hazards = np.zeros(len(site))
    order = np.argsort(site, kind="stable")
    site_starts = np.flatnonzero(np.diff(site[order])) + 1
    for own in np.split(order, site_starts):
        _, when = np.unique(lives.days[own], return_inverse=True)
        at_risk = np.bincount(when)[::-1].cumsum()[::-1]
        disbandings = np.bincount(when, lives.disbanded[own])
        hazards[own] = np.cumsum(disbandings / at_risk)[when]
    return hazards
