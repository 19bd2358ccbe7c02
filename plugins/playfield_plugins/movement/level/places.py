"""Named places: each sample's own, the time and traffic by place, and regions named after them."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import Result, Study
from playfield.words import listed
from playfield_plugins.movement.level.markers import game_types_played, markers_in
from playfield_plugins.movement.level.zone_heights import height_warnings
from playfield_plugins.movement.waypoints.motion import Motion
from playfield_plugins.movement.waypoints.selection import over_kept
from playfield_plugins.numerics.arrays import Flags, Floats
from playfield_plugins.numerics.centres import nearest
from playfield_plugins.numerics.graphs import Labels

_LEAST_NAMING_SHARE = 0.2  # of a region's time
_SECOND_NAME = 0.4  # of the time of the first
_LONGEST_NAME = 40


def places_of(rows: pa.Table) -> pa.Array:
    """Each sample's place, whether the zones, the level, the game or the log named it; null where none did."""
    if "place" not in rows.column_names:
        return pa.nulls(len(rows), pa.string())
    places = rows["place"].cast(pa.string()).combine_chunks()
    return pc.if_else(pc.equal(places, ""), None, places)


def has_places(study: Study) -> bool:
    """The first batch usually settles it, and other processes are then not set to work."""

    def names_one(rows: pa.Table) -> bool:
        return bool(places_of(rows).null_count < len(rows))

    first = islice(study.data.batches("tracks", ["place"]), 1)
    return any(map(names_one, first)) or any(study.data.map("tracks", names_one, ["place"]))


def known_places(study: Study) -> pa.Array:
    """Those that the level and the zones name, whether anybody went there or not."""
    names = study.context.data.distinct("zones", "place")
    if markers := markers_in(study.context.data, game_types_played(study)):
        names += markers.filter(pc.field("kind") == "place")["name"].drop_null().to_pylist()
    return pa.array(sorted(set(names)), pa.string())


def analyse_places(study: Study) -> Result:
    if not has_places(study):
        missed = "No sample lies in any of the zones. They must be in the log's own axes and units."
        return Result(warnings=height_warnings(study) or ([missed] if study.context.data.table("zones") else []))
    visits = pa.concat_tables(over_kept(_visits, study, with_new_ground=True))
    places, traffic = _places(study, visits), _traffic(visits)
    busiest = [f"{row['place']} ({row['share']:.0%})" for row in places.to_pylist() if row["place"] and row["seconds"]]
    findings = [f"Of the named places, most time was spent in {listed(busiest[:3])}."] if busiest else []
    return Result(
        tables={"places": places, "place_traffic": traffic},
        bulk={"place_visits": visits},
        findings=_where_most_died(places) + findings,
        warnings=height_warnings(study),
    )


def _where_most_died(places: pa.Table) -> list[str]:
    """A region's name may be that of another place in it."""
    worst, deaths = max(places.to_pylist(), key=lambda row: row["deaths"] or 0), pc.sum(places["deaths"]).as_py()
    if not worst["place"] or not worst["deaths"]:
        return []
    return [f"The named place with the most deaths is {worst['place']}: {worst['deaths']:,} of {deaths:,}."]


def _visits(motion: Motion, kept: Flags) -> pa.Table:
    """One row for each stay in a place or between places. Left-out play breaks the path if the place changes in it."""
    places, samples = places_of(motion.rows), np.flatnonzero(kept)
    codes = pc.dictionary_encode(places).indices.fill_null(-1).to_numpy()
    changes = np.cumsum(codes != np.roll(codes, 1))[samples]
    same_segment = np.diff(motion.segment[samples], prepend=-1) == 0
    skipped_changes = np.diff(changes, prepend=0) - (np.diff(samples, prepend=0) == 1)
    moved = same_segment & (skipped_changes <= 0)
    arrives = ~moved | (np.diff(changes, prepend=0) > 0)
    arrivals = samples[arrives]
    return pa.table(
        {
            **{name: motion.rows[name].take(arrivals) for name in ("recording", "player")},
            "time": motion.time[arrivals],
            "place": places.take(arrivals),
            "seconds": np.bincount(np.cumsum(arrives) - 1, motion.seconds[samples], len(arrivals)).astype(float),
            "moved": moved[arrives],
        }
    )


def _places(study: Study, visits: pa.Table) -> pa.Table:
    events = study.analyses["regions"].bulk["judged_events"].filter(pc.field("reason").isin(["used", "new ground"]))
    died_in = places_of(events.filter(pc.field("event") == "death"))
    names = pc.unique(pa.chunked_array([known_places(study), *visits["place"].chunks, died_in]))
    place = pc.index_in(visits["place"], names).to_numpy()
    seconds = np.bincount(place, visits["seconds"], len(names))
    deaths = np.bincount(pc.index_in(died_in, names).to_numpy(), minlength=len(names))
    table = {
        "place": names,
        "seconds": seconds,
        "share": seconds / (seconds.sum() or 1),
        "deaths": pa.array(deaths, mask=np.full(len(names), not len(events))),
        "visits": np.bincount(place, minlength=len(names)),
    }
    return pa.table(table).sort_by([("seconds", "descending"), ("place", "ascending")])


def _traffic(visits: pa.Table) -> pa.Table:
    """Ground without a name, such as a corridor, is passed through."""
    is_named = visits["place"].is_valid()
    path, places = np.cumsum(~np.asarray(visits["moved"]))[np.asarray(is_named)], visits["place"].filter(is_named)
    moves = pa.table({"source": places[:-1], "target": places[1:]}).filter(pa.array(np.diff(path) == 0))
    moves = moves.filter(pc.field("source") != pc.field("target"))
    counts = moves.group_by(["source", "target"], use_threads=False).aggregate([([], "count_all")])
    counts = counts.rename_columns({"count_all": "count"})
    return counts.sort_by([("count", "descending"), ("source", "ascending"), ("target", "ascending")])


def named_after_places(study: Study, waypoints: Floats, regions: Labels, otherwise: Sequence[str]) -> list[str]:
    """Each region's main places, such as `Bridge and Courtyard`. Where two would be alike, `otherwise` is added."""
    if not has_places(study):
        return list(otherwise)

    def times(motion: Motion, kept: Flags) -> pa.Table:
        region = regions[nearest(motion.position[kept], waypoints)]
        rows = {"region": region, "place": places_of(motion.rows).filter(kept), "seconds": motion.seconds[kept]}
        return pa.table(rows).group_by(["region", "place"]).aggregate([("seconds", "sum")])

    seconds = [Counter[str | None]() for _ in otherwise]
    for row in pa.concat_tables(over_kept(times, study)).to_pylist():
        seconds[row["region"]][row["place"]] += row["seconds_sum"]
    names = [_main_places(own) for own in seconds]
    return [
        other if not name else name if names.count(name) == 1 else f"{name} ({other})"
        for name, other in zip(names, otherwise, strict=True)
    ]


def _main_places(seconds: Counter[str | None]) -> str:
    ranked = sorted((-time, place) for place, time in seconds.items() if place and time)
    if -sum(time for time, _ in ranked) < _LEAST_NAMING_SHARE * seconds.total():
        return ""
    main = [place for time, place in ranked[:2] if time <= _SECOND_NAME * ranked[0][0]]
    return listed(main if len(listed(main)) <= _LONGEST_NAME else main[:1])
