"""Who held each client slot when. A slot is not a person: it can be emptied and filled again."""

from bisect import bisect
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from playfield_plugins.formats.people import Stay, distinct_names
from playfield_plugins.formats.quake3.configstrings import Change, info, without_colours

_TEAMS = {"0": "free", "1": "red", "2": "blue"}


class Roster:
    """`histories` holds the changes of each client's player string."""

    def __init__(self, histories: Sequence[Sequence[Change]], snapshots: int, long_marks: bool) -> None:
        self._stride = snapshots + 1
        stays: list[Stay] = []
        starts, stay_numbers, teams = [], [], []
        for slot, changes in enumerate(histories):
            history = [Change(0, slot, ""), *changes]
            ends = [*(change.snapshot for change in history[1:]), snapshots]
            for previous, change, end in zip([None, *history], history, ends, strict=False):
                # An emptied slot stays with its last holder, whose obituary comes as they leave.
                if previous is None or (change.value and not previous.value):
                    stays.append(Stay(f"client {slot}", change.snapshot))
                fields = info(change.value)
                if change.value:
                    stays[-1].end = end
                    stays[-1].names[without_colours(fields.get("n", ""), long_marks)] += end - change.snapshot
                starts.append(slot * self._stride + change.snapshot)
                stay_numbers.append(len(stays) - 1)
                teams.append(_TEAMS.get(fields.get("t", "")))
        self._starts: list[int] = starts
        self._ever_held = [client for client, changes in enumerate(histories) if changes]
        self.slots = max(self._ever_held, default=-1) + 1
        self.stays = np.array(stay_numbers)
        names = distinct_names(stays)
        self.names: list[str] = [names[number] for number in stay_numbers]
        self.teams: list[str | None] = teams

    @property
    def beginnings(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The client and the first snapshot of each entry."""
        return np.divmod(self._starts, self._stride)

    def entries(self, clients: NDArray[np.integer[Any]], snapshots: NDArray[np.integer[Any]]) -> NDArray[np.intp]:
        """For each client at each snapshot, an index into `stays`, `names` and `teams`."""
        return np.searchsorted(self._starts, clients.astype(np.int64) * self._stride + snapshots, "right") - 1

    def entry(self, client: int, snapshot: int) -> int:
        return bisect(self._starts, client * self._stride + snapshot) - 1

    def playing(self, snapshot: int) -> dict[int, int]:
        """The entry of each client who is on a team, if only the free one."""
        entries = {client: self.entry(client, snapshot) for client in self._ever_held}
        return {client: entry for client, entry in entries.items() if self.teams[entry]}
