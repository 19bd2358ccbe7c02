"""Who led when, in the recordings whose scores can be relied on."""

from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import cast

import numpy as np

from playfield_plugins.movement.play.play import NO_TEAM, Play, team_name
from playfield_plugins.numerics.arrays import Floats
from playfield_plugins.numerics.rows import Row


@dataclass(frozen=True)
class Standings:
    sides: list[str]
    events: list[Row]
    scores: Floats
    """A column for each side; a row for the start, and one after each event."""

    def margins(self, side: str, times: Floats) -> Floats:
        """How far the side was ahead of its best rival."""
        own = self.sides.index(side)
        margin = self.scores[:, own] - np.delete(self.scores, own, axis=1).max(axis=1)
        return np.asarray(margin[np.searchsorted([event["time"] for event in self.events], times, "right")])


def standings(play: Play) -> dict[str, Standings]:
    """By recording. Some games tell only the leaders' scores, which shows as scores that jump or have no owner."""
    found = {}
    for recording, own in groupby(play.scores, itemgetter("recording")):
        events = list(own)
        owners = list(map(_owner, events))
        if None in owners or any(event["value"] is None for event in events):
            continue
        samples = play.samples_of(recording)
        present = (play.contender(samples.start + first) for first in np.flatnonzero(play.starts[samples]))
        sides = sorted({*filter(None, owners), *present})
        scores = np.zeros((len(events) + 1, len(sides)))
        for row, (event, owner) in enumerate(zip(events, owners, strict=True), 1):
            scores[row:, sides.index(str(owner))] = event["value"]
        is_later = np.array([event["time"] > events[0]["time"] for event in events])
        jumps = np.abs(np.diff(scores, axis=0))[is_later].max(initial=0) > 1
        if len(sides) == 2 or (len(sides) > 2 and not jumps):
            found[recording] = Standings(sides, events, scores)
    return found


def _owner(score: Row) -> str | None:
    if score["team"] in (None, NO_TEAM):
        return cast(str | None, score["player"])
    return str(score["squad"] or team_name(score["team"]))
