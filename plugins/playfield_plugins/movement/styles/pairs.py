"""Every pair's verdict, allowing for how many pairs were tried."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from scipy.stats import false_discovery_control

from playfield_plugins.movement.play.play import Play
from playfield_plugins.movement.styles.profiles import profiles_on
from playfield_plugins.movement.styles.subjects import Subject
from playfield_plugins.movement.styles.verdicts import Verdict, verdict
from playfield_plugins.movement.styles.zones import zones

LEVEL = 0.03  # the F ratio is approximate, and at most one run in twenty may be wrong


@dataclass(frozen=True)
class Pair:
    names: tuple[str, str]
    minutes: float
    """Of the one with less play."""
    partial: bool
    verdict: Verdict
    p_value: float
    """After Benjamini and Hochberg's correction."""
    tried: int

    @property
    def differs(self) -> bool:
        return self.p_value < LEVEL


def compare_pairs(play: Play, subjects: Sequence[Subject], speed: float) -> list[Pair]:
    """Pairs with someone seen only in part are corrected apart, or their differences would lower the bar for all."""
    zone = zones(play.position, speed)
    profiles, pairs = profiles_on(zone, int(zone.max()) + 1, play, subjects), []
    for partial in (False, True):
        family = [(one, other) for one, other in combinations(subjects, 2) if (one.partial or other.partial) == partial]
        verdicts = [verdict(profiles[one.name], profiles[other.name]) for one, other in family]
        adjusted = false_discovery_control([found.p_value for found in verdicts]).ravel() if family else []
        pairs += [
            Pair((one.name, other.name), min(one.minutes, other.minutes), partial, found, float(p_value), len(family))
            for (one, other), found, p_value in zip(family, verdicts, adjusted, strict=True)
        ]
    return pairs
