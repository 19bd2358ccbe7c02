"""Each squad's rounds on each side, grouped by where its players stand once they have left their spawn."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from playfield import Finding, Result, claims
from playfield.words import counted, listed
from playfield_plugins.movement.columns import FLAG, POSITION, REAL, TEXT, WHOLE, table_of, xyz_of
from playfield_plugins.movement.play.labels import Labels
from playfield_plugins.movement.play.play import NO_GROUP, NO_TEAM, Play, team_name
from playfield_plugins.movement.play.rounds import Round
from playfield_plugins.movement.stretches import changes, grouped, numbered
from playfield_plugins.movement.tactics.stances import Stances
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes
from playfield_plugins.numerics.rows import Row

_TOPIC = "setup"
_LEAST_ROUNDS = 6
_MOST_LINEUPS = 12  # each takes a test and a row of figures
# The usual round must have so many players in sight, and so large a share of the side.
_LEAST_PLAYERS = 1.5
_LEAST_IN_SIGHT = 0.6
_NAMED_PLAYERS = 0.35  # on average, for an area to be named in a set-up
_NAMED_AREAS = 5

_WHICH = {"team": TEXT, "squad": TEXT, "setup": WHOLE}
_SETUPS = _WHICH | {
    "rounds": WHOLE,
    "description": TEXT,
    "silhouette": REAL,
    "from_seconds": WHOLE,
    "to_seconds": WHOLE,
    "supported": FLAG,
}
_ROUNDS = _WHICH | {"recording": TEXT, "round": WHOLE, "time": REAL, "clock": REAL}
_POSITIONS = _WHICH | {"recording": TEXT, "round": WHOLE, "player": TEXT, **POSITION}


@dataclass
class _Found:
    setups: list[Row] = field(default_factory=list)
    rounds: list[Row] = field(default_factory=list)
    positions: list[Row] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)


class _Lineup(NamedTuple):
    """One squad on one side."""

    team: str
    squad: str | None
    samples: Indexes

    @property
    def title(self) -> str:
        return f"{self.squad} as {self.team}" if self.squad else team_name(self.team)


def setups(play: Play, seed: int, rounds: Sequence[Round] = ()) -> Result:
    """`rounds` tell the squads. Without them, each side is taken for one."""
    if not play.stage_seconds:
        return Result()
    found = _Found()
    lineups = _lineups(play, rounds)
    tried = sorted(lineups[:_MOST_LINEUPS], key=lambda lineup: (lineup.squad or "", lineup.team))
    for lineup in tried:
        _add_lineup(found, play, lineup, len(tried), seed)
    if not found.setups:
        why = f"they need {_LEAST_ROUNDS} rounds of one squad on one side, with most of it in sight"
        return Result(findings=[claims.untested(_TOPIC, "set-ups", why)])
    left_out = [lineup.title for lineup in lineups[_MOST_LINEUPS:]]
    if left_out:
        found.findings.append(f"Set-ups were not sought for {listed(left_out)}. Choose a squad with --where.")
    return Result(
        tables={"setups": table_of(found.setups, _SETUPS), "setup_rounds": table_of(found.rounds, _ROUNDS)},
        bulk={"setup_positions": table_of(found.positions, _POSITIONS)},
        findings=found.findings,
    )


def _lineups(play: Play, rounds: Sequence[Round]) -> list[_Lineup]:
    """Those with enough rounds, and those with the most first."""
    squad = _squads(play, rounds)
    samples = np.flatnonzero(play.chosen & (play.round > 0) & play.team.other_than(NO_TEAM))
    if rounds:
        samples = samples[squad.other_than(NO_GROUP)[samples]]
    keys = squad.codes[samples] * play.team.kinds + play.team.codes[samples]
    played = [(len(np.unique(play.match_round[own])), own) for own in grouped(samples, keys)]
    played.sort(key=lambda pair: -pair[0])
    return [_Lineup(play.team[own[0]], squad[own[0]] or None, own) for count, own in played if count >= _LEAST_ROUNDS]


def _squads(play: Play, rounds: Sequence[Round]) -> Labels:
    """Each sample's. It is empty off the side that the squad played in that round."""
    squad_of = {
        (played.recording, played.number, side.team, player): side.squad
        for played in rounds
        for side in played.sides
        for player in side.players
    }
    starts = changes(play.session) | changes(play.round) | changes(play.team.codes)
    names = []
    for first in np.flatnonzero(starts).tolist():
        whose = (play.recording[first], int(play.round[first]), play.team[first], play.player[first])
        names.append(squad_of.get(whose, NO_GROUP))
    return Labels.named(numbered(starts), names)


