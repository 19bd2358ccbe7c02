"""Tests that resample whole units, guilds or realms, since one unit's sightings are not independent."""

from typing import NamedTuple

import numpy as np

from playfield_plugins.numerics.arrays import Floats, Indexes

LEVEL = 0.01  # of every test: well under one in twenty, since some are only approximate
_DRAWS = 1999
_MOST_UNITS = 2000  # more are pooled at random into blocks, which changes nothing but the time taken


class Difference(NamedTuple):
    first: Floats
    second: Floats
    low: Floats
    high: Floats
    """95% intervals for second less first, which hold for all archetypes at once."""
    distance: float
    """Total variation: the share of one group that would have to change kind to match the other."""
    distance_low: float
    distance_high: float
    p_value: float


def difference(mixes: list[Floats], units: list[Indexes], random: np.random.Generator) -> Difference:
    """`units` gives each guild's unit, for each of the two groups."""
    block = -(-sum(len(np.unique(own)) for own in units) // _MOST_UNITS)
    first, second = (_unit_sums(mix, own, block, random) for mix, own in zip(mixes, units, strict=True))
    observed = _mean(second.sum(axis=0)) - _mean(first.sum(axis=0))

    def resampled(sums: Floats) -> Floats:
        draws = random.multinomial(len(sums), np.full(len(sums), 1 / len(sums)), _DRAWS)
        spread = _mean(draws @ sums) - _mean(sums.sum(axis=0))
        return np.asarray(spread * np.sqrt(len(sums) / max(len(sums) - 1, 1)))

    noise = resampled(second) - resampled(first)
    errors = noise.std(axis=0).clip(1e-12)
    margin = np.quantile(np.abs(noise / errors).max(axis=1), 0.95) * errors
    distance, slack = np.abs(observed).sum() / 2, np.quantile(np.abs(noise).sum(axis=1) / 2, 0.95)

    both = np.vstack([first, second])
    in_first = random.permuted(np.tile(np.arange(len(both)) < len(first), (_DRAWS, 1)), axis=1).astype(float)
    by_chance = _mean((1 - in_first) @ both) - _mean(in_first @ both)
    scale = by_chance.std(axis=0).clip(1e-12)
    as_large = np.abs(by_chance / scale).max(axis=1) >= np.abs(observed / scale).max() - 1e-9
    return Difference(
        _mean(first.sum(axis=0)),
        _mean(second.sum(axis=0)),
        observed - margin,
        observed + margin,
        float(distance),
        max(distance - slack, 0.0),
        min(distance + slack, 1.0),
        (as_large.sum() + 1) / (_DRAWS + 1),
    )


def sign_flips(parts: Floats, random: np.random.Generator) -> Floats:
    """For each column, the p that its sum is chance if each row could as well be negated. They hold all at once."""
    blocks = np.zeros((min(len(parts), _MOST_UNITS // 4) or 1, parts.shape[1]))
    np.add.at(blocks, random.permutation(len(parts)) % len(blocks), parts)
    blocks /= np.linalg.norm(blocks, axis=0).clip(1e-9)
    by_chance = np.abs(random.choice([-1.0, 1.0], (_DRAWS, len(blocks))) @ blocks).max(axis=1)
    return np.asarray(((by_chance[:, None] >= np.abs(blocks.sum(axis=0)) - 1e-9).sum(axis=0) + 1) / (_DRAWS + 1))


def _unit_sums(mix: Floats, units: Indexes, block: int, random: np.random.Generator) -> Floats:
    found, unit = np.unique(units, return_inverse=True)
    unit = (random.permutation(len(found)) // block)[unit]
    return np.column_stack([np.bincount(unit, column) for column in mix.T])


def _mean(sums: Floats) -> Floats:
    """Coefficients sum to one, so the sums' total is the number of guilds."""
    return np.asarray(sums / sums.sum(axis=-1, keepdims=True))
