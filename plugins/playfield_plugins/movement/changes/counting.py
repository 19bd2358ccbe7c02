"""What each recording did at each place."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from playfield import Study
from playfield_plugins.movement.changes.grid import Grid
from playfield_plugins.movement.columns import places_of
from playfield_plugins.movement.play.play import NO_PLACE, Play
from playfield_plugins.movement.play.selection import USED
from playfield_plugins.movement.play.survey import Survey
from playfield_plugins.movement.regions.areas import waypoints_of
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes
from playfield_plugins.numerics.rows import positions_in


@dataclass(frozen=True)
class Counts:
    """One row for each unit: a recording, or its share of one group if it holds several."""

    units: list[tuple[str, str | None]]
    """The recording and the group."""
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
    survey, found = Survey(**study.state.values["survey"]), study.analyses["regions"]
    _, firsts, unit = np.unique(
        play.recording.codes * play.group.kinds + play.group.codes, return_index=True, return_inverse=True
    )
    numbers = {(play.recording[first], play.group[first] or None): number for number, first in enumerate(firsts)}
    place_names = [None if name == NO_PLACE else name for name in play.area.names]
    deaths, death_unit = _deaths(study, play.grouped_by, numbers)

    # From here on, the deaths follow the samples.
    is_death = np.repeat([False, True], [len(unit), len(deaths)])
    unit, position = np.append(unit, death_unit), np.vstack([play.position, positions_in(deaths)])
    seconds = np.append(play.seconds, np.zeros(len(deaths)))
    regions = [f"{row['name']} ({row['region']})" for row in found.tables["regions"].to_pylist()]
    region = np.asarray(found.arrays["labels"])[np.append(waypoints_of(play, study), deaths["waypoint"].to_numpy())]
    if (is_new := survey.on_new_ground(position)).any():
        region[is_new] = len(regions)
        regions.append("new ground")
    died_in = places_of(deaths).to_pylist()
    places = sorted({*filter(None, place_names), *filter(None, died_in)})
    codes = {name: number for number, name in enumerate([*places, None])}
    place = np.append(
        np.array([codes[name] for name in place_names])[play.area.codes], [codes[name] for name in died_in]
    )
    place = place.astype(np.intp)
    grid, cell = Grid.over(position, survey.speed)
    k = len(regions)
    crosses = np.append(~play.starts, np.zeros(len(deaths), bool)) & (region != np.roll(region, 1))

    def by_unit(where: Indexes, size: int, weights: Floats | Flags) -> Floats:
        return np.bincount(unit * size + where, weights, len(numbers) * size).reshape(len(numbers), size).astype(float)

    def commonest_in_cells(kind: Indexes) -> Indexes:
        return np.asarray(sparse.coo_array((np.ones(len(cell)), (cell, kind))).tocsr().argmax(axis=1))

    return Counts(
        units=list(numbers),
        seconds_in_region=by_unit(region, k, seconds),
        seconds_in_place=by_unit(place, len(codes), seconds)[:, :-1],
        seconds_in_cell=by_unit(cell, len(grid.floor), seconds),
        moves=by_unit(np.roll(region, 1) * k + region, k * k, crosses),
        deaths_in_region=by_unit(region, k, is_death),
        deaths_in_place=by_unit(place, len(codes), is_death)[:, :-1],
        deaths_in_cell=by_unit(cell, len(grid.floor), is_death),
        regions=regions,
        places=places,
        grid=grid,
        region_of_cell=commonest_in_cells(region),
        place_of_cell=[[*places, None][number] for number in commonest_in_cells(place)],
        up=survey.up,
    )


def _deaths(study: Study, by: str, units: Mapping[tuple[str, str | None], int]) -> tuple[pa.Table, Indexes]:
    """Those that belong to a unit, and its number. One without a group takes its recording's only one."""
    counts = (pc.field("event") == "death") & pc.field("reason").isin([USED, "new ground"])
    deaths = study.analyses["regions"].bulk["judged_events"].filter(counts)
    groups = deaths[by].cast(pa.string()).to_pylist() if by in deaths.column_names else [None] * len(deaths)
    parts = Counter(recording for recording, _ in units)
    only = {recording: number for (recording, _), number in units.items() if parts[recording] == 1}
    keys = zip(deaths["recording"].to_pylist(), groups, strict=True)
    unit = np.array([units.get(key, only.get(key[0], -1)) for key in keys], np.intp)
    return deaths.filter(pa.array(unit >= 0)), unit[unit >= 0]
