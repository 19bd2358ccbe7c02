"""One row for each session, with how it ended."""

from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from playfield_plugins.movement.sql import sql
from playfield_plugins.numerics.survival import ABSENCE_SECONDS

COLUMNS = [
    *("recording", "map", "player", "bot", "start", "seconds", "distance", "kills", "deaths", "pickups"),
    *("ending", "cause", "first_place", "last_place"),
]
_AFTER_A_DEATH_SECONDS = 1.0  # of samples; with more, the player lived again
_LATEST_SECONDS = 60  # after the last sample; a later event does not lengthen the session
_WAITS_BEFORE_THE_END = 2  # a logger may take so many samples after the event that ends a session
_ABSENCE_WAITS = 10

# A player has a new session after a long absence, or after any that began with leaving. It holds all from `since` on.
_OPENINGS = """
WITH returns AS (
    SELECT recording, player, start, max(start + seconds) OVER (
        PARTITION BY recording, player ORDER BY start ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ) AS last_seen
    FROM visits QUALIFY last_seen IS NULL OR start - last_seen > $1
)
SELECT recording, player, if(last_seen IS NULL, '-infinity'::DOUBLE, start - $1) AS since FROM returns
WHERE last_seen IS NULL OR start - last_seen > $2 OR EXISTS (
    FROM events WHERE role = 'left' AND events.recording = returns.recording AND events.player = returns.player
        AND time BETWEEN last_seen - $1 AND returns.start
)
"""
_KEPT = """
SELECT visits.*, since FROM visits ASOF JOIN openings
    ON visits.recording = openings.recording AND visits.player = openings.player AND start >= since
WHERE kept
"""
_SPANS = """
SELECT
    row_number() OVER (ORDER BY recording, player, since) - 1 AS session,
    recording, player, since, any_value(map) AS map, bool_or(bot) AS bot,
    bool_or(chosen) AS chosen, arg_min(chosen, start) AS chosen_at_once,
    arg_min(grp, start) AS grp, arg_min(day, start) AS day, arg_min(team, start) AS team,
    min(start) AS start, max(start + seconds) AS last_seen, sum(distance) AS distance,
    arg_min(place, start) AS first_place, arg_max(place, start) AS last_place,
    arg_min(x, start) AS x, arg_min(y, start) AS y, arg_max(last_x, start) AS last_x, arg_max(last_y, start) AS last_y
FROM visits GROUP BY recording, player, since ORDER BY session
"""
# A death is also its killer's kill; and the end of a match, which is nobody's, is everybody's.
_EVENTS = """
WITH own AS (
    SELECT recording, player, time, event, role, cause, killer, place, x, y FROM events WHERE player IS NOT NULL
    UNION ALL
    SELECT recording, killer, time, 'kill', 'credit', NULL, NULL, NULL, x, y FROM events
    WHERE role = 'death' AND killer <> coalesce(player, '')
    UNION ALL
    SELECT recording, spans.player, time, event, role, NULL, NULL, NULL, NULL, NULL
    FROM events JOIN spans USING (recording)
    WHERE events.player IS NULL AND role = 'finished' AND time BETWEEN start AND last_seen + $1
), placed AS (
    SELECT own.*, since FROM own ASOF JOIN openings
        ON own.recording = openings.recording AND own.player = openings.player AND time >= since
)
SELECT session, greatest(time - start, 0) AS second, event, role, cause, killer, place, placed.x, placed.y
FROM placed JOIN spans USING (recording, player, since) ORDER BY ALL
"""
_SESSIONS = """
WITH counts AS (
    SELECT session,
        greatest(count_if(role = 'kill'), count_if(role = 'credit'))::BIGINT AS kills,
        count_if(role = 'death')::BIGINT AS deaths,
        count_if(role = 'pickup')::BIGINT AS pickups
    FROM events GROUP BY session
), finals AS (
    SELECT DISTINCT ON (session) session, second, role,
        coalesce(cause, nullif(event, 'death')) AS cause, place, events.x, events.y
    FROM events JOIN spans USING (session)
    WHERE role IN ('death', 'left', 'finished')
        AND start + second >= last_seen - CASE role WHEN 'death' THEN $1 ELSE $2 END
    ORDER BY session, second, role
)
SELECT spans.* EXCLUDE (last_seen, last_place, last_x, last_y),
    CASE WHEN start + second BETWEEN last_seen AND last_seen + $3 THEN second ELSE last_seen - start END AS seconds,
    coalesce(kills, 0) AS kills, coalesce(deaths, 0) AS deaths, coalesce(pickups, 0) AS pickups,
    CASE role WHEN 'death' THEN 'died' ELSE coalesce(role, 'unknown') END AS ending,
    cause,
    coalesce(finals.place, last_place) AS last_place,
    coalesce(finals.x, last_x) AS last_x,
    coalesce(finals.y, last_y) AS last_y
FROM spans LEFT JOIN counts USING (session) LEFT JOIN finals USING (session) ORDER BY session
"""
# A session's last visit runs on to its end, which may come between two samples.
_VISITS = """
SELECT session, place, visits.start - sessions.start AS second, visits.distance,
    CASE WHEN visits.start = max(visits.start) OVER (PARTITION BY session)
        THEN greatest(sessions.start + sessions.seconds - visits.start, 0) ELSE visits.seconds END AS seconds
FROM visits JOIN sessions USING (recording, player, since) ORDER BY session, second
"""


class Played(NamedTuple):
    """One map's. A `session` is a row's number in the first, and a `second` counts from that session's start."""

    sessions: pa.Table
    visits: pa.Table
    events: pa.Table

    def of_people(self) -> "Played":
        return self._only(~pc.field("bot"))

    def chosen(self) -> "Played":
        """The whole of each session that has any play which the options choose."""
        return self._only(pc.field("chosen"))

    def _only(self, is_wanted: pc.Expression) -> "Played":
        """They keep their numbers."""
        wanted = self.sessions.filter(is_wanted)
        if len(wanted) == len(self.sessions):
            return self
        theirs = "FROM rows WHERE session IN (SELECT session FROM wanted)"
        return Played(wanted, *(sql(theirs, rows=rows, wanted=wanted) for rows in (self.visits, self.events)))


def played_from(visits: pa.Table, events: pa.Table, usual_wait: float) -> Played:
    """Only an event tells how a session ended. Where a log merely stops, the ending is `unknown`.

    Visits that are not `kept`, such as those of a time-out, show only that the player was still there.
    """
    slack = max(_WAITS_BEFORE_THE_END * usual_wait, _AFTER_A_DEATH_SECONDS)
    absence = max(_ABSENCE_WAITS * usual_wait, ABSENCE_SECONDS)
    openings = sql(_OPENINGS, slack, absence, visits=visits, events=events)
    visits = sql(_KEPT, visits=visits, openings=openings)
    spans = sql(_SPANS, visits=visits)
    own = sql(_EVENTS, _LATEST_SECONDS, events=events, spans=spans, openings=openings)
    sessions = sql(_SESSIONS, _AFTER_A_DEATH_SECONDS, slack, _LATEST_SECONDS, events=own, spans=spans)
    return Played(sessions, sql(_VISITS, visits=visits, sessions=sessions), own)
