"""Finding the level caps. The date does not give them: private and Classic servers have old caps."""

import numpy as np

from playfield_plugins.numerics.arrays import Indexes

_KNOWN_CAPS = (60, 70, 80, 85, 90, 100, 110, 120)
_STRAY_SHARE = 0.001
_FEW_ROWS, _FEW_ROWS_SHARE = 10, 0.02  # strays in a small census


def ceiling(levels: Indexes, top: int) -> int:
    """The highest level that counts: `top`, or a cap that has only stray rows above it. `levels` counts the rows."""
    total = levels[: top + 1].sum()
    strays = max(_STRAY_SHARE * total, min(_FEW_ROWS, _FEW_ROWS_SHARE * total))

    def ends_the_levels(level: int) -> bool:
        is_cap = level in _KNOWN_CAPS or (_piles_up(levels, level) and not levels[level + 1])
        return is_cap and levels[level + 1 : top + 1].sum() <= min(strays, levels[level])

    return next(filter(ends_the_levels, range(1, top)), top)


def level_caps(levels: Indexes, top: int) -> list[int]:
    former = [cap for cap in _KNOWN_CAPS if cap < top and _piles_up(levels, cap)]
    return [*former, top] if top in _KNOWN_CAPS or _piles_up(levels, top) else former


def _piles_up(levels: Indexes, level: int) -> bool:
    return bool(level > 5 and levels[level] >= 20 and levels[level] > 3 * np.median(levels[level - 5 : level]))
