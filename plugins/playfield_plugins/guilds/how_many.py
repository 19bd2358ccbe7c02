"""How many archetypes the data carries."""

from dataclasses import replace

import numpy as np

from playfield import Factorizer, Result, Study
from playfield_plugins.guilds.histograms.cells import as_sparse, scaled
from playfield_plugins.guilds.histograms.members import Members
from playfield_plugins.numerics.arrays import Floats, random_stream, relative_loss
from playfield_plugins.numerics.recurrence import largest_recurring_k, refit, steadied

GUILDS_FOR_EACH, _FEWEST_FOR_EACH = 10, 5  # archetype: enough, and the least worth trying
_USUAL_K, _LARGEST_K = 8, 12
_MOST_GUILDS = 2000
_NEAR_CHANCE = 2  # times the loss that chance leaves
_GAIN_NEAR_CHANCE = 1.15  # times the factor by which one more archetype lowers that loss


def choose_k(study: Study, factorizer: Factorizer, auto: bool, resamples: int, seed: int) -> Result:
    """Unless `auto`, the usual k stands if there are guilds enough."""
    count = len(study.features.rows)
    if not auto and count >= GUILDS_FOR_EACH * _USUAL_K:
        return Result(values={"k": _USUAL_K})
    most = max(min(count // _FEWEST_FOR_EACH, _LARGEST_K if auto else _USUAL_K - 1), 2)
    most = _enough(study, factorizer, most, seed)
    if not resamples:
        k, reason = most, "without resampling"
    elif found := largest_recurring_k(study.features.matrix, factorizer, range(2, most + 1), resamples, seed):
        k, reason = found, "the most that all come back when the guilds are resampled, and fit more than chance"
    else:
        k, reason = 2, "the least, since at no k did all come back when the guilds were resampled"
    if auto:
        return Result(values={"k": k, "prominence": -1}, findings=[f"k = {k} was chosen, {reason}."])
    lowered = (
        f"{count} guilds are too few for the usual {_USUAL_K} archetypes, so k was lowered to {k}, {reason}. "
        f"--k {_USUAL_K} insists."
    )
    return Result(values={"k": k}, warnings=[lowered])


def _enough(study: Study, factorizer: Factorizer, most: int, seed: int) -> int:
    """The least k that fits, and that one more improves, about as for guilds whose members are drawn from the fit.

    More would fit the luck of who joined, whose extremes recur too.
    """
    random, features, scale = random_stream(seed, "enough archetypes"), study.features, study.state.values["scale"]
    some, guilds = np.sort(random.permutation(len(features.rows))[:_MOST_GUILDS]), features.bulk["guilds"]
    rows = np.asarray(features.matrix[some], np.float64)
    sightings = guilds["observations"].filter(guilds["analysed"]).to_numpy()[some]
    characters = np.ceil(sightings / Members.stored_in(features).sightings_each).astype(np.int64)

    def drawn_from(fitted: Floats) -> Floats:
        levels = (np.expm1(fitted) if scale == "log" else fitted).clip(1e-12)
        members = random.multinomial(characters, levels / levels.sum(axis=1, keepdims=True))
        counts = np.rint(members * (sightings / characters)[:, None]).astype(np.intp)
        return np.asarray(scaled(as_sparse(counts), scale).toarray())

    fitted, loss = _fitted(factorizer, rows, 2)
    for k in range(2, most):
        drawn = drawn_from(fitted)
        by_chance, next_by_chance = (_fitted(factorizer, drawn, size)[1] for size in (k, k + 1))
        fitted, next_loss = _fitted(factorizer, rows, k + 1)
        if loss <= _NEAR_CHANCE * by_chance and loss / next_loss <= _GAIN_NEAR_CHANCE * by_chance / next_by_chance:
            return k
        loss = next_loss
    return most


def _fitted(factorizer: Factorizer, rows: Floats, k: int) -> tuple[Floats, float]:
    """The rows as k archetypes give them back, and the loss."""
    fit = refit(factorizer, rows, k)
    basis = steadied(np.asarray(fit.basis), np.asarray(fit.coefficients), rows).clip(0)
    mix = factorizer.apply(replace(fit, basis=basis), rows)
    return mix @ basis, max(relative_loss(rows, mix, basis), 1e-12)
