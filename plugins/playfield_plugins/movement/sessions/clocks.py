"""Refusing times that sessions cannot rest on."""

from playfield import InputError
from playfield.words import counted, listed
from playfield_plugins.movement.sessions.endings import Played
from playfield_plugins.movement.sql import sql
from playfield_plugins.numerics.arrays import Floats
from playfield_plugins.numerics.repeats import are_whole_minutes

_FULLEST = 1.1  # seconds of play for each second of a session
_SLACK_SECONDS = 1
_HARMLESS_SHARE = 0.02  # of the sessions
_MOST_NAMED = 3
# Sessions that hold more play than fits between their start and their end.
_OVERFULL = """
SELECT recording
FROM (SELECT session, sum(seconds) AS seen FROM visits GROUP BY session) JOIN sessions USING (session)
WHERE seen > $1 * seconds + $2 ORDER BY recording
"""
_MOSTLY_MISSED = """
SELECT 2 * count_if(ending = 'unknown') > count(*) AS missed FROM sessions
WHERE session IN (SELECT session FROM events WHERE role IN ('death', 'left', 'finished'))
"""
_WAY_ON = (
    "Name the column that tells the runs apart, with --column recording=NAME. If there is none, a `query` in the game "
    "file can number them: see 'Tell runs apart' in the manual's page on that file."
)


def check_restarts(played: Played) -> list[str]:
    """A warning if there are too few to matter, and an error if there are more."""
    overfull = sql(_OVERFULL, _FULLEST, _SLACK_SECONDS, sessions=played.sessions, visits=played.visits)
    if not len(overfull):
        return []
    recordings = listed(overfull["recording"].unique().to_pylist(), _MOST_NAMED)
    fault = f"The clock starts again within {counted(len(overfull), 'session')}, in {recordings}"
    if len(overfull) < _HARMLESS_SHARE * len(played.sessions):
        return [f"{fault}, so their lengths and endings cannot be trusted. {_WAY_ON}"]
    raise InputError(f"{fault}. That may be a new run, round or life, so sessions cannot be told. {_WAY_ON}")


def check_precision(played: Played, times: Floats) -> None:
    """Events that really come on the minute, as where play is timed, still meet the ends of the tracks."""
    if are_whole_minutes(times) and sql(_MOSTLY_MISSED, **played._asdict())["missed"][0].as_py():
        raise InputError(
            "The events' times are whole minutes, so they cannot tell how sessions ended. "
            "Export the times with their seconds, or leave out the events."
        )
