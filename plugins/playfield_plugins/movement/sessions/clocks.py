"""Refusing times that sessions cannot rest on."""

from playfield import InputError
from playfield.words import counted, listed
from playfield_plugins.movement.play.reading import HARMLESS_RESTARTS, WAY_ON
from playfield_plugins.movement.sessions.endings import Played
from playfield_plugins.movement.sql import sql
from playfield_plugins.numerics.arrays import Floats
from playfield_plugins.numerics.repeats import are_whole_minutes

_FULLEST = 1.1  # seconds of play for each second of a session
_SLACK_SECONDS = 1
_MOST_NAMED = 3
_MINUTE = 60
_OFTENER_THAN_MINUTES = 30  # seconds between samples, on average
# Sessions that hold more play than fits between their start and their end.
_OVERFULL = """
SELECT recording
FROM (SELECT session, sum(seconds) AS seen FROM visits GROUP BY session) JOIN sessions USING (session)
WHERE seen > $1 * seconds + $2 ORDER BY recording
"""
# The kinds of last event that mostly fail to end their sessions.
_MOSTLY_MISSED = """
WITH lasts AS (
    SELECT session, arg_max(role, second) AS role FROM events WHERE role IN ('death', 'left', 'finished') GROUP BY 1
)
SELECT role FROM sessions JOIN lasts USING (session) GROUP BY role HAVING 2 * count_if(ending = 'unknown') > count(*)
"""


def check_restarts(played: Played) -> list[str]:
    """A warning if there are too few to matter, and an error if there are more."""
    overfull = sql(_OVERFULL, _FULLEST, _SLACK_SECONDS, sessions=played.sessions, visits=played.visits)
    if not len(overfull):
        return []
    recordings = listed(overfull["recording"].unique().to_pylist(), _MOST_NAMED)
    fault = f"The clock starts again within {counted(len(overfull), 'session')}, in {recordings}"
    if len(overfull) < HARMLESS_RESTARTS * len(played.sessions):
        return [f"{fault}, so their lengths and endings cannot be trusted. {WAY_ON}"]
    raise InputError(f"{fault}. That may be a new run, round or life, so sessions cannot be told. {WAY_ON}")


def check_precision(played: Played, times: Floats, usual_wait: float) -> None:
    """Events may really come on the minute: where the tracks do too, or where timed play ends with its tracks."""
    if usual_wait > _OFTENER_THAN_MINUTES and not (played.sessions["start"].to_numpy() % _MINUTE).any():
        return
    if are_whole_minutes(times) and len(sql(_MOSTLY_MISSED, **played._asdict())):
        raise InputError(
            "The events' times are whole minutes, so they cannot tell how sessions ended. "
            "Export the times with their seconds, or leave out the events."
        )
