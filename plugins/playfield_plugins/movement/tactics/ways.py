"""The usual ways through a level that has a start and a goal, and how their shares differ between groups."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from playfield import Finding, Result
from playfield.words import counted, listed
from playfield_plugins.movement.columns import REAL, TEXT, WHOLE
from playfield_plugins.movement.play.play import Play
from playfield_plugins.movement.tactics.tmp import table_of
from playfield_plugins.numerics.arrays import Floats, Indexes
from playfield_plugins.numerics.rows import Row

_LEAST_RUNS, _LEAST_SHARE, _MOST_WAYS = 8, 0.4, 12
_CLEAR_SHARE = 0.8  # of the finished runs that began alike must go one way, for an unfinished one to count with them
_WAYS_TOLD, _GROUPS_TOLD = 3, 4
_SHUFFLES, _LEVEL = 1999, 0.02  # for each of two claims

Way = tuple[str, ...]


@dataclass(frozen=True)
class _Run:
    way: Way
    first: int
    seconds: float
    finished: bool = True


def usual_ways(play: Play, seed: int) -> Result:
    paths = _paths(play)
    runs = _runs(paths)
    if len(runs) < max(_LEAST_RUNS, _LEAST_SHARE * len(paths)):
        return Result()
    ways = [way for way, _ in Counter(run.way for run in runs).most_common(_MOST_WAYS)]
    groups = {group: [run for run in runs if play.group[run.first] == group] for group in play.group.names}
    groups = {group: own for group, own in groups.items() if own}
    rows = [_row(play, group, way, own) for way in ways for group, own in groups.items()]
    findings = [_shares(group, own) for group, own in groups.items()][:_GROUPS_TOLD]
    counts, group_of = _by_session(play, runs, ways)
    if len(ways) > 1:
        findings.append(_usual(ways[0], counts, seed))
    if len(ways) > 1 and len(groups) > 1:
        findings.append(_difference(counts, group_of, rows, seed))
    columns = {"group": TEXT, "sequence": TEXT, "count": WHOLE, "finished": WHOLE, "share": REAL, "seconds": REAL}
    return Result(tables={"ways": table_of(rows, **columns, recording=TEXT, time=REAL, clock=REAL)}, findings=findings)


def _paths(play: Play) -> list[_Run]:
    """Each unbroken path of the chosen players, without the detours that came back to where they left it."""
    arrivals, path = (values[play.chosen[play.arrivals]] for values in (play.arrivals, play.path[play.arrivals]))
    paths = []
    for own in np.split(arrivals, np.flatnonzero(np.diff(path)) + 1) if len(path) else ():
        way: list[str] = []
        for area in (play.area[sample] for sample in own):
            way = way[: way.index(area) + 1] if area in way else [*way, area]
        paths.append(_Run(tuple(way), own[0], play.time[own[-1]] - play.time[own[0]]))
    return paths


def _runs(paths: list[_Run]) -> list[_Run]:
    """The paths from the commonest start to its goal, where paths end rather than pass through.

    One that stopped short counts for the way that it was on. Else a deadly way would seem to be seldom chosen.
    """
    if not (paths := [path for path in paths if len(path.way) > 1]):
        return []
    start = Counter(path.way[0] for path in paths).most_common(1)[0][0]
    paths = [path for path in paths if path.way[0] == start]
    ends = Counter(path.way[-1] for path in paths)
    ends.subtract(area for path in paths for area in path.way[1:-1])
    goal, lead = ends.most_common(1)[0]
    if lead < _LEAST_RUNS:
        return []
    runs = [path for path in paths if path.way[-1] == goal]
    finished = Counter(run.way for run in runs)
    for path in (path for path in paths if path.way[-1] != goal):
        alike = Counter({way: count for way, count in finished.items() if way[: len(path.way)] == path.way})
        clear = [way for way, count in alike.items() if count >= _CLEAR_SHARE * alike.total()]
        runs += [replace(path, way=way, finished=False) for way in clear]
    return runs


def _row(play: Play, group: str, way: Way, runs: list[_Run]) -> Row:
    own = [run for run in runs if run.way == way]
    finished = sorted((run for run in own if run.finished), key=lambda run: run.seconds)
    row: Row = {"group": group or None, "sequence": " → ".join(way), "count": len(own), "finished": len(finished)}
    row["share"] = len(own) / len(runs)
    if not finished:
        return row
    usual = finished[(len(finished) - 1) // 2]
    return row | play.when(usual.first) | {"seconds": usual.seconds}


def _shares(group: str, runs: list[_Run]) -> str:
    ways = Counter(run.way for run in runs).most_common(_WAYS_TOLD)
    shares = [f"{count / len(runs):.0%} went {' → '.join(way)}" for way, count in ways]
    return f"Of {counted(len(runs), 'run')}{f' in {group}' if group else ''}, {listed(shares)}."


def _by_session(play: Play, runs: list[_Run], ways: list[Way]) -> tuple[Floats, Indexes]:
    """The runs of each session by way, with the rare ways together; and its group.

    A session is one player in one recording, whose runs may be alike by habit.
    """
    firsts = [run.first for run in runs]
    keys = np.column_stack([labels.codes[firsts] for labels in (play.group, play.recording, play.player)])
    sessions, session = np.unique(keys, axis=0, return_inverse=True)
    counts = np.zeros((len(sessions), len(ways) + 1))
    np.add.at(counts, (session.ravel(), np.array([ways.index(run.way) if run.way in ways else -1 for run in runs])), 1)
    return counts, sessions[:, 0]


def _usual(way: Way, counts: Floats, seed: int) -> Finding:
    """Its lead over the next way, against each session's having favoured either of the two by the toss of a coin."""
    leads, tried = counts[:, 0] - counts[:, 1], int(counts.any(axis=0).sum())
    tossed = np.random.default_rng(seed).choice([-1, 1], (_SHUFFLES, len(leads))) @ leads
    p_value = min(tried * (1 + np.sum(tossed >= leads.sum())) / (1 + _SHUFFLES), 1)
    evidence = (
        f"Held against the next commonest way in each of {counted(len(leads), 'session')}: p = {p_value:.3f}, "
        f"allowing for {tried} ways."
    )
    if p_value > _LEVEL:
        return Finding("No way was clearly the most used. More sessions would settle it.", "ways", False, evidence)
    sentence = f"The usual way is {' → '.join(way)}, in {counts[:, 0].sum():,.0f} of {counts.sum():,.0f} runs."
    return Finding(sentence, "ways", True, evidence)


