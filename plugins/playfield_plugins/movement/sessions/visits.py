"""The play retold as stays in one place, and the events among it. Bots are in both."""

import re
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import Study
from playfield_plugins.movement.columns import REAL, TEXT, WHOLE, column_as, places_of, xyz
from playfield_plugins.movement.play.motion import Motion
from playfield_plugins.movement.play.play import NO_PLACE, NO_TEAM
from playfield_plugins.movement.play.reading import column_called
from playfield_plugins.movement.play.resampling import over_play
from playfield_plugins.movement.play.results import Results, results_for, with_results
from playfield_plugins.movement.play.selection import Selection
from playfield_plugins.movement.play.sessions import session_units
from playfield_plugins.movement.play.survey import Survey
from playfield_plugins.movement.regions.areas import are_enough_places
from playfield_plugins.movement.regions.layout import labels_of
from playfield_plugins.movement.stretches import changes, last_rows, numbered, previous, totals
from playfield_plugins.numerics.arrays import Floats, Indexes
from playfield_plugins.numerics.centres import nearest
from playfield_plugins.numerics.filtering import spellings_of
from playfield_plugins.numerics.rows import positions_in

# What an event's name, without its spaces and marks, says of a session.
_ROLES = {
    "death": "death",
    "pickup": "pickup",
    "left": "(player|user|client)?((rage)?quit|leaves?|left|disconnect(ed)?|log(ged)?(out|off)|abandon(ed)?)"
    "|session(end(ed)?|stop(ped)?|closed?)|endsession|(app|application|game)(quit|closed?)",
    "finished": "(player|level|match|game|mission|stage|run)?"
    "(exit(ed)?|extract(ed|ion)?|finish(ed)?|completed?|goal|win|won|victory|escaped?)|match(end(ed)?|over)",
    "kill": "(bot|enemy|npc|player)?(kills?|frag)|(enemy|npc|monster)(killed|died|death)",
    "fight": "(player)?(damaged?(dealt|taken)?|hurt|hit|shot|attack(ed)?)",
}


@dataclass(frozen=True)
class _Reader:
    """Of one batch, in any process."""

    selection: Selection
    waypoints: Floats
    region_of: Indexes
    labels: dict[str, str | None]
    """Our name for the group and the day, and the tracks' own."""
    results: Results

    def visits(self, rows: pa.Table) -> pa.Table:
        motion = Motion(rows)
        kept = self.selection.of_whole_matches().kept(motion)
        region = self.region_of[nearest(motion.position, self.waypoints)]
        places = places_of(rows)
        place = pc.dictionary_encode(places).indices.fill_null(-1).to_numpy()
        starts = ~motion.continues | changes(place) | changes(region) | (kept != previous(kept))
        stay = numbered(starts)
        firsts = np.flatnonzero(starts)
        lasts = last_rows(firsts, len(rows))
        labelled = with_results(rows, self.results)
        return pa.table(
            {
                **{name: column_as(rows, name, TEXT).take(firsts) for name in ("recording", "map", "player")},
                **{name: _text(labelled, column).take(firsts) for name, column in self.labels.items()},
                "team": column_as(rows, "team", TEXT).take(firsts).fill_null(NO_TEAM),
                "bot": motion.flag("bot")[firsts],
                "place": places.take(firsts),
                "region": region[firsts],
                "start": motion.time[firsts],
                "seconds": totals(stay, motion.seconds),
                "distance": totals(stay, motion.step_length),
                **xyz(motion.position[firsts]),
                **xyz(motion.position[lasts], "last_"),
                "kept": kept[firsts],
                "chosen": np.logical_or.reduceat(self.selection.kept(motion), firsts),
            }
        )


def _text(rows: pa.Table, column: str | None) -> pa.Array:
    spellings = spellings_of(column, rows.column_names) if column else []
    return column_as(rows, next(iter(spellings), None), TEXT)


def visits_and_events(study: Study, by: str | None, day: str | None) -> tuple[pa.Table, pa.Table]:
    """Their `place` is the named one if there are enough, and else the region. Each event has a `role`."""
    chosen = Selection.of(study).with_new_ground()
    selection = replace(chosen, options=chosen.options.model_copy(update={"bots": True}))
    labels = {
        name: column and column_called(column, chosen.survey.columns) for name, column in (("grp", by), ("day", day))
    }
    results = results_for(study.data, list(filter(None, labels.values())))
    reader = _Reader(selection, positions_in(study.features.rows), labels_of(study), labels, results)
    visits = pa.concat_tables(over_play(study.data, reader.visits))

    regions = study.analyses["regions"]
    kept = visits.select(["place", "seconds"]).filter(visits["kept"])
    named = kept.drop_null()
    named_share = (pc.sum(named["seconds"]).as_py() or 0) / pc.sum(kept["seconds"]).as_py()
    has_places = are_enough_places(pc.count_distinct(named["place"]).as_py(), named_share)
    place_of = partial(_place_of, None if has_places else regions.tables["regions"]["name"].combine_chunks())
    judged = regions.bulk["judged_events"].filter(pc.field("in_match") & pc.field("time").is_valid())
    events = pa.table(
        {
            **{name: column_as(judged, name, TEXT) for name in ("recording", "player", "event", "killer", "cause")},
            **{name: column_as(judged, name, REAL) for name in ("time", "x", "y", "z")},
            "role": _roles(column_as(judged, "event", TEXT)),
            "place": place_of(places_of(judged), pc.subtract(column_as(judged, "region", WHOLE), 1)),
        }
    )
    places = place_of(visits["place"], visits["region"])
    visits = visits.drop_columns(["place", "region"]).append_column("place", places)
    return _with_parts_joined(study, visits, events)


def _with_parts_joined(study: Study, visits: pa.Table, events: pa.Table) -> tuple[pa.Table, pa.Table]:
    """Where a logger cut one recording into several files, all take the name of the first."""
    starts = Survey.of(study.state).starts
    names = sorted(starts, key=lambda name: (starts[name], name))
    _, firsts, unit = np.unique(session_units(study, names), return_index=True, return_inverse=True)
    if len(firsts) == len(names):
        return visits, events
    parts = pa.array(names, TEXT)
    wholes = parts.take(firsts[unit])

    def renamed(rows: pa.Table) -> pa.Table:
        whole = wholes.take(pc.index_in(rows["recording"], parts))
        return rows.set_column(rows.column_names.index("recording"), "recording", pc.coalesce(whole, rows["recording"]))

    return renamed(visits), renamed(events)


def _place_of(region_names: pa.Array | None, places: pa.Array, regions: pa.Array) -> pa.Array:
    """Null for an event without a position."""
    if region_names is not None:
        return region_names.take(regions)
    return pc.if_else(regions.is_valid(), places.fill_null(NO_PLACE), places)


def _roles(events: pa.Array) -> pa.Array:
    coded = pc.dictionary_encode(events)
    squashed = (re.sub(r"[\W_]", "", name) for name in coded.dictionary.to_pylist())
    roles = [next((role for role, names in _ROLES.items() if re.fullmatch(names, name)), None) for name in squashed]
    return pa.array(roles, TEXT).take(coded.indices)
