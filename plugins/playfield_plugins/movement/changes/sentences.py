"""Changes in plain words."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components

from playfield import Finding
from playfield.words import counted, listed, told_apart
from playfield_plugins.movement.changes.comparison import LEVEL, Comparison, Shifts
from playfield_plugins.movement.changes.counting import Counts
from playfield_plugins.numerics.arrays import Indexes
from playfield_plugins.numerics.rows import second_axis

_MOST_OF_A_KIND = 2


@dataclass(frozen=True)
class _Shift:
    """One measure over one or more places."""

    shifts: Shifts
    places: Indexes
    where: str

    @property
    def rise(self) -> float:
        return float(np.diff(self.shifts.rates[:, self.places].sum(axis=1))[0])

    @property
    def p_value(self) -> float:
        return float(self.shifts.p_values[self.places].min())

    @property
    def figures(self) -> str:
        was, now = self.shifts.rates[:, self.places].sum(axis=1)
        if self.shifts.measure == "time":
            return "from {} to {} of the play".format(*told_apart(was, now, 1, percent=True))
        before, after = self.shifts.totals[:, self.places].sum(axis=1)
        totals = f"{before:,.0f} to {counted(int(after), 'death' if self.shifts.measure == 'deaths' else 'move')}"
        return "from {} ({} to {} a minute)".format(totals, *told_apart(was, now, 2))


def findings(counts: Counts, found: Comparison, with_names: bool) -> list[Finding]:
    """First what changed at all; then each measure's largest changes, or what would show one."""
    sides, k = f"{found.names[0]} to {found.names[1]}", len(counts.regions)
    if any(found.lacking):
        return [_untested(found, sides)]
    regions = [f"in the region {name}" if name != "new ground" else "on new ground" for name in counts.regions]
    places = [f"in {name}" for name in counts.places]
    routes = [f"on the way from {counts.regions[route // k]} to {counts.regions[route % k]}" for route in range(k * k)]
    tried = {
        "time": ([*_each(found.time, regions)], _spots(found.time_by_place, places, found.time_by_cell, counts)),
        "traffic": ([*_each(found.traffic, routes)], []),
        "deaths": (
            [*_each(found.all_deaths, ["overall"]), *_each(found.deaths, regions)],
            _spots(found.deaths_by_place, places, found.deaths_by_cell, counts),
        ),
    }
    claims, changed, prefix = [], [], f"From {sides}: " * with_names
    for measure, (named, areas) in tried.items():
        held = [*_largest(areas), *_largest([one for one in named if one.shifts.changed[one.places].all()])]
        # If all deaths lie at one spot, the spot, its region and the whole level say the same.
        held = [one for index, one in enumerate(held) if all(one.figures != other.figures for other in held[:index])]
        changed += [measure] * bool(held)
        claims += [_held(found, one, prefix) for one in held]
        claims += [_not_shown(found, named, prefix)] if named and not held else []
    recordings = f"{found.recordings[0]} and {counted(found.recordings[1], 'recording')}"
    lead = f"From {sides}, {listed(changed)} changed" if changed else f"No change from {sides} could be shown"
    lowest = min(one.p_value for named, areas in tried.values() for one in (*named, *areas))
    return [Finding(f"{lead}, over {recordings}.", "change", bool(changed), _evidence(found, lowest)), *claims]


def _each(shifts: Shifts, where: Sequence[str]) -> Iterator[_Shift]:
    for place in np.flatnonzero(shifts.totals.any(axis=0)):
        yield _Shift(shifts, np.array([place]), where[int(place)])


def _spots(by_place: Shifts, places: Sequence[str], by_cell: Shifts, counts: Counts) -> list[_Shift]:
    """The named places that changed; and the patches of the grid that did, unless such a place tells of them."""
    changed = [one for one in _each(by_place, places) if by_place.changed[one.places].all()]
    told = {counts.places[one.places[0]] for one in changed}
    return [*changed, *_patches(by_cell, counts, told)]


