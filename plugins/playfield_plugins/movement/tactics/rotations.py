"""The sequences of areas that players and teams repeat."""

from collections import defaultdict
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from playfield import Finding, Result, claims
from playfield_plugins.movement.columns import FLAG, POSITION, REAL, TEXT, WHOLE, table_of, xyz_of
from playfield_plugins.movement.play.play import NO_TEAM, Play, team_name
from playfield_plugins.movement.stretches import grouped
from playfield_plugins.movement.tactics.crossings import Crossings
from playfield_plugins.movement.tactics.doors import Doors
from playfield_plugins.movement.tactics.repeats import Repeat, is_common, occurrences, repeats
from playfield_plugins.numerics.arrays import Indexes
from playfield_plugins.numerics.rows import Row

_TOPIC = "rotation"
_SOUGHT = "a sequence of areas that is repeated more than by chance"
_MOST_PLAYERS = 100  # that are tested alone; the rest count in their teams
_ROWS_EACH = 5  # for one subject
_RETRACING = 2 / 3  # of the doors of the shorter sequence; with so many in common, two tell the same
_MOST_CLAIMS = 4
_MOST_DRAWN = 60
_RUN_OUT_SECONDS = 1.5  # drawn into the last area
_ROTATIONS = {
    "rotation": WHOLE,
    "player": TEXT,
    "kind": TEXT,
    "sequence": TEXT,
    "count": WHOLE,
    "expected": REAL,
    "seconds": REAL,
    "p_value": REAL,
    "supported": FLAG,
    "recording": TEXT,
    "time": REAL,
    "clock": REAL,
}
_PATHS = {"rotation": WHOLE, **POSITION, "teleport": FLAG, "region": TEXT}


class _Subject(NamedTuple):
    name: str
    kind: str
    moves: Indexes


def rotations(play: Play, seed: int) -> Result:
    crossings = Crossings.of(play)
    chosen_moves = int(play.chosen[crossings.before].sum())
    rows = _rows(play, crossings, seed) if chosen_moves else []
    points = [point for row in rows[:_MOST_DRAWN] for point in _way_taken(play, row)]
    return Result(
        tables={"rotations": table_of(rows, _ROTATIONS)},
        bulk={"rotation_paths": table_of(points, _PATHS)},
        findings=_findings(rows, crossings, chosen_moves, play.area_kind),
    )


def _rows(play: Play, crossings: Crossings, seed: int) -> list[Row]:
    subjects = _subjects(play, crossings.before)
    found = repeats(crossings.moves, [subject.moves for subject in subjects], seed)
    found = [one for one in found if not _is_one_members(one, subjects[one.subject], play, crossings)]
    rows = []
    for number, repeat in enumerate(_distinct(found), 1):
        subject = subjects[repeat.subject]
        first_moves = occurrences(crossings.moves, subject.moves, repeat.areas)
        firsts = crossings.before[first_moves]
        lasts = crossings.after[first_moves + repeat.moves - 1]
        whose = {"rotation": number, "player": subject.name, "kind": subject.kind}
        rows.append(whose | _described(play, repeat, firsts, lasts))
    return rows


def _subjects(play: Play, samples: Indexes) -> list[_Subject]:
    """Each chosen player; then each team of several, and those without one. `samples` has each move's first."""
    chosen = np.flatnonzero(play.chosen[samples])
    player = play.player.codes[samples]
    team = play.team.codes[samples]
    subjects = []
    busiest_first = sorted(grouped(chosen, player[chosen]), key=len, reverse=True)
    for own in busiest_first[:_MOST_PLAYERS]:
        name = play.player.names[player[own[0]]]
        subjects.append(_Subject(name, "player", own))
    for own in grouped(chosen, team[chosen]):
        if len(np.unique(player[own])) == 1:
            continue
        name = play.team.names[team[own[0]]]
        if name == NO_TEAM:
            subjects.append(_Subject("everyone", "everyone", own))
        else:
            subjects.append(_Subject(team_name(name), "team", own))
    return subjects


