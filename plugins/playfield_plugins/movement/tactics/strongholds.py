"""Whether a side wins more of its fights in one area than it does elsewhere."""

import math
from dataclasses import dataclass

import numpy as np

from playfield import Finding, claims
from playfield_plugins.movement.play.play import NO_PLACE
from playfield_plugins.numerics.arrays import Flags, Floats
from playfield_plugins.numerics.rows import Row

_TOPIC = "fight"
_SOUGHT = "an area where a side wins more of its fights"
_DRAWS = 999
_MOST_CLAIMS = 2
_LEAST_FIGHTS = 6  # in the area, and elsewhere
_FIGHT_SECONDS = 15  # a side's kills and deaths in one area that follow each other within this are one fight


@dataclass
class _Fight:
    recording: str
    side: str
    area: str
    """Where the side's own players stood."""
    last_time: float = -math.inf
    margin: int = 0
    """Its kills less its deaths."""


def strongholds(deaths: list[Row], seed: int) -> list[Finding]:
    """The deaths are in order of recording and time. Those whose killer was not seen give no finding at all."""
    fights = [fight for fight in _fights(deaths) if fight.margin]
    if not fights:
        return []
    won = np.array([fight.margin > 0 for fight in fights])
    side = claims.numbered([fight.side for fight in fights])
    spot = claims.numbered(side, [fight.area for fight in fights])
    campaign = claims.numbered(side, [fight.recording for fight in fights])
    here = np.bincount(spot)[spot]
    elsewhere = np.bincount(side)[side] - here
    is_named = np.array([fight.area != NO_PLACE for fight in fights])
    tried = np.unique(spot[is_named & (np.minimum(here, elsewhere) >= _LEAST_FIGHTS)])
    if not len(tried):
        return [claims.untested(_TOPIC, _SOUGHT, "there are too few fights")]
    in_order = np.argsort(campaign, kind="stable")

    def wins(results: Flags) -> Floats:
        return np.asarray(np.bincount(spot[in_order], results)[tried])

    tested = claims.against_chance(
        wins(won[in_order]),
        lambda random: wins(won[np.lexsort((random.random(len(won)), campaign))]),
        how="shuffles the results of each side's fights within a recording",
        units=len(fights),
        noun="fight",
        draws=_DRAWS,
        seed=seed,
    )
    findings = []
    for claim in claims.largest_first(tested)[:_MOST_CLAIMS]:
        is_here = spot == tried[claim.index]
        first = int(is_here.argmax())
        own = side == side[first]
        findings.append(_finding(claim, fights[first], won[own], is_here[own], seed))
    return claims.those_supported(findings)


def _finding(claim: claims.Claim, example: _Fight, won: Flags, is_here: Flags, seed: int) -> Finding:
    """`won` and `is_here` are those of one side's fights."""
    (gap,) = claims.compare(won, is_here, noun="fight", seed=seed)
    sentence = (
        f"When standing in {example.area}, {example.side} won {won[is_here].sum()} of {is_here.sum()} fights; "
        f"elsewhere, {won[~is_here].sum()} of {np.sum(~is_here)}. That is {gap.amount('.0f', 'points more', 100)}."
    )
    return claim.measured_by(gap).finding(_TOPIC, sentence, _SOUGHT, also=gap.effect > 0)


def _fights(deaths: list[Row]) -> list[_Fight]:
    fights = []
    latest: dict[tuple[str, str, str], _Fight] = {}
    for death in filter(_is_between_seen_rivals, deaths):
        for_the_killer = (death["killer_side"], death["killer_region"], 1)
        for_the_victim = (death["side"], death["region"], -1)
        for side, area, gain in (for_the_killer, for_the_victim):
            key = (death["recording"], side, area)
            if key not in latest or death["time"] - latest[key].last_time > _FIGHT_SECONDS:
                latest[key] = _Fight(*key)
                fights.append(latest[key])
            latest[key].last_time = death["time"]
            latest[key].margin += gain
    return fights


def _is_between_seen_rivals(death: Row) -> bool:
    are_seen = death["region"] and death["killer_region"]
    return bool(are_seen and death["side"] and death["killer_side"] != death["side"])
