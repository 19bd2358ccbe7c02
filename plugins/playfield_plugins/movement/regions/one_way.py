"""Whether traffic between two regions runs mostly one way."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from playfield import Finding, claims
from playfield.words import counted
from playfield_plugins.movement.regions.crossings import Crossings
from playfield_plugins.numerics.arrays import Floats, Indexes
from playfield_plugins.numerics.graphs import Labels

_LOPSIDED = 2  # times the moves the other way
_MOST_TOLD = 6


def one_way(crossings: Crossings, labels: Labels, titles: Sequence[str], seed: int) -> list[Finding]:
    """There must be a crossing."""
    pairs, moves = _moves_by_unit(crossings, labels)
    units = len(crossings.minutes)
    tested = claims.compare(
        np.vstack(list(moves)),
        np.repeat([False, True], units),
        per=np.tile(crossings.minutes, 2),
        unit=np.tile(np.arange(units), 2),
        noun=crossings.noun,
        seed=seed,
    )
    back, forth = np.sort(moves.sum(axis=1), axis=0).astype(int)
    is_lopsided = forth >= _LOPSIDED * back
    ratio = (back + 1) / (forth + 1)  # so that a few moves against none come after many against few

    def finding(claim: claims.Claim) -> Finding:
        route = claim.index
        source, target = pairs[route] if claim.effect > 0 else pairs[route][::-1]
        if claim.effect < 0:  # so that the stored effect is the sentence's
            claim = replace(
                claim,
                value=claim.baseline,
                baseline=claim.value,
                effect=-claim.effect,
                low=-claim.high,
                high=-claim.low,
            )
        sentence = (
            f"Traffic is {'mostly one-way' if back[route] else 'one-way'} from {titles[source]} to {titles[target]}: "
            f"{counted(forth[route], 'move')} against {back[route]:,}, or {claim.amount('.2f', 'more a minute')}, "
            f"over {claim.rests_on}."
        )
        return claim.finding("one_way", sentence, "one-way traffic", also=is_lopsided[route])

    candidates = [claim for claim in tested if is_lopsided[claim.index]] or tested
    strictest_first = sorted(claims.largest_first(candidates), key=lambda claim: (not claim.holds, ratio[claim.index]))
    return claims.those_supported(map(finding, strictest_first))[:_MOST_TOLD]


def _moves_by_unit(crossings: Crossings, labels: Labels) -> tuple[Indexes, Floats]:
    """The pairs of regions that have any; and for each unit and pair, the moves to the lower and then to the higher."""
    source = labels[crossings.source]
    target = labels[crossings.target]
    regions = int(labels.max()) + 1
    lower = np.minimum(source, target)
    higher = np.maximum(source, target)
    borders, pair = np.unique(lower * regions + higher, return_inverse=True)
    moves = np.zeros((2, len(crossings.minutes), len(borders)))
    is_upwards = source < target
    np.add.at(moves, (is_upwards.astype(np.intp), crossings.unit, pair), 1)
    return np.column_stack(np.divmod(borders, regions)), moves
