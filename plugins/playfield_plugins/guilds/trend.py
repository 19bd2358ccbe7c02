"""Whether the archetypes' shares changed: early against late, within each site, at equal scanning effort."""

from typing import NamedTuple

import numpy as np

from playfield import Finding
from playfield.words import told_apart
from playfield_plugins.guilds.effort import thinned_alike
from playfield_plugins.guilds.histograms.cells import row_sums
from playfield_plugins.guilds.inference import LEVEL, sign_flips
from playfield_plugins.guilds.model import GuildModel
from playfield_plugins.guilds.scanning import Scanning
from playfield_plugins.numerics.arrays import Floats, Indexes

_LEAST_GUILDS = 15  # at either end
_LEAST_MOVE = 0.03
_MOST_GUILDS, _MOST_SITES = 20_000, 40


class _Contrast(NamedTuple):
    before: Floats
    after: Floats
    parts: Floats
    """Each guild's part in the change, by archetype."""
    guilds: list[int]
    """Early and late."""


def trend_finding(model: GuildModel, scanning: Scanning, random: np.random.Generator) -> Finding:
    if model.last_sightings_only:
        return untested_for_last_sightings("the shares change over time", "trend")
    ends, period = _early_and_late(scanning), model.timeline.period
    found = _contrast(model, scanning, ends, random) if ends else None
    if not ends or not found:
        sentence = (
            f"Whether the shares change over time cannot be told: too few guilds of one realm were scanned well in "
            f"two different {period}s. Even scans of the same realms over several {period}s would settle it."
        )
        return Finding(sentence, "trend", False, f"Untested: it needs {_LEAST_GUILDS} guilds both early and late.")
    names = list(model.timeline.periods)
    early, late = (" to ".join(dict.fromkeys([names[own[0]], names[own[-1]]])) for own in ends)
    change, p_values = found.after - found.before, sign_flips(found.parts, random)
    shown = np.where((p_values <= LEVEL) & (np.abs(change) >= _LEAST_MOVE), change, 0)
    evidence = (
        f"{found.guilds[0]:,} guilds early and {found.guilds[1]:,} late, within realm and faction at equal effort, "
        f"against swapping each guild's early and late: p = {p_values.min():.2g} for all archetypes at once; the "
        f"largest move is {100 * np.abs(change).max():.0f} points."
    )
    moves = [
        f"archetype {index + 1} {verb} from "
        + " to ".join(told_apart(found.before[index], found.after[index], 0, percent=True))
        for index, verb, sign in ((shown.argmax(), "rises", 1), (shown.argmin(), "falls", -1))
        if sign * shown[index] > 0
    ]
    when = f"between the early scans ({early}) and the late ones ({late})"
    if moves:
        return Finding(f"Comparing like with like {when}, {' and '.join(moves)}.", "trend", True, evidence)
    sentence = f"No change in the shares could be shown {when}. More guilds, or a longer census, would settle it."
    return Finding(sentence, "trend", False, evidence)


def untested_for_last_sightings(question: str, topic: str) -> Finding:
    sentence = (
        f"Whether {question} cannot be told from last sightings, in which the early characters are those who stopped "
        "playing. A save after every scan would settle it."
    )
    return Finding(sentence, topic, False, "Untested: the average character has three sightings or fewer.")


def _early_and_late(scanning: Scanning) -> tuple[Indexes, Indexes] | None:
    """The first and last third of the periods that were scanned in earnest."""
    steady = scanning.steady_periods()
    third = max(round(len(steady) / 3), 1)
    return (steady[:third], steady[-third:]) if len(steady) > 1 else None


def _contrast(
    model: GuildModel, scanning: Scanning, ends: tuple[Indexes, Indexes], random: np.random.Generator
) -> _Contrast | None:
    """Small guilds take part too, since who has enough characters to be analysed depends on effort."""
    in_both = np.minimum(*(scanning.effort[:, own].sum(axis=1) for own in ends))
    sites = np.argsort(-in_both, kind="stable")[: min(np.count_nonzero(in_both), _MOST_SITES)]
    guilds = np.sort(random.permutation(np.flatnonzero(np.isin(scanning.site, sites)))[:_MOST_GUILDS])
    cells, periods, site = model.cells.of(guilds), list(model.timeline.periods.values()), scanning.site[guilds]
    counts = [cells.histograms(np.arange(len(guilds)), [periods[own[0]][0], periods[own[-1]][1]]) for own in ends]
    shares, parts = np.zeros((2, len(model.basis))), np.zeros((len(guilds), len(model.basis)))
    total, used = 0.0, np.zeros(2, int)
    for own in (np.flatnonzero(site == one) for one in sites):
        thinned = thinned_alike(counts[0][own], counts[1][own], random)
        seen = [np.flatnonzero(row_sums(side) >= model.min_size) for side in thinned]
        if min(sizes := np.array(list(map(len, seen)))) < 2:
            continue
        mixes = [model.apply(side[rows]) for side, rows in zip(thinned, seen, strict=True)]
        weight, pooled = sizes.prod() / sizes.sum(), np.vstack(mixes).mean(axis=0)
        for sign, rows, mix in zip((-1, 1), seen, mixes, strict=True):
            parts[own[rows]] += sign * weight * (mix - pooled) / len(mix)
        shares += weight * np.array([mix.mean(axis=0) for mix in mixes])
        total, used = total + weight, used + sizes
    if used.min() < _LEAST_GUILDS:
        return None
    return _Contrast(shares[0] / total, shares[1] / total, parts[parts.any(axis=1)], used.tolist())
