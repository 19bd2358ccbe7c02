"""A short list of what is worth watching in each recording."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import zip_longest

import numpy as np

from playfield import Result
from playfield_plugins.movement.columns import REAL, TEXT, WHOLE, table_of
from playfield_plugins.movement.play.play import Play, has_team, team_name
from playfield_plugins.movement.tactics.scores import Standings, standings
from playfield_plugins.numerics.rows import Row

# For one recording.
_MOST_MOMENTS = 20
_MOST_CAPTURES = 14

_STREAK = 4  # kills in one life and round
_COLLAPSE = 3  # deaths of one team
_COLLAPSE_SECONDS = 8
_DEEDS = {"capture": "captures the flag", "plant": "plants the bomb", "defuse": "defuses the bomb"}
_COLUMNS = {"recording": TEXT, "time": REAL, "clock": REAL, "round": WHOLE, "kind": TEXT, "sentence": TEXT}


def moments(play: Play, whole: Play | None = None) -> Result:
    """`whole` has the events of whole matches, by which first kills and streaks are told."""
    deaths = play.events_of("death")
    all_deaths = (play if whole is None else whole).events_of("death")
    deeds = play.events_of(*_DEEDS)
    scored = standings(play)
    rows = []
    for recording in play.tracks:
        began = play.time[play.samples_of(recording)].min()
        leads = _leads(scored[recording]) if recording in scored else ()
        leads_in_play = [lead for lead in leads if lead["time"] > began]
        feats = _feats(deaths.get(recording, []), all_deaths.get(recording, []))
        rows += _best(deeds.get(recording, []), leads_in_play, feats)
    nothing = "No moments are listed: they need kills, scores, captures or plants."
    return Result(tables={"moments": table_of(rows, _COLUMNS)}, findings=[] if rows else [nothing])


def _feats(deaths: list[Row], all_deaths: list[Row]) -> list[list[Row]]:
    """By kind, those that begin with one of `deaths`."""
    chosen = {(death["time"], death["player"]) for death in deaths}
    kinds = [_streaks(all_deaths), _collapses(all_deaths), _first_kill(all_deaths)]
    return [[moment for moment in kind if (moment["time"], moment["player"]) in chosen] for kind in kinds]


def _best(deeds: list[Row], leads: list[Row], feats: list[list[Row]]) -> list[Row]:
    """Captures decide a match. Other kinds give their best in turn, so that a common one crowds out no rare one."""
    latest_leads = leads[::-1]
    of_the_bomb = [_deeds(deeds, "plant"), _deeds(deeds, "defuse")]
    kinds = [*of_the_bomb, latest_leads, *feats]
    in_turn = [moment for turn in zip_longest(*kinds) for moment in turn if moment]
    best = _deeds(deeds, "capture")[-_MOST_CAPTURES:] + in_turn
    return sorted(best[:_MOST_MOMENTS], key=lambda moment: moment["time"])


def _moment(event: Row, kind: str, sentence: str) -> Row:
    return event | {"kind": kind, "sentence": sentence}


def _deeds(events: list[Row], kind: str) -> list[Row]:
    own = [event for event in events if event["event"] == kind]
    return [_moment(event, kind, f"{_doer(event)} {_DEEDS[kind]}.") for event in own]


def _doer(event: Row) -> str:
    if event["player"]:
        return str(event["player"])
    return team_name(event["team"]) if event["team"] else "Somebody"


def _leads(standing: Standings) -> Iterator[Row]:
    """A tie is no change of lead, and scores of one instant count together."""
    leader = None
    events = standing.events
    for event, next_event, scores in zip_longest(events, events[1:], standing.scores[1:]):
        if next_event and next_event["time"] == event["time"]:
            continue
        second, first = np.sort(scores)[-2:]
        side = standing.sides[scores.argmax()]
        if first > second and side != leader:
            sentence = f"The lead goes to {side}, {first:g} to {second:g}."
            yield _moment(event, "lead", sentence)
            leader = side


def _is_kill(death: Row) -> bool:
    return death["killer"] not in (None, death["player"])


def _first_kill(deaths: list[Row]) -> list[Row]:
    kill = next(filter(_is_kill, deaths), None)
    if kill is None:
        return []
    sentence = f"The first kill: {kill['killer']} on {kill['player']}."
    return [_moment(kill, "first kill", sentence)]


def _streaks(deaths: list[Row]) -> list[Row]:
    """The longest first, each at its first kill."""
    lives_lost: Counter[str] = Counter()
    kills = defaultdict(list)
    for death in deaths:
        if _is_kill(death):
            killer = death["killer"]
            kills[killer, lives_lost[killer], death["round"]].append(death)
        lives_lost[death["player"]] += 1
    found = []
    for streak in sorted(kills.values(), key=len, reverse=True):
        if len(streak) >= _STREAK:
            first = streak[0]
            sentence = f"{first['killer']} starts a streak of {len(streak)} kills."
            found.append(_moment(first, "streak", sentence))
    return found


def _collapses(deaths: list[Row]) -> list[Row]:
    """Several of one team die within seconds; the worst first. This needs no killers."""
    found = []
    for burst in sorted(_bursts(deaths), key=lambda burst: (-len(burst), _seconds(burst))):
        within = max(math.ceil(_seconds(burst)), 1)
        team = team_name(burst[0]["team"])
        players = len({death["player"] for death in burst})
        sentence = f"{players} of {team} die within {within} s."
        if players < len(burst):
            sentence = f"There are {len(burst)} deaths in {team} within {within} s."
        found.append(_moment(burst[0], "collapse", sentence))
    return found


def _bursts(deaths: list[Row]) -> list[list[Row]]:
    bursts = []
    latest: dict[str, list[Row]] = defaultdict(list)
    for death in filter(has_team, deaths):
        team = death["team"]
        recent = [earlier for earlier in latest[team] if death["time"] - earlier["time"] <= _COLLAPSE_SECONDS]
        if len(latest[team]) < _COLLAPSE:
            latest[team] = [*recent, death]
            if len(latest[team]) == _COLLAPSE:
                bursts.append(latest[team])
        elif len(recent) == len(latest[team]):  # the burst goes on
            latest[team].append(death)
        else:
            latest[team] = [death]
    return bursts


def _seconds(burst: list[Row]) -> float:
    return float(burst[-1]["time"] - burst[0]["time"])
