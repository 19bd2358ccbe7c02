"""A short list of what is worth watching in each recording."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import zip_longest

import numpy as np

from playfield import Result
from playfield_plugins.movement.columns import REAL, TEXT, WHOLE
from playfield_plugins.movement.play.play import NO_TEAM, Play, team_name
from playfield_plugins.movement.tactics.scores import Standings, standings
from playfield_plugins.movement.tactics.tmp import table_of
from playfield_plugins.numerics.rows import Row

_MOST_EACH, _MOST_CAPTURES = 20, 14  # for one recording
_STREAK, _COLLAPSE, _COLLAPSE_SECONDS = 4, 3, 8
_DEEDS = {"capture": "captures the flag", "plant": "plants the bomb", "defuse": "defuses the bomb"}


def moments(play: Play) -> Result:
    deaths, deeds, scored, rows = play.events_of("death"), play.events_of(*_DEEDS), standings(play), list[Row]()
    for recording in play.tracks:
        own, began = deaths.get(recording, []), play.time[play.samples_of(recording)].min()
        captures, plants, defuses = (
            [_deed(event) for event in deeds.get(recording, ()) if event["event"] == kind] for kind in _DEEDS
        )
        kinds = [
            plants,
            defuses,
            [lead for lead in _leads(scored[recording]) if lead["time"] > began][::-1] if recording in scored else [],
            _streaks(own),
            _collapses(own),
            _first_kill(own),
        ]
        # Captures decide a match. Other kinds give their best in turn, so that a common one crowds out no rare one.
        in_turn = [moment for turn in zip_longest(*kinds) for moment in turn if moment]
        best = [*captures[-_MOST_CAPTURES:], *in_turn][:_MOST_EACH]
        rows += sorted(best, key=lambda moment: moment["time"])
    table = table_of(rows, recording=TEXT, time=REAL, clock=REAL, round=WHOLE, kind=TEXT, sentence=TEXT)
    nothing = "No moments are listed: they need kills, scores, captures or plants."
    return Result(tables={"moments": table}, findings=[] if rows else [nothing])


def _deed(event: Row) -> Row:
    who = event["player"] or (team_name(event["team"]) if event["team"] else "Somebody")
    return event | {"kind": event["event"], "sentence": f"{who} {_DEEDS[event['event']]}."}


def _leads(standing: Standings) -> Iterator[Row]:
    """A tie is no change of lead, and scores of one instant count together."""
    leader = None
    for event, following, scores in zip_longest(standing.events, standing.events[1:], standing.scores[1:]):
        second, first = np.sort(scores)[-2:]
        side = standing.sides[scores.argmax()]
        if first > second and side != leader and not (following and following["time"] == event["time"]):
            yield event | {"kind": "lead", "sentence": f"The lead goes to {side}, {first:g} to {second:g}."}
            leader = side


def _is_kill(death: Row) -> bool:
    return death["killer"] not in (None, death["player"])


def _first_kill(deaths: list[Row]) -> list[Row]:
    return [
        death | {"kind": "first kill", "sentence": f"The first kill: {death['killer']} on {death['player']}."}
        for death in list(filter(_is_kill, deaths))[:1]
    ]


def _streaks(deaths: list[Row]) -> list[Row]:
    """The longest first, each at its first kill."""
    lives, kills = Counter[str](), defaultdict(list)
    for death in deaths:
        if _is_kill(death):
            kills[death["killer"], lives[death["killer"]], death["round"]].append(death)
        lives[death["player"]] += 1
    return [
        own[0] | {"kind": "streak", "sentence": f"{own[0]['killer']} starts a streak of {len(own)} kills."}
        for own in sorted(kills.values(), key=len, reverse=True)
        if len(own) >= _STREAK
    ]


def _collapses(deaths: list[Row]) -> list[Row]:
    """Several of one team die within seconds. This needs no killers."""
    bursts, latest = list[list[Row]](), dict[str, list[Row]]()
    for death in (death for death in deaths if death["team"] not in (None, NO_TEAM)):
        burst = [*latest.get(death["team"], ()), death]
        if len(burst) > _COLLAPSE and death["time"] - burst[0]["time"] <= _COLLAPSE_SECONDS:
            latest[death["team"]].append(death)
            continue
        since = burst[-1:] if len(burst) > _COLLAPSE else burst
        latest[death["team"]] = [one for one in since if death["time"] - one["time"] <= _COLLAPSE_SECONDS]
        if len(latest[death["team"]]) == _COLLAPSE:
            bursts.append(latest[death["team"]])
    return [
        own[0]
        | {
            "kind": "collapse",
            "sentence": f"{len(own)} of {team_name(own[0]['team'])} die within "
            f"{max(np.ceil(own[-1]['time'] - own[0]['time']), 1):.0f} s.",
        }
        for own in sorted(bursts, key=lambda own: (-len(own), own[-1]["time"] - own[0]["time"]))
    ]
