"""What players do early that goes with lasting, or with coming back.

A long session sees more of everything. So only the same first seconds of each session count, and only in sessions that
outlasted them: nothing that is measured can then be a result of the outcome.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import Finding, claims
from playfield_plugins.movement.sessions.analysis import length
from playfield_plugins.movement.sessions.endings import Played
from playfield_plugins.movement.sql import sql
from playfield_plugins.numerics.rows import Row

TOPIC = "outcome"
SOUGHT = "early play that goes with lasting or returning"
_MOST_EARLY_SECONDS = 60
_TEN_MINUTES = 600
_LEAST_EACH = 5  # sessions with a behaviour, and without
_EARLY = """
WITH happened AS (
    SELECT session, bool_or(role = 'pickup') AS picked_up, bool_or(role IN ('kill', 'credit')) AS killed,
        bool_or(role = 'death') AS died
    FROM events WHERE second < $1 GROUP BY session
), walked AS (
    SELECT session, count(DISTINCT place) AS places FROM visits WHERE second < $1 GROUP BY session
)
SELECT session, coalesce(picked_up, false) AS picked_up, coalesce(killed, false) AS killed,
    coalesce(died, false) AS died, places > median(places) OVER () AS explored
FROM sessions LEFT JOIN happened USING (session) JOIN walked USING (session) WHERE seconds > $1
"""
# A session that finished, or was lost from sight, was at risk only until then.
_OUTCOMES = """
WITH ranked AS (
    SELECT *, row_number() OVER (PARTITION BY player ORDER BY day, start, recording) = 1 AS is_first FROM sessions
)
SELECT early.* EXCLUDE (session, map), player, map, team, grp, day,
    seconds >= $1 OR ending NOT IN ('died', 'left') AS lasted, least(seconds, $1) - $2 AS at_risk,
    CASE WHEN is_first THEN returned END AS returned
FROM ranked JOIN early USING (map, session) JOIN (SELECT player, returned FROM profiles) USING (player)
ORDER BY map, session
"""
_BEHAVIOURS = {
    "picked_up": "picked something up",
    "killed": "got a kill",
    "died": "died",
    "explored": "saw more places than most",
}


class _Question(NamedTuple):
    behaviour: str
    outcome: str
    rows: pa.Table

    def counts(self) -> Row:
        did = self.rows[self.behaviour].to_numpy()
        good = self.rows[self.outcome].to_numpy()
        return {
            "behaviour": _BEHAVIOURS[self.behaviour],
            "outcome": self.outcome,
            "did": int(np.sum(good & did)),
            "of": int(did.sum()),
            "others": int(np.sum(good & ~did)),
            "of_others": int(np.sum(~did)),
        }


class Outcomes(NamedTuple):
    findings: list[Finding]
    counts: list[Row]
    early_seconds: float
    lasting_seconds: float


def outcomes(sessions: pa.Table, maps: Sequence[Played], profiles: pa.Table, seed: int) -> Outcomes:
    """Early is a minute, or the shortest quarter of sessions; to last is to outlast half of those that got so far."""
    seconds = sessions["seconds"].to_numpy()
    early = float(min(_MOST_EARLY_SECONDS, np.floor(np.quantile(seconds, 0.25))))
    lasting = float(np.round(np.median(seconds[seconds >= early])))
    pieces = [sql(_EARLY, early, **one._asdict()) for one in maps]
    names = [one.sessions["map"][0] for one in maps]
    known = pa.concat_tables(
        own.append_column("map", pa.repeat(name, len(own))) for own, name in zip(pieces, names, strict=True)
    )
    rows = sql(_OUTCOMES, lasting, early, sessions=sessions, early=known, profiles=profiles)
    questions = [
        _Question(behaviour, outcome, rows.filter(pc.field(outcome).is_valid()))
        for outcome in ("returned", "lasted")
        for behaviour in _BEHAVIOURS
    ]
    questions = [one for one in questions if len(one.rows) and _can_be_asked(one.counts())]
    counts = [question.counts() for question in questions]
    if not questions:
        return Outcomes([claims.untested(TOPIC, SOUGHT, "there are too few sessions")], counts, early, lasting)
    tested = {_tested(question, len(questions), seed): own for question, own in zip(questions, counts, strict=True)}
    findings = [_finding(claim, tested[claim], early, lasting) for claim in claims.largest_first(tested)]
    return Outcomes(findings, counts, early, lasting)


def _can_be_asked(counts: Row) -> bool:
    good = counts["did"] + counts["others"]
    return bool(min(counts["of"], counts["of_others"]) >= _LEAST_EACH and 0 < good < counts["of"] + counts["of_others"])


def _tested(question: _Question, tries: int, seed: int) -> claims.Claim:
    rows = question.rows
    within = {"map": rows["map"], "side": rows["team"], "group": rows["grp"]}
    values = rows[question.outcome].to_numpy().astype(float)
    per = None
    if question.outcome == "lasted":
        values = 1 - values
        per = rows["at_risk"].to_numpy() / _TEN_MINUTES
    else:
        within["first day"] = rows["day"]  # those who start later have fewer days to come back on
    (claim,) = claims.compare(
        values,
        rows[question.behaviour],
        per=per,
        unit=rows["player"],
        noun="player",
        within=within,
        tries=tries,
        seed=seed,
    )
    return claim


def _finding(claim: claims.Claim, counts: Row, early: float, lasting: float) -> Finding:
    record = "{did:,} of {of:,}".format(**counts)
    others = "{others:,} of {of_others:,}".format(**counts)
    did = counts["behaviour"]
    way = "more" if claim.effect > 0 else "fewer"
    if counts["outcome"] == "returned":
        what = f"Of players who {did} in their very first {length(early)}, {record} came back on a later day"
        amount = claim.amount(".0f", f"{way} in 100", 100)
    else:
        what = f"Of sessions in which the player {did} in the first {length(early)}, {record}"
        what += f" had no death or departure to end them within {length(lasting)}"
        amount = claim.amount(".2f", f"{way} such ends for each ten minutes")
    sentence = (
        f"{what}; of the others, {others}. Like for like that is {amount}, over {claim.rests_on}. "
        "It need not be the cause."
    )
    return claim.finding(TOPIC, sentence, SOUGHT, measure=counts["outcome"])
