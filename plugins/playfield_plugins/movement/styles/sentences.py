"""Styles in plain words."""

from collections.abc import Sequence

import numpy as np

from playfield.words import listed
from playfield_plugins.movement.styles.profiles import Profile
from playfield_plugins.numerics.rows import Row

_CAMPS, _CIRCLES = 0.5, 0.85


def manner(row: Row, k: int) -> str:
    if row["at_one_spot"] >= _CAMPS:
        return "camps"
    # With two regions there is only one way to go.
    return "circles" if k > 2 and (row["predictability"] or 0) >= _CIRCLES else "roams"


def about(row: Row, profile: Profile, names: Sequence[str], differs_from: Sequence[str], alone: bool) -> str:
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
    verdict = f" Differs from {listed(differs_from, 4)}." if differs_from else " No detectable difference from others."
    return f"{row['name']} {text}{'' if alone else verdict}"


def between(pair: Row, first: Profile, second: Profile, names: Sequence[str]) -> str:
    both = f"{pair['first']} and {pair['second']}"
    size = f"distance {pair['distance']:.2f}, against {pair['by_chance']:.2f} by chance"
    if not pair["differs"]:
        return f"{both}: no detectable difference ({size})."
    region = int(np.abs(first.shares - second.shares).argmax())
    how = f"{first.shares[region]:.0%} against {second.shares[region]:.0%} of the time in {names[region]}"
    if abs(first.shares[region] - second.shares[region]) < 0.1:
        how = "mainly in the routes they take"
    caveat = " Partial sight alone could cause that." if pair["partial"] else ""
    return f"{both} differ ({size}): {how}.{caveat}"
