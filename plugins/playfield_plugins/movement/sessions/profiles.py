"""One row for each player, over all maps."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import claims
from playfield_plugins.movement.play.labels import earlier_first
from playfield_plugins.movement.play.play import NO_PLACE
from playfield_plugins.movement.play.results import EARLIEST_DATE
from playfield_plugins.movement.sessions.endings import Played
from playfield_plugins.movement.sql import sql

_DAY = 86_400
_MOST_PLACES = 30
_GIVE_IT_AWAY = ("sessions", "days", "minutes")  # whoever has several days has returned
_NO_MEASURE = {b"playfield": b"not a measure"}
# Rates and shares are of the first day, so that nothing in them follows from having come back.
_WITH_FIRST_DAYS = """
SELECT *, day IS NOT DISTINCT FROM min(day) OVER (PARTITION BY player) AS is_early FROM sessions WHERE chosen
"""
_PROFILES = """
WITH early AS (
    SELECT player, 60 / nullif(sum(seconds), 0) AS per_minute,
        sum(kills) * per_minute AS kills_per_minute, sum(deaths) * per_minute AS deaths_per_minute,
        sum(pickups) * per_minute AS pickups_per_minute, sum(distance) * per_minute AS distance_per_minute
    FROM sessions WHERE is_early GROUP BY player
), last_days AS (
    SELECT player, max(day) AS last_day FROM all_sessions GROUP BY player
), whole AS (
    SELECT player, bool_or(bot) AS bot, count(*) AS sessions, nullif(count(DISTINCT day), 0) AS days,
        sum(seconds) / 60 AS minutes,
        CASE WHEN NOT bool_or(bot) AND min(day) < (SELECT max(last_day) FROM last_days)
            THEN max(last_day) > min(day) END AS returned
    FROM sessions JOIN last_days USING (player) GROUP BY player
)
SELECT * EXCLUDE (per_minute) FROM whole JOIN early USING (player) ORDER BY player
"""
_STAYS = """
SELECT player, map, place, sum(visits.seconds) AS seconds FROM visits JOIN sessions USING (session)
WHERE is_early AND map = $1 GROUP BY ALL
"""


def with_days(sessions: pa.Table) -> pa.Table:
    """`day` becomes a number that rises: from the user's column, or else the date in UTC, if there is one."""
    names = sessions["day"].drop_null().unique().to_pylist()
    if names:
        days = pc.index_in(sessions["day"], pa.array(sorted(names, key=earlier_first))).cast(pa.int64())
    else:
        start = sessions["start"].to_numpy()
        days = pa.array((start // _DAY).astype(np.int64), mask=start < EARLIEST_DATE)
    return sessions.set_column(sessions.column_names.index("day"), "day", days)


def profiles_of(all_sessions: pa.Table, maps: Sequence[Played]) -> pa.Table:
    """Only those who first played before the last day had the chance to return. Any session is a return."""
    sessions = sql(_WITH_FIRST_DAYS, sessions=all_sessions)
    profiles = sql(_PROFILES, sessions=sessions, all_sessions=all_sessions)
    fields = [field.with_metadata(_NO_MEASURE) if field.name in _GIVE_IT_AWAY else field for field in profiles.schema]
    profiles = pa.Table.from_arrays(profiles.columns, schema=pa.schema(fields))
    visits = {one.sessions["map"][0].as_py(): one.visits for one in maps}
    stays = pa.concat_tables(sql(_STAYS, name, visits=own, sessions=sessions) for name, own in visits.items())
    has_several_maps = len(maps) > 1
    mark = _NO_MEASURE if has_several_maps else None  # kinds of player would be the maps that they were dealt
    for name, share in _shares(stays, profiles["player"], names_the_map=has_several_maps).items():
        profiles = profiles.append_column(pa.field(name, share.type, metadata=mark), [share])
    return profiles


def _shares(stays: pa.Table, players: pa.ChunkedArray, names_the_map: bool) -> dict[str, pa.Array]:
    """Of the player's time, in the busiest places."""
    row = pc.index_in(stays["player"], players.combine_chunks()).to_numpy()
    place = claims.numbered(stays["map"], stays["place"])
    seconds = stays["seconds"].to_numpy()
    whole = np.bincount(row, seconds, len(players))
    shares = {}
    for number in np.argsort(-np.bincount(place, seconds), kind="stable")[:_MOST_PLACES]:
        there = place == number
        example = stays.slice(int(there.argmax()), 1).to_pylist()[0]
        name = "share_{map}_{place}" if names_the_map else "share_{place}"
        if example["place"] != NO_PLACE:
            own = np.bincount(row[there], seconds[there], len(players))
            shares[name.format(**example)] = pa.array(own / np.where(whole > 0, whole, 1), mask=whole == 0)
    return shares
