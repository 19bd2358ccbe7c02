"""The sequences of areas that players and teams repeat."""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from playfield import Finding, Result
from playfield.words import counted
from playfield_plugins.movement.tactics.play import FLAG, NO_TEAM, REAL, TEXT, WHOLE, Play, table_of, team_name
from playfield_plugins.movement.tactics.wanderers import WANDERERS, Moves, Repeat, repeats
from playfield_plugins.numerics.arrays import Indexes
from playfield_plugins.numerics.rows import Row

_LEVEL, _LEAST_RATIO, _LEAST_CLAIMED = 0.05, 1.5, 5
_ROWS_EACH, _MOST_CLAIMS, _MOST_DRAWN = 5, 4, 60
_RUN_OUT_SECONDS = 1.5  # drawn into the last area


def rotations(play: Play, seed: int) -> Result:
    arrivals, path = play.arrivals
    left = np.flatnonzero(np.diff(path) == 0)  # the arrivals that a move sets out from
    rows: list[Row] = []
    if len(left):
        subjects, subject, move = _subjects(play, arrivals[left])
        first = (np.diff(path[left[move]], prepend=-1) != 0) | (np.diff(subject, prepend=-1) != 0)
        source, target = (play.area.codes[arrivals[left[move] + step]] for step in (0, 1))
        for repeat in _distinct(repeats(Moves.of(subject, source, target, first), len(left), seed)):
            began = left[move[repeat.starts]]
            occurrences = arrivals[began], arrivals[began + len(repeat.areas) - 1]
            rows.append({"rotation": len(rows) + 1, **subjects[repeat.subject], **_row(play, repeat, *occurrences)})
    columns = {"rotation": WHOLE, "player": TEXT, "kind": TEXT, "sequence": TEXT, "count": WHOLE, "expected": REAL}
    columns |= {"seconds": REAL, "p_value": REAL, "supported": FLAG, "recording": TEXT, "time": REAL, "clock": REAL}
    points = [point for row in rows[:_MOST_DRAWN] for point in _way_taken(play, row)]
    return Result(
        tables={"rotations": table_of(rows, **columns)},
        bulk={"rotation_paths": table_of(points, rotation=WHOLE, x=REAL, y=REAL, z=REAL, teleport=FLAG, region=TEXT)},
        findings=_findings(rows, len(left), play.area_kind),
    )


def _subjects(play: Play, samples: Indexes) -> tuple[list[Row], Indexes, Indexes]:
    """Each player; then each team of several, or else everyone. With the subject and number of each of their moves."""
    players, teams = play.player.codes[samples], play.team.codes[samples]
    order = np.argsort(players, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(players[order])) + 1)
    subjects = [{"player": play.player[samples[own[0]]], "kind": "player"} for own in members]
    for code, team in enumerate(play.team.names):
        if len(np.unique(players[own := np.flatnonzero(teams == code)])) > 1:
            is_team = team != NO_TEAM
            subjects.append(
                {"player": team_name(team) if is_team else "everyone", "kind": "team" if is_team else "everyone"}
            )
            members.append(own)
    return subjects, np.repeat(np.arange(len(members)), [len(own) for own in members]), np.concatenate(members)


def is_supported(repeat: Repeat) -> bool:
    return repeat.p_value <= _LEVEL and len(repeat.starts) >= max(_LEAST_CLAIMED, _LEAST_RATIO * repeat.expected)


def _distinct(found: list[Repeat]) -> list[Repeat]:
    """The best few of each subject, without those that mostly retrace a better one."""

    def merit(repeat: Repeat) -> tuple[bool, bool, float]:
        if is_supported(repeat):
            return True, repeat.areas[0] == repeat.areas[-1], repeat.excess
        return False, False, len(repeat.starts) * (len(repeat.areas) - 2)

    kept, listed_doors = [], defaultdict[int, list[set[tuple[int, int]]]](list)
    for repeat in sorted(found, key=merit, reverse=True):
        doors, others = set(pairwise(repeat.areas)), listed_doors[repeat.subject]
        if len(others) < _ROWS_EACH and all(3 * len(doors & other) < 2 * len(doors) for other in others):
            kept.append(repeat)
            others.append(doors)
    return kept


def _row(play: Play, repeat: Repeat, firsts: Indexes, lasts: Indexes) -> Row:
    """The occurrence that stands for all is the one of middling length."""
    seconds = play.time[lasts] - play.time[firsts]
    usual = np.argsort(seconds, kind="stable")[(len(seconds) - 1) // 2]
    return play.when(firsts[usual]) | {
        "sequence": " → ".join(play.area.names[area] for area in repeat.areas),
        "count": len(seconds),
        "expected": repeat.expected,
        "seconds": float(np.median(seconds)),
        "p_value": repeat.p_value,
        "supported": is_supported(repeat),
        "samples": (firsts[usual], lasts[usual]),
    }


def _way_taken(play: Play, row: Row) -> list[Row]:
    first, last = row["samples"]
    until, area = play.time[last] + _RUN_OUT_SECONDS, play.area.codes
    while (
        last + 1 < len(area) and not play.starts[last + 1] and area[last + 1] == area[last] and play.time[last] < until
    ):
        last += 1
    return [
        dict(zip("xyz", play.position[sample].tolist(), strict=True))
        | {"rotation": row["rotation"], "teleport": bool(play.teleport[sample]), "region": play.area[sample]}
        for sample in range(first, last + 1)
    ]


def _findings(rows: list[Row], moves: int, area_kind: str) -> list[Finding]:
    against = (
        f"Held against {WANDERERS} simulated wanderers of each of two kinds, who take the same doors and turn back as "
        f"often, over {counted(moves, 'move')} between {area_kind}s."
    )
    best: dict[str, Row] = {}
    for row in rows:
        if row["supported"]:
            best.setdefault(row["player"], row)
    if not best:
        sentence = (
            f"No sequence of {area_kind}s was repeated clearly more than wandering through the same doors would give. "
            f"More play by the same players, or smaller {area_kind}s, would settle it."
        )
        return [Finding(sentence, "rotation", False, against)]
    return [
        Finding(
            f"A rotation of {'the players together' if row['kind'] == 'everyone' else row['player']}: "
            f"{row['sequence']}, {row['count']:,} times, usually in {row['seconds']:.0f} s. "
            f"A wanderer would take it {row['expected']:,.1f} times.",
            "rotation",
            True,
            f"{against} p = {row['p_value']:.2f}, allowing for all the players and sequences tried.",
        )
        for row in list(best.values())[:_MOST_CLAIMS]
    ]
