"""The usual ways through a level that has a start and a goal, and how their shares differ between groups."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from playfield import Finding, Result
from playfield.words import counted
from playfield_plugins.movement.tactics.play import REAL, TEXT, WHOLE, Play, table_of
from playfield_plugins.numerics.arrays import Floats, Indexes
from playfield_plugins.numerics.rows import Row

_LEAST_RUNS, _LEAST_SHARE, _MOST_WAYS = 8, 0.4, 12
_SHUFFLES, _LEVEL = 999, 0.02


@dataclass(frozen=True)
class _Run:
    way: tuple[str, ...]
    first: int
    seconds: float


def usual_ways(play: Play, seed: int) -> Result:
    runs = _runs(play)
    ends = Counter((run.way[0], run.way[-1]) for run in runs if len(run.way) > 1).most_common(1)
    if not ends or ends[0][1] < max(_LEAST_RUNS, _LEAST_SHARE * len(runs)):
        return Result()
    start, goal = ends[0][0]
    runs = [run for run in runs if (run.way[0], run.way[-1]) == (start, goal)]
    ways = Counter(run.way for run in runs).most_common(_MOST_WAYS)
    groups = sorted({play.group[run.first] for run in runs})
    rows = [
        _row(play, group, way, [run for run in runs if play.group[run.first] == group])
        for way, _ in ways
        for group in groups
    ]
    usual = (
        f"Of {counted(len(runs), 'run')} from {start} to {goal}, {ways[0][1] / len(runs):.0%} went "
        f"{' → '.join(ways[0][0])}."
    )
    differences = [_difference(play, runs, [way for way, _ in ways], rows, seed)] if len(groups) > 1 else []
    columns = {"group": TEXT, "sequence": TEXT, "count": WHOLE, "share": REAL, "seconds": REAL}
    return Result(
        tables={"ways": table_of(rows, **columns, recording=TEXT, time=REAL, clock=REAL)},
        findings=[usual, *differences],
    )


def _runs(play: Play) -> list[_Run]:
    """Each unbroken path, without the detours that came back to where they left it."""
    arrivals, path = play.arrivals
    runs = []
    for own in np.split(arrivals, np.flatnonzero(np.diff(path)) + 1) if len(path) else ():
        way: list[str] = []
        for area in (play.area[sample] for sample in own):
            way = way[: way.index(area) + 1] if area in way else [*way, area]
        runs.append(_Run(tuple(way), own[0], play.time[own[-1]] - play.time[own[0]]))
    return runs


def _row(play: Play, group: str, way: tuple[str, ...], runs: list[_Run]) -> Row:
    own = sorted((run for run in runs if run.way == way), key=lambda run: run.seconds)
    row = {"group": group or None, "sequence": " → ".join(way), "count": len(own), "share": len(own) / len(runs)}
    if not own:
        return row
    usual = own[(len(own) - 1) // 2]
    return row | play.when(usual.first) | {"seconds": usual.seconds}


def _difference(play: Play, runs: list[_Run], ways: list[tuple[str, ...]], rows: list[Row], seed: int) -> Finding:
    """One player's runs in one recording are alike, so they are shuffled together."""
    firsts = [run.first for run in runs]
    keys = np.column_stack([labels.codes[firsts] for labels in (play.group, play.recording, play.player)])
    sessions, session = np.unique(keys, axis=0, return_inverse=True)
    counts = np.zeros((len(sessions), len(ways) + 1))
    way = np.array([ways.index(run.way) if run.way in ways else -1 for run in runs])
    np.add.at(counts.reshape(-1), session.ravel() * counts.shape[1] + way % counts.shape[1], 1)
    p_value = shuffled_p_value(counts, sessions[:, 0], seed)
    evidence = (
        f"Chi-squared of ways by group, against {_SHUFFLES} shuffles of {len(sessions)} sessions: p = {p_value:.3f}."
    )
    if p_value > _LEVEL:
        sentence = "The groups could not be shown to take different ways. More sessions of each would settle it."
        return Finding(sentence, "ways", False, evidence)
    by_way = [[row for row in rows if row["sequence"] == " → ".join(way)] for way in ways]
    changed = max(by_way, key=lambda own: float(np.ptp([row["share"] for row in own])))
    low, *_, high = sorted(changed, key=lambda row: row["share"])
    sentence = (
        f"The ways differ: {high['sequence']} takes {high['share']:.0%} of the runs in {high['group']}, "
        f"and {low['share']:.0%} in {low['group']}."
    )
    return Finding(sentence, "ways", True, evidence)


def shuffled_p_value(counts: Floats, groups: Indexes, seed: int) -> float:
    """`counts` has a row for each session and a column for each way."""
    random, groups = np.random.default_rng(seed), np.unique(groups, return_inverse=True)[1]

    def chi_squared(labels: Indexes) -> float:
        table = np.zeros((groups.max() + 1, counts.shape[1]))
        np.add.at(table, labels, counts)
        even = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
        return float(((table - even) ** 2 / even.clip(1e-9)).sum())

    found = chi_squared(groups) - 1e-9
    return (1 + sum(chi_squared(random.permutation(groups)) >= found for _ in range(_SHUFFLES))) / (1 + _SHUFFLES)
