"""Styles in plain words."""

import math
from collections.abc import Sequence

import numpy as np

from playfield.words import counted, listed
from playfield_plugins.movement.styles.pairs import LEVEL, Pair
from playfield_plugins.movement.styles.profiles import Profile
from playfield_plugins.movement.styles.verdicts import Verdict
from playfield_plugins.numerics.arrays import Floats
from playfield_plugins.numerics.rows import Row

_CAMPS, _CIRCLES = 0.5, 0.85


def manner(row: Row, k: int) -> str:
    if row["at_one_spot"] >= _CAMPS:
        return "camps"
    # With two regions there is only one way to go.
    return "circles" if k > 2 and (row["predictability"] or 0) >= _CIRCLES else "roams"


def about(row: Row, profile: Profile, names: Sequence[str]) -> str:
    home = int(profile.shares.argmax())
    where = f"{profile.shares[home]:.0%} of the time in {names[home]}"
    habit = {
        "camps": f"camps, with {row['at_one_spot']:.0%} of the time at one spot",
        "circles": f"keeps to a circuit, with {where}",
        "roams": f"roams, with {where}",
    }[row["manner"]]
    text = f"{habit} and {row['changes_per_minute']:.1f} changes of region a minute."
    if row["partial"]:
        return f"{row['name']} is seen only in part, so compare with care. While in sight: {text}"
    return f"{row['name']} {text}"


def standing(differs_from: Sequence[str]) -> str:
    return f"Differs from {listed(differs_from, 4)}." if differs_from else "No detectable difference from others."


def difference(pair: Pair, first: Floats, second: Floats, names: Sequence[str]) -> str:
    """`first` and `second` are the shares of time in the regions."""
    region, both = int(np.abs(first - second).argmax()), listed(pair.names)
    how = f"{first[region]:.0%} against {second[region]:.0%} of the time in {names[region]}"
    if abs(first[region] - second[region]) < 0.1:
        how = "mainly in their routes and spots within the regions"
    if pair.partial:
        return (
            f"{both} look different, {how}, but partial sight alone could cause that. "
            "A recording that sees both throughout would settle it."
        )
    if pair.verdict.unit == "match":
        return f"{both} differ across their recordings: {how}."
    doubt = " They met different opponents, who may be the cause." if _met_only_others(pair.verdict) else ""
    return f"{both} differ in this play: {how}.{doubt}"


def _met_only_others(verdict: Verdict) -> bool:
    return bool(verdict.other_opponents and not verdict.common_opponents and not verdict.shared)


def remedy(pair: Pair) -> str:
    """What would settle a difference that could not be shown."""
    verdict = pair.verdict
    if not verdict.is_tested:
        return "There is too little play to test; about two minutes of each would allow it."
    times = verdict.times_the_play(LEVEL / pair.tried)
    if math.isinf(times) and verdict.unit == "stretch":
        more = f"three or more matches of each{', against various opponents,' * bool(verdict.other_opponents)}"
        return f"They are as alike as two matches of one player can be; {more} would settle it."
    if math.isinf(times):
        return "Even twenty times as many matches would not show one this small."
    if verdict.unit == "match":
        more = counted(math.ceil(min(verdict.units) * (times - 1)), "more recording")
    else:
        more = counted(math.ceil(pair.minutes * (times - 1)), "more minute")
    return f"About {more} of each would settle one of this size."


def evidence(pair: Pair) -> str:
    verdict, (first, second) = pair.verdict, pair.verdict.units
    matches = "recordings or opponents" if verdict.common_opponents or verdict.other_opponents else "whole recordings"
    units = f"{first} and {second} {matches if verdict.unit == 'match' else 'stretches of time'}"
    if not verdict.is_tested:
        return f"Not tested: there are only {units}."
    if verdict.common_opponents:
        setting = f"They have {counted(verdict.common_opponents, 'opponent')} in common, weighed alike for both."
    elif verdict.shared:
        setting = f"{verdict.shared} of them are shared, and were compared side by side, so the match is allowed for."
    elif verdict.unit == "match":
        setting = "What an opponent or a match does to them counts as their own variation."
    else:
        setting = "They did not play at the same time, so the opponent or the match may be a cause."
    drift = ", with an allowance for how one player varies between matches" if verdict.drift else ""
    adjusted = f" after allowing for {pair.tried} pairs" if pair.tried > 1 else ""
    return (
        f"Time shares and moves are {verdict.ratio:.1f} times as far apart (squared) as their own variation over "
        f"{units} would put them{drift}; p = {pair.p_value:.2g}{adjusted}. {setting}"
    )
