"""From the play to the tables of rounds that all else in the study works on."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from playfield import InputError, Result, Study
from playfield.words import counted
from playfield_plugins.movement.columns import FLAG, POSITION, REAL, TEXT, WHOLE, table_of
from playfield_plugins.movement.play.play import Play
from playfield_plugins.movement.play.reading import read_play
from playfield_plugins.movement.play.rounds import Round, Side, rounds_of
from playfield_plugins.movement.play.survey import Survey
from playfield_plugins.movement.regions.areas import in_areas, with_events
from playfield_plugins.movement.scout.happenings import EVENTS, events_by_round
from playfield_plugins.movement.scout.scoreboard import scoreboard
from playfield_plugins.movement.scout.spots import SPOTS, early_window, spots_of
from playfield_plugins.numerics.arrays import Floats, Indexes
from playfield_plugins.numerics.rows import Row

WHOSE = {"recording": TEXT, "map": TEXT, "round": WHOLE, "squad": TEXT, "team": TEXT}
SIDES = WHOSE | {
    "won": FLAG,
    "score": REAL,
    "equipment": REAL,
    "cause": TEXT,
    "players": WHOLE,
    "time": REAL,
    "clock": REAL,
    "seconds": REAL,
    "whole_match": FLAG,
}
_STATES = WHOSE | dict.fromkeys(("time", "second", "alive", "health", "equipment", "kills"), REAL)
_CARRIED = ("health", "equipment")


def record_rounds(study: Study) -> Result:
    """Options choose the rounds, and where players are seen. All else is of those rounds as a whole."""
    chosen = in_areas(read_play(study, with_others=True, numbers=_CARRIED), study)
    is_a_part = chosen.part_of is not None
    play = with_events(in_areas(chosen.whole, study) if is_a_part else chosen, study, whole=True)
    recorded = rounds_of(study.data)
    everything = [one for one in recorded if one.recording in chosen.tracks]
    rounds = [one for one in everything if _is_chosen(chosen, one, is_a_part)]
    if not rounds:
        raise InputError("No round was played in this play.")
    events = events_by_round(play, everything)
    window = early_window(everything)
    sides: list[Row] = []
    spots: list[Row] = []
    states: list[Row] = []
    for one in rounds:
        for side in one.sides:
            whose = {"recording": one.recording, "map": one.map, "round": one.number}
            whose |= {"squad": side.squad, "team": side.team}
            samples = _samples(play, one, side)
            own_states = _states(play, one, side, samples, events[one])
            sides.append(whose | _summary(play, one, side, samples))
            studied = _chosen_samples(chosen, one, side) if is_a_part else samples
            spots += [whose | spot for spot in spots_of(chosen, one, studied, window)]
            states += [whose | state for state in own_states]
    happened = [event for one in rounds for event in events[one]]
    return Result(
        tables={"scoreboard": scoreboard(rounds, happened)},
        bulk={
            "round_sides": table_of(sides, SIDES),
            "round_events": table_of(happened, WHOSE | EVENTS),
            "round_spots": table_of(spots, WHOSE | SPOTS | POSITION),
            "round_states": table_of(states, _STATES),
        },
        values={
            "early": list(window),
            "area_kind": play.area_kind,
            "chosen_by_result": len(rounds) < len(recorded) and _asks_who_won(study),
            "last_rounds": {one.recording: one.number for one in everything},
        },
        findings=[_what_was_chosen(rounds, recorded)] if is_a_part else [],
    )


def _asks_who_won(study: Study) -> bool:
    return any(column.casefold() == "won" for column, _, _ in Survey.of(study.state).where)


def _what_was_chosen(rounds: Sequence[Round], everything: Sequence[Round]) -> str:
    noun = "match" if all(one.is_whole_match for one in everything) else "round"
    return (
        f"The chosen play lies in {len(rounds):,} of {counted(len(everything), noun)}. "
        f"Deaths, results and chances are everybody's, over the whole of each {noun}."
    )


def _within(play: Play, track: slice, one: Round) -> Indexes:
    first = play.time[track].searchsorted(one.start, "left")
    end = play.time[track].searchsorted(one.end, "right")
    return np.arange(track.start + first, track.start + end)


def _is_chosen(play: Play, one: Round, is_a_part: bool) -> bool:
    """Without options, a round counts even if nobody is followed in it."""
    samples = np.concatenate([_within(play, track, one) for track in play.tracks[one.recording].values()])
    return bool(play.chosen[samples].any() if is_a_part else len(samples))


def _samples(play: Play, one: Round, side: Side) -> dict[str, Indexes]:
    """Of each of its players who was seen while the round was live."""
    tracks = play.tracks[one.recording]
    samples = {player: _within(play, tracks[player], one) for player in sorted(side.players & tracks.keys())}
    return {player: own for player, own in samples.items() if len(own)}


def _chosen_samples(play: Play, one: Round, side: Side) -> dict[str, Indexes]:
    return {player: own[play.chosen[own]] for player, own in _samples(play, one, side).items()}


def _summary(play: Play, one: Round, side: Side, samples: dict[str, Indexes]) -> Row:
    firsts = [own[0] for own in samples.values()]
    equipment = play.numbers["equipment"][firsts]
    is_known = len(firsts) == len(side.players) and bool(np.isfinite(equipment).all())
    clock = play.clock[firsts] - play.time[firsts] + one.start
    return {
        "won": side.won,
        "score": side.score,
        "equipment": float(equipment.sum()) if is_known else None,
        "cause": one.cause,
        "players": len(side.players),
        "time": one.start,
        "clock": float(clock[0]) if len(clock) and np.isfinite(clock[0]) else None,
        "seconds": one.end - one.start,
        "whole_match": one.is_whole_match,
    }


def _states(play: Play, one: Round, side: Side, samples: dict[str, Indexes], events: Sequence[Row]) -> list[Row]:
    """Once a second, from nothing that came later. Who lives is told by deaths, since a player may be out of sight."""
    if len(one.sides) != 2:
        return []
    seconds = np.arange(0, one.end - one.start, dtype=float)
    times = one.start + seconds
    deaths = [event for event in events if event["event"] == "death"]
    died = defaultdict(lambda: np.inf, {} if one.is_whole_match else {row["player"]: row["time"] for row in deaths})
    columns: dict[str, Floats] = {"time": times, "second": seconds}
    columns["alive"] = np.sum([times < died[player] for player in side.players], axis=0, dtype=float)
    kills = [row["time"] for row in deaths if row["killer_squad"] == side.squad != row["squad"]]
    columns["kills"] = np.searchsorted(kills, times, "right").astype(float)
    for name in _CARRIED:
        each = [_last_known(play, name, own, times) * (times < died[player]) for player, own in samples.items()]
        columns[name] = np.sum(each, axis=0) + np.zeros(len(times))
    return [dict(zip(columns, row, strict=True)) for row in np.column_stack([*columns.values()]).tolist()]


def _last_known(play: Play, name: str, samples: Indexes, times: Floats) -> Floats:
    latest = (play.time[samples].searchsorted(times, "right") - 1).clip(0)
    return np.asarray(np.nan_to_num(play.numbers[name][samples[latest]]))
