"""One recording as the page holds it. Times are seconds from its first sample."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield.charts import colour
from playfield_plugins.movement.playback.report.backdrop import Backdrop
from playfield_plugins.movement.playback.report.packing import TICKS_PER_SECOND, packed
from playfield_plugins.numerics.rows import positions_in

_NO_TEAM = (None, "", "free")
_TEAM_COLOURS = {"blue": colour(1), "ct": colour(1), "t": colour(2), "red": colour(6)}
_SQUAD_COLOURS = (3, 4)
_CLOCK_READINGS = 4  # a second


def recording(tracks: pa.Table, events: pa.Table, backdrop: Backdrop) -> dict[str, Any]:
    time, moved = tracks["time"].to_numpy(), np.asarray(tracks["moved"])
    start, firsts = time.min(), np.flatnonzero(~moved)
    ticks = np.rint((time - start) * TICKS_PER_SECOND)
    waits = np.diff(ticks, prepend=0) * moved
    walkers = tracks.select(["player", "team"]).take(firsts).to_pylist()
    first_teams = {row["player"]: row["team"] or "" for row in reversed(walkers)}
    players = sorted(first_teams, key=lambda name: (first_teams[name], name.casefold(), name))
    numbers = {name: number for number, name in enumerate(players)}
    teams = _team_colours(sorted({row["team"] for row in walkers} - {*_NO_TEAM}))

    def colour_of(row: dict[str, Any]) -> str | None:
        return teams.get(row["team"]) or (colour(numbers[row["player"]] + 1) if row["player"] in numbers else None)

    starts, lengths = (ticks[firsts] / TICKS_PER_SECOND).tolist(), np.diff(firsts, append=len(time)).tolist()
    happened, scores = [], dict[str, dict[str, Any]]()
    for row, spot in zip(events.to_pylist(), backdrop.spots(events), strict=True):
        when = round(row["time"] - start, 3)
        whose = row["player"] or row["squad"] or row["team"]
        if row["event"] != "score":
            happened.append([when, row["event"], numbers.get(row["player"]), colour_of(row), _sentence(row), spot])
        elif whose not in _NO_TEAM and row["value"] is not None and np.isfinite(row["value"]):
            # A squad plays both sides, so it has neither's colour.
            own_colour = colour(_SQUAD_COLOURS[len(scores) % 2]) if row["squad"] else colour_of(row)
            score = scores.setdefault(whose, {"name": whose, "colour": own_colour, "changes": []})
            score["changes"].append([when, row["value"]])
    return {
        "start": start,
        "players": players,
        "walks": [
            [numbers[row["player"]], colour_of(row), when, length]
            for row, when, length in zip(walkers, starts, lengths, strict=True)
        ],
        "samples": packed([waits, *backdrop.steps(positions_in(tracks)).T]),
        "ticks": TICKS_PER_SECOND,
        "states": _states(tracks),
        "events": happened,
        "scores": [scores[name] for name in sorted(scores)],
    }


def _team_colours(teams: list[str]) -> dict[str, str]:
    """None for a lone team, whose players are better told apart."""
    if len(teams) < 2:
        return {}
    if len({_TEAM_COLOURS.get(team.lower()) for team in teams} - {None}) == len(teams):
        return {team: _TEAM_COLOURS[team.lower()] for team in teams}
    return {team: colour(number) for number, team in enumerate(teams, 1)}


def _sentence(event: dict[str, Any]) -> str:
    who, kind = event["player"] or event["team"] or "Somebody", event["event"]
    if kind == "pickup":
        return f"{who} took {(event['item'] or 'an item').replace('_', ' ')}"
    if kind == "round_end":
        return f"{event['squad'] or who} won the round" if event["team"] else "The round ended"
    if kind != "death":
        return f"{who}: {kind}"
    cause = f" ({event['cause'].replace('_', ' ')})" if event["cause"] else ""
    return f"{who} died{cause}" if event["killer"] in (None, who) else f"{event['killer']} killed {who}{cause}"


def _states(tracks: pa.Table) -> list[list[Any]]:
    """The time, match clock, round and stoppage, wherever one changes other than by the clock's running."""
    time = tracks["time"].to_numpy()
    order = np.argsort(time, kind="stable")
    readings = order[np.unique(np.floor(time[order] * _CLOCK_READINGS), return_index=True)[1]]
    rows, since = tracks.take(readings), time[readings] - time.min()
    paused, warmup = (np.asarray(pc.fill_null(rows[name], False)) for name in ("paused", "warmup"))
    offset = np.rint(2 * (rows["clock"].to_numpy() - since * ~paused).round(3))
    state = np.column_stack([np.nan_to_num(offset, nan=0.5), pc.fill_null(rows["round"], 0), paused, warmup])
    changes = np.flatnonzero(np.append(True, np.diff(state, axis=0).any(axis=1)))
    stoppages = np.where(paused, "time-out", np.where(warmup, "warm-up", ""))
    return [
        [round(since[at], 3), row["clock"] if np.isfinite(offset[at]) else None, row["round"], stoppages[at]]
        for at, row in zip(changes, rows.take(changes).to_pylist(), strict=True)
    ]
