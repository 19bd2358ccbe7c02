"""One side against the next, at every place."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from playfield_plugins.movement.changes.counting import Counts
from playfield_plugins.movement.changes.reassigning import Family, Reassignment, least_p_value
from playfield_plugins.numerics.arrays import Flags, Floats

LEVEL = 0.03  # under one in twenty, and still within reach of four recordings a side
_CELLS_AROUND = 9


@dataclass(frozen=True)
class Shifts:
    """One measure at each place of one kind."""

    measure: str
    """`time`, as a share of the play; or `traffic` or `deaths`, for each minute of play."""
    family: Family
    totals: Floats
    """Before and after: the seconds, moves or deaths at each place."""
    rates: Floats
    strengths: Floats
    p_values: Floats
    changed: Flags


@dataclass(frozen=True)
class Comparison:
    names: tuple[str, str]
    recordings: tuple[int, int]
    level: float
    """The chance that this comparison may take, out of the run's."""
    lacking: tuple[int, int]
    """How many more recordings each side needs before any change could pass."""
    test: Reassignment
    time: Shifts
    time_by_place: Shifts
    time_by_cell: Shifts
    traffic: Shifts
    all_deaths: Shifts
    deaths: Shifts
    deaths_by_place: Shifts
    deaths_by_cell: Shifts


def compare(counts: Counts, groups: tuple[str, str], names: tuple[str, str], comparisons: int, seed: int) -> Comparison:
    own = [index for index, (_, group) in enumerate(counts.units) if group in groups]
    after = np.array([counts.units[index][1] == groups[1] for index in own])
    recording = np.unique([counts.units[index][0] for index in own], return_inverse=True)[1]
    seconds, sides = counts.seconds_in_region[own].sum(axis=1), np.array([~after, after], float)
    measured = {
        "time": ("time", counts.seconds_in_region[own]),
        "time_by_place": ("time", counts.seconds_in_place[own]),
        "time_by_cell": ("time", counts.seconds_in_cell[own]),
        "traffic": ("traffic", counts.moves[own]),
        "all_deaths": ("deaths", counts.deaths_in_region[own].sum(axis=1, keepdims=True)),
        "deaths": ("deaths", counts.deaths_in_region[own]),
        "deaths_by_place": ("deaths", counts.deaths_in_place[own]),
        "deaths_by_cell": ("deaths", counts.deaths_in_cell[own]),
    }
    # One cell holds too little of a recording, so it is tested together with those around it.
    families = {
        name: Family(found @ counts.grid.neighbours, _CELLS_AROUND) if name.endswith("cell") else Family(found)
        for name, (_, found) in measured.items()
    }
    families = {"time_by_cell": families["time_by_cell"]} | families  # the first must not depend on the seed
    test = Reassignment.of(list(families.values()), seconds, after, recording, seed)
    both, recordings = len(own) - int(recording.max()) - 1, (int(np.sum(~after)), int(np.sum(after)))
    lacking = _lacking(recordings, both, LEVEL / comparisons)

    def shifts(measure: str, found: Floats, family: Family) -> Shifts:
        exposure = (sides @ seconds)[:, None] / (1 if measure == "time" else 60)
        rates, tested = sides @ found / exposure, sides @ family.counts / exposure
        p_values = (test.p_values(family) * comparisons).clip(max=1)
        agrees = (rates[1] - rates[0]) * (tested[1] - tested[0]) > 0
        changed = (p_values <= LEVEL) & agrees & (not any(lacking))
        return Shifts(measure, family, sides @ found, rates, test.strengths(family), p_values, changed)

    found = {name: shifts(*measured[name], families[name]) for name in measured}
    return Comparison(names, recordings, LEVEL / comparisons, lacking, test, **found)


def _lacking(recordings: tuple[int, int], both: int, level: float) -> tuple[int, int]:
    """The smaller side is filled up first. One recording shows nothing of how its side varies."""
    sizes = ((max(recordings[0], least), max(recordings[1], least)) for least in count(2))
    before, after = next(size for size in sizes if least_p_value(size[0] - both, size[1] - both, both) <= level)
    return before - recordings[0], after - recordings[1]
