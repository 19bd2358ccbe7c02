"""Styles in plain words."""

from collections.abc import Sequence
from dataclasses import replace

from playfield import Finding, claims
from playfield.words import listed
from playfield_plugins.movement.styles.gaps import Gaps
from playfield_plugins.movement.styles.pairs import Pair
from playfield_plugins.movement.styles.profiles import Profile
from playfield_plugins.movement.styles.subjects import IN_WORDS
from playfield_plugins.numerics.rows import Row

TOPIC = "difference"
_CAMPING_SHARE = 0.5  # of the time, at one spot
_CIRCLING_PREDICTABILITY = 0.85
_MOST_NAMED = 4


def manner(row: Row, k: int) -> str:
    if row["at_one_spot"] >= _CAMPING_SHARE:
        return "camps"
    has_a_choice = k > 2  # with two regions there is only one way to go
    is_predictable = (row["predictability"] or 0) >= _CIRCLING_PREDICTABILITY
    return "circles" if has_a_choice and is_predictable else "roams"


def about(row: Row, profile: Profile, regions: Sequence[str]) -> str:
    """It imputes no intent, since a track may be a bot's, a ball's or a cursor's."""
    home = int(profile.shares.argmax())
    where = f"in {regions[home]} for {profile.shares[home]:.0%} of the time"
    if row["manner"] == "camps":
        spot = "one spot" if row["recordings"] == 1 else "one spot in each recording"
        where = f"at {spot} for {row['at_one_spot']:.0%} of the time"
    text = f"was {where}, and changed region {row['changes_per_minute']:.1f} times a minute"
    if row["manner"] == "circles":
        text += ", nearly always in the same order"
    name = row["name"]
    opening = name.capitalize() if name in IN_WORDS.values() else name
    if row["partial"]:
        return f"{opening} is seen only in part, so compare with care. While in sight, {name} {text}."
    return f"{opening} {text}."


def standing(name: str, pairs: Sequence[Pair]) -> str:
    """A sentence to add to a description, if there was any fair comparison."""
    own = [pair for pair in pairs if name in pair.names and pair.claim.test and not pair.partial]
    if not own:
        return ""
    unlike = [other for pair in own if pair.differs for other in pair.names if other != name]
    return f" Differs from {listed(unlike, _MOST_NAMED)}." if unlike else " No detectable difference from others."


def claim(pair: Pair, gaps: Gaps) -> Finding:
    both = listed(pair.names)
    sought = f"a difference between {both}"
    tested = pair.claim
    if not tested.test and not tested.confounded_with:
        return claims.untested(TOPIC, sought, "it takes about two minutes of each")
    if not pair.differs:
        return tested.finding(TOPIC, "", sought)
    if pair.partial:
        return claims.untested(TOPIC, sought, "they look different, but being seen only in part could cause that")

    gap, where = gaps.widest(pair)
    scope = "across their recordings" if pair.is_across_matches else "in this play"
    sentence = (
        f"{both} differ {scope}: {gap.baseline:.0%} against {gap.value:.0%} of the time in {where}, "
        f"a gap of {gap.amount('.0f', 'points', 100)}, over {tested.rests_on}.{_doubt(pair)}"
    )
    sized = replace(tested, effect=gap.effect, low=gap.low, high=gap.high)
    return sized.finding(TOPIC, sentence, sought)


def _doubt(pair: Pair) -> str:
    if pair.is_across_matches or pair.setting.played_together:
        return ""
    if pair.setting.met_only_others:
        return " They met different opponents, who may be the cause."
    return " They did not play together, so the match may be the cause."
