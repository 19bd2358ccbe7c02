"""Whether two profiles are further apart than one player's play is from itself.

The squared distance between them is set against its cluster-robust variance, as an F ratio whose degrees of freedom
follow Huynh and Feldt. A cluster is a whole match or an opponent if there are enough, and else a stretch of time. What
the two did in one cluster counts together, so whatever a match, an opponent or a moment did to both of them cancels.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import fdtrc, fdtri

from playfield_plugins.movement.styles.opponents import Matched, matched
from playfield_plugins.movement.styles.profiles import Profile
from playfield_plugins.numerics.arrays import Floats, Indexes

_DRIFT = 0.05
"""The squared distance by which one player's match strays from their habit, beyond what its stretches show."""
_LEAST_FREEDOM = 1.5
_WEIGHT_OF_MOVES = 0.7
_FEWEST_MOVES = 0.08  # a second; or the few moves of players who stand still would outweigh all else


@dataclass(frozen=True)
class Verdict:
    unit: Literal["match", "stretch"]
    units: tuple[int, int]
    shared: int
    """The units in which both play."""
    common_opponents: int
    other_opponents: int
    """Those that only one of the two met."""
    apart: float
    noise: float
    """What `apart` would be on average for one player. More units lessen it."""
    drift: float
    """What may be added to the noise because there are too few matches to measure it. More stretches do not help."""
    dimensions: float
    freedom: float

    @property
    def is_tested(self) -> bool:
        return self.freedom >= _LEAST_FREEDOM

    @property
    def ratio(self) -> float:
        return self.apart / max(self.noise + self.drift, 1e-9)

    @property
    def p_value(self) -> float:
        return float(fdtrc(self.dimensions, self.dimensions * self.freedom, self.ratio)) if self.is_tested else 1.0

    def times_the_play(self, level: float) -> float:
        """How many times as many units would show a difference of this size; infinite if no number would."""
        for times in 1.25 ** np.arange(1, 15):
            needed = fdtri(self.dimensions, self.dimensions * self.freedom * times, 1 - level)
            if self.apart >= needed * (self.noise / times + self.drift) > 0:
                return float(times)
        return math.inf


def verdict(first: Profile, second: Profile) -> Verdict:
    both = matched(first, second)
    by_match = _weigh(both, "match")
    return by_match if by_match.is_tested else _weigh(both, "stretch")


def _weigh(both: Matched, unit: Literal["match", "stretch"]) -> Verdict:
    scale = _scale(*both.profiles)
    matches = [_Sample.of(profile, units, scale) for profile, units in zip(both.profiles, both.units, strict=True)]
    one, other = matches if unit == "match" else (_Sample.of(own, own.stretch, scale) for own in both.profiles)
    clusters = np.union1d(one.clusters, other.clusters)
    errors = np.zeros((len(clusters), len(one.mean)))
    errors[np.searchsorted(clusters, one.clusters)] += one.errors
    errors[np.searchsorted(clusters, other.clusters)] -= other.errors
    gram = errors @ errors.T if len(errors) < errors.shape[1] else errors.T @ errors
    noise, shared = float(np.trace(gram)), len(one.clusters) + len(other.clusters) - len(clusters)
    drift = 0.0
    if unit == "stretch":
        strays = max(_DRIFT, *(sample.variance * sample.size for sample in matches if len(sample.clusters) > 1), 0)
        drift = sum(strays / sample.size for sample in matches)
    if not shared:  # a few units may look alike by luck, so they are taken to vary at least as all do
        pooled = sum(s.variance * s.size * (s.size - 1) for s in (one, other)) / max(one.size + other.size - 2, 1e-9)
        noise = max(noise, pooled * (1 / one.size + 1 / other.size))
    freedom = _freedom(one.size, other.size, shared)
    return Verdict(
        unit=unit,
        units=(len(one.clusters), len(other.clusters)),
        shared=shared,
        common_opponents=both.common,
        other_opponents=both.others,
        apart=float(np.sum((one.mean - other.mean) ** 2)),
        noise=noise,
        drift=drift,
        dimensions=_dimensions(gram, freedom),
        freedom=freedom,
    )


def _scale(first: Profile, second: Profile) -> Floats:
    """Weights that free time shares and rates of moves of their units, without letting the rare ones drown the rest."""
    k = first.k
    usual = np.mean([profile.blocks.sum(axis=0) / profile.blocks[:, :k].sum() for profile in (first, second)], axis=0)
    of_moves = _WEIGHT_OF_MOVES * math.sqrt(k) / max(usual[k:].sum(), _FEWEST_MOVES)
    return np.append(np.sqrt(2 / (usual[:k] + 1 / k)), np.full(k * k, of_moves))


@dataclass(frozen=True)
class _Sample:
    clusters: Indexes
    mean: Floats
    errors: Floats
    """What each cluster adds to the error of the mean, allowing for its own pull on that mean."""
    size: float
    """The number of equally long clusters that these are worth."""

    @classmethod
    def of(cls, profile: Profile, cluster: Indexes, scale: Floats) -> "_Sample":
        clusters, index = np.unique(cluster, return_inverse=True)
        totals = np.zeros((len(clusters), len(scale)))
        np.add.at(totals, index, profile.blocks / profile.blocks[:, : profile.k].sum())
        weights, mean = totals[:, : profile.k].sum(axis=1, keepdims=True), totals.sum(axis=0)
        errors = (totals - weights * mean) / np.sqrt((1 - weights).clip(1e-9))
        return cls(clusters, mean * scale, errors * scale, float(1 / np.sum(weights**2)))

    @property
    def variance(self) -> float:
        return float(np.sum(self.errors**2))


def _freedom(first: float, second: float, shared: int) -> float:
    """Satterthwaite's degrees of freedom for clusters that vary alike; those that both share count once."""
    if min(first, second) < 1.001:
        return 0.0
    apart = (1 / first + 1 / second) ** 2 / sum(1 / (size**2 * (size - 1)) for size in (first, second))
    return min(apart, first + second - min(shared, first, second) - 1)


def _dimensions(gram: Floats, freedom: float) -> float:
    """In how many independent ways play varies. Few clusters show too few, which is corrected up to twofold."""
    seen = float(np.trace(gram) ** 2 / np.sum(gram**2)) if gram.any() else 1.0
    return float(np.clip(((freedom + 1) * seen - 2) / max(freedom - seen, 1e-9), seen, 2 * seen))
