"""The deaths and pickups of the very play that was analysed, so that they can be set against its time."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import EVENTS, Study
from playfield_plugins.movement.waypoints.stoppages import during
from playfield_plugins.numerics.graphs import Labels
from playfield_plugins.numerics.hashing import text_keys

_SLACK_SECONDS, _LONGEST_FALL = 0.5, 8


def region_events(study: Study, labels: Labels) -> pa.Table:
    """Each goes to the region that the player was last in; for a fall into the void, where it began."""
    events, visits = study.data.table("events"), study.features.bulk["visits"]
    events = EVENTS.empty_table() if events is None else events.filter(pc.field("player").is_valid())
    events = _in_play(study, events.filter(pc.field("event") != "score"))
    both = pa.concat_tables([table.select(["recording", "player", "time"]) for table in (visits, events)])
    who, time = text_keys(both["recording"], both["player"]), both["time"].to_numpy()
    order = np.lexsort((time, who))
    latest = np.empty(len(order), np.intp)  # for each row, the last visit at or before it
    latest[order] = order[np.maximum.accumulate(np.where(order < len(visits), np.arange(len(order)), 0))]
    own = slice(len(visits), None)
    visit = latest[own].clip(max=len(visits) - 1)

    floor = study.state.values["survey"]["floor"]
    fell = np.asarray(pc.equal(events["cause"], "trigger_hurt").fill_null(False))
    fell = fell | (events["z"].to_numpy() < (-np.inf if floor is None else floor))
    waited = time[own] - time[visit]
    during = waited <= visits["seconds"].to_numpy()[visit] + np.where(fell, _LONGEST_FALL, _SLACK_SECONDS)
    matched = (who[visit] == who[own]) & (waited >= 0) & during
    return events.append_column("region", [labels[visits["waypoint"].to_numpy()[visit]] + 1]).filter(matched)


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