def _add_lineup(found: _Found, play: Play, lineup: _Lineup, tries: int, seed: int) -> None:
    """A set-up is taken in the second stage of a round."""
    stage = play.stage_seconds
    into_round = play.into_round[lineup.samples]
    samples = lineup.samples[(into_round >= stage) & (into_round < 2 * stage)]
    rounds = grouped(samples, play.match_round[samples])
    if len(rounds) < _LEAST_ROUNDS:
        return
    stances = Stances.of(play, rounds)
    players = stances.players_by_area()
    least = max(_LEAST_PLAYERS, _LEAST_IN_SIGHT * _usual_size(play, lineup.samples))
    if np.median(players.sum(axis=1)) < least:
        return

    setup, silhouette = stances.grouping()
    claim = stances.tested(seed).among(tries)
    kinds = [
        {
            "team": lineup.team,
            "squad": lineup.squad,
            "setup": number,
            "rounds": int(np.sum(setup == number)),
            "silhouette": silhouette,
            "description": _described(play, players[setup == number].mean(axis=0)),
            "from_seconds": stage,
            "to_seconds": 2 * stage,
            "supported": claim.holds,
        }
        for number in range(1, setup.max() + 1)
    ]
    found.setups += kinds
    found.findings.append(_finding(lineup.title, kinds, claim, setup == 1, seed))
    for number, own in zip(setup.tolist(), rounds, strict=True):
        first = own[play.time[own].argmin()]
        row = {"team": lineup.team, "squad": lineup.squad, "setup": number, "round": int(play.round[first])}
        row |= play.when(first)
        found.rounds.append(row)
        halfway = play.time[first] + stage / 2
        found.positions += [row | standing for standing in _standing(play, own, halfway)]


def _usual_size(play: Play, samples: Indexes) -> float:
    """The players who are seen at all in a round."""
    players = play.player.kinds
    seen = np.unique(play.match_round[samples] * players + play.player.codes[samples])
    _, in_each_round = np.unique(seen // players, return_counts=True)
    return float(np.median(in_each_round))


def _finding(side: str, kinds: list[Row], claim: claims.Claim, is_commonest: Flags, seed: int) -> Finding:
    commonest = kinds[0]
    share = claims.share(is_commonest, noun="round", seed=seed)
    sentence = (
        f"The rounds of {side} fall into {counted(len(kinds), 'set-up')}. The commonest has on average "
        f"{commonest['description']}, in {commonest['rounds']} of {share.rests_on}: {share.amount('.0%')}."
    )
    return claim.measured_by(share).finding(_TOPIC, sentence, f"set-ups of {side}")


def _described(play: Play, players: Floats) -> str:
    busiest = np.argsort(-players, kind="stable")[:_NAMED_AREAS]
    named = busiest[players[busiest] >= min(_NAMED_PLAYERS, players.max())]
    return listed([f"{players[area]:.1f} in {play.area.names[area]}" for area in named])


def _standing(play: Play, samples: Indexes, time: float) -> list[Row]:
    """Each player's position that is nearest to this time."""
    nearest_first = samples[np.argsort(np.abs(play.time[samples] - time), kind="stable")]
    _, firsts = np.unique(play.player.codes[nearest_first], return_index=True)
    samples = nearest_first[firsts]
    return [{"player": play.player[sample], **xyz_of(play.position[sample])} for sample in samples]
