"""The play by area, with the events and scores among it. Areas are the named places, or else the regions."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from playfield import EVENTS, InputError, Study
from playfield_plugins.movement.columns import sorted_by
from playfield_plugins.movement.play.labels import Labels
from playfield_plugins.movement.play.play import NO_PLACE, Play
from playfield_plugins.movement.play.selection import Selection
from playfield_plugins.movement.play.survey import Survey
from playfield_plugins.movement.regions.layout import labels_of
from playfield_plugins.numerics.arrays import Indexes
from playfield_plugins.numerics.centres import nearest
from playfield_plugins.numerics.rows import Row, positions_in

# Named places make better areas than regions if there are so many, and they hold so much of the time.
_LEAST_PLACES = 3
_LEAST_NAMED_SHARE = 1 / 3
_SLACK_SECONDS = 10  # by which the last point may follow the last sample
_EMPTY_EVENT = dict.fromkeys([*EVENTS.names, "clock", "round", "team", "value", "place"])


def waypoints_of(play: Play, study: Study) -> Indexes:
    """The nearest to each sample."""
    return nearest(play.position, positions_in(study.features.rows)).astype(np.intp)


def in_areas(play: Play, study: Study, wanted: str = "auto") -> Play:
    """`wanted` is `places`, `regions` or `auto`."""
    if wanted == "places" and not play.area.other_than(NO_PLACE).any():
        raise InputError("No sample has a named place. Give --zones or --level, or leave `areas` at auto.")
    if wanted == "places" or (wanted == "auto" and _has_enough_places(play.whole)):
        return play
    region = labels_of(study)[waypoints_of(play, study)]
    return replace(play, area=Labels.named(region, _region_names(study)), area_kind="region")


def with_events(play: Play, study: Study, whole: bool = False) -> Play:
    """Everybody's, in the chosen part of each match or the `whole`, each with its `area`; and the scores and squads."""
    stored = study.analyses["regions"].bulk
    events = _events(study, play.area_kind, whole)
    timed = [event for event in events if event["time"] is not None]
    untimed = [event for event in events if event["time"] is None]
    play = replace(play, events=timed, untimed_events=untimed)
    if "scores" not in stored:
        return play
    squads = {}
    for member in stored["squads"].to_pylist():
        squads[member["recording"], member["player"]] = member["squad"]
    return replace(play, scores=_scores(study, play), squads=squads)


def _has_enough_places(play: Play) -> bool:
    places = set(play.area.names) - {NO_PLACE}
    named_seconds = play.seconds[play.area.other_than(NO_PLACE)].sum()
    return are_enough_places(len(places), named_seconds / (play.seconds.sum() or 1))


def are_enough_places(count: int, share_of_the_time: float) -> bool:
    return count >= _LEAST_PLACES and bool(share_of_the_time >= _LEAST_NAMED_SHARE)


def _region_names(study: Study) -> list[str]:
    return list(study.analyses["regions"].tables["regions"]["name"].to_pylist())


def _events(study: Study, area_kind: str, whole: bool) -> list[Row]:
    """New ground is no part of the play. A whole match has its events, but they are in no region."""
    regions = _region_names(study)
    judged = study.analyses["regions"].bulk["judged_events"]
    judged = sorted_by(judged.filter(pc.field("in_match" if whole else "in_play")), "recording", "time")
    on_new_ground = Survey.of(study.state).on_new_ground(np.nan_to_num(positions_in(judged)))
    events = []
    for event, is_new in zip(judged.to_pylist(), on_new_ground & np.asarray(judged["x"].is_valid()), strict=True):
        area = None
        if event["region"] and area_kind == "place":
            area = event["place"] or NO_PLACE
        elif event["region"] and not is_new:
            area = regions[event["region"] - 1]
        if whole or not is_new:
            events.append(_EMPTY_EVENT | event | {"area": area})
    return events


def _scores(study: Study, play: Play) -> list[Row]:
    """Up to the end of the chosen part of each match. Earlier ones are kept, since they still stand."""
    selection = Selection.of(study)
    slack = 0 if selection.options.chooses_times else _SLACK_SECONDS
    ends: dict[str, float] = defaultdict(lambda: -np.inf)
    for recording in play.tracks:
        ends[recording] = play.time[play.samples_of(recording)].max() + slack
    scores = study.analyses["regions"].bulk["scores"]
    if selection.survey.warmups:
        scores = scores.filter(~pc.field("warmup"))
    return [score for score in scores.to_pylist() if score["time"] <= ends[score["recording"]]]
