"""The usual ways through a level that has a start and a goal, and how their shares differ between groups."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from playfield import Finding, Result, claims
from playfield.words import counted, listed
from playfield_plugins.movement.columns import REAL, TEXT, WHOLE, table_of
from playfield_plugins.movement.play.play import Play
from playfield_plugins.movement.tactics.attempts import Attempt, Way, attempts_in
from playfield_plugins.numerics.arrays import Floats, Indexes
from playfield_plugins.numerics.rows import Row

_TOPIC = "ways"
_DRAWS = 1999
_MOST_WAYS = 12
_WAYS_TOLD = 3
_GROUPS_TOLD = 4
_COLUMNS = {
    "group": TEXT,
    "sequence": TEXT,
    "count": WHOLE,
    "finished": WHOLE,
    "share": REAL,
    "seconds": REAL,
    "recording": TEXT,
    "time": REAL,
    "clock": REAL,
}


class _Runs(NamedTuple):
    """A row for each attempt."""

    took: Floats
    """1 in the column of its way, unless that is a rare one."""
    session: Indexes
    """Those of one session may be alike by habit, so it is the unit of both tests."""
    group: Indexes
    side: Indexes


def usual_ways(play: Play, seed: int, sessions: Indexes | None = None) -> Result:
    """`sessions` has each recording's, if some are parts of one."""
    attempts = attempts_in(play)
    if not attempts:
        return Result()
    ways = [way for way, _ in Counter(attempt.way for attempt in attempts).most_common(_MOST_WAYS)]
    by_group = defaultdict(list)
    for attempt in attempts:
        by_group[play.group[attempt.first]].append(attempt)
    groups = sorted(by_group)
    rows = [_row(play, group, way, by_group[group]) for way in ways for group in groups]

    findings = [_shares(group, by_group[group]) for group in groups[:_GROUPS_TOLD]]
    if len(ways) > 1:
        runs = _runs(play, attempts, ways, np.arange(play.recording.kinds) if sessions is None else sessions)
        topics = 1 + (len(groups) > 1)
        findings.append(_usual(ways[0], runs, topics, seed))
        if len(groups) > 1:
            findings.append(_difference(play, ways, runs, topics, seed))
    return Result(tables={"ways": table_of(rows, _COLUMNS)}, findings=findings)


def _spelt(way: Way) -> str:
    return " → ".join(way)


def _row(play: Play, group: str, way: Way, attempts: list[Attempt]) -> Row:
    own = [attempt for attempt in attempts if attempt.way == way]
    finished = [attempt for attempt in own if attempt.finished]
    row = {
        "group": group or None,
        "sequence": _spelt(way),
        "count": len(own),
        "finished": len(finished),
        "share": len(own) / len(attempts),
    }
    if not finished:
        return row
    finished.sort(key=lambda attempt: attempt.seconds)
    usual = finished[(len(finished) - 1) // 2]
    return row | play.when(usual.first) | {"seconds": usual.seconds}


def _shares(group: str, attempts: list[Attempt]) -> str:
    ways = Counter(attempt.way for attempt in attempts).most_common(_WAYS_TOLD)
    shares = []
    for way, count in ways:
        shares.append(f"{count / len(attempts):.0%} went {_spelt(way)}")
    where = f" in {group}" if group else ""
    return f"Of {counted(len(attempts), 'run')}{where}, {listed(shares)}."


def _runs(play: Play, attempts: list[Attempt], ways: list[Way], sessions: Indexes) -> _Runs:
    firsts = [attempt.first for attempt in attempts]
    took = np.array([[attempt.way == way for way in ways] for attempt in attempts], float)
    session = claims.numbered(sessions[play.recording.codes[firsts]], play.player.codes[firsts])
    return _Runs(took, session, play.group.codes[firsts], play.team.codes[firsts])


def _usual(way: Way, runs: _Runs, tries: int, seed: int) -> Finding:
    """Its lead over the next way, against each session's having favoured either of the two by the toss of a coin."""
    took_it = runs.took[:, 0]
    leads = np.bincount(runs.session, took_it - runs.took[:, 1])
    (lead,) = claims.against_chance(
        leads.sum(),
        lambda random: random.choice([-1, 1], len(leads)) @ leads,
        how="swaps the two commonest ways within whole sessions",
        units=len(leads),
        noun="session",
        draws=_DRAWS,
        tries=tries * runs.took.shape[1],
        seed=seed,
    )
    share = claims.share(took_it, unit=runs.session, noun="session", seed=seed)
    sentence = (
        f"The usual way is {_spelt(way)}, in {took_it.sum():,.0f} of {len(took_it):,} runs: "
        f"{share.amount('.0%')}, over {share.rests_on}."
    )
    return lead.measured_by(share).finding(_TOPIC, sentence, "a way that is the most used", measure="share")


def _difference(play: Play, ways: list[Way], runs: _Runs, tries: int, seed: int) -> Finding:
    """Of two groups, the second is held against the first; of more, each against the rest."""
    groups = np.unique(runs.group).tolist()
    singled_out = groups[1:] if len(groups) == 2 else groups
    within = {} if play.grouped_by == "team" else {"side": runs.side}
    tries *= len(singled_out)
    group_of: dict[claims.Claim, int] = {}
    for group in singled_out:
        tested = claims.compare(
            runs.took, runs.group == group, unit=runs.session, noun="session", within=within, tries=tries, seed=seed
        )
        group_of |= dict.fromkeys(tested, group)
    gap = claims.largest_first(group_of)[0]
    others = f"in {play.group.names[groups[0]]}" if len(groups) == 2 else "in the rest"
    sentence = (
        f"The ways differ: {_spelt(ways[gap.index])} takes {gap.baseline:.0%} of the runs {others}, and "
        f"{gap.value:.0%} in {play.group.names[group_of[gap]]}. "
        f"That is a gap of {gap.amount('.0f', 'points', 100)}, over {gap.rests_on}."
    )
    return gap.finding(_TOPIC, sentence, "groups that take different ways", measure="gap")
