"""From a study's tracks and events to the play that tactics looks at."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import EVENTS, InputError, Study
from playfield_plugins.movement.level.places import places_of
from playfield_plugins.movement.tactics.play import NO_PLACE, NO_TEAM, Labels, Play
from playfield_plugins.movement.waypoints.motion import Motion
from playfield_plugins.movement.waypoints.params import WaypointParams
from playfield_plugins.movement.waypoints.selection import KEPT, reasons
from playfield_plugins.movement.waypoints.survey import Survey
from playfield_plugins.numerics.centres import nearest
from playfield_plugins.numerics.rows import Row, positions_in

_SAMPLE_SECONDS = 0.25
_LEAST_PLACES, _LEAST_NAMED_SHARE = 3, 1 / 3
_SLACK_SECONDS = 10  # by which the last point may follow the last sample
_OPTIONAL = dict.fromkeys([*EVENTS.names, "clock", "round", "team", "value", "place", "area"])


def read_play(study: Study, areas: str, group_by: str | None) -> Play:
    known, params = Survey(**study.state.values["survey"]), WaypointParams(**study.featurizer.params.model_dump())
    rows = _in_order(pa.concat_tables(_thinned(study, known, params, group_by)))
    recording = _labels(rows["recording"], "")
    group = _labels(rows["group"], "")
    if group_by == "set":
        group = _renamed(
            recording, ["against" if name in study.sets.get("against", ()) else "main" for name in recording.names]
        )
    area, area_kind = _areas(study, rows, areas)
    play = Play(
        recording=recording,
        player=_labels(rows["player"], ""),
        team=_labels(rows["team"], NO_TEAM),
        group=group,
        area=area,
        area_kind=area_kind,
        round=rows["round"].cast(pa.int64()).fill_null(0).to_numpy(),
        position=positions_in(rows),
        speed=known.speed,
        stoppages=(known.time_outs, known.warmups),
        **{name: rows[name].to_numpy() for name in ("time", "seconds", "clock")},
        **{name: rows[name].to_numpy() for name in ("starts", "teleport", "followed", "chosen")},
    )
    stored = study.analyses["regions"].bulk
    squads = stored["squads"].to_pylist() if "squads" in stored else []
    return replace(
        play,
        events=_events(study, area_kind),
        scores=_scores(stored["scores"], play, known, params) if "scores" in stored else [],
        squads={(row["recording"], row["player"]): row["squad"] for row in squads},
    )


def _thinned(study: Study, known: Survey, params: WaypointParams, group_by: str | None) -> Iterator[pa.Table]:
    anybody = replace(known, players=[], teams=[]), params.model_copy(update={"everyone": True})
    waypoints = study.analyses["regions"].tables["waypoints"]
    for rows in study.data.batches("tracks"):
        motion, places = Motion(rows), places_of(rows)
        in_play, chosen = reasons(motion, *anybody) == KEPT, reasons(motion, known, params) == KEPT
        region = waypoints["region"].to_numpy()[nearest(motion.position, positions_in(waypoints))]
        place = pc.dictionary_encode(places).indices.fill_null(-1).to_numpy()
        starts = ~motion.continues | ~np.roll(in_play, 1) | (chosen != np.roll(chosen, 1))
        teleport, followed = motion.flag("teleport"), motion.flag("followed")
        tick = motion.time // _SAMPLE_SECONDS
        changes = np.any([values != np.roll(values, 1) for values in (region, place, followed, tick)], axis=0)
        breaks = starts | teleport | ~in_play
        is_kept = in_play & (changes | breaks | np.roll(breaks, -1))
        if not len(kept := np.flatnonzero(is_kept)):
            continue
        texts = {"recording": "recording", "player": "player", "team": "team", "round": "round", "group": group_by}
        numbers = {"time": motion.time, "clock": motion.match_clock, "region": region}
        numbers |= dict(zip("xyz", motion.position.T, strict=True))
        flags = {"starts": starts, "teleport": teleport, "followed": followed, "chosen": chosen}
        yield pa.table(
            {
                **{name: _text(rows, column).take(kept) for name, column in texts.items()},
                **{name: values[kept] for name, values in (numbers | flags).items()},
                "place": places.take(kept),
                "seconds": np.add.reduceat(motion.seconds * in_play, kept),
            }
        )


def _text(rows: pa.Table, column: str | None) -> pa.ChunkedArray:
    return rows[column].cast(pa.string()) if column in rows.column_names else pa.nulls(len(rows), pa.string())


def _in_order(rows: pa.Table) -> pa.Table:
    """Each path stays in one piece."""
    starts = rows["starts"].to_numpy()
    began = rows["time"].to_numpy()[starts][np.cumsum(starts) - 1]
    player, recording = (_labels(rows[name], "").codes for name in ("player", "recording"))
    return rows.take(np.lexsort((began, player, recording)))


def _labels(texts: pa.ChunkedArray, missing: str) -> Labels:
    texts = texts.fill_null(missing)
    names = pc.unique(texts).sort()
    return Labels(names.to_pylist(), pc.index_in(texts, names).to_numpy().astype(np.intp))


def _renamed(labels: Labels, names: list[str]) -> Labels:
    distinct, codes = np.unique(names, return_inverse=True)
    return Labels(distinct.tolist(), codes[labels.codes])


def _areas(study: Study, rows: pa.Table, wanted: str) -> tuple[Labels, str]:
    places, seconds = _labels(rows["place"], NO_PLACE), rows["seconds"].to_numpy()
    named = len({*places.names} - {NO_PLACE})
    if wanted == "places" and not named:
        raise InputError("No sample has a named place. Give --zones or --level, or leave `areas` at auto.")
    covers = seconds[rows["place"].is_valid().to_numpy()].sum() >= _LEAST_NAMED_SHARE * seconds.sum()
    if wanted == "places" or (wanted == "auto" and named >= _LEAST_PLACES and covers):
        return places, "place"
    names = study.analyses["regions"].tables["regions"]["name"].to_pylist()
    return _renamed(Labels(names, rows["region"].to_numpy() - 1), names), "region"


def _events(study: Study, area_kind: str) -> list[Row]:
    """Everybody's, in the chosen part of each match, with their `area`."""
    regions = study.analyses["regions"]
    names = regions.tables["regions"]["name"].to_pylist()
    events = regions.bulk["judged_events"].filter(pc.field("in_play"))
    rows = [
        _OPTIONAL | event for event in events.sort_by([("recording", "ascending"), ("time", "ascending")]).to_pylist()
    ]
    for event in rows:
        if event["region"]:
            event["area"] = (event["place"] or NO_PLACE) if area_kind == "place" else names[event["region"] - 1]
    return rows


def _scores(scores: pa.Table, play: Play, known: Survey, params: WaypointParams) -> list[Row]:
    """Up to the end of the chosen part of each match. Earlier ones are kept, since they still stand."""
    slack = 0 if params.time or params.clock else _SLACK_SECONDS
    ends = {recording: play.time[play.samples_of(recording)].max() + slack for recording in play.tracks}
    of_the_match = scores.filter(~pc.field("warmup")) if known.warmups else scores
    return [score for score in of_the_match.to_pylist() if score["time"] <= ends.get(score["recording"], -np.inf)]
