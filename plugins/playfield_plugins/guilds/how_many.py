"""How many archetypes the data carries."""

from dataclasses import replace

import numpy as np

from playfield import Factorizer, Result, Study
from playfield_plugins.guilds.histograms.cells import as_sparse, scaled, unlogged
from playfield_plugins.guilds.histograms.members import Members
from playfield_plugins.numerics.arrays import Floats, as_shares, dense_rows, random_stream, relative_loss
from playfield_plugins.numerics.recurrence import largest_recurring_k, refit, steadied

GUILDS_FOR_EACH = 10  # archetype: enough
_FEWEST_FOR_EACH = 5  # the least worth trying
_LEAST_K = 2
_USUAL_K = 8  # the paper's
_LARGEST_K = 12
_MOST_GUILDS = 2000
_NEAR_CHANCE = 2  # times the loss that chance leaves
_GAIN_NEAR_CHANCE = 1.15  # times the factor by which one more archetype lowers that loss
_NEXT_TO_NOTHING = 1e-12  # in place of a share or a loss of 0, which would be divided by


def choose_k(study: Study, factorizer: Factorizer, auto: bool, resamples: int, seed: int) -> Result:
    """Unless `auto`, the usual k stands if there are guilds enough."""
    count = len(study.features.rows)
    if not auto and count >= GUILDS_FOR_EACH * _USUAL_K:
        return Result(values={"k": _USUAL_K})
    most = min(count // _FEWEST_FOR_EACH, _LARGEST_K if auto else _USUAL_K - 1)
    most = _enough(study, factorizer, max(most, _LEAST_K), seed)
    k, reason = _recurring(study, factorizer, most, resamples, seed)
    if auto:
        return Result(values={"k": k, "prominence": -1}, findings=[f"k = {k} was chosen, {reason}."])
    lowered = (
        f"{count} guilds are too few for the usual {_USUAL_K} archetypes, so k was lowered to {k}, {reason}. "
        f"--k {_USUAL_K} insists."
    )
    return Result(values={"k": k}, warnings=[lowered])


def _recurring(study: Study, factorizer: Factorizer, most: int, resamples: int, seed: int) -> tuple[int, str]:
    """k, and the reason for it."""
    if not resamples:
        return most, "without resampling"
    k = largest_recurring_k(study.features.matrix, factorizer, range(_LEAST_K, most + 1), resamples, seed)
    if k:
        return k, "the most that all recur in held-out guilds, and fit more than chance"
    return _LEAST_K, "the least, since at no k were all steady enough in held-out guilds"


def _enough(study: Study, factorizer: Factorizer, most: int, seed: int) -> int:
    """The least k that fits, and that one more improves, about as for guilds whose members are drawn from the fit.

    More would fit the luck of who joined, whose extremes recur too.
    """
    random = random_stream(seed, "enough archetypes")
    features = study.features
    scale = study.state.values["scale"]
    guilds = features.bulk["guilds"]
    some = np.sort(random.permutation(len(features.rows))[:_MOST_GUILDS])
    rows = dense_rows(features.matrix, some)
    sightings = guilds["observations"].filter(guilds["analysed"]).to_numpy()[some]
    characters = np.ceil(sightings / Members.stored_in(features).sightings_each).astype(np.int64)
    sightings_each = sightings / characters

    def drawn_from(fitted: Floats) -> Floats:
        level_shares = as_shares(unlogged(fitted, scale).clip(_NEXT_TO_NOTHING))
        members = random.multinomial(characters, level_shares)
        counts = np.rint(members * sightings_each[:, None]).astype(np.intp)
        return np.asarray(scaled(as_sparse(counts), scale).toarray())

    fitted, loss = _fitted(factorizer, rows, _LEAST_K)
    for k in range(_LEAST_K, most):
        drawn = drawn_from(fitted)
        _, by_chance = _fitted(factorizer, drawn, k)
        _, next_by_chance = _fitted(factorizer, drawn, k + 1)
        fitted, next_loss = _fitted(factorizer, rows, k + 1)
        fits_like_chance = loss <= _NEAR_CHANCE * by_chance
        gains_like_chance = loss / next_loss <= _GAIN_NEAR_CHANCE * by_chance / next_by_chance
        if fits_like_chance and gains_like_chance:
            return k
        loss = next_loss
    return most


def _fitted(factorizer: Factorizer, rows: Floats, k: int) -> tuple[Floats, float]:
    """The rows as k archetypes give them back, and the loss."""
    fit = refit(factorizer, rows, k)
    basis = steadied(np.asarray(fit.basis), np.asarray(fit.coefficients), rows).clip(0)
    coefficients = factorizer.apply(replace(fit, basis=basis), rows)
    loss = relative_loss(rows, coefficients, basis)
    return coefficients @ basis, max(loss, _NEXT_TO_NOTHING)
