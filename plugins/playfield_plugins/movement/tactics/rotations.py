"""The sequences of areas that players and teams repeat."""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from playfield import Finding, Result
from playfield.words import counted
from playfield_plugins.movement.columns import FLAG, REAL, TEXT, WHOLE
from playfield_plugins.movement.play.play import NO_TEAM, Play, team_name
from playfield_plugins.movement.tactics.doors import Doors, Moves
from playfield_plugins.movement.tactics.repeats import Repeat, occurrences, repeats
from playfield_plugins.movement.tactics.tmp import table_of
from playfield_plugins.movement.tactics.wanderers import WANDERERS
from playfield_plugins.numerics.arrays import Flags, Indexes
from playfield_plugins.numerics.rows import Row

_ROWS_EACH, _MOST_CLAIMS, _MOST_DRAWN = 5, 4, 60
_RUN_OUT_SECONDS = 1.5  # drawn into the last area
_LEAP_SPEED, _LEAP_SECONDS = 0.55, 0.5  # up or down, beside a sprint; stairs and jumps seldom keep that up so long
_SPRINT = 0.9  # the quantile of speeds
_NEAR_THE_DOOR = 2  # samples


def rotations(play: Play, seed: int) -> Result:
    arrivals, path = play.arrivals, play.path[play.arrivals]
    left = np.flatnonzero(np.diff(path) == 0)  # the arrivals that a move sets out from
    before, after, rows, is_ring = arrivals[left], arrivals[left + 1], list[Row](), False
    if play.chosen[before].any():
        areas, first = play.area.codes, np.diff(path[left], prepend=-1) != 0
        moves = Moves(play.player.codes[before], areas[before], areas[after], first, _leaps(play, before, after))
        subjects, members = zip(*_subjects(play, before), strict=True)
        for repeat in _distinct(repeats(moves, members, seed)):
            starts = occurrences(moves, members[repeat.subject], repeat.areas)
            row = _row(play, repeat, before[starts], after[starts + len(repeat.areas) - 2])
            rows.append({"rotation": len(rows) + 1, **subjects[repeat.subject], **row})
        is_ring = not Doors.of(moves).has_forks
    columns = {"rotation": WHOLE, "player": TEXT, "kind": TEXT, "sequence": TEXT, "count": WHOLE, "expected": REAL}
    columns |= {"seconds": REAL, "p_value": REAL, "supported": FLAG, "recording": TEXT, "time": REAL, "clock": REAL}
    points = [point for row in rows[:_MOST_DRAWN] for point in _way_taken(play, row)]
    against = (
        f"Held against {WANDERERS} simulated wanderers of each of two kinds, who take the same doors and turn back as "
        f"often, over {counted(int(play.chosen[before].sum()), 'move')} between {play.area_kind}s."
    )
    return Result(
        tables={"rotations": table_of(rows, **columns)},
        bulk={"rotation_paths": table_of(points, rotation=WHOLE, x=REAL, y=REAL, z=REAL, teleport=FLAG, region=TEXT)},
        findings=_claims(rows, against)
        or [Finding(_why_none(rows, play.area_kind, is_ring), "rotation", False, against)],
    )


def _leaps(play: Play, before: Indexes, after: Indexes) -> Flags:
    """For each move, whether a teleporter, fall or flight lies between the two areas or just beside the door."""
    elapsed, path = np.cumsum(play.seconds) - play.seconds, np.cumsum(play.starts)
    later = elapsed.searchsorted(elapsed + _LEAP_SECONDS).clip(max=len(elapsed) - 1)
    step = (play.position[later] - play.position) * (path[later] == path)[:, None]
    across, climb = np.hypot(step[:, 0], step[:, 1]), np.abs(step[:, 2])
    is_leap = play.teleport | (climb > _LEAP_SPEED * np.quantile(across[across > 0] if across.any() else 0, _SPRINT))
    so_far = np.append(0, np.cumsum(is_leap))
    entered = np.flatnonzero(np.diff(play.area.codes, prepend=-1))
    passage = entered[entered.searchsorted(after) - 1]  # where the ground just before the door began
    leaves = np.where(play.area.codes[passage] == play.area.codes[before], after, passage)
    return np.asarray(so_far[(after + _NEAR_THE_DOOR).clip(max=len(path))] > so_far[(leaves - _NEAR_THE_DOOR).clip(0)])


def _subjects(play: Play, samples: Indexes) -> list[tuple[Row, Indexes]]:
    """Each chosen player; then each team of several, and those without one. With the numbers of their moves."""
    chosen, players = np.flatnonzero(play.chosen[samples]), play.player.codes[samples]
    order = chosen[np.argsort(players[chosen], kind="stable")]
    by_player = np.split(order, np.flatnonzero(np.diff(players[order])) + 1)
    subjects = [({"player": play.player[samples[own[0]]], "kind": "player"}, own) for own in by_player]
    for code, team in enumerate(play.team.names):
        own = chosen[play.team.codes[samples[chosen]] == code]
        name, kind = ("everyone", "everyone") if team == NO_TEAM else (team_name(team), "team")
        if len(np.unique(players[own])) > 1:
            subjects.append(({"player": name, "kind": kind}, own))
    return subjects


def _distinct(found: list[Repeat]) -> list[Repeat]:
    """The best few of each subject, without those that mostly retrace a better one."""

    def merit(repeat: Repeat) -> tuple[bool, bool, float]:
        surplus = repeat.count - repeat.expected * repeat.is_supported
        return repeat.is_supported, repeat.is_supported and repeat.is_circuit, surplus * (len(repeat.areas) - 2)

    kept, listed_doors = [], defaultdict[int, list[set[tuple[int, int]]]](list)
    for repeat in sorted(found, key=merit, reverse=True):
        doors, others = set(pairwise(repeat.areas)), listed_doors[repeat.subject]
        is_new = all(3 * len(doors & other) < 2 * min(len(doors), len(other)) for other in others)
        if len(others) < _ROWS_EACH and is_new:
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
        "supported": repeat.is_supported,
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


def _claims(rows: list[Row], against: str) -> list[Finding]:
    """The best of the first few subjects."""
    best: dict[str, Row] = {}
    for row in rows:
        if row["supported"]:
            best.setdefault(row["player"], row)
    return [
        Finding(
            f"A rotation of {'the players together' if row['kind'] == 'everyone' else row['player']}: "
            f"{row['sequence']}, {row['count']:,} times, usually in {row['seconds']:.0f} s. "
            f"A wanderer would take it {row['expected']:,.1f} times.",
            "rotation",
            True,
            f"{against} p = {row['p_value']:.3f}, allowing for all the players and sequences tried.",
        )
        for row in list(best.values())[:_MOST_CLAIMS]
    ]


def _why_none(rows: list[Row], area_kind: str, is_ring: bool) -> str:
    if rows and is_ring:
        return (
            f"{rows[0]['sequence']} was taken {rows[0]['count']:,} times, but no {area_kind} was seen to offer a "
            "choice of ways on, so a wanderer who set out that way might do the same. Play that shows other doors, or "
            "more lives that set out the same way, would settle it."
        )
    commonest = max(rows, key=lambda row: row["count"], default=None)
    example = f", not even {commonest['sequence']} ({commonest['count']:,} times)" if commonest else ""
    return (
        f"No sequence of {area_kind}s was repeated clearly more than a wanderer would{example}. "
        f"More play by the same players, or smaller {area_kind}s, would settle it."
    )
