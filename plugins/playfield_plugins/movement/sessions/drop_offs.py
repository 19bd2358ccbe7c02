"""Places and steps at which play ends more often than the time spent there explains.

Risk changes as a session goes on, and so do the places that players are in. So each second is weighed by the risk that
all players run at that point of their sessions, which is Nelson and Aalen's estimate.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pyarrow as pa

from playfield import Finding, claims
from playfield.words import counted
from playfield_plugins.movement.play.labels import earlier_first
from playfield_plugins.movement.play.play import NO_PLACE
from playfield_plugins.movement.sessions.endings import Played
from playfield_plugins.movement.sql import sql
from playfield_plugins.movement.stretches import grouped
from playfield_plugins.numerics.arrays import Floats, Indexes

TOPIC = "drop_off"
SOUGHT = "a place or step where play ends more often than the time there explains"
_EASED = "a change in a drop-off"
_LEAST_ENDS = 5  # in one place
_LEAST_RATIO = 1.25  # to what is expected, to be worth telling
_MOST_POOLS = 500  # of players
_MOST_TOLD = 4
_MOST_GROUPS = 6
_TEN_MINUTES = 600
_A_MOMENT = 1e-6  # seconds
# Each end lies within a visit, even if it was logged a little after the last sample of a life.
_ENDS = """
WITH ends AS (
    SELECT session, second, place FROM events WHERE role = 'death'
    UNION ALL SELECT session, seconds, last_place FROM sessions WHERE ending = 'left'
)
SELECT ends.session, least(ends.second, visits.second + seconds) AS second, coalesce(ends.place, visits.place) AS place
FROM ends ASOF JOIN (FROM visits WHERE seconds > 0) AS visits
    ON ends.session = visits.session AND ends.second > visits.second
ORDER BY ALL
"""


@dataclass(frozen=True)
class OnAMap:
    played: Played
    steps: Sequence[str]
    """Of a funnel that the user gave."""
    reached: Floats


@dataclass(frozen=True)
class _Tally:
    """Of one map's places, or of the stages of its funnel."""

    sessions: pa.Table
    labels: Sequence[str]
    """Each completes "play ends"."""
    ends: Floats
    """By session and label."""
    expected: Floats
    noun: str


def drop_offs(maps: Sequence[OnAMap], by: str | None, seed: int) -> list[Finding]:
    tallies = [tally for one in maps for tally in _tallies(one)]
    tested = [(claim, tally) for tally in tallies for claim in _tested(tally, seed)]
    if not tested:
        return [claims.untested(TOPIC, SOUGHT, "too few deaths or departures were logged")]
    tested = [(claim.among(len(tested)), tally) for claim, tally in tested]
    held = sorted((pair for pair in tested if pair[0].holds), key=lambda pair: -pair[0].effect)[:_MOST_TOLD]
    if not held:
        return [min((claim for claim, _ in tested), key=lambda claim: claim.p).finding(TOPIC, "", SOUGHT)]
    findings = [_finding(claim, tally, names_the_map=len(maps) > 1) for claim, tally in held]
    return findings + (_changes(held, by, seed) if by else [])


def _tallies(one: OnAMap) -> Iterator[_Tally]:
    sessions, visits, _ = one.played
    ends = sql(_ENDS, **one.played._asdict())
    if len(ends) < _LEAST_ENDS:
        return
    risk = _Risk(sessions, visits, ends)
    lives_again = len(ends) > np.isin(sessions["ending"].to_numpy(), ("died", "left")).sum()
    noun = "life" if lives_again else "session"

    places, place = np.unique(
        np.concatenate([visits["place"].to_numpy(), ends["place"].to_numpy()]), return_inverse=True
    )
    shape = (len(sessions), len(places))
    seen = _summed(shape, risk.session_of_end, place[len(visits) :], 1.0)
    expected = _summed(shape, risk.session, place[: len(visits)], risk.between(risk.start, risk.end))
    is_named = places != NO_PLACE
    yield _Tally(sessions, [f"in {name}" for name in places[is_named]], seen[:, is_named], expected[:, is_named], noun)

    if len(one.steps) > 1:
        bounds = np.nan_to_num(one.reached, nan=np.inf)
        stages = [risk.in_stage(since, until) for since, until in pairwise(bounds)]
        labels = [f"between {first} and {second}" for first, second in pairwise(one.steps)]
        seen, expected = np.transpose(stages, (1, 2, 0))
        yield _Tally(sessions, labels, seen, expected, noun)


def _summed(shape: tuple[int, int], row: Indexes, column: Indexes, values: Floats | float) -> Floats:
    sums = np.zeros(shape)
    np.add.at(sums, (row, column), values)
    return sums


