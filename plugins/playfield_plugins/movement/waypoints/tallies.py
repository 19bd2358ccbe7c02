"""All that is counted once the waypoints are placed. It shares one pass, so that analyses need none of their own."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from playfield import Result
from playfield.tables import uncoded
from playfield_plugins.movement.ground.heat_grid import HeatGrid, Presence
from playfield_plugins.movement.ground.places import place_visits
from playfield_plugins.movement.play.measures import Minutes, minutes_in
from playfield_plugins.movement.play.motion import Motion
from playfield_plugins.movement.play.options import PlayOptions
from playfield_plugins.movement.play.selection import Reason, Selection
from playfield_plugins.movement.play.survey import Survey
from playfield_plugins.movement.stretches import totals_by_stretch
from playfield_plugins.movement.waypoints.ticks import tick_table
from playfield_plugins.movement.waypoints.trips import trips_in
from playfield_plugins.movement.waypoints.visits import Paths, long_stands, transitions_in
from playfield_plugins.numerics.arrays import Floats


@dataclass(frozen=True)
class Tally:
    """Of one batch."""

    visits: pa.Table
    transitions: pa.Table
    trails: pa.Table
    ticks: pa.Table
    stands: pa.Table
    trips: pa.Table
    presence: Presence
    minutes: Minutes
    place_visits: pa.Table | None
    """None if the play has no named places; and likewise the next."""
    waypoint_places: pa.Table | None
    seconds: Floats
    """By `Reason`."""
    samples: Floats
    """Of the tracks, by `Reason`."""


def tally_play(state: Result, options: PlayOptions, rows: pa.Table) -> Tally:
    survey = Survey.of(state)
    waypoints = np.asarray(state.arrays["waypoints"])
    played = state.values["seconds"]

    motion = Motion(rows)
    reason = Selection(survey, options).reasons(motion)
    kept = reason == Reason.KEPT
    kept_or_new = kept | (reason == Reason.NEW_GROUND)
    paths = Paths.of(motion, reason, waypoints)
    visits = paths.visits()
    return Tally(
        visits=visits,
        transitions=transitions_in(visits),
        trails=uncoded(paths.trails(played)),
        ticks=uncoded(tick_table(motion, kept, played)),
        stands=uncoded(long_stands(motion, kept, survey.speed, waypoints)),
        trips=uncoded(trips_in(motion, kept, survey.speed)),
        presence=HeatGrid.around(waypoints).presence(motion.position, motion.seconds * kept),
        minutes=minutes_in(motion, kept_or_new, survey),
        place_visits=uncoded(place_visits(motion, kept_or_new)) if survey.has_places else None,
        waypoint_places=paths.places() if survey.has_places else None,
        seconds=totals_by_stretch(reason, motion.seconds, len(Reason)),
        samples=totals_by_stretch(reason, motion.samples, len(Reason)),
    )
