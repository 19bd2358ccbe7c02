"""The game's own numbers: as metrics, and as the tallies from which `playfield trend` works them out for any day."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import TRACKS, Result, Study
from playfield.tables import uncoded
from playfield_plugins.movement.columns import REAL, TEXT, column_as, places_of, sums_by, table_of
from playfield_plugins.movement.play.events import also_on_new_ground, as_logged
from playfield_plugins.movement.play.motion import Motion
from playfield_plugins.movement.play.resampling import label_changes
from playfield_plugins.movement.play.results import day_numbers, with_results
from playfield_plugins.movement.play.survey import Survey
from playfield_plugins.movement.sql import sql
from playfield_plugins.movement.stretches import changes
from playfield_plugins.numerics.arrays import Flags
from playfield_plugins.numerics.filtering import spellings_of

_MOST_PLACES = 200
_OF_TALLIES = ("unit", "tally", "amount", "day")
_OF_THE_MOMENT = ("clock", "paused", "game_type", "place", "health", "equipment", "round", "round_time")
_MEASURES = dict.fromkeys(("measure", "tally", "per", "different", "unit"), TEXT)
_OPENING_SECONDS = 10
# Two matches may have one name, as on two nights, and start at one spawn. They hardly go on alike too.
# The number that tells namesakes apart depends on what else a run reads.
_WITH_UNITS = r"""
WITH units AS (
    SELECT recording, regexp_replace(recording, ' \(\d+\)', '', 'g')
        || ' ' || left(md5(min((time, x, y, later_x, later_y))::TEXT), 8) AS unit
    FROM starts GROUP BY recording
)
SELECT unit, stays.* EXCLUDE (amount), sum(amount) AS amount
FROM stays JOIN units USING (recording) GROUP BY ALL ORDER BY ALL
"""
_TALLIES = """
WITH units AS (SELECT DISTINCT recording, unit FROM stays), counted AS (
    SELECT * EXCLUDE (place), 'minutes' AS tally FROM stays
    UNION ALL BY NAME SELECT * EXCLUDE (place), 'minutes:' || place AS tally FROM stays WHERE place IN (FROM places)
    UNION ALL BY NAME SELECT DISTINCT * EXCLUDE (place, amount), 0.0::DOUBLE AS amount, 'deaths' AS tally FROM stays
    UNION ALL BY NAME SELECT * EXCLUDE (place), 'deaths' AS tally FROM deaths JOIN units USING (recording)
)
SELECT * EXCLUDE (recording, amount), sum(amount) AS amount FROM counted GROUP BY ALL ORDER BY ALL
"""
_PLACES = "SELECT place FROM stays WHERE place IS NOT NULL GROUP BY place ORDER BY sum(amount) DESC, place LIMIT $1"


class Minutes(NamedTuple):
    """One batch's part of the table `minutes`."""

    stays: pa.Table
    starts: pa.Table
    """Of its segments."""


def measured(study: Study, judged: pa.Table) -> Result:
    """New ground counts too. Without any events in the recordings, deaths are unknown rather than none."""
    stays = study.features.bulk["minutes"]
    died = also_on_new_ground(judged).filter(pc.field("event") == "death")
    deaths = _as_text(_labels(as_logged(died), Survey.of(study.state))).append_column("amount", [np.ones(len(died))])
    places = sql(_PLACES, _MOST_PLACES, stays=stays)
    tallies = sql(_TALLIES, stays=stays, deaths=deaths, places=places)

    totals = {row["tally"]: row["amount"] for row in sums_by(tallies, ["tally"], ["amount"]).to_pylist()}
    minutes = totals["minutes"]
    measures = [{"measure": "minutes", "tally": "minutes"}]  # the waypoints have this metric already
    measures.append({"measure": "players", "tally": "minutes", "different": "player"})
    metrics = {"players": float(pc.count_distinct(stays["player"]).as_py())}
    if len(judged):
        measures.append({"measure": "deaths", "tally": "deaths"})
        measures.append({"measure": "deaths_per_minute", "tally": "deaths", "per": "minutes"})
        metrics |= {"deaths": len(died), "deaths_per_minute": len(died) / minutes}
    for place in places["place"].to_pylist():
        measures.append({"measure": f"share:{place}", "tally": f"minutes:{place}", "per": "minutes"})
        metrics[f"share:{place}"] = totals[f"minutes:{place}"] / minutes
    definitions = table_of([measure | {"unit": "recording"} for measure in measures], _MEASURES)
    return Result(tables={"measures": definitions}, bulk={"tallies": tallies}, metrics=metrics)


def minutes_in(motion: Motion, is_kept: Flags, survey: Survey) -> Minutes:
    is_new = ~motion.continues | changes(is_kept) | label_changes(motion.rows)
    stretches = np.flatnonzero(is_new | changes(day_numbers(motion.time)))
    labels = _labels(uncoded(motion.rows.take(stretches)), survey)
    minutes = labels.append_column("amount", [np.add.reduceat(motion.seconds, stretches) / 60])
    stays = sums_by(minutes.filter(is_kept[stretches]), labels.column_names, ["amount"])
    firsts = motion.rows.take(motion.firsts)
    starts = {name: column_as(firsts, name, REAL) for name in ("time", "x", "y")}
    later = motion.rows.select(["x", "y"]).take(_after_the_opening(motion))
    starts |= {f"later_{axis}": column_as(later, axis, REAL) for axis in "xy"}
    return Minutes(_as_text(stays), pa.table({"recording": column_as(firsts, "recording", TEXT), **starts}))


def _after_the_opening(motion: Motion) -> list[int]:
    """A sample of each segment, some time after it gets going. The first in a whole second outlasts any resampling."""
    ground = motion.position[:, :2]
    has_left = (ground != ground[motion.firsts][motion.segment]).any(axis=1) & changes(np.floor(motion.time))
    moments = np.ceil(np.minimum.reduceat(np.where(has_left, motion.time, np.inf), motion.firsts)) + _OPENING_SECONDS
    segments = zip(motion.firsts, motion.lasts, moments, strict=True)
    return [first + motion.time[first:last].searchsorted(moment) for first, last, moment in segments]


def minutes_table(batches: Sequence[Minutes]) -> pa.Table:
    stays, starts = map(pa.concat_tables, zip(*batches, strict=True))
    return sql(_WITH_UNITS, stays=stays, starts=starts)


def _labels(rows: pa.Table, survey: Survey) -> pa.Table:
    """Of samples or of events."""
    taken = {*TRACKS.names, *_OF_TALLIES, *_OF_THE_MOMENT}
    kept = {name.lower(): name for name in survey.columns if name.lower() not in taken}.values()
    rows = with_results(rows, {"day": {}})
    labels = {"place": places_of(rows)}
    for name in ("recording", "player", "day", *kept):
        spellings = spellings_of(name, rows.column_names)
        labels[name] = rows[spellings[0]] if spellings else pa.nulls(len(rows), TEXT)
    return pa.table(labels)


def _as_text(rows: pa.Table) -> pa.Table:
    return pa.table({name: column_as(rows, name, REAL if name == "amount" else TEXT) for name in rows.column_names})
