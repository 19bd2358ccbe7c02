"""Whether any region has more deaths than the time spent in it explains."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import Finding, claims
from playfield.words import told_apart
from playfield_plugins.movement.columns import TEXT, column_as, sorted_by
from playfield_plugins.movement.stretches import totals
from playfield_plugins.movement.waypoints.units import MOST_SIDES
from playfield_plugins.numerics.arrays import Floats, Indexes
from playfield_plugins.numerics.graphs import Labels

_FIGHT_GAP_SECONDS = 5  # deaths that follow each other so closely are not independent
_LONGEST_FIGHT_SECONDS = 15  # or a busy server's deaths would all be one
_MOST_TOLD = 2


def danger(stays: pa.Table, labels: Labels, events: pa.Table, titles: Sequence[str], seed: int) -> list[Finding]:
    deaths = sorted_by(events.filter(pc.field("event") == "death"), "time", "region")
    if not len(deaths):
        return []
    region = deaths["region"].to_numpy() - 1
    side, minutes = _exposure(stays, labels, deaths)
    tested = claims.concentration(region, minutes, unit=_incidents(deaths), noun="incident", stratum=side, seed=seed)

    def finding(claim: claims.Claim) -> Finding:
        there, elsewhere = told_apart(claim.value, claim.baseline, 2)
        sentence = (
            f"Players die faster in {titles[claim.index]}: {there} deaths for each minute spent there against "
            f"{elsewhere} elsewhere, or {claim.amount('.2f', 'more')}. "
            f"It has {np.sum(region == claim.index):,} of the {len(deaths):,} deaths, which came in {claim.rests_on}."
        )
        # The test sees only where incidents begin. The sentence is about all deaths, as is the interval.
        return claim.finding("danger", sentence, "a deadlier region", also=claim.low > 0)

    candidates = [claim for claim in tested if claim.effect > 0] or tested
    return claims.those_supported(map(finding, claims.largest_first(candidates)))[:_MOST_TOLD]


def _incidents(deaths: pa.Table) -> Indexes:
    """Wherever the deaths were: to join only those in one region would thin out the busy regions most.

    Those without a time may all be of one fight, so they are one incident in each recording.
    """
    time = deaths["time"].fill_null(0).to_numpy()
    clump = claims.clumps(time, _FIGHT_GAP_SECONDS, deaths["recording"])
    _, first = np.unique(clump, return_index=True)
    return claims.numbered(clump, (time - time[first][clump]) // _LONGEST_FIGHT_SECONDS)


def _exposure(stays: pa.Table, labels: Labels, deaths: pa.Table) -> tuple[Indexes, Floats]:
    """Each death's side, and the minutes of each side in each region. If a death's is unknown, all are one side."""
    teams = column_as(stays, "team", TEXT)
    sides = pc.unique(teams)
    of_stay = pc.index_in(teams, sides).to_numpy()
    of_death = pc.index_in(column_as(deaths, "team", TEXT), sides)
    regions = int(labels.max()) + 1
    cell = of_stay * regions + labels[stays["waypoint"].to_numpy()]
    minutes = totals(cell, stays["seconds"], len(sides) * regions).reshape(-1, regions) / 60
    if of_death.null_count or len(sides) > MOST_SIDES:
        return np.zeros(len(deaths), np.intp), minutes.sum(axis=0, keepdims=True)
    return of_death.to_numpy(), minutes