class _Risk:
    """Each group and side has its own."""

    def __init__(self, sessions: pa.Table, visits: pa.Table, ends: pa.Table) -> None:
        numbers = sessions["session"].to_numpy()
        self._count = len(sessions)
        self.session = np.searchsorted(numbers, visits["session"].to_numpy())
        self.session_of_end = np.searchsorted(numbers, ends["session"].to_numpy())
        self.start = visits["second"].to_numpy()
        self.end = self.start + visits["seconds"].to_numpy()
        self._moment = ends["second"].to_numpy() - _A_MOMENT
        stratum = claims.numbered(sessions["grp"], sessions["team"])
        self._strata = []
        for own in grouped(np.arange(len(visits)), stratum[self.session]):
            moments = np.sort(self._moment[stratum[self.session_of_end] == stratum[self.session[own[0]]]])
            at_risk = np.sort(self.start[own]).searchsorted(moments) - np.sort(self.end[own]).searchsorted(moments)
            self._strata.append((own, moments, np.append(0, np.cumsum(1 / at_risk.clip(1)))))

    def between(self, start: Floats, end: Floats) -> Floats:
        """For each visit, the ends that are expected between these two seconds."""
        expected = np.zeros(len(start))
        for own, moments, cumulative in self._strata:
            expected[own] = cumulative[moments.searchsorted(end[own])] - cumulative[moments.searchsorted(start[own])]
        return expected.clip(0)

    def in_stage(self, since: Floats, until: Floats) -> tuple[Floats, Floats]:
        """For each session, the ends between two of its seconds, and those expected."""
        is_within = (self._moment >= since[self.session_of_end]) & (self._moment < until[self.session_of_end])
        expected = self.between(np.maximum(self.start, since[self.session]), np.minimum(self.end, until[self.session]))
        seen = np.bincount(self.session_of_end, is_within, self._count)
        return seen.astype(float), np.bincount(self.session, expected, self._count).astype(float)


def _tested(tally: _Tally, seed: int) -> list[claims.Claim]:
    """Each label by itself, since the whole family is known only when all maps are in."""
    player = claims.numbered(tally.sessions["player"])
    players = int(player.max()) + 1
    pool = np.random.default_rng(seed).permutation(players) % _MOST_POOLS
    pools = np.arange(min(players, _MOST_POOLS))
    found = []
    for label in np.flatnonzero(np.maximum(tally.ends.sum(axis=0), tally.expected.sum(axis=0)) > 0).tolist():
        excess = np.bincount(pool[player], tally.ends[:, label] - tally.expected[:, label])
        (claim,) = claims.estimate(excess.dot, pools, noun="player", above=0, seed=seed)
        least = max((_LEAST_RATIO - 1) * tally.expected[:, label].sum(), _LEAST_ENDS - tally.expected[:, label].sum())
        found.append(replace(claim, index=label, units=players, least=least))
    return found


def _finding(claim: claims.Claim, tally: _Tally, names_the_map: bool) -> Finding:
    ends = round(tally.ends[:, claim.index].sum())
    where = f"On {tally.sessions['map'][0].as_py()}, " if names_the_map else ""
    sentence = (
        f"{where}{counted(ends, tally.noun)} ended {tally.labels[claim.index]}, where the time spent there explains "
        f"{tally.expected[:, claim.index].sum():,.0f}: {claim.amount(',.0f', 'more')}, over {claim.rests_on}."
    )
    return claim.finding(TOPIC, sentence, SOUGHT, measure="excess")


def _changes(held: Sequence[tuple[claims.Claim, _Tally]], by: str, seed: int) -> list[Finding]:
    """Each group against the one before it, in ends for each minute of all play."""
    tried = []
    for drop_off, tally in held:
        group = tally.sessions["grp"].fill_null("").to_numpy()
        groups = sorted(set(group.tolist()) - {""}, key=earlier_first)[-_MOST_GROUPS:]
        for before, after in pairwise(groups):
            own = np.isin(group, (before, after))
            (claim,) = claims.compare(
                tally.ends[own, drop_off.index],
                group[own] == after,
                per=tally.sessions["seconds"].to_numpy()[own] / _TEN_MINUTES,
                unit=tally.sessions["player"].filter(own),
                noun="player",
                within={} if by.lower() == "team" else {"side": tally.sessions["team"].filter(own)},
                seed=seed,
            )
            tried.append((claim, tally.labels[drop_off.index], f"{by} {before}", f"{by} {after}"))
    findings = []
    for claim, where, before, after in tried:
        claim = claim.among(len(tried))
        changed, way = ("eased", "fewer") if claim.effect < 0 else ("grew", "more")
        sentence = (
            f"The drop-off {where} {changed} in {after}: {claim.value:.2f} ends for each ten minutes of play, "
            f"against {claim.baseline:.2f} in {before}. That is {claim.amount('.2f', way)}, over {claim.rests_on}."
        )
        findings.append(claim.finding(TOPIC, sentence, _EASED, measure="change"))
    return findings
