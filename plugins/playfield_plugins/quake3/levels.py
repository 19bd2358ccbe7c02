"""A demo's levels: what lies between one gamestate and the next, with what its configstrings say."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from playfield_plugins.quake3 import configstrings, wire
from playfield_plugins.quake3.configstrings import Change, info
from playfield_plugins.quake3.decoder import Demo, Records
from playfield_plugins.quake3.protocols import Protocol
from playfield_plugins.quake3.roster import Roster

_SERVER_INFO, _WARMUP, _CPMA_GAME_INFO, _OSP_SHIFT = 0, 5, 672, 872


@dataclass(frozen=True)
class Level:
    """Snapshots are numbered from the level's first."""

    protocol: Protocol
    players: Records
    entities: Records
    changes: list[Change]

    @cached_property
    def server(self) -> dict[str, str]:
        return info(next((change.value for change in self.changes if change.slot == _SERVER_INFO), ""))

    @property
    def map(self) -> str:
        return self.server.get("mapname", "").lower() or "unknown"

    @property
    def mod(self) -> str:
        return self.server.get("gamename", "")

    @cached_property
    def is_osp(self) -> bool:
        # Some versions give the mod's name only in `gameversion`.
        return "osp" in f"{self.mod} {self.server.get('gameversion', '')}".lower()

    @cached_property
    def roster(self) -> Roster:
        first = self.protocol.first_player_string
        changes = [c._replace(slot=c.slot - first) for c in self.changes if 0 <= c.slot - first < wire.CLIENTS]
        return Roster(changes, len(self.players), long_marks=self.is_osp or self.mod.lower() == "cpma")

    @cached_property
    def warmup(self) -> NDArray[np.bool_]:
        """For each snapshot, whether a match or round is yet to start."""
        if self.mod.lower() == "cpma":
            return self._while(_CPMA_GAME_INFO, lambda value: info(value).get("tw", "0") != "0")
        if self.protocol.game == "Quake Live":
            return self._while(_WARMUP, lambda value: info(value).get("time", "0") != "0")
        return self._while(_WARMUP, lambda value: value not in ("", "0"))

    @cached_property
    def shifted(self) -> NDArray[np.bool_]:
        """For each snapshot, whether OSP has displaced the other players."""
        return self._while(_OSP_SHIFT, lambda value: self.is_osp and value == "1")

    def _while(self, slot: int, holds: Callable[[str], bool]) -> NDArray[np.bool_]:
        history = [change for change in self.changes if change.slot == slot]
        bounds = [0, *(change.snapshot for change in history), len(self.players)]
        return np.repeat([False, *(holds(change.value) for change in history)], np.diff(bounds))


def levels(demo: Demo) -> Iterator[Level]:
    starts = [index for index, text in enumerate(demo.texts) if text.kind == wire.GAMESTATE]
    entity_snapshots = np.ascontiguousarray(demo.entities["snapshot"])
    for start, end in pairwise([*starts, len(demo.texts)]):
        first = demo.texts[start].snapshot
        last = demo.texts[end].snapshot if end < len(demo.texts) else len(demo.players)
        entities = demo.entities[slice(*np.searchsorted(entity_snapshots, [first, last]))]
        if first:
            entities = entities.copy()
            entities["snapshot"] -= first
        changes = configstrings.changes(demo.texts[start:end], demo.protocol.encoding)
        yield Level(
            demo.protocol,
            demo.players[first:last],
            entities,
            [change._replace(snapshot=change.snapshot - first) for change in changes],
        )
