"""A world whose guilds each keep to one band of levels."""

from typing import Any

import numpy as np

from playfield_plugins.guilds.simulator import CensusParams
from playfield_plugins.guilds.simulator.world import CAP_RAISED, DAYS, World
from playfield_plugins.numerics.arrays import Floats

KINDS = ("starter", "levelling", "advanced", "endgame")
_LEVELS = np.array([[1, 19], [20, 39], [40, 59], [60, 80]])  # what each kind's members mostly go through
_MEAN_LIFE = np.array([90, 180, 260, 520])
_SHARES_AT_START, _SHARES_AT_END = np.array([0.45, 0.25, 0.2, 0.1]), np.array([0.15, 0.25, 0.2, 0.4])
_STRAYS = 0.12  # members who are at home in another kind of guild


class BandWorld(World):
    kinds = KINDS

    def __init__(self, params: CensusParams) -> None:
        super().__init__(params, params.guilds or max(params.observations // 200, 1))
        random, count = self._random, len(self.names)
        self.founded = (DAYS - 1) * random.random(count) ** 0.8
        shares = _SHARES_AT_START + np.outer(self.founded / DAYS, _SHARES_AT_END - _SHARES_AT_START)
        self.kind = (random.random((count, 1)) > shares.cumsum(axis=1)[:, :-1]).sum(axis=1)
        self.kind[(self.region == 1) & (random.random(count) < params.difference)] = KINDS.index("endgame")
        self.ended = self.founded + 7 + random.exponential(_MEAN_LIFE[self.kind])

        sizes, people = random.lognormal(0, 1.1, count), max(params.characters or 13 * count, count)
        self.members = 1 + random.multinomial(people - count, sizes / sizes.sum())
        self._people(np.repeat(np.arange(count, dtype=np.int32), self.members), params.effort)

    def _people(self, guild: Any, effort: float) -> None:
        def uniform() -> Any:
            return self._random.random(len(guild), np.float32)

        founded, ended = self.founded[guild].astype(np.float32), self.ended[guild].astype(np.float32)
        is_founder = np.append(True, np.diff(guild) > 0) | (uniform() < 0.3)
        self._guild = guild
        self._joined = founded + (ended - founded) * uniform() * 0.9 * ~is_founder
        self._left = np.minimum(self._joined + (ended - founded) * (0.2 + 2 * uniform()), ended)
        stay = self._left - self._joined
        self._first, self._last = self._joined - 0.25 * stay * uniform(), self._left + 0.25 * stay * uniform()
        kind = np.where(uniform() < _STRAYS, (uniform() * len(KINDS)).astype(np.int8), self.kind[guild].astype(np.int8))
        low, high = (_LEVELS[:, end].astype(np.float32)[kind] for end in (0, 1))
        self._from_level = np.where(kind == 3, 80, low + (high - low) * uniform() * 0.6).astype(np.float32)
        self._to_level = np.maximum(self._from_level + (high + 1 - self._from_level) * uniform(), self._from_level)
        # Members of a short-lived guild are seen about as often in all as those of a lasting one.
        self._rate = (0.3 + uniform()) / np.sqrt(stay) * np.where(self.region == 1, effort, 1).astype(np.float32)[guild]

    def _levels(self, people: Any, day: Floats) -> Any:
        first, last = self._first[people], self._last[people]
        from_level = self._from_level[people]
        level = from_level + (self._to_level[people] - from_level) * (day - first) / (last - first)
        # When the cap rises, those at it need between one and three months for the ten new levels.
        pace = 10 / (30 + people % 61)
        cap = 60 + sum(((day - raised) * pace).clip(0, 10) for raised in CAP_RAISED)
        return np.minimum(level, cap)
