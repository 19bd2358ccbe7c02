"""Whether a side wins more of its fights in one area than it does elsewhere."""

from collections import Counter, defaultdict

import numpy as np
from scipy.special import gammaln

from playfield import Finding
from playfield_plugins.movement.play.play import NO_PLACE
from playfield_plugins.numerics.rows import Row

_LEVEL, _MOST_CLAIMS, _LEAST_FIGHTS = 0.04, 2, 6
_FIGHT_SECONDS = 15  # a side's kills and deaths in one area that follow each other within this are one fight


def strongholds(deaths: list[Row]) -> list[Finding]:
    """The deaths are in order of recording and time. Those whose killer was not seen give no finding at all."""
    if not (results := _results(deaths)):
        return []
    tried = []
    for side, own in results.items():
        won, fought = sum(count for (_, is_won), count in own.items() if is_won), own.total()
        for area in dict.fromkeys(area for area, _ in own if area != NO_PLACE):
            won_here, here = own[area, True], own[area, True] + own[area, False]
            if min(here, fought - here) >= _LEAST_FIGHTS:
                sentence = (
                    f"When standing in {area}, {side} won {won_here} of {here} fights; "
                    f"elsewhere, {won - won_here} of {fought - here}."
                )
                tried.append((_chance_of_as_many(won_here, here, won, fought), sentence))
    against = f"Fisher's exact test, allowing for the {len(tried)} sides and areas tried"
    claims = [
        Finding(sentence, "fight", True, f"{against}: p = {p_value * len(tried):.2g}.")
        for p_value, sentence in sorted(tried)[:_MOST_CLAIMS]
        if p_value * len(tried) <= _LEVEL
    ]
    sentence = "Nobody clearly wins more of their fights in one area than elsewhere. More matches would settle it."
    return claims or [Finding(sentence, "fight", False, f"{against}." if tried else "Not tested: too few fights.")]


def _results(deaths: list[Row]) -> dict[str, Counter[tuple[str, bool]]]:
    """Each side's fights, by where its own players stood and by whether they killed more than they lost there."""
    fights: list[tuple[str, str, list[int]]] = []
    latest: dict[tuple[str, str, str], tuple[float, list[int]]] = {}
    for death in deaths:
        if not (death["region"] and death["killer_region"] and death["side"]) or death["killer_side"] == death["side"]:
            continue
        for side, area, gain in (
            (death["killer_side"], death["killer_region"], 1),
            (death["side"], death["region"], -1),
        ):
            last, gains = latest.get((death["recording"], side, area), (-np.inf, []))
            if death["time"] - last > _FIGHT_SECONDS:
                gains = []
                fights.append((side, area, gains))
            gains.append(gain)
            latest[death["recording"], side, area] = death["time"], gains
    results = defaultdict[str, Counter[tuple[str, bool]]](Counter)
    for side, area, gains in fights:
        if sum(gains):
            results[side][area, sum(gains) > 0] += 1
    return results


def _chance_of_as_many(won_here: int, here: int, won: int, fought: int) -> float:
    """The hypergeometric tail. scipy.stats has it, but takes longer to import than all of tactics does to run."""
    wins = np.arange(max(0, here + won - fought), min(here, won) + 1)
    cells = np.array([wins, here - wins, won - wins, fought - here - won + wins])
    logs = -gammaln(cells + 1).sum(axis=0)
    chances = np.exp(logs - logs.max())
    return float(chances[wins >= won_here].sum() / chances.sum())
