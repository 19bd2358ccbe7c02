"""The events of the very play that was analysed, so that they can be set against its time."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import EVENTS, Study
from playfield_plugins.movement.regions.falls import descents
from playfield_plugins.movement.waypoints.stoppages import during
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes
from playfield_plugins.numerics.centres import nearest
from playfield_plugins.numerics.graphs import Labels
from playfield_plugins.numerics.hashing import text_keys
from playfield_plugins.numerics.rows import positions_in

_SLACK_SECONDS, _LONGEST_FALL = 0.5, 8
_LEAST_DROP_SECONDS = 0.2  # at running speed; a death after a lesser drop stays where it was
_VISITS_AT_A_TIME = 1 << 20


def region_events(study: Study, labels: Labels) -> pa.Table:
    """Each goes to the waypoint and region that the player was last at; a fall is placed where it began.

    Where samples are far apart, an event's own position tells better.
    """
    visits = study.features.bulk["visits"]
    events, visit = events_during(study, visits)
    waypoint = np.array(visits["waypoint"].take(visit))
    if _slack(study) > 1 and (placed := np.asarray(events["x"].is_valid()) & ~_fell(study, events)).any():
        waypoint[placed] = nearest(positions_in(events.filter(placed)), positions_in(study.features.rows))
    return events.append_column("region", [labels[waypoint] + 1]).append_column("waypoint", [waypoint])


def events_during(study: Study, visits: pa.Table) -> tuple[pa.Table, Indexes]:
    """The events within these visits, and the visit of each. A visit has recording, player, time, seconds and moved."""
    events = study.data.table("events")
    events = EVENTS.empty_table() if events is None else events.filter(pc.field("player").is_valid())
    events = _in_play(study, events.filter(pc.field("event") != "score"))
    slack, fell = _slack(study), _fell(study, events)
    events, time = _where_falls_began(study, events, fell)
    visit, waited = _last_visits(events, visits, time)
    # A death that is logged at the very time of the respawn belongs to the life before.
    earlier, waited_longer = _last_visits(events, visits, np.nextafter(time, -np.inf))
    seconds = visits["seconds"].to_numpy()
    respawned = np.asarray(pc.equal(events["event"], "death")) & ~np.asarray(visits["moved"].take(visit))
    respawned &= waited_longer <= seconds[earlier] + slack
    visit, waited = np.where(respawned, earlier, visit), np.where(respawned, waited_longer, waited)
    matched = waited <= seconds[visit] + np.where(fell, max(_LONGEST_FALL, slack), slack)
    return events.filter(matched), visit[matched]


def _slack(study: Study) -> float:
    """How long after a sample an event may come."""
    return float(max(_SLACK_SECONDS, 2 * study.state.values["seconds"] / study.state.values["survey"]["samples"]))


def _floor(study: Study) -> float:
    floor = study.state.values["survey"]["floor"]
    return -np.inf if floor is None else float(floor)


def _fell(study: Study, events: pa.Table) -> Flags:
    is_hurt = np.asarray(pc.equal(events["cause"], "trigger_hurt").fill_null(False))
    return np.asarray(is_hurt | (events["z"].to_numpy() < _floor(study)))


def _where_falls_began(study: Study, events: pa.Table, fell: Flags) -> tuple[pa.Table, Floats]:
    """The events with each fatal fall moved to the top of its descent, and the times at which they began."""
    time, fell = events["time"].to_numpy(), fell & np.asarray(pc.equal(events["event"], "death"))
    if not fell.any() or not len(tops := descents(study.data, _floor(study))):
        return events, time
    top, waited = _last_visits(events, tops, time)
    places = positions_in(tops)[top]
    is_shallow = places[:, 2] - events["z"].to_numpy() < _LEAST_DROP_SECONDS * study.state.values["survey"]["speed"]
    moves = fell & ~is_shallow & (waited <= np.minimum(tops["seconds"].to_numpy()[top] + _slack(study), _LONGEST_FALL))
    for axis, along in zip("xyz", places.T, strict=True):
        column = pc.if_else(moves, pa.array(along).cast(events[axis].type), events[axis])
        events = events.set_column(events.column_names.index(axis), axis, column)
    return events, np.where(moves, tops["time"].to_numpy()[top], time)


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
    recorded = sum(study.data.map("events", _deaths, ["event"]))
    if (used := _deaths(counted)) == recorded:
        return []
    return [
        f"Deaths counted: {used} of the {recorded} recorded. The rest were out of sight, or in play that was left out."
    ]


def _deaths(events: pa.Table) -> int:
    return int(pc.sum(pc.equal(events["event"], "death"), min_count=0).as_py())


def _in_play(study: Study, events: pa.Table) -> pa.Table:
    """Without those of time-outs and left-out warm-up, however soon after play they came."""
    survey = study.state.values["survey"]
    if survey.get("warmups") and "warmup" in events.column_names:
        events = events.filter(pc.invert(events["warmup"].fill_null(False)))
    return events.filter(pa.array(~during(events, survey.get("time_outs", {}))))
