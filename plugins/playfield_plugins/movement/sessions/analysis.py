"""One map's sessions: the tables, and what they show without any test."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import Result, Study
from playfield.words import counted, listed, minutes
from playfield_plugins.movement.play.selection import Selection
from playfield_plugins.movement.sessions.clocks import check_precision, check_restarts
from playfield_plugins.movement.sessions.endings import COLUMNS, Played, played_from
from playfield_plugins.movement.sessions.funnel import Funnel, funnel_of, proposed
from playfield_plugins.movement.sessions.visits import visits_and_events
from playfield_plugins.movement.sql import sql
from playfield_plugins.numerics.rows import labelled
from playfield_plugins.numerics.survival import kaplan_meier, median_of, thinned

_MOST_GROUPS = 12
_MOST_CAUSES = 7
_PERIODS = 10
_TOLD_IN_SECONDS = 120
_ROUND_SECONDS = (1.0, 2.0, 5.0, 10.0, 15.0, 30.0, 60.0, 120.0, 300.0, 600.0, 1800.0, 3600.0)
_ENDED = {"died": "in a death", "left": "with the player leaving", "finished": "at the finish"}
_PLACES = """
WITH stays AS (SELECT place, sum(seconds) / 60 AS minutes, count(DISTINCT session) AS sessions FROM visits GROUP BY 1),
    deaths AS (SELECT place, count(*) AS deaths FROM events WHERE role = 'death' GROUP BY place),
    starts AS (SELECT first_place AS place, count(*) AS starts FROM sessions GROUP BY ALL),
    ends AS (SELECT last_place AS place, count(*) AS ends FROM sessions GROUP BY ALL)
SELECT place, minutes, sessions, coalesce(starts, 0) AS starts, coalesce(ends, 0) AS ends,
    coalesce(deaths, 0) AS deaths, coalesce(deaths, 0) / nullif(minutes, 0) AS deaths_per_minute
FROM stays LEFT JOIN deaths USING (place) LEFT JOIN starts USING (place) LEFT JOIN ends USING (place)
ORDER BY deaths DESC, minutes DESC, place
"""
_POINTS = """
SELECT 'start' AS kind, NULL AS label, first_place AS place, 0.0::DOUBLE AS second, x, y FROM sessions
UNION ALL SELECT 'end', ending, last_place, seconds, last_x, last_y FROM sessions
UNION ALL (
    SELECT DISTINCT ON (session) 'first fight', event, place, second, x, y FROM events
    WHERE role IN ('kill', 'credit', 'fight') OR (role = 'death' AND killer IS NOT NULL) ORDER BY session, second, event
)
UNION ALL (
    SELECT DISTINCT ON (session) 'first pickup', event, place, second, x, y FROM events
    WHERE role = 'pickup' ORDER BY session, second, event
)
UNION ALL SELECT 'death', cause, place, second, x, y FROM events WHERE role = 'death'
"""
_CAUSES = """
WITH deaths AS (SELECT coalesce(cause, 'not given') AS cause, second FROM events WHERE role = 'death'),
    common AS (SELECT cause FROM deaths GROUP BY cause ORDER BY count(*) DESC, cause LIMIT $2)
SELECT CASE WHEN cause IN (FROM common) THEN cause ELSE 'other' END AS cause,
    floor(second / $1) * $1 AS from_second, floor(second / $1) * $1 + $1 AS to_second, count(*) AS deaths