def _is_one_members(repeat: Repeat, subject: _Subject, play: Play, crossings: Crossings) -> bool:
    """Whether a group's claim would fall without the player who takes the sequence most."""
    if subject.kind == "player" or not repeat.is_supported:
        return False
    takers = play.player.codes[crossings.before[occurrences(crossings.moves, subject.moves, repeat.areas)]]
    keenest = np.bincount(takers).argmax()
    share_of_others = np.mean(play.player.codes[crossings.before[subject.moves]] != keenest)
    return not is_common(int(np.sum(takers != keenest)), float(share_of_others * repeat.expected))


def _distinct(found: list[Repeat]) -> list[Repeat]:
    """The best few of each subject, without those that mostly retrace a better one."""
    kept = []
    by_subject: dict[int, list[Repeat]] = defaultdict(list)
    for repeat in sorted(found, key=_merit, reverse=True):
        better = by_subject[repeat.subject]
        if len(better) < _ROWS_EACH and not any(_retraces(repeat, other) for other in better):
            kept.append(repeat)
            better.append(repeat)
    return kept


def _merit(repeat: Repeat) -> tuple[bool, bool, float]:
    """Claims first, and of those the circuits; then those that account for the most choices of a door."""
    choices = repeat.moves - 1
    if repeat.is_supported:
        return True, repeat.is_circuit, (repeat.count - repeat.expected) * choices
    return False, False, repeat.count * choices


def _retraces(one: Repeat, other: Repeat) -> bool:
    shared_doors = set(pairwise(one.areas)) & set(pairwise(other.areas))
    return len(shared_doors) / min(one.moves, other.moves) >= _RETRACING


def _described(play: Play, repeat: Repeat, firsts: Indexes, lasts: Indexes) -> Row:
    """The occurrence that stands for all is the one of middling length."""
    seconds = play.time[lasts] - play.time[firsts]
    usual = np.argsort(seconds, kind="stable")[(len(seconds) - 1) // 2]
    return play.when(firsts[usual]) | {
        "sequence": " → ".join(play.area.names[area] for area in repeat.areas),
        "count": len(seconds),
        "expected": repeat.expected,
        "seconds": float(np.median(seconds)),
        "p_value": repeat.claim.p,
        "claim": repeat.claim,
        "supported": repeat.is_supported,
        "samples": (firsts[usual], lasts[usual]),
    }


def _way_taken(play: Play, row: Row) -> list[Row]:
    first, last = row["samples"]
    until = play.time[last] + _RUN_OUT_SECONDS
    while play.time[last] < until and _stays_on(play, last):
        last += 1
    return [
        {
            "rotation": row["rotation"],
            **xyz_of(play.position[sample]),
            "teleport": bool(play.teleport[sample]),
            "region": play.area[sample],
        }
        for sample in range(first, last + 1)
    ]


def _stays_on(play: Play, sample: int) -> bool:
    after = sample + 1
    if after == len(play) or play.starts[after]:
        return False
    return play.area[after] == play.area[sample]


def _findings(rows: list[Row], crossings: Crossings, chosen_moves: int, area_kind: str) -> list[Finding]:
    """The best of the first few subjects."""
    best: dict[str, Row] = {}
    for row in rows:
        if row["supported"]:
            best.setdefault(row["player"], row)
    if best:
        return [_finding(row) for row in list(best.values())[:_MOST_CLAIMS]]
    if not rows:
        return [claims.untested(_TOPIC, _SOUGHT, "none was taken three times")]
    if not Doors.of(crossings.moves).has_forks:
        return [claims.untested(_TOPIC, _SOUGHT, f"no {area_kind} was seen to offer a choice of ways on")]
    nearest = min((row["claim"] for row in rows), key=lambda claim: claim.p)
    over_all_moves = replace(nearest, units=chosen_moves)
    return [over_all_moves.finding(_TOPIC, "", _SOUGHT, also=False)]


def _finding(row: Row) -> Finding:
    claim: claims.Claim = row["claim"]
    whose = "the players together" if row["kind"] == "everyone" else row["player"]
    sentence = (
        f"A rotation of {whose}: {row['sequence']}, {row['count']:,} times in {claim.rests_on}, usually in "
        f"{row['seconds']:.0f} s. That is {claim.amount(',.0f', 'more than by chance')}."
    )
    return claim.finding(_TOPIC, sentence, _SOUGHT)
