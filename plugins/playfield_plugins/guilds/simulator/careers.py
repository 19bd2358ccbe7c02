"""A world whose guilds follow the eight careers that Thurau and Bauckhage (2010) read in their archetypes.

No histogram is planted. A career sets when a guild lives and whom it recruits; its members then gain levels
until they meet the cap of the day.
"""

from typing import Any, NamedTuple

import numpy as np

from playfield_plugins.guilds.simulator import CareerParams
from playfield_plugins.guilds.simulator.world import CAP_RAISED, DAYS, World
from playfield_plugins.numerics.arrays import Floats

_FIRST, _SECOND = CAP_RAISED
_CAPS = np.array([60, 70, 80])
_ERAS = (-np.inf, _FIRST, _SECOND, np.inf)
_LEVELS_A_DAY = 0.35
_NEVER = (2 * DAYS, 2 * DAYS)


class Career(NamedTuple):
    """Pairs are ranges to draw from."""

    share: float
    founded: tuple[float, float]
    ended: tuple[float, float]
    """The day; or, if `by_age`, the days since the founding."""
    characters: int
    """How many belong to a typical guild in all its life."""
    stay: float
    """A member's mean days in the guild."""
    recruits: tuple[float, float]
    """Their level on joining, as a share of the cap."""
    activity: float = 1
    grows: bool = False
    by_age: bool = False


_AT_FIRST, _AT_SECOND = (_FIRST - 30, _FIRST), (_SECOND - 30, _SECOND)
CAREERS = {
    "seldom active": Career(0.58, (0, DAYS - 30), (20, 200), 6, 60, (0, 0.6), 0.5, by_age=True),
    "active throughout": Career(0.06, (0, 40), _NEVER, 900, 45, (0, 0.95), 1.3),
    "formed early and soon disbanded": Career(0.06, (0, 50), (60, 90), 250, 60, (0, 0.1), 4, by_age=True),
    "grew until the first expansion": Career(0.06, (0, 50), _AT_FIRST, 110, 300, (0.4, 1), grows=True),
    "grew, then disbanded": Career(0.06, (150, 340), (300, 360), 400, 35, (0.4, 0.6), 2, grows=True, by_age=True),
    "active between the expansions": Career(0.06, (_FIRST, _FIRST + 40), _AT_SECOND, 50, 300, (0.8, 1)),
    "active until the second expansion": Career(0.06, (0, 50), _AT_SECOND, 150, 300, (0.4, 1)),
    "founded before the second expansion, then very active": Career(
        0.06, (_SECOND - 45, _SECOND - 15), _NEVER, 60, 300, (0.9, 1), 3
    ),
}


class CareerWorld(World):
    kinds = tuple(CAREERS)

    def __init__(self, params: CareerParams) -> None:
        super().__init__(params, params.guilds or max(params.observations // 1000, 1))
        random, count = self._random, len(self.names)
        self.kind = random.choice(len(CAREERS), count, p=[career.share for career in CAREERS.values()])
        own = _careers_of(self.kind)
        self.founded = random.uniform(*own.founded.T)
        self.ended = random.uniform(*own.ended.T) + self.founded * own.by_age
        self.members = 1 + random.poisson(own.characters * random.lognormal(0, 0.15, count))
        self._people(np.repeat(np.arange(count, dtype=np.int32), self.members), params.effort)

    def _people(self, guild: Any, effort: float) -> None:
        random, count, own = self._random, len(guild), _careers_of(self.kind[guild])
        founded, ended = self.founded[guild], np.minimum(self.ended[guild], DAYS)
        life, stay = ended - founded, own.stay * random.uniform(0.3, 1.7, count)
        # A steady guild starts with as many members as it keeps. A growing one recruits ever faster.
        is_founder = ~own.grows & (random.random(count) < own.stay / (own.stay + life))
        is_founder |= np.append(True, np.diff(guild) > 0)
        self._guild = guild
        self._joined = founded + life * random.random(count) ** np.where(own.grows, 0.4, 1) * ~is_founder
        self._left = np.minimum(self._joined + stay * np.where(is_founder, random.uniform(0.1, 1, count), 1), ended)
        unguilded = 0.1 * (self._left - self._joined) * random.random((2, count))
        self._first, self._last = self._joined - unguilded[0], self._left + unguilded[1]
        cap = _CAPS[np.searchsorted(CAP_RAISED + 10 / _LEVELS_A_DAY, self._first)]  # new levels take time to reach
        self._from_level = 1 + (cap - 1) * random.uniform(*own.recruits.T)
        self._pace = _LEVELS_A_DAY * random.lognormal(0, 0.3, count)
        self._rate = own.activity * random.uniform(0.5, 1.5, count) * np.where(self.region == 1, effort, 1)[guild]

    def _levels(self, people: Any, day: Floats) -> Any:
        level, first, pace = self._from_level[people], self._first[people], self._pace[people]
        for cap, start, end in zip(_CAPS, _ERAS, _ERAS[1:], strict=False):
            played = (np.minimum(day, end) - np.maximum(first, start)).clip(0)
            level = np.maximum(level, np.minimum(level + pace * played, cap))
        return level


def _careers_of(kind: Any) -> Any:
    """A Career whose fields are arrays, with an entry for each of `kind`."""
    fields: Any = (np.array(field)[kind] for field in zip(*CAREERS.values(), strict=True))
    return Career(*fields)
