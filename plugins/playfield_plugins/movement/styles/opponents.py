"""Which of two players' recordings can be set against each other, given whom they met."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from playfield_plugins.movement.styles.profiles import Profile
from playfield_plugins.numerics.arrays import Indexes

_LEAST_TO_PAIR = 3  # common opponents; with fewer, pairing by them would leave too little to test


@dataclass(frozen=True)
class Matched:
    """Two profiles in which each common opponent weighs the same, and the unit that each of their blocks is in."""

    profiles: tuple[Profile, Profile]
    units: tuple[Indexes, Indexes]
    common: int
    """How many opponents both met. The others in one recording count as one opponent."""
    others: int
    """How many only one of them met."""


def matched(first: Profile, second: Profile) -> Matched:
    """A unit is a recording, or all those against one opponent, since they repeat what that opponent does."""
    together = first.opponents.keys() & second.opponents.keys()
    met = [
        {recording: them for recording, them in profile.opponents.items() if them and recording not in together}
        for profile in (first, second)
    ]
    faced = [set(own.values()) for own in met]
    common, others = faced[0] & faced[1], faced[0] ^ faced[1]
    pooled = others | common if len(common) >= _LEAST_TO_PAIR else others
    numbers: dict[Hashable, int] = {}

    def units(profile: Profile, own: dict[int, frozenset[str]]) -> Indexes:
        keys = [own[one] if own.get(one) in pooled else one for one in profile.recording.tolist()]
        return np.array([numbers.setdefault(key, len(numbers)) for key in keys])

    blocks = [first.blocks.copy(), second.blocks.copy()]
    for opponent in common:
        against = [
            np.isin(profile.recording, [recording for recording, them in own.items() if them == opponent])
            for profile, own in zip((first, second), met, strict=True)
        ]
        ticks = [own[rows, : first.k].sum() for own, rows in zip(blocks, against, strict=True)]
        for own, rows, total in zip(blocks, against, ticks, strict=True):
            own[rows] *= min(ticks) / total
    profiles = replace(first, blocks=blocks[0]), replace(second, blocks=blocks[1])
    return Matched(profiles, (units(first, met[0]), units(second, met[1])), len(common), len(others))
