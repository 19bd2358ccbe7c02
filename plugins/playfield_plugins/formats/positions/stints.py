"""Who played when in each playtest, to which events are matched."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from playfield_plugins.formats.positions.labels import labels_of
from playfield_plugins.formats.positions.log import Log
from playfield_plugins.formats.positions.paths import groups
from playfield_plugins.numerics.arrays import Flags, Indexes

KEYS = ("recording", "player", "map")
_SLACK_SECONDS = 10
Key = tuple[str | None, ...]
"""The cells of KEYS as a file has them."""


class Stint(NamedTuple):
    """One player's time on one map in one playtest."""

    key: Key
    names: tuple[str, ...]
    """What the tracks have for KEYS."""
    start: float
    end: float


def keys_in(rows: pa.Table) -> tuple[list[Key], Indexes, Indexes]:
    """The different keys, the first row of each, and which one each row has."""
    group = groups(rows, KEYS)
    firsts = np.unique(group, return_index=True)[1]
    some = rows.select([name for name in (*KEYS, "time") if name in rows.column_names]).take(firsts).to_pylist()
    return [tuple(map(row.get, KEYS)) for row in some], firsts, group


def lacks_a_key(rows: pa.Table) -> Flags:
    empty = [np.asarray(rows[name].is_null()) for name in KEYS if name in rows.column_names]
    return np.asarray(np.any([np.zeros(len(rows), bool), *empty], axis=0))


def stints_in(log: Log, samples: pa.Table) -> list[Stint]:
    """Time must be in seconds."""
    keys, firsts, group = keys_in(samples)
    spans = pa.table({"group": group, "time": samples["time"]}).group_by("group")
    spans = spans.aggregate([("time", "min"), ("time", "max")]).sort_by("group")
    names = names_in(log, samples.take(firsts))
    return list(map(Stint, keys, names, spans["time_min"].to_pylist(), spans["time_max"].to_pylist()))


def names_in(log: Log, rows: pa.Table) -> list[tuple[str, ...]]:
    """What the tracks have for KEYS in each row."""
    labels = labels_of(log, rows)
    columns = ([labels[key]] * len(rows) if isinstance(labels[key], str) else labels[key].to_pylist() for key in KEYS)
    return list(zip(*columns, strict=True))


def merged(stints: Iterable[Stint]) -> list[Stint]:
    whole: dict[Key, Stint] = {}
    for stint in stints:
        other = whole.get(stint.key, stint)
        whole[stint.key] = stint._replace(start=min(stint.start, other.start), end=max(stint.end, other.end))
    return list(whole.values())


class Index:
    """Finds the stints that agree with a key wherever both say something."""

    def __init__(self, stints: Sequence[Stint]) -> None:
        self.stints = stints
        self._with: list[dict[str | None, set[int]]] = [defaultdict(set) for _ in KEYS]
        for number, stint in enumerate(stints):
            for cell, numbers in zip(stint.key, self._with, strict=True):
                numbers[cell].add(number)

    def fitting(self, key: Key) -> list[int]:
        """Failing the player's own, all those of the playtest: a bot or a door has events but no track."""
        return self._agreeing(key) or self._agreeing((key[0], None, key[2]))

    def _agreeing(self, key: Key) -> list[int]:
        said = [(numbers[cell], numbers[None]) for cell, numbers in zip(key, self._with, strict=True) if cell]
        if not said:
            return list(range(len(self.stints)))
        fewest = set.union(*min(said, key=lambda sets: sum(map(len, sets))))
        return sorted(n for n in fewest if all(n in equal or n in silent for equal, silent in said))


def matched(events: pa.Table, index: Index) -> tuple[list[list[str | None]], int]:
    """For each of KEYS, what the tracks call each event's; None where they do not settle it.

    Also how many events come well before or after all the stints that they fit.
    """
    astray = 0
    keys, _, group = keys_in(events)
    time, found = events["time"].to_numpy(), np.full((len(KEYS), len(events)), None, object)
    for key, rows in zip(keys, np.split(np.argsort(group), np.cumsum(np.bincount(group))[:-1]), strict=True):
        stints = [index.stints[number] for number in index.fitting(key)]
        starts, ends = np.array([(stint.start, stint.end) for stint in stints]).reshape(-1, 2).T
        if stints:
            astray += int(
                np.sum((time[rows] < starts.min() - _SLACK_SECONDS) | (time[rows] > ends.max() + _SLACK_SECONDS))
            )
        for column in range(len(KEYS)):
            names = [stint.names[column] for stint in stints]
            if len(set(names)) == 1:
                found[column, rows] = names[0]
            elif names:
                for row in rows:
                    away = np.maximum(starts - time[row], time[row] - ends).clip(0)
                    then = {names[n] for n in np.flatnonzero(away <= min(away.min(), _SLACK_SECONDS))}
                    found[column, row] = then.pop() if len(then) == 1 else None
        if key[1] and any(stint.key[1] for stint in stints):
            found[1, rows] = key[1]
    return found.tolist(), astray
