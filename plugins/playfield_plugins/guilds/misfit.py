"""The error in each period. A kind of guild that exists only for a while may have got no archetype."""

import numpy as np
import pyarrow as pa

from playfield.words import listed
from playfield_plugins.guilds.histograms.cells import as_sparse, row_sums, scaled
from playfield_plugins.guilds.model import GuildModel
from playfield_plugins.numerics.arrays import Floats, Indexes, squared_lengths

_MOST_GUILDS, _LEAST_GUILDS = 5000, 10
_NOTABLE, _TIMES_USUAL = 0.2, 2  # an error beyond chance


def period_errors(model: GuildModel, random: np.random.Generator) -> tuple[pa.Table, list[str]]:
    """Few sightings fit badly whatever the archetypes, so beside each error is that of as many drawn from the fit."""
    guild, period, counts = model.by_period(np.sort(random.permutation(model.analysed)[:_MOST_GUILDS]))
    enough = np.flatnonzero(row_sums(counts) >= model.min_size)
    guild, period, counts = guild[enough], period[enough], counts[enough]

    def misfits(counts: Indexes) -> tuple[Floats, Floats, Floats]:
        rows, fitted = scaled(counts, model.scale).toarray(), model.apply(counts) @ model.basis
        return squared_lengths(rows - fitted), squared_lengths(rows), fitted

    def by_period(missed: Floats, whole: Floats) -> Floats:
        return np.asarray(np.bincount(period, missed)[seen] / np.bincount(period, whole)[seen].clip(1e-300))

    seen, guilds = np.unique(period, return_counts=True)
    missed, whole, fitted = misfits(counts)
    drawn = random.multinomial(row_sums(counts), model.level_shares(fitted) * (1 - 1e-9))
    loss, by_chance = by_period(missed, whole), by_period(*misfits(as_sparse(drawn))[:2])
    names = np.array(list(model.timeline.periods))[seen]
    table = pa.table({"period": names, "guilds": guilds, "error": loss**0.5, "chance_error": by_chance**0.5})

    excess, judged = (loss - by_chance).clip(0) ** 0.5, guilds >= _LEAST_GUILDS
    if judged.sum() < 2:
        return table, []
    usual = np.quantile(excess[judged], 0.5, method="lower")
    poor = np.flatnonzero(judged & (excess >= max(_NOTABLE, _TIMES_USUAL * usual)) & (loss >= 2 * by_chance))
    if not len(poor):
        return table, []
    worst = poor[excess[poor].argmax()]
    own = np.flatnonzero(period == seen[worst])
    examples = model.guilds["guild"].take(guild[own[np.argsort(-missed[own])[:3]]]).to_pylist()
    return table, [
        f"The archetypes fit {listed(names[poor].tolist(), 4)} badly, with an error of up to {loss[worst] ** 0.5:.0%}. "
        f"A kind of guild may have no archetype: look at {listed(examples)}, or raise --k."
    ]
