"""From the tallies to the graph's tables and its similarity matrix."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from playfield import Features, InputError, Result
from playfield.tables import uncoded
from playfield.words import counted, listed, minutes
from playfield_plugins.movement.columns import sorted_by, sums_by, xyz
from playfield_plugins.movement.ground.heat_grid import HeatGrid
from playfield_plugins.movement.play.measures import minutes_table
from playfield_plugins.movement.play.selection import Reason
from playfield_plugins.movement.play.survey import Survey
from playfield_plugins.movement.waypoints.ordering import in_order
from playfield_plugins.movement.waypoints.params import WaypointParams
from playfield_plugins.movement.waypoints.similarities import Similarities
from playfield_plugins.movement.waypoints.tallies import Tally
from playfield_plugins.movement.waypoints.ticks import Ticks
from playfield_plugins.movement.waypoints.visits import seconds_at_waypoints
from playfield_plugins.numerics.arrays import Floats
from playfield_plugins.numerics.graphs import graph_of

_RARE_REASONS = (Reason.TIME_OUT, Reason.OTHER_VALUE, Reason.NEW_GROUND, Reason.BOT)  # listed only if they applied
_WORTH_A_WORD_SECONDS = 0.3  # less would read as no time at all
_MOST_PLAYERS_NAMED = 5
_AN_ID = re.compile(r"(?i)[0-9a-f-]{16}")  # as in a UUID or a hash
_LONGEST_FIRST = [("seconds", "descending")]


def graph_features(state: Result, tallies: Sequence[Tally], params: WaypointParams) -> Features:
    positions = np.asarray(state.arrays["waypoints"])
    survey = Survey.of(state)
    order = state.values["order"]
    bulk = _bulk(tallies, order, HeatGrid.around(positions))
    if survey.has_places:
        bulk |= _named_places(tallies)

    visits = bulk["visits"]
    transitions = _transitions(tallies)
    if not len(transitions):
        raise InputError("Nobody is seen to move from one waypoint to another.")
    counts = graph_of(transitions["source"], transitions["target"], transitions["count"], len(positions))
    waypoints = waypoint_table(positions, seconds_at_waypoints(visits, len(positions)))
    players = uncoded(sums_by(visits, ["recording", "player"], ["seconds"])).sort_by(_LONGEST_FIRST)
    stands = in_order((tally.stands for tally in tallies), order).sort_by(_LONGEST_FIRST)
    seconds = np.sum([tally.seconds for tally in tallies], axis=0)
    samples = np.sum([tally.samples for tally in tallies], axis=0)
    return Features(
        matrix=Similarities(params.similarity, Ticks.of(bulk["ticks"])).between(positions, counts),
        rows=waypoints,
        columns=waypoints.select(["waypoint"]),
        tables={"transitions": transitions, "players": players, "selection": _selection(seconds), "stands": stands},
        bulk=bulk,
        values={"similarity": params.similarity, "seed": params.seed, "y_runs_down": survey.runs_down},
        ledger=_ledger("seconds", seconds) | _ledger("rows", samples),
        metrics={"minutes": (seconds[Reason.KEPT] + seconds[Reason.NEW_GROUND]) / 60, "moves": counts.sum()},
        findings=[_what_was_used(players, seconds)],
    )


def waypoint_table(positions: Floats, seconds: Floats) -> pa.Table:
    return pa.table({"waypoint": np.arange(len(positions)), **xyz(positions), "seconds": seconds})


def _bulk(tallies: Sequence[Tally], order: Sequence[str], grid: HeatGrid) -> dict[str, pa.Table]:
    return {
        "visits": in_order((tally.visits for tally in tallies), order),
        "trails": in_order((tally.trails for tally in tallies), order).drop_columns("recording"),
        "ticks": in_order((tally.ticks for tally in tallies), order),
        "trips": in_order((tally.trips for tally in tallies), order),
        "presence": grid.table([tally.presence for tally in tallies]),
        "minutes": minutes_table([tally.minutes for tally in tallies]),
    }


def _named_places(tallies: Sequence[Tally]) -> dict[str, pa.Table]:
    at_waypoints = pa.concat_tables(tally.waypoint_places for tally in tallies)
    at_waypoints = sums_by(at_waypoints, ["waypoint", "place"], ["seconds"])
    return {
        "place_visits": pa.concat_tables(tally.place_visits for tally in tallies),
        "waypoint_places": sorted_by(at_waypoints, "waypoint", "place"),
    }


def _ledger(what: str, by_reason: Floats) -> dict[tuple[str, str], float]:
    return {(what, reason.in_the_ledger): by_reason[reason] for reason in Reason}


def _selection(seconds: Floats) -> pa.Table:
    shown = [reason for reason in Reason if seconds[reason] or reason not in _RARE_REASONS]
    return pa.table({"reason": [reason.words for reason in shown], "minutes": seconds[shown] / 60})


def _transitions(tallies: Sequence[Tally]) -> pa.Table:
    of_batches = pa.concat_tables(tally.transitions for tally in tallies)
    return sorted_by(sums_by(of_batches, ["source", "target"], ["count", "teleports"]), "source", "target")


def is_an_id(name: str) -> bool:
    """Such a name tells a reader nothing."""
    return bool(_AN_ID.search(name))


def _what_was_used(players: pa.Table, seconds: Floats) -> str:
    everyone = players["player"].unique().to_pylist()
    has_ids = any(map(is_an_id, everyone))
    names = counted(len(everyone), "player") if has_ids else listed(everyone, _MOST_PLAYERS_NAMED)
    recordings = counted(len(players["recording"].unique()), "recording")
    played = minutes(seconds[Reason.KEPT])
    used = f"This rests on {played} of play by {names}, from {recordings}."

    reasons = [reason for reason in Reason if reason not in (Reason.KEPT, Reason.OTHER_PLAYER)]
    left_out = [
        f"{minutes(seconds[reason])} of {reason.words}"
        for reason in (*reasons, Reason.OTHER_PLAYER)
        if seconds[reason] >= _WORTH_A_WORD_SECONDS
    ]
    return f"{used} Left out: {listed(left_out)}." if left_out else f"{used} Nothing was left out."
