"""The synthetic world: guilds of planted kinds, and characters who level up, join and leave. Times are in days."""

import logging
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import CENSUS
from playfield_plugins.guilds.simulator import CensusParams
from playfield_plugins.numerics.arrays import Floats, random_stream

START, END = np.datetime64("2005-02-11"), np.datetime64("2009-02-10")
DAYS = int((END - START).astype(int))
_CAP_RAISED = (np.array(["2007-01-16", "2008-11-13"], "datetime64[D]") - START).astype(float)  # to 70, then 80

KINDS = ("starter", "levelling", "advanced", "endgame")
_LEVELS = np.array([[1, 19], [20, 39], [40, 59], [60, 80]])  # what each kind's members mostly go through
_MEAN_LIFE = np.array([90, 180, 260, 520])
_SHARES_AT_START, _SHARES_AT_END = np.array([0.45, 0.25, 0.2, 0.1]), np.array([0.15, 0.25, 0.2, 0.4])
_STRAYS = 0.12  # members who are at home in another kind of guild
_REGIONS, _FACTIONS = ("EU", "US"), ("Alliance", "Horde")
_CLASSES = ("Druid", "Hunter", "Mage", "Paladin", "Priest", "Rogue", "Shaman", "Warlock", "Warrior")
_RACES = ("Human", "Dwarf", "Gnome", "Night Elf", "Orc", "Tauren", "Troll", "Undead")
_ROWS_AT_A_TIME, _SEASONS = 1 << 20, 16


class World:
    def __init__(self, params: CensusParams) -> None:
        self._random = random = random_stream(params.seed, "synthetic census")
        count = params.guilds or max(params.observations // 200, 1)
        self._realms = params.realms
        self.region, self.faction = random.integers(2, size=(2, count))
        self.realm = self.region * params.realms + random.integers(params.realms, size=count)
        self.founded = (DAYS - 1) * random.random(count) ** 0.8
        shares = _SHARES_AT_START + np.outer(self.founded / DAYS, _SHARES_AT_END - _SHARES_AT_START)
        self.kind = (random.random((count, 1)) > shares.cumsum(axis=1)[:, :-1]).sum(axis=1)
        self.kind[(self.region == 1) & (random.random(count) < params.difference)] = KINDS.index("endgame")
        self.ended = self.founded + 7 + random.exponential(_MEAN_LIFE[self.kind])
        self.names = _numbered("Synthetic guild ", np.arange(count))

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

    def truth(self) -> pa.Table:
        return pa.table(
            {
                "region": pa.array(_REGIONS).take(self.region),
                "realm": self._realm_names().take(self.realm),
                "guild": self.names,
                "kind": pa.array(KINDS).take(self.kind),
                "founded": _moments(self.founded),
                "disbanded": pc.if_else(self.ended < DAYS, _moments(self.ended), None),
                "characters": self.members,
            }
        )

    def observe(self, observations: int) -> Iterator[pa.Table]:
        """Season after season; within one, in no order, as when many realms are scanned at once."""
        bounds = np.linspace(0, DAYS, _SEASONS + 1).tolist()
        seasons = list(pairwise(bounds))
        exposure = np.array([self._exposure(*season).sum(dtype=np.float64) for season in seasons])
        for (start, end), rows in zip(
            seasons, self._random.multinomial(observations, exposure / exposure.sum()), strict=True
        ):
            logging.getLogger("playfield").info("Simulating %s", START + int(start))
            chances = self._exposure(start, end).astype(np.float64)
            people = np.repeat(np.arange(len(chances)), self._random.multinomial(rows, chances / (chances.sum() or 1)))
            self._random.shuffle(people)
            for first in range(0, rows, _ROWS_AT_A_TIME):
                yield self._sightings(people[first : first + _ROWS_AT_A_TIME], start, end)

    def _exposure(self, start: float, end: float) -> Any:
        return (np.minimum(self._last, end) - np.maximum(self._first, start)).clip(0) * self._rate

    def _sightings(self, people: Any, start: float, end: float) -> pa.Table:
        first, last, guild = self._first[people], self._last[people], self._guild[people]
        low, high = np.maximum(first, start), np.minimum(last, end)
        day = low + (high - low) * self._random.random(len(people))
        from_level = self._from_level[people]
        level = from_level + (self._to_level[people] - from_level) * (day - first) / (last - first)
        # When the cap rises, those at it need between one and three months for the ten new levels.
        pace = 10 / (30 + people % 61)
        cap = 60 + sum(((day - raised) * pace).clip(0, 10) for raised in _CAP_RAISED)
        is_member = (day >= self._joined[people]) & (day <= self._left[people])
        columns = {
            "time": _moments(day),
            "region": pa.array(_REGIONS).take(self.region[guild]),
            "realm": self._realm_names().take(self.realm[guild]),
            "faction": pa.array(_FACTIONS).take(self.faction[guild]),
            "character": pa.array(people).cast(pa.string()),
            "level": np.minimum(level, cap).astype(np.int32),
            "class": pa.array(_CLASSES).take(people % len(_CLASSES)),
            "race": pa.array(_RACES).take(4 * self.faction[guild] + people % 4),
            "guild": self.names.take(pa.array(guild, mask=~is_member)),
            "observed_as": pa.repeat("synthetic", len(people)),
        }
        return pa.table(columns, schema=CENSUS)

    def _realm_names(self) -> pa.Array:
        return _numbered("Realm ", np.arange(2 * self._realms) + 1)


def _numbered(prefix: str, numbers: Any) -> pa.Array:
    return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "")


def _moments(days: Floats) -> pa.Array:
    return pa.array(START.astype("datetime64[ms]") + (days * 86_400).astype(np.int64) * 1000)