FROM deaths GROUP BY ALL ORDER BY from_second, cause
"""


def analyse_sessions(study: Study, steps: Sequence[str], by: str | None, day: str | None) -> Result:
    """Bots are in the table `sessions`, and in nothing else unless they are asked for."""
    selection = Selection.of(study)
    visits, events = visits_and_events(study, by, day)
    whole = played_from(visits, events, selection.survey.usual_wait)
    everybodys = whole.chosen()
    has_bots = selection.options.keeps_bots or selection.survey.only_bots
    played = everybodys if has_bots else everybodys.of_people()
    check_precision(played, events["time"].to_numpy(), selection.survey.usual_wait)
    warnings = check_restarts(played)
    funnel = funnel_of(played, steps) if steps else proposed(played)
    places = sql(_PLACES, **played._asdict())
    groups = {by or "group": everybodys.sessions["grp"]} if by and by.lower() not in COLUMNS else {}
    median = median_of(_curve(played.sessions))
    of_the_choice = [_count_whole(played.sessions)] if selection.options.chooses_a_part else []
    return Result(
        tables={
            "funnel": funnel.table(),
            "session_places": places,
            "session_survival": _survival(played.sessions, by),
            "death_causes": sql(_CAUSES, _period(played), _MOST_CAUSES, events=played.events),
        },
        bulk={
            "sessions": pa.table({name: everybodys.sessions[name] for name in COLUMNS} | groups),
            "session_points": sql(_POINTS, sessions=played.sessions, events=played.events),
            "other_sessions": whole.sessions.filter(~pc.field("chosen")),
            **{f"played_{name}": rows for name, rows in everybodys._asdict().items()},
        },
        arrays={"reached": funnel.reached},
        metrics={} if median is None else {"median_session_seconds": median},
        values={
            "steps": list(funnel.steps),
            "absent_steps": list(funnel.absent),
            "is_proposed": not steps,
            "compared": by,
            "has_bots": has_bots,
        },
        findings=[_how_they_end(played.sessions), *_the_way_through(funnel, is_proposed=not steps), *of_the_choice],
        warnings=warnings,
    )


def _curve(sessions: pa.Table) -> pa.Table:
    ended = sessions["ending"].to_numpy() != "unknown"
    return kaplan_meier(sessions["seconds"].to_numpy(), ended, "seconds")


def _survival(sessions: pa.Table, by: str | None) -> pa.Table:
    """Of all, with an empty `group`; and of the largest groups."""
    largest = "SELECT grp FROM sessions WHERE grp IS NOT NULL GROUP BY grp ORDER BY count(*) DESC, grp LIMIT $1"
    groups = sorted(sql(largest, _MOST_GROUPS, sessions=sessions)["grp"].to_pylist()) if by else []
    curves = [labelled(thinned(_curve(sessions)), group=pa.scalar(None, pa.string()))]
    for group in groups:
        own = sql("FROM sessions WHERE grp = $1", group, sessions=sessions)
        curves.append(labelled(thinned(_curve(own)), group=group))
    return pa.concat_tables(curves)


def _period(played: Played) -> float:
    """A round number of seconds, of which about ten cover the longest session."""
    longest = float(np.max(played.sessions["seconds"].to_numpy()))
    return next((seconds for seconds in _ROUND_SECONDS if seconds * _PERIODS >= longest), _ROUND_SECONDS[-1])


def length(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < _TOLD_IN_SECONDS else f"{seconds / 60:.1f} minutes"


def _how_they_end(sessions: pa.Table) -> str:
    endings = sessions["ending"].to_numpy()
    counts = {ending: int(np.sum(endings == ending)) for ending in (*_ENDED, "unknown")}
    known = [f"{counts[ending]:,} {words}" for ending, words in _ENDED.items() if counts[ending]]
    median = median_of(_curve(sessions))
    if not known:
        usual = length(float(np.median(sessions["seconds"].to_numpy())))
        return (
            f"The log does not tell how its {counted(len(sessions), 'session')} ended. They are seen for {usual} or so."
        )
    sentences = [f"The {counted(len(sessions), 'session')} ended: {listed(known)}."]
    if counts["unknown"]:
        sentences.append(f"For {counts['unknown']:,} the log merely stops.")
    if median is not None:
        sentences.append(f"Half are over within {length(median)}.")
    return " ".join(sentences)


def _count_whole(sessions: pa.Table) -> str:
    return (
        "These are the sessions that hold any of the chosen play. Each counts from its start to its end, "
        f"{minutes(pc.sum(sessions['seconds']).as_py())} in all. Only the regions and the ledger leave the rest out."
    )


def _the_way_through(funnel: Funnel, is_proposed: bool) -> Iterator[str]:
    if funnel.absent:
        yield f"The funnel stops at {funnel.absent[0]!r}, which is no place or event of this map."
    rows = funnel.table().to_pylist()
    if len(rows) > 1:
        way = " → ".join(f"{row['step']} {row['share']:.0%}" for row in rows)
        yield f"{'The usual way through' if is_proposed else 'The funnel'}, by share of sessions: {way}."
