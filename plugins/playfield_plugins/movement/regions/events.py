"""The events of the very play that was analysed, so that they can be set against its time."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import EVENTS, Study
from playfield_plugins.movement.waypoints.stoppages import during
from playfield_plugins.numerics.arrays import Floats, Indexes
from playfield_plugins.numerics.centres import nearest
from playfield_plugins.numerics.graphs import Labels
from playfield_plugins.numerics.hashing import text_keys
from playfield_plugins.numerics.rows import positions_in

_SLACK_SECONDS, _LONGEST_FALL = 0.5, 8
_VISITS_AT_A_TIME = 1 << 20


def region_events(study: Study, labels: Labels) -> pa.Table:
    """Each goes to the waypoint and region that the player was last at; for a fall into the void, where it began.

    Where samples are far apart, an event's own position tells better.
    """
    events, visits = study.data.table("events"), study.features.bulk["visits"]
    events = EVENTS.empty_table() if events is None else events.filter(pc.field("player").is_valid())
    events = _in_play(study, events.filter(pc.field("event") != "score"))
    survey, time = study.state.values["survey"], events["time"].to_numpy()
    slack = max(_SLACK_SECONDS, 2 * study.state.values["seconds"] / survey["samples"])
    visit, waited = _last_visits(events, visits, time)
    # A death that is logged at the very time of the respawn belongs to the life before.
    earlier, waited_longer = _last_visits(events, visits, np.nextafter(time, -np.inf))
    seconds = visits["seconds"].to_numpy()
    respawned = np.asarray(pc.equal(events["event"], "death")) & ~np.asarray(visits["moved"].take(visit))
    respawned &= waited_longer <= seconds[earlier] + slack
    visit, waited = np.where(respawned, earlier, visit), np.where(respawned, waited_longer, waited)

    fell = np.asarray(pc.equal(events["cause"], "trigger_hurt").fill_null(False))
    fell = fell | (events["z"].to_numpy() < (-np.inf if survey["floor"] is None else survey["floor"]))
    matched = waited <= seconds[visit] + np.where(fell, max(_LONGEST_FALL, slack), slack)
    waypoint = np.array(visits["waypoint"].take(visit))
    if slack > 1 and (placed := np.asarray(events["x"].is_valid()) & ~fell).any():
        waypoint[placed] = nearest(positions_in(events.filter(placed)), positions_in(study.features.rows))
    return events.append_column("region", [labels[waypoint] + 1]).append_column("waypoint", [waypoint]).filter(matched)


def _last_visits(events: pa.Table, visits: pa.Table, time: Floats) -> tuple[Indexes, Floats]:
    """The player's last visit that began by each time, and how long before; infinitely long if there is none."""
    found, waited = np.zeros(len(events), np.intp), np.full(len(events), np.inf)
    if not len(events):
        return found, waited
    who = text_keys(events["recording"], events["player"])
    for start in range(0, len(visits), _VISITS_AT_A_TIME):
        some = visits.slice(start, _VISITS_AT_A_TIME)
        whose = np.append(text_keys(some["recording"], some["player"]), who)
        when = np.append(some["time"].to_numpy(), time)
        order = np.lexsort((when, whose))
        latest = np.empty(len(order), np.intp)  # for each row, the last visit at or before it
        latest[order] = order[np.maximum.accumulate(np.where(order < len(some), np.arange(len(order)), 0))]
        visit = latest[len(some) :].clip(max=len(some) - 1)
        since = time - when[visit]
        nearer = (whose[visit] == who) & (since >= 0) & (since <= waited)
        found[nearer], waited[nearer] = start + visit[nearer], since[nearer]
    return found, waited


def event_counts(events: pa.Table, regions: pa.Table) -> pa.Table:
    """How often each kind of event happened in each region where it did."""
    counts = events.group_by(["event", "region"]).aggregate([([], "count_all")]).rename_columns({"count_all": "count"})
    counts = counts.sort_by([("event", "ascending"), ("region", "ascending")])
    minutes = regions["seconds"].to_numpy()[counts["region"].to_numpy() - 1] / 60
    return counts.append_column(
        "per_minute", pa.array(counts["count"].to_numpy() / minutes.clip(1e-9), mask=minutes == 0)
    )


def deaths_counted(study: Study, counted: pa.Table) -> list[str]:
    """Says so if the regions' deaths are not all that were recorded."""
    is_death = pc.field("event") == "death"
    recorded = sum(len(events.filter(is_death)) for events in study.data.batches("events", ["event"]))
    if (used := len(counted.filter(is_death))) == recorded:
        return []
    return [
        f"Deaths counted: {used} of the {recorded} recorded. The rest were out of sight, or in play that was left out."
    ]


def _in_play(study: Study, events: pa.Table) -> pa.Table:
    """Without those of time-outs and left-out warm-up, however soon after play they came."""
    survey = study.state.values["survey"]
    if survey.get("warmups") and "warmup" in events.column_names:
        events = events.filter(pc.invert(events["warmup"].fill_null(False)))
    return events.filter(pa.array(~during(events, survey.get("time_outs", {}))))
