"""What each recording did at each place."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from playfield import Study
from playfield_plugins.movement.changes.grid import Grid
from playfield_plugins.movement.play import TICK, Play
from playfield_plugins.movement.regions.events import events_during
from playfield_plugins.movement.waypoints.survey import Survey
from playfield_plugins.numerics.arrays import Floats, Indexes
from playfield_plugins.numerics.rows import positions_in, up_axis_in


@dataclass(frozen=True)
class Counts:
    """One row for each unit: a recording, or its share of one group if it holds several."""

    units: list[tuple[str, str | None]]
    """The recording and the group."""
    seconds_in_region: Floats
    seconds_in_cell: Floats
    moves: Floats
    """From each region to each, flattened."""
    deaths_in_region: Floats
    deaths_in_cell: Floats
    regions: list[str]
    """As sentences call them. After the study's own there may be one for new ground."""
    grid: Grid
    region_of_cell: Indexes
    place_of_cell: list[str | None]
    """The named place that holds most of its play, if any does."""
    up: str


def count_play(study: Study, play: Play) -> Counts:
    survey, found = Survey(**study.state.values["survey"]), study.analyses["regions"]
    regions = [f"{row['name']} ({row['region']})" for row in found.tables["regions"].to_pylist()]
    region = np.asarray(found.arrays["labels"])[play.waypoint]
    if (is_new := survey.on_new_ground(play.position)).any():
        region[is_new] = len(regions)
        regions.append("new ground")
    numbers: dict[tuple[str, str | None], int] = {}
    unit = np.array([numbers.setdefault((one.recording, one.group), len(numbers)) for one in play.stints])[play.stint]
    died, died_at = _deaths(study, play)
    grid, cells = Grid.over(np.vstack([play.position, died_at]), survey.speed)
    cell, death_cell = np.split(cells, [len(unit)])
    k, size, seconds = len(regions), len(grid.floor), (play.ticks * TICK).astype(np.float64)
    crossed = np.flatnonzero(play.continues & (region != np.roll(region, 1)))

    def by_unit(rows: Indexes | slice, place: Indexes, places: int, weights: Floats | None = None) -> Floats:
        totals = np.bincount(unit[rows] * places + place, weights, len(numbers) * places)
        return totals.reshape(len(numbers), places).astype(float)

    def commonest_in_cells(kind: Indexes) -> Indexes:
        held = sparse.coo_array((np.ones(len(cells)), (cells, np.append(kind, kind[died]))))
        return np.asarray(held.tocsr().argmax(axis=1))

    return Counts(
        units=list(numbers),
        seconds_in_region=by_unit(slice(None), region, k, seconds),
        seconds_in_cell=by_unit(slice(None), cell, size, seconds),
        moves=by_unit(crossed, region[crossed - 1] * k + region[crossed], k * k),
        deaths_in_region=by_unit(died, region[died], k),
        deaths_in_cell=by_unit(died, death_cell, size),
        regions=regions,
        grid=grid,
        region_of_cell=commonest_in_cells(region),
        place_of_cell=[play.places[place] for place in commonest_in_cells(play.place)],
        up=up_axis_in(study.data),
    )


def _deaths(study: Study, play: Play) -> tuple[Indexes, Floats]:
    """Each death's row of the play, and its position: the player's, if the event has none."""
    recordings, players, _ = zip(*play.stints, strict=True)
    stays = {
        "recording": pa.DictionaryArray.from_arrays(play.stint, pa.array(recordings)),
        "player": pa.DictionaryArray.from_arrays(play.stint, pa.array(players)),
    }
    events, row = events_during(
        study, pa.table(stays | {"time": play.time, "seconds": play.ticks * TICK, "moved": play.continues})
    )
    is_death = np.asarray(pc.equal(events["event"], "death").fill_null(False))
    row, places = row[is_death], positions_in(events.filter(is_death))
    return row, np.where(np.isnan(places), play.position[row], places)