def _patches(shifts: Shifts, counts: Counts, told: Collection[str]) -> Iterator[_Shift]:
    """Touching cells that changed the same way, with those around them, as they were tested."""
    grid, rise = counts.grid, shifts.rates[1] - shifts.rates[0]
    decimals = 0 if grid.side >= 1 else 2
    for cells in (np.flatnonzero(shifts.changed & (sign * rise > 0)) for sign in (1, -1)):
        areas, area = connected_components(grid.neighbours[cells][:, cells], directed=False)
        for own in (cells[area == number] for number in range(areas)):
            weights = np.abs(rise[own])
            middle = np.average(grid.centres[own], axis=0, weights=weights)
            heart = own[np.linalg.norm(grid.centres[own] - middle, axis=1).argmin()]
            x, y = (f"{value:z.{decimals}f}" for value in grid.centres[heart])
            floor = f" on floor {grid.floor[heart]}" * bool(grid.floor.max() > 1)
            tested = np.unique(grid.neighbours[own].indices)
            if any(counts.place_of_cell[cell] in told for cell in own):
                continue
            lengths = np.ptp(grid.centres[tested], axis=0) + grid.side
            size = " by ".join(f"{length:,.{decimals}f}" for length in lengths)
            near = counts.place_of_cell[heart] or counts.regions[counts.region_of_cell[heart]]
            spot = f"around x {x}, {second_axis(counts.up)} {y}{floor}"
            yield _Shift(shifts, tested, f"on a patch of {size} {spot}, near {near}")


def _largest(held: list[_Shift]) -> list[_Shift]:
    """The largest rise and the largest fall come first."""
    ordered = sorted(held, key=lambda one: -abs(one.rise))
    other_way = [one for one in ordered if one.rise * ordered[0].rise < 0]
    return [*ordered[:1], *(other_way or ordered[1:])][:_MOST_OF_A_KIND]


def _held(found: Comparison, one: _Shift, prefix: str) -> Finding:
    sentence = f"{one.shifts.measure.capitalize()} {'rose' if one.rise > 0 else 'fell'} {one.where}, {one.figures}."
    return Finding(prefix + sentence, "change", True, _evidence(found, one.p_value))


def _not_shown(found: Comparison, tried: list[_Shift], prefix: str) -> Finding:
    nearest = min(tried, key=lambda one: (one.p_value, -one.shifts.strengths[one.places[0]]))
    times = found.test.times_the_units(nearest.shifts.family, nearest.places[0], found.level)
    remedy = "even twenty times as many recordings would hardly show a change that small"
    if math.isfinite(times):
        more = counted(math.ceil(np.mean(found.recordings) * (times - 1)), "more recording")
        remedy = f"if that is real, about {more} of each would settle it"
    sentence = (
        f"No change in {nearest.shifts.measure} is beyond chance. The nearest is {nearest.where}, {nearest.figures}"
    )
    return Finding(f"{prefix}{sentence}; {remedy}.", "change", False, _evidence(found, nearest.p_value))


def _untested(found: Comparison, sides: str) -> Finding:
    needs = [
        f"{counted(more, 'more recording')} of {name}"
        for more, name in zip(found.lacking, found.names, strict=True)
        if more
    ]
    return Finding(
        f"There are too few recordings to tell a change from {sides} from the way that one playtest or match differs "
        f"from the next. It would take at least {listed(needs)}.",
        "change",
        False,
        f"Not tested: whole recordings are the unit, and there are {found.recordings[0]} and {found.recordings[1]}.",
    )


def _evidence(found: Comparison, p_value: float) -> str:
    return (
        f"The {found.recordings[0]} and {found.recordings[1]} whole recordings were dealt to the two sides in "
        f"{len(found.test.by_chance):,} ways, and each time the clearest change at any place was noted. Against those, "
        f"p = {p_value:.2g}; a change needs {LEVEL} or less."
    )
