"""Whether the level itself divides where the regions do.

Any play can be cut into regions that hold movement in and that recur, even a random walk in an empty room. But in
open ground a border is crossed all along, wherever straight lines between the two sides would cross it. Where the
level divides, it is crossed at a few doors.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from playfield import Features, Finding, claims
from playfield.words import listed
from playfield_plugins.movement.regions.widths import Gauge, Widths
from playfield_plugins.numerics.arrays import random_stream
from playfield_plugins.numerics.graphs import Labels

_MOST_NAMED = 10
_MAIN_SIDE = 0.25  # of a region's crossings


@dataclass(frozen=True)
class Border:
    """One region's whole border."""

    region: int
    crossings: int
    open_towards: Sequence[int]
    """The regions that it meets in open ground."""
    narrowing: claims.Claim | None
    """By what share it was crossed over less width than in open ground. None if too seldom crossed."""

    @property
    def narrow(self) -> bool:
        return self.narrowing is not None and self.narrowing.holds


def measure_borders(features: Features, labels: Labels) -> list[Border]:
    """Half a hall with a door would pass for narrow as a whole, so a main side that is open stands for its border."""
    gauge = Gauge(features, labels)
    count = int(labels.max()) + 1
    seed = features.values["seed"]  # so that all who ask get one answer
    random = random_stream(seed, "borders")
    borders = []
    for label, open_sides in enumerate(_open_sides(gauge, count, seed)):
        crossings = gauge.crossings(label)
        widths = gauge.widths(crossings, label, random)
        for other, of_the_side in open_sides.items():
            if len(gauge.crossings(label, other)) >= _MAIN_SIDE * len(crossings):
                widths = of_the_side
        narrowing = replace(widths.narrowing(count, seed), index=label) if widths else None
        borders.append(Border(label + 1, len(crossings), [other + 1 for other in open_sides], narrowing))
    return borders


def _open_sides(gauge: Gauge, count: int, seed: int) -> list[dict[int, Widths]]:
    """For each region, by the label of the other."""
    random = random_stream(seed, "sides")
    sides: list[dict[int, Widths]] = [{} for _ in range(count)]
    for one, other in combinations(range(count), 2):
        widths = gauge.widths(gauge.crossings(one, other), one, random)
        if widths and widths.is_open:
            sides[one][other] = widths
            sides[other][one] = widths
    return sides


def clearest(borders: Sequence[Border]) -> claims.Claim | None:
    """The greatest narrowing that holds, or else the greatest. None if none was measured."""
    measured = [border.narrowing for border in borders if border.narrowing]
    return max(measured, key=lambda narrowing: (narrowing.holds, narrowing.effect), default=None)


def borders_finding(borders: Sequence[Border], titles: Sequence[str]) -> Finding:
    sought = "borders that the level itself sets"
    narrowing = clearest(borders)
    if narrowing is None:
        return claims.untested("borders", sought, "they were crossed too seldom")
    narrow = [titles[border.region - 1] for border in borders if border.narrow]
    is_all = len(narrow) == len(borders)
    sentence = (
        f"The level itself sets off {'every region' if is_all else listed(narrow, _MOST_NAMED)}. "
        f"Most of all {titles[narrowing.index]}: its ways in and out are {narrowing.amount('.0%', 'narrower')} "
        f"than open ground, over {narrowing.rests_on}."
    )
    if not is_all:
        sentence += " The other borders may only be lines through open ground."
    return narrowing.finding("borders", sentence, sought)
