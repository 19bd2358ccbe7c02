"""`drop_off` and `outcome` of `sessions`, on the synthetic game. Risk rises with time; long sessions return more."""

from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import Result
from playfield_plugins.movement.sessions import SyntheticGame
from playfield_plugins.movement.sessions.endings import played_from
from playfield_plugins.movement.sessions.funnel import funnel_of
from playfield_plugins.movement.sessions.players import over_all_maps
from playfield_plugins.movement.sql import sql
from support.cases import Case

STEPS = ("start", "Market", "Depot", "exit")
VISITS = """
SELECT match AS recording, map, player, NULL::VARCHAR AS grp, NULL::VARCHAR AS day, 'free' AS team, bot, place,
    epoch(time) AS start,
    coalesce(epoch(lead(time) OVER (PARTITION BY match, player ORDER BY time) - time), 0) AS seconds,
    1.0::DOUBLE AS distance, x, y, x AS last_x, y AS last_y, true AS kept, true AS chosen
FROM log WHERE event = 'position'
"""
EVENTS = """
SELECT match AS recording, player, event, NULL::VARCHAR AS killer, cause, epoch(time) AS time, x, y, place,
    CASE event WHEN 'quit' THEN 'left' WHEN 'exit' THEN 'finished' ELSE event END AS role
FROM log WHERE event <> 'position'
"""


@lru_cache(8)
def findings(seed, players=200, few=False, **truth):
    """From the simulator's own places, which spares the reader and the regions."""
    batches = SyntheticGame(seed=seed, players=players, maps=1, **truth).generate()
    log = pa.concat_tables(batch.tables["log"] for batch in batches if "log" in batch.tables)
    if few:
        log = with_few_players(log, seed)
    everybodys = played_from(sql(VISITS, log=log), sql(EVENTS, log=log), usual_wait=5)
    part = Result(
        bulk={f"played_{name}": rows for name, rows in everybodys._asdict().items()}
        | {"other_sessions": everybodys.sessions[:0]},
        arrays={"reached": funnel_of(everybodys.of_people(), STEPS).reached},
        values={"steps": STEPS, "absent_steps": (), "is_proposed": False, "compared": None, "has_bots": False},
    )
    return over_all_maps([part], seed).findings


def with_few_players(log, seed):
    """One player has a third of all sessions, and always quits in the Yard."""
    names = log["player"].unique().to_pylist()
    one = [name for name in names if np.random.default_rng([seed, len(name), *name.encode()]).random() < 1 / 3]
    is_the_one = pc.is_in(log["player"], pa.array(one))
    log = log.append_column("is_the_one", is_the_one)
    return sql(
        """SELECT * EXCLUDE (is_the_one) REPLACE (
            CASE WHEN is_the_one THEN match || player ELSE match END AS match,
            CASE WHEN is_the_one THEN 'regular' ELSE player END AS player, bot AND NOT is_the_one AS bot,
            CASE WHEN is_the_one AND time = max(time) OVER own AND event = 'position'
                THEN 'quit' ELSE event END AS event
        ) FROM log WHERE NOT is_the_one OR place IN ('Spawn', 'Yard') WINDOW own AS (PARTITION BY match, player)""",
        log=log,
    )


def case(topic, data, is_planted=False, **truth):
    return Case("sessions", topic, data, lambda seed: findings(seed, **truth), is_planted)


NULL = {"drop_off": 1, "hook": 0}
PLANTED = {"drop_off": 3, "hook": 0.3, "players": 340}
CASES = [
    case("drop_off", "The risk rises with time, wherever players are", **NULL),
    case("outcome", "Long sessions see more, and their players return more", **NULL),
    case("drop_off", "One regular always quits in the same place", few=True, **NULL),
    case("drop_off", "Sessions end three times as often on the Bridge", True, **PLANTED),
    case("outcome", "An early pickup adds 30 in 100 to each day's chance of return", True, **PLANTED),
]
