"""Each side's rounds, grouped by where its players stand once they have left their spawn."""

import numpy as np

from playfield import Result
from playfield.words import counted, listed
from playfield_plugins.movement.tactics.play import NO_TEAM, REAL, TEXT, WHOLE, Play, table_of, team_name
from playfield_plugins.numerics.arrays import Floats, Indexes
from playfield_plugins.numerics.rows import Row

_LEAST_ROUNDS, _MOST_SETUPS, _LEAST_PLAYERS = 6, 5, 1.5
_NAMED_PLAYERS, _NAMED_AREAS = 0.35, 5


def setups(play: Play) -> Result:
    if not (stage := play.round_stage):
        return Result()
    (rounds, since), areas = play.round_time, len(play.area.names)
    in_window = play.chosen & (play.round > 0) & (since >= stage) & (since < 2 * stage)
    kinds, members, positions, findings = list[Row](), list[Row](), list[Row](), []
    for code, team in enumerate(play.team.names):
        samples = np.flatnonzero(in_window & (play.team.codes == code))
        own_rounds, round_ = np.unique(rounds[samples], return_inverse=True)
        if team == NO_TEAM or len(own_rounds) < _LEAST_ROUNDS:
            continue
        seconds = np.bincount(round_ * areas + play.area.codes[samples], play.seconds[samples], len(own_rounds) * areas)
        by_round = np.split(samples[np.argsort(round_, kind="stable")], np.cumsum(np.bincount(round_))[:-1])
        lasted = np.array([np.ptp(since[own]) + play.seconds[own].max() for own in by_round]).clip(1e-9, stage)
        players = seconds.reshape(-1, areas) / lasted[:, None]
        if np.median(players.sum(axis=1)) < _LEAST_PLAYERS:
            continue
        setup, silhouette = group_rounds(players)
        own_kinds = [
            {"team": team, "setup": number, "rounds": int((setup == number).sum()), "silhouette": silhouette}
            | {"description": _described(play, players[setup == number].mean(axis=0))}
            | {"from_seconds": stage, "to_seconds": 2 * stage}
            for number in range(1, setup.max() + 1)
        ]
        for number, own in zip(setup.tolist(), by_round, strict=True):
            first = own[play.time[own].argmin()]
            members.append({"team": team, "setup": number, "round": int(play.round[first])} | play.when(first))
            positions += [members[-1] | standing for standing in _standing(play, own, play.time[first] + stage / 2)]
        kinds += own_kinds
        findings.append(
            f"The {len(setup)} rounds of {team_name(team)} are grouped into {counted(len(own_kinds), 'set-up')}. "
            f"The commonest, in {own_kinds[0]['rounds']}, has on average {own_kinds[0]['description']}."
        )
    if not kinds:
        return Result(
            findings=[f"Set-ups are left out: they need {_LEAST_ROUNDS} rounds with several players of one side."]
        )
    key, summary = {"team": TEXT, "setup": WHOLE}, {"rounds": WHOLE, "description": TEXT, "silhouette": REAL}
    return Result(
        tables={
            "setups": table_of(kinds, **key, **summary, from_seconds=WHOLE, to_seconds=WHOLE),
            "setup_rounds": table_of(members, **key, recording=TEXT, round=WHOLE, time=REAL, clock=REAL),
        },
        bulk={
            "setup_positions": table_of(
                positions, **key, recording=TEXT, round=WHOLE, player=TEXT, x=REAL, y=REAL, z=REAL
            )
        },
        findings=findings,
    )


def group_rounds(players: Floats) -> tuple[Indexes, float]:
    """Ward's clusters, from 1 and the largest first, in the number that has the best mean silhouette; and that."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import pdist, squareform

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
