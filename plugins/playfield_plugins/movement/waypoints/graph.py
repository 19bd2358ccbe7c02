"""From visits to the graph's tables and its similarity matrix."""

import numpy as np
import pyarrow as pa

from playfield import Features, InputError, Result
from playfield.words import counted, listed, minutes
from playfield_plugins.movement.waypoints.ordering import in_order
from playfield_plugins.movement.waypoints.params import WaypointParams
from playfield_plugins.movement.waypoints.selection import KEPT, OTHER_PLAYER, REASONS, TIME_OUT
from playfield_plugins.movement.waypoints.similarities import Similarities
from playfield_plugins.movement.waypoints.ticks import Ticks
from playfield_plugins.movement.waypoints.visits import Tally
from playfield_plugins.numerics.arrays import Floats
from playfield_plugins.numerics.graphs import graph_of


def graph_features(state: Result, tallies: list[Tally], params: WaypointParams) -> Features:
    positions = np.asarray(state.arrays["waypoints"])
    order = state.values.get("order", [])
    visits = in_order([tally.visits for tally in tallies], order)
    trails = in_order([tally.trails for tally in tallies], order).drop_columns("recording")
    ticks = in_order([tally.ticks for tally in tallies], order)
    seconds = np.sum([tally.seconds for tally in tallies], axis=0)
    transitions = _transitions(visits)
    if not len(transitions):
        raise InputError("Nobody is seen to move from one waypoint to another.")
    counts = graph_of(transitions["source"], transitions["target"], transitions["count"], len(positions))
    waypoints = pa.table(
        {
            "waypoint": np.arange(len(positions)),
            **dict(zip("xyz", positions.T, strict=True)),
            "seconds": np.bincount(visits["waypoint"], visits["seconds"], len(positions)),
        }
    )
    players = visits.group_by(["recording", "player"], use_threads=False).aggregate([("seconds", "sum")])
    players = players.rename_columns({"seconds_sum": "seconds"}).sort_by([("seconds", "descending")])
    y_runs_down = state.values["survey"]["runs_down"]
    stands = in_order([tally.stands for tally in tallies], order).sort_by([("seconds", "descending")])
    return Features(
        matrix=Similarities(params.similarity, Ticks.of(ticks)).between(positions, counts),
        rows=waypoints,
        columns=waypoints.select(["waypoint"]),
        tables={"transitions": transitions, "players": players, "selection": _selection(seconds), "stands": stands},
        bulk={"visits": visits, "trails": trails, "ticks": ticks},
        values={"similarity": params.similarity, "seed": params.seed, "y_runs_down": y_runs_down},
        ledger=_ledger("seconds", seconds) | _ledger("rows", np.sum([tally.samples for tally in tallies], axis=0)),
        metrics={"minutes": seconds[KEPT] / 60, "moves": counts.sum()},
        findings=[_what_was_used(players, seconds.tolist())],
    )


def _ledger(what: str, by_reason: Floats) -> dict[tuple[str, str], float]:
    return {(what, "used" if reason == KEPT else REASONS[reason]): count for reason, count in enumerate(by_reason)}


def _selection(seconds: Floats) -> pa.Table:
    """The rare reasons, from time-outs on, are listed only if they applied."""
    shown = (np.arange(len(REASONS)) < TIME_OUT) | (seconds > 0)
    return pa.table({"reason": REASONS, "minutes": seconds / 60}).filter(shown)


def _transitions(visits: pa.Table) -> pa.Table:
    waypoint = visits["waypoint"].to_numpy()
    moves = pa.table({"source": np.roll(waypoint, 1), "target": waypoint, "teleport": visits["teleport"]})
    totals = moves.filter(visits["moved"]).group_by(["source", "target"], use_threads=False)
    table = totals.aggregate([([], "count_all"), ("teleport", "sum")])
    table = table.rename_columns({"count_all": "count", "teleport_sum": "teleports"})
    return table.sort_by([("source", "ascending"), ("target", "ascending")])


def _what_was_used(players: pa.Table, seconds: list[float]) -> str:
    names = list(dict.fromkeys(players["player"].to_pylist()))
    recordings = counted(len(set(players["recording"].to_pylist())), "recording")
    left_out = [
        f"{minutes(seconds[reason])} of {REASONS[reason]}"
        for reason in (*range(OTHER_PLAYER + 1, len(REASONS)), OTHER_PLAYER)
        if seconds[reason] >= 0.3
    ]
    used = f"This rests on {minutes(seconds[KEPT])} of play by {listed(names, 5)}, from {recordings}."
    return f"{used} Left out: {listed(left_out)}." if left_out else f"{used} Nothing was left out."
