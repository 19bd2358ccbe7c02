"""What each recording did at each place."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from playfield import Study
from playfield_plugins.movement.changes.grid import Grid
from playfield_plugins.movement.columns import TEXT, column_as, places_of
from playfield_plugins.movement.play.events import also_on_new_ground, as_logged
from playfield_plugins.movement.play.play import NO_GROUP, NO_PLACE, NO_TEAM, Play
from playfield_plugins.movement.play.sessions import session_units
from playfield_plugins.movement.play.survey import Survey
from playfield_plugins.movement.regions.areas import waypoints_of
from playfield_plugins.movement.regions.layout import labels_of, titles_of
from playfield_plugins.movement.stretches import changes, previous, totals
from playfield_plugins.movement.waypoints.units import MOST_SIDES
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes
from playfield_plugins.numerics.rows import positions_in

NEW_GROUND = "new ground"


class Part(NamedTuple):
    """What a recording holds of one group on one side."""

    recording: str
    group: str
    side: str


@dataclass(frozen=True)
class Counts:
    """One row for each part."""

    parts: list[Part]
    session: Indexes
    seconds_in_region: Floats
    seconds_in_place: Floats
    seconds_in_cell: Floats
    moves: Floats
    """From each region to each, flattened."""
    deaths_in_region: Floats
    deaths_in_place: Floats
    deaths_in_cell: Floats
    regions: list[str]
    """As sentences call them. After the study's own there may be one for new ground."""
    places: list[str]
    grid: Grid
    region_of_cell: Indexes
    place_of_cell: list[str | None]
    """The named place that holds most of its play, if any does."""
    up: str


def count_play(study: Study, play: Play) -> Counts:
    survey = Survey.of(study.state)
    parts, part_of_sample = _parts(play)
    deaths, part_of_death = _deaths(study, play.grouped_by, parts)
    session = dict(zip(play.recording.names, session_units(study, play.recording.names), strict=True))

    # From here on, the deaths follow the samples in each array.
    part = np.append(part_of_sample, part_of_death)
    is_death = np.arange(len(part)) >= len(play)
    seconds = np.pad(play.seconds, (0, len(deaths)))
    continues = np.pad(~play.starts, (0, len(deaths)))
    position = np.vstack([play.position, positions_in(deaths)])
    grid, cell = Grid.over(position, survey.speed)
    places, place = _places(play, deaths)

    regions = titles_of(study)
    waypoint = np.append(waypoints_of(play, study), deaths["waypoint"].to_numpy())
    region = labels_of(study)[waypoint]
    is_new = survey.on_new_ground(position)
    if is_new.any():
        region[is_new] = len(regions)
        regions.append(NEW_GROUND)
    k = len(regions)
    crosses = continues & ~changes(part) & changes(region)

    def by_part(where: Indexes, size: int, weights: Floats | Flags) -> Floats:
        sums = totals(part * size + where, weights, len(parts) * size)
        return sums.reshape(-1, size)

    places_or_none = [*places, None]
    return Counts(
        parts=parts,
        session=np.array([session[one.recording] for one in parts]),
        seconds_in_region=by_part(region, k, seconds),
        seconds_in_place=by_part(place, len(places_or_none), seconds)[:, :-1],
        seconds_in_cell=by_part(cell, len(grid), seconds),
        moves=by_part(previous(region) * k + region, k * k, crosses),
        deaths_in_region=by_part(region, k, is_death),
        deaths_in_place=by_part(place, len(places_or_none), is_death)[:, :-1],
        deaths_in_cell=by_part(cell, len(grid), is_death),
        regions=regions,
        places=places,
        grid=grid,
        region_of_cell=_commonest_in_each(cell, region),
        place_of_cell=[places_or_none[number] for number in _commonest_in_each(cell, place)],
        up=survey.up,
    )


def _parts(play: Play) -> tuple[list[Part], Indexes]:
    """And each sample's."""
    has_sides = play.team.kinds <= MOST_SIDES
    keys = play.recording.codes * play.group.kinds + play.group.codes
    if has_sides:
        keys = keys * play.team.kinds + play.team.codes
    _, firsts, part = np.unique(keys, return_index=True, return_inverse=True)
    sides = [play.team[first] if has_sides else NO_TEAM for first in firsts]
    parts = [Part(play.recording[first], play.group[first], side) for first, side in zip(firsts, sides, strict=True)]
    return parts, part


def _deaths(study: Study, by: str | None, parts: list[Part]) -> tuple[pa.Table, Indexes]:
    """Those that belong to a part, and its number."""
    events = also_on_new_ground(study.analyses["regions"].bulk["judged_events"])
    deaths = events.filter(pc.field("event") == "death")
    of_recording: dict[str, dict[Part, int]] = defaultdict(dict)
    for number, part in enumerate(parts):
        of_recording[part.recording][part] = number

    groups = column_as(as_logged(deaths), by, TEXT).fill_null(NO_GROUP).to_pylist()
    sides = column_as(deaths, "team", TEXT).fill_null(NO_TEAM).to_pylist()
    told = map(Part, deaths["recording"].to_pylist(), groups, sides)
    found = np.array([_number_of(death, of_recording[death.recording]) for death in told], np.intp)
    has_a_part = found >= 0
    return deaths.filter(pa.array(has_a_part)), found[has_a_part]


def _number_of(death: Part, numbers: dict[Part, int]) -> int:
    """A death without a group takes its recording's only one, and one without a side the first. Else it is -1."""
    groups = {part.group for part in numbers}
    group = groups.pop() if len(groups) == 1 else death.group
    of_the_group = [number for part, number in numbers.items() if part.group == group]
    return numbers.get(death._replace(group=group), next(iter(of_the_group), -1))


def _places(play: Play, deaths: pa.Table) -> tuple[list[str], Indexes]:
    """The names, and the number of each sample's and death's. Ground without a name comes after them all."""
    died_in = places_of(deaths).fill_null(NO_PLACE).to_pylist()
    places = sorted({*play.area.names, *died_in} - {NO_PLACE})
    numbers = {name: number for number, name in enumerate([*places, NO_PLACE])}
    of_areas = np.array([numbers[name] for name in play.area.names], np.intp)
    of_deaths = np.array([numbers[name] for name in died_in], np.intp)
    return places, np.append(of_areas[play.area.codes], of_deaths)


def _commonest_in_each(cell: Indexes, kind: Indexes) -> Indexes:
    counts = sparse.coo_array((np.ones(len(cell)), (cell, kind)))
    return np.asarray(counts.tocsr().argmax(axis=1))
