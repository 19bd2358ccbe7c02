"""Every event, with what its player's track adds, and whether it counts or why it does not."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import EVENTS, Study
from playfield.tables import uncoded
from playfield_plugins.movement.columns import FLAG, TEXT, counts_by, those_present, xyz
from playfield_plugins.movement.play.locating import LocatedEvents
from playfield_plugins.movement.play.motion import SAMPLES, SECONDS, Motion
from playfield_plugins.movement.play.selection import USED, Reason, Selection
from playfield_plugins.movement.play.stoppages import during
from playfield_plugins.numerics.arrays import Flags

NO_POSITION = "no position"
LOGGED_TWICE = "logged twice"
_OURS = ("reason", "in_play", "in_match", "region", "waypoint")
_LOGGED = "logged_"
_NOT_STATES = {*EVENTS.names, "segment", "followed", "teleport", "paused", SECONDS, SAMPLES}


class JudgedEvents(NamedTuple):
    events: pa.Table
    """With the columns of their player's tracks, and their `reason`; and whether they are `in_play` for anybody,
    and `in_match` at any time."""
    lives: pa.Table
    """As in `Sightings`."""


def judge_events(study: Study, known_places: pa.Array) -> JudgedEvents:
    """`known_places` are those that the level and the zones name."""
    batches = list(study.data.map("events", uncoded))
    if not batches:
        verdicts = pa.schema({"reason": TEXT, "in_play": FLAG, "in_match": FLAG})
        return JudgedEvents(pa.unify_schemas([EVENTS, verdicts]).empty_table(), pa.table({}))
    events = pa.concat_tables(batches, promote_options="permissive").combine_chunks()
    located = LocatedEvents(events, study.data, Selection.of(study))
    events = _with_states(located)
    if study.context.labellers:
        events = _with_places(events, located.has_position, study, known_places)
    return JudgedEvents(_with_verdicts(events, located), located.seen.lives)


def ledger_of(judged: pa.Table) -> Counter[tuple[str, str]]:
    counts = counts_by(judged, ["event", "reason"]).to_pylist()
    return Counter({(row["event"], row["reason"]): row["count"] for row in counts})


def also_on_new_ground(judged: pa.Table) -> pa.Table:
    """The events that are used, and those that would be if their ground had a region."""
    return judged.filter(pc.field("reason").isin([USED, Reason.NEW_GROUND.words]))


def as_logged(judged: pa.Table) -> pa.Table:
    """For reading a kept column. One such as a server's `region` has had to give its name to one of ours."""
    own = judged.drop_columns([name for name in _OURS if name in judged.column_names])
    return _renamed(own, {_LOGGED + name: name for name in _OURS})


def _renamed(rows: pa.Table, names: dict[str, str]) -> pa.Table:
    renamed = rows.rename_columns([names.get(name, name) for name in rows.column_names])
    return renamed.replace_schema_metadata(rows.schema.metadata)


def _with_states(located: LocatedEvents) -> pa.Table:
    """With their positions, and whatever else the tracks say and they do not."""
    events = located.events
    sample = located.seen.sample
    columns = {name: events[name] for name in events.column_names}
    if "team" in columns:  # tracks spell the sides in one way
        team_in_the_track = pc.if_else(located.is_near, sample["team"], None)
        columns["team"] = pc.coalesce(team_in_the_track, events["team"])
    for name, state in _states(located).items():
        own = columns.get(name)
        if own is None:
            columns[name] = state
        else:
            columns[name] = pc.coalesce(own, state.cast(own.type))
    for axis, along in xyz(located.position).items():
        columns[axis] = pa.array(along, from_pandas=True)
    columns["warmup"] = _is_warmup(located)
    if "bot" in columns:
        columns["bot"] = located.is_a_bots
    return pa.table(columns, metadata=sample.schema.metadata)


def _states(located: LocatedEvents) -> dict[str, pa.ChunkedArray]:
    sample = located.seen.sample
    states = {name: sample[name] for name in sample.column_names if name not in _NOT_STATES}
    if "clock" in states:
        since_the_sample = pc.subtract(located.events["time"], sample["time"])
        states["clock"] = pc.add(states["clock"], since_the_sample)
    if "place" in states:
        states["place"] = pc.if_else(located.is_vouched_for, states["place"], None)
    return states


def _is_warmup(located: LocatedEvents) -> Flags:
    seen = located.seen
    says_so = np.asarray(located.events["warmup"].fill_null(False))
    track_says_so = np.asarray(seen.sample["warmup"].fill_null(False)) & (seen.away == 0)
    # What ends a round belongs to it, though the next sample is already of the pause.
    ends_a_round = located.time == seen.life
    return np.asarray(says_so | (track_says_so & ~ends_a_round))


def _with_places(events: pa.Table, has_position: Flags, study: Study, known_places: pa.Array) -> pa.Table:
    """The level or the zones name the event's own spot, which may be outside the place of the last sample."""
    spots = those_present(events, ["x", "y", "z", "game_type"]).filter(has_position)
    names = np.full(len(events), None, object)
    names[has_position] = study.context.labelled(spots)["place"].to_pylist()
    places = pa.array(names, TEXT)
    if "place" not in events.column_names:
        return events.append_column("place", places)
    is_known = pc.is_in(events["place"], known_places)
    only_in_the_log = pc.if_else(is_known, None, events["place"])
    return events.set_column(events.column_names.index("place"), "place", pc.coalesce(places, only_in_the_log))


def _with_verdicts(events: pa.Table, located: LocatedEvents) -> pa.Table:
    selection = located.selection
    as_samples = _as_samples(events, located)
    for_the_chosen = selection.of_moments().reasons(as_samples)
    for_anybody = selection.of_moments().of_anybody().reasons(as_samples)
    is_in_play = for_anybody == Reason.KEPT
    is_personal = ~located.is_of_the_match
    reason = np.where(is_personal & is_in_play, for_the_chosen, for_anybody)

    is_open = is_personal & (reason == Reason.KEPT)
    on_new_ground = located.has_position & selection.survey.on_new_ground(np.nan_to_num(located.position))
    reason[is_open & on_new_ground] = Reason.NEW_GROUND
    reason[is_open & located.seen.is_idle] = Reason.IDLE

    words = np.array([one.in_the_ledger for one in Reason], object)[reason]
    words[is_personal & (reason == Reason.KEPT) & ~located.has_position] = NO_POSITION
    words[located.is_repeat] = LOGGED_TWICE
    is_in_match = selection.of_moments().of_whole_matches().reasons(as_samples) == Reason.KEPT
    events = _renamed(events, {name: _LOGGED + name for name in _OURS})
    events = events.append_column("reason", pa.array(words, TEXT))
    events = events.append_column("in_play", [is_in_play & ~located.is_repeat])
    return events.append_column("in_match", [is_in_match & ~located.is_repeat])


def _as_samples(events: pa.Table, located: LocatedEvents) -> Motion:
    """Each event is judged as a track of one sample would be."""
    was_followed = np.asarray(located.seen.sample["followed"].fill_null(False))
    followed = np.where(located.is_near, was_followed, located.is_never_lost)
    paused = during(events, located.selection.survey.time_outs)
    rows = events.append_column("segment", [np.arange(len(events))])
    return Motion(rows.append_column("followed", [followed]).append_column("paused", [paused]))
