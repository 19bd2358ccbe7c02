"""Where two subjects who differ do so most, in figures that a reader can picture."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from playfield import claims
from playfield_plugins.movement.styles.pairs import Pair
from playfield_plugins.movement.styles.profiles import Profile

_TELLING_GAP = 0.1  # between two shares of time in one region; with less, a smaller piece of ground may tell more
_LEAST_MATCHES = 8  # a bootstrap of fewer has too few outcomes to give an interval


@dataclass(frozen=True)
class Gaps:
    in_regions: Mapping[str, Profile]
    regions: Sequence[str]
    in_sectors: Mapping[str, Profile]
    homes: Sequence[str]
    """The region that holds most of each sector."""
    seed: int

    def widest(self, pair: Pair) -> tuple[claims.Claim, str]:
        """The gap between their shares of time, and where it is."""
        in_a_region = self._widest(pair, self.in_regions)
        if abs(in_a_region.effect) < _TELLING_GAP:
            in_a_sector = self._widest(pair, self.in_sectors)
            if abs(in_a_sector.effect) > abs(in_a_region.effect):
                return in_a_sector, f"one patch in and around {self.homes[in_a_sector.index]}"
        return in_a_region, self.regions[in_a_region.index]

    def _widest(self, pair: Pair, profiles: Mapping[str, Profile]) -> claims.Claim:
        setting = pair.setting
        seconds = np.vstack([profiles[name].seconds for name in pair.names])
        by_match = pair.is_across_matches and pair.claim.units >= _LEAST_MATCHES
        gaps = claims.compare(
            seconds,
            setting.is_second,
            per=seconds.sum(axis=1),
            unit=setting.match if by_match else setting.stretch,
            within=setting.strata,
            seed=self.seed,
        )
        return max(gaps, key=lambda gap: abs(gap.effect))