def _difference(counts: Floats, groups: Indexes, rows: list[Row], seed: int) -> Finding:
    p_value = _shuffled_p_value(counts, groups, seed)
    evidence = (
        f"Chi-squared of ways by group, against {_SHUFFLES:,} shuffles of {len(counts)} sessions: p = {p_value:.3f}."
    )
    if p_value > _LEVEL:
        sentence = "The groups could not be shown to take different ways. More sessions of each would settle it."
        return Finding(sentence, "ways", False, evidence)
    by_way = [[row for row in rows if row["sequence"] == way] for way in dict.fromkeys(row["sequence"] for row in rows)]
    changed = max(by_way, key=lambda own: float(np.ptp([row["share"] for row in own])))
    low, *_, high = sorted(changed, key=lambda row: row["share"])
    sentence = (
        f"The ways differ: {high['sequence']} takes {high['share']:.0%} of the runs in {high['group']}, "
        f"and {low['share']:.0%} in {low['group']}."
    )
    return Finding(sentence, "ways", True, evidence)


def _shuffled_p_value(counts: Floats, groups: Indexes, seed: int) -> float:
    groups = np.unique(groups, return_inverse=True)[1]
    labels = np.vstack([groups, np.random.default_rng(seed).permuted(np.tile(groups, (_SHUFFLES, 1)), axis=1)])
    tables = np.stack([(labels == group) @ counts for group in range(groups.max() + 1)], axis=1)
    even = tables.sum(axis=2, keepdims=True) * counts.sum(axis=0) / counts.sum()
    chi_squared = ((tables - even) ** 2 / even.clip(1e-9)).sum(axis=(1, 2))
    return float(np.mean(chi_squared >= chi_squared[0] - 1e-9))
