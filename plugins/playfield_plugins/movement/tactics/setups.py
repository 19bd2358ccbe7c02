"""Each side's rounds, grouped by where its players stand once they have left their spawn."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import pdist, squareform

from playfield import Finding, Result
from playfield.words import counted, listed
from playfield_plugins.movement.columns import FLAG, REAL, TEXT, WHOLE
from playfield_plugins.movement.play.play import NO_TEAM, Play, team_name
from playfield_plugins.movement.tactics.tmp import table_of
from playfield_plugins.numerics.arrays import Floats, Indexes
from playfield_plugins.numerics.rows import Row

_LEAST_ROUNDS, _MOST_SETUPS = 6, 5
_LEAST_PLAYERS, _LEAST_IN_SIGHT = 1.5, 0.6  # in the usual round; and as a share of the side
_NAMED_PLAYERS, _NAMED_AREAS = 0.35, 5
_SHUFFLES, _LEVEL, _MOST_TESTED = 99, 0.02, 200  # the level is for each side; rounds
_ENOUGH = 5  # shuffles that do as well, after which the rest cannot change the verdict


@dataclass(frozen=True)
class _Stances:
    """A row for each player of one side in each round."""

    round: Indexes
    """From 0."""
    player: Indexes
    """Numbered afresh in each recording."""
    presence: Floats
    """The share of the time in each area."""

    @classmethod
    def of(cls, play: Play, by_round: list[Indexes]) -> "_Stances":
        samples, areas = np.concatenate(by_round), len(play.area.names)
        round_ = np.repeat(np.arange(len(by_round)), [len(own) for own in by_round])
        player = play.recording.codes[samples] * len(play.player.names) + play.player.codes[samples]
        _, firsts, row = np.unique(round_ * (player.max() + 1) + player, return_index=True, return_inverse=True)
        seconds = np.bincount(row * areas + play.area.codes[samples], play.seconds[samples], len(firsts) * areas)
        lasted = np.array([np.ptp(play.time[own]) + play.seconds[own].max() for own in by_round])
        presence = seconds.reshape(-1, areas) / lasted.clip(1e-9, play.stage_seconds)[round_[firsts], None]
        return cls(round_[firsts], player[firsts], presence)

    def by_round(self) -> Floats:
        """The mean number of players in each area."""
        return np.add.reduceat(self.presence, np.flatnonzero(np.diff(self.round, prepend=-1)))

    def first(self, rounds: int) -> "_Stances":
        kept = self.round < rounds
        return _Stances(self.round[kept], self.player[kept], self.presence[kept])

    def shuffled(self, random: np.random.Generator) -> "_Stances":
        """Each player keeps their habits, but no longer acts in concert with the others."""
        presence, order = self.presence.copy(), np.lexsort((random.random(len(self.player)), self.player))
        presence[np.argsort(self.player, kind="stable")] = self.presence[order]
        return _Stances(self.round, self.player, presence)


def setups(play: Play, seed: int) -> Result:
    if not (stage := play.stage_seconds):
        return Result()
    rounds, since = play.match_round, play.into_round
    kinds, members, positions, findings = list[Row](), list[Row](), list[Row](), list[str]()
    for code, team in enumerate(play.team.names):
        of_side = play.chosen & (play.round > 0) & (play.team.codes == code)
        samples = np.flatnonzero(of_side & (since >= stage) & (since < 2 * stage))
        samples = samples[np.argsort(rounds[samples], kind="stable")]
        by_round = np.split(samples, np.flatnonzero(np.diff(rounds[samples])) + 1)
        if team == NO_TEAM or len(by_round) < _LEAST_ROUNDS:
            continue
        stances = _Stances.of(play, by_round)
        players = stances.by_round()
        seen = np.unique(rounds[of_side] * len(play.player.names) + play.player.codes[of_side]) // len(
            play.player.names
        )
        side = np.median(np.unique(seen, return_counts=True)[1])
        if np.median(players.sum(axis=1)) < max(_LEAST_PLAYERS, _LEAST_IN_SIGHT * side):
            continue
        setup, silhouette = _group_rounds(players)
        p_value = _p_value(stances, seed)
        own_kinds = [
            {"team": team, "setup": number, "rounds": int((setup == number).sum()), "silhouette": silhouette}
            | {"description": _described(play, players[setup == number].mean(axis=0))}
            | {"from_seconds": stage, "to_seconds": 2 * stage, "supported": p_value <= _LEVEL}
            for number in range(1, setup.max() + 1)
        ]
        for number, own in zip(setup.tolist(), by_round, strict=True):
            first = own[play.time[own].argmin()]
            members.append({"team": team, "setup": number, "round": int(play.round[first])} | play.when(first))
            positions += [members[-1] | standing for standing in _standing(play, own, play.time[first] + stage / 2)]
        kinds += own_kinds
        findings.append(_finding(own_kinds, p_value))
    if not kinds:
        return Result(
            findings=[f"Set-ups are left out: they need {_LEAST_ROUNDS} rounds with most of a side in sight."]
        )
    key, summary = {"team": TEXT, "setup": WHOLE}, {"rounds": WHOLE, "description": TEXT, "silhouette": REAL}
    return Result(
        tables={
            "setups": table_of(kinds, **key, **summary, from_seconds=WHOLE, to_seconds=WHOLE, supported=FLAG),
            "setup_rounds": table_of(members, **key, recording=TEXT, round=WHOLE, time=REAL, clock=REAL),
        },
        bulk={
            "setup_positions": table_of(
                positions, **key, recording=TEXT, round=WHOLE, player=TEXT, x=REAL, y=REAL, z=REAL
            )
        },
        findings=findings,
    )


def _p_value(stances: _Stances, seed: int) -> float:
    stances, random = stances.first(_MOST_TESTED), np.random.default_rng(seed)
    found = _group_rounds(stances.by_round())[1]
    as_clear = 0
    for shuffles in range(1, _SHUFFLES + 1):
        as_clear += _group_rounds(stances.shuffled(random).by_round())[1] >= found - 1e-9
        if as_clear == _ENOUGH:
            return as_clear / shuffles
    return (1 + as_clear) / (1 + _SHUFFLES)


def _finding(kinds: list[Row], p_value: float) -> Finding:
    commonest = kinds[0]
    rounds = f"The {sum(kind['rounds'] for kind in kinds)} rounds of {team_name(commonest['team'])}"
    sentence = (
        f"{rounds} fall into {counted(len(kinds), 'set-up')}. "
        f"The commonest, in {commonest['rounds']}, has on average {commonest['description']}."
        if commonest["supported"]
        else f"{rounds} were grouped, but show no clearer set-ups than if each player chose a position alone. "
        "More matches of the same team would settle it."
    )
    evidence = (
        f"A mean silhouette of {commonest['silhouette']:.2f}, against up to {_SHUFFLES} shuffles of each player's "
        f"positions among the rounds: p = {p_value:.2f}."
    )
    return Finding(sentence, "setup", commonest["supported"], evidence)


def _group_rounds(players: Floats) -> tuple[Indexes, float]:
    """Ward's clusters, from 1 and the largest first, in the number that has the best mean silhouette; and that."""
    from scipy.cluster.hierarchy import fcluster, linkage  # slow to import, and only round games need it

    apart = pdist(np.sqrt(players))
    tree, distances = linkage(apart, "ward"), squareform(apart)
    cuts = [fcluster(tree, k, "maxclust") - 1 for k in range(2, min(_MOST_SETUPS, len(players) // 3) + 1)]
    best = max(cuts, key=lambda labels: _silhouette(distances, labels))
    return np.argsort(np.argsort(-np.bincount(best), kind="stable"))[best] + 1, _silhouette(distances, best)


def _silhouette(distances: Floats, labels: Indexes) -> float:
    if not labels.any():
        return 0.0
    member, sizes = np.eye(labels.max() + 1, dtype=bool)[labels], np.bincount(labels)
    sums = distances @ member
    within, between = sums[member] / (sizes[labels] - 1).clip(1), np.where(member, np.inf, sums / sizes).min(axis=1)
    return float(np.mean((between - within) / np.maximum(between, within).clip(1e-12) * (sizes[labels] > 1)))


def _described(play: Play, players: Floats) -> str:
    busiest = np.argsort(-players, kind="stable")[:_NAMED_AREAS]
    named = busiest[players[busiest] >= min(_NAMED_PLAYERS, players.max())]
    return listed([f"{players[area]:.1f} in {play.area.names[area]}" for area in named])


def _standing(play: Play, samples: Indexes, time: float) -> list[Row]:
    """Each player's position that is nearest to this time."""
    samples = samples[np.argsort(np.abs(play.time[samples] - time), kind="stable")]
    return [
        {"player": play.player[sample]} | dict(zip("xyz", play.position[sample].tolist(), strict=True))
        for sample in samples[np.unique(play.player.codes[samples], return_index=True)[1]]
    ]
