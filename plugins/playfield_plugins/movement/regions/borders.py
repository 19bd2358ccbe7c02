"""Whether the level itself divides where the regions do.

Any play can be cut into regions that hold movement in and that recur, even a random walk in an empty room. But in
open ground a border is crossed all along, wherever straight lines between the two sides would cross it. Where the
level divides, it is crossed at a few doors.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist, pdist

from playfield import Features, Finding
from playfield.words import counted, listed
from playfield_plugins.movement.regions.layout import Layout
from playfield_plugins.movement.waypoints.diffusion import STRETCH, typical_gap
from playfield_plugins.movement.waypoints.ticks import TICK, Ticks
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes, random_stream
from playfield_plugins.numerics.centres import nearest
from playfield_plugins.numerics.graphs import Labels

NARROW = 0.8  # the ratio of widths must be below this
_ERRORS = 2.0  # by so many standard errors
_LEAST_PASSES, _MOST_CROSSINGS = 10, 600
_PASS_SECONDS = 5  # crossings closer in time are one pass, and say nothing about each other
_LINES, _HALVINGS = 400, 7


@dataclass(frozen=True)
class Border:
    """One region's whole border."""

    region: int
    crossings: int
    narrowness: float | None = None
    """The width over which it was crossed, as a share of that in open ground. None if too seldom crossed."""
    at_most: float | None = None

    @property
    def narrow(self) -> bool:
        return self.at_most is not None and self.at_most < NARROW


def measure_borders(features: Features, labels: Labels) -> list[Border]:
    ticks, positions = Ticks.of(features.bulk["ticks"]), Layout.of(features).positions
    region, gap = labels[nearest(ticks.position, positions)], typical_gap(positions * STRETCH)
    leaves, borders = ticks.departures(1), []
    random = random_stream(features.values["seed"], "borders")  # so that all who ask get one answer
    for number in range(int(labels.max()) + 1):
        crossing = leaves[(region[leaves] == number) != (region[leaves + 1] == number)]
        some = _some(crossing)
        if len(np.unique(some * TICK // _PASS_SECONDS)) < _LEAST_PASSES:
            borders.append(Border(number + 1, len(crossing)))
            continue
        leaving = region[some] == number
        inside, outside = some + ~leaving, some + leaving
        starts = _anywhere_in(region[random.choice(inside, _LINES)], region, random)
        ends = _anywhere_in(region[random.choice(outside, _LINES)], region, random)
        own = labels == number
        real = _where_crossed(ticks.position[inside], ticks.position[outside], positions, own)
        straight = _where_crossed(ticks.position[starts], ticks.position[ends], positions, own)
        borders.append(Border(number + 1, len(crossing), *_narrowness(real, some.astype(float) * TICK, straight, gap)))
    return borders


def _anywhere_in(wanted: Labels, region: Labels, random: np.random.Generator) -> Indexes:
    """A random tick in each of the wanted regions."""
    sizes = np.bincount(region)
    return np.argsort(region, kind="stable")[(np.cumsum(sizes) - sizes)[wanted] + random.integers(sizes[wanted])]


def _where_crossed(inside: Floats, outside: Floats, waypoints: Floats, own: Flags) -> Floats:
    """Where each straight line leaves the cells of the `own` waypoints, by bisection."""
    for _ in range(_HALVINGS):
        middle = (inside + outside) / 2
        is_inside = own[nearest(middle, waypoints)][:, None]
        inside, outside = np.where(is_inside, middle, inside), np.where(is_inside, outside, middle)
    return np.asarray(inside * STRETCH)


def _narrowness(real: Floats, times: Floats, straight: Floats, gap: float) -> tuple[float, float] | tuple[None, None]:
    """The estimate and its upper bound. A width is one over the chance that two passes cross within a gap.

    Unlike the extent of the crossings, that does not grow with the amount of play.
    """
    unrelated, passes = np.abs(times - times[:, None]) > _PASS_SECONDS, len(np.unique(times // _PASS_SECONDS))
    chances = ((cdist(real, real) < gap) & unrelated).sum(axis=1) / unrelated.sum(axis=1)
    chance, in_the_open = chances.mean(), np.mean(pdist(straight) < gap)
    if not chance or not in_the_open:
        return None, None
    # The relative variance of a mean over pairs: from the passes, and from how few pairs there are.
    variance = 4 * chances.var() / chance**2 / passes + 2 * (1 - chance) / (chance * passes * (passes - 1))
    variance += 1 / _LINES
    return float(in_the_open / chance), float(in_the_open / chance * np.exp(_ERRORS * np.sqrt(variance)))


def _some(ticks: Indexes) -> Indexes:
    return ticks[:: len(ticks) // _MOST_CROSSINGS + 1]


def borders_finding(borders: list[Border], names: list[str], minutes: float) -> Finding:
    narrow = [border for border in borders if border.narrow]
    measured = [border for border in borders if border.narrowness is not None]
    figures = [f"region {b.region}: {b.narrowness:.2f}, at most {b.at_most:.2f}" for b in measured]
    evidence = (
        "The width over which each region's border is crossed, as a share of that over which straight lines would "
        f"cross it, must be under {NARROW} by two standard errors. {'; '.join(figures).capitalize() or 'None'}"
        f"{'.' if figures else ' was crossed often enough to be measured.'}"
    )
    if narrow:
        named = listed([f"{names[border.region - 1]} ({border.region})" for border in narrow], 10)
        which = "every region" if len(narrow) == len(borders) else named
        rest = "" if len(narrow) == len(borders) else " The other borders may only be lines through open ground."
        return Finding(
            f"The level itself sets off {which}, with narrow ways in and out.{rest}", "borders", True, evidence
        )
    return Finding(
        f"Nothing shows that the level divides at these borders. {what_would_settle(borders, minutes)}",
        "borders",
        False,
        evidence,
    )


def what_would_settle(borders: list[Border], minutes: float) -> str:
    """For borders of which none is narrow. Errors shrink as the root of the amount of play."""
    factors = [
        (np.log(border.at_most / border.narrowness) / np.log(NARROW / border.narrowness)) ** 2
        for border in borders
        if border.narrowness and border.at_most and border.narrowness < 0.9 * NARROW
    ]
    factors += [max(3 * _LEAST_PASSES / max(b.crossings, 3), 2) for b in borders if b.narrowness is None]
    if not factors:
        return "They are crossed all along, as in open ground. Another --k may find narrow places, if any."
    return f"{more_play(min(factors), minutes)} would settle it."


def more_play(factor: float, minutes: float) -> str:
    """The words for what it takes to have `factor` times the play."""
    extra = max(float(f"{max(factor - 1, 0.25) * minutes:.1g}"), 1)
    return f"About {counted(round(extra), 'more minute')} of play"
