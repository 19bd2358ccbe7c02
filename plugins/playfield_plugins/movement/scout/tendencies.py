"""Whether a squad's earlier rounds tell where it will be in its later ones better than other squads' play does."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from playfield import Finding, claims
from playfield_plugins.movement.scout.rows import ROUND, grouped_by, key_of, playing
from playfield_plugins.movement.scout.setups import players_by_place
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes
from playfield_plugins.numerics.rows import Row

_TOPIC = "tendency"
_SOUGHT = "a habit of the squad's own, early in a round"
_LEAST_ROUNDS = 4  # of the squad, and of the others
_DRAWS = 999
_MOST_ROUNDS = 400  # of a side of a map, the latest
_OTHERS_WEIGH = 2  # rounds of the squad's own, in what is expected of it
_NEVER_SEEN = 0.02  # players a round, who are expected in any place at all
_DRAWS_AT_A_TIME = 100


@dataclass(frozen=True)
class _Rounds:
    """All those on one side of one map, in order of time."""

    squad: str
    sides: Sequence[Row]
    places: list[str]
    players: Floats
    is_own: Flags
    buy: Indexes

    def gains(self, is_own: Flags) -> Floats:
        """For each row of labels: how much likelier the squad's rounds are by its earlier ones than by the others'."""
        own = is_own[:, :, None] * self.players
        of_others = (self.players.sum(axis=0) - own.sum(axis=1)) / np.sum(~self.is_own) + _NEVER_SEEN
        by_others = of_others[:, None] / of_others.sum(axis=1)[:, None, None]
        expected = own.cumsum(axis=1) - own + _OTHERS_WEIGH * of_others[:, None]
        by_its_own = expected / expected.sum(axis=2, keepdims=True)
        return np.asarray(np.sum(own * np.log(by_its_own / by_others), axis=(1, 2)))

    def by_chance(self, random: np.random.Generator) -> Floats:
        labels = np.tile(self.is_own, (_DRAWS, 1))
        for buy in np.unique(self.buy):
            labels[:, self.buy == buy] = random.permuted(labels[:, self.buy == buy], axis=1)
        return np.concatenate([self.gains(some) for some in np.array_split(labels, _DRAWS // _DRAWS_AT_A_TIME)])


def tendencies(sides: Sequence[Row], spots: Sequence[Row], squads: Collection[str], seed: int) -> list[Finding]:
    """The family is every side of every map, for each of these squads."""
    tried = _candidates(sides, spots, squads)
    if not tried:
        why = f"it takes {_LEAST_ROUNDS} rounds of the squad on one side of a map, and as many of others"
        return [claims.untested(_TOPIC, _SOUGHT, why)]
    random = np.random.default_rng(seed)
    simulated = iter(np.column_stack([rounds.by_chance(random) for rounds in tried]))
    tested = claims.against_chance(
        [rounds.gains(rounds.is_own[None])[0] for rounds in tried],
        lambda _: next(simulated),
        how="shuffles the squads' names among whole rounds, for the same map, side and buy",
        units=len({key_of(side, *ROUND) for rounds in tried for side in rounds.sides}),
        noun="round",
        draws=_DRAWS,
    )
    return claims.those_supported(_finding(claim, tried[claim.index], seed) for claim in claims.largest_first(tested))


def _candidates(sides: Sequence[Row], spots: Sequence[Row], squads: Collection[str]) -> list[_Rounds]:
    spots_by_side = grouped_by(spots, "map", "team")
    tried = []
    for key, own in sorted(grouped_by(sides, "map", "team").items()):
        own.sort(key=lambda side: (side["recording"], side["round"], side["squad"]))
        places, players = players_by_place(own, spots_by_side[key])
        seen = np.flatnonzero(players.any(axis=1))[-_MOST_ROUNDS:]
        own = [own[number] for number in seen]
        names = np.array([side["squad"] for side in own])
        for squad in sorted(set(names.tolist()) & set(squads)):
            is_own = names == squad
            if min(is_own.sum(), np.sum(~is_own)) >= _LEAST_ROUNDS:
                buy = claims.numbered([side["buy"] for side in own])
                tried.append(_Rounds(squad, own, places, players[seen], is_own, buy))
    return tried


def _finding(claim: claims.Claim, rounds: _Rounds, seed: int) -> Finding:
    """It is told by the place in which the squad's excess of players is largest."""
    if not claim.holds:
        return claim.finding(_TOPIC, "", _SOUGHT)
    gaps = claims.compare(rounds.players, rounds.is_own, noun="round", seed=seed)
    gap = max(gaps, key=lambda one: one.effect)
    first = rounds.sides[0]
    place = rounds.places[gap.index]
    start = f"On {first['map']}, {playing(rounds.squad, first['team'])} have habits of their own."
    if first["whole_match"]:
        more = gap.amount(".2f", "more players")
        sentence = f"{start} Most of all they keep to {place}, with {more} there than others, over {gap.units} matches."
    else:
        is_there = rounds.players[:, gap.index] > 0
        own = f"{np.sum(is_there & rounds.is_own)} of {np.sum(rounds.is_own)} rounds"
        others = f"{np.sum(is_there & ~rounds.is_own)} of {np.sum(~rounds.is_own)}"
        sentence = (
            f"{start} Most of all they are in {place} early: in {own}, against {others} for other squads, with "
            f"{gap.amount('.1f', 'more players')} on average."
        )
    return claim.measured_by(gap).finding(_TOPIC, sentence, _SOUGHT, also=claim.value > 0)
