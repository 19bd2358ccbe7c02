"""What `playfield inspect` says of a demo: its matches, maps and players."""

from typing import Any

import numpy as np
import pyarrow as pa

from playfield import Recording, Result
from playfield_plugins.formats.quake3.matches import Match, MatchState
from playfield_plugins.formats.quake3.reading import ReadLevel, open_demo, read_levels
from playfield_plugins.formats.quake3.scores import Scores
from playfield_plugins.formats.tracks import describe_tracks


def describe_demo(recording: Recording) -> Result:
    demo, warnings = open_demo(recording)
    levels = list(read_levels(demo, recording.label))
    tracks = describe_tracks({}, [read.batch for read in levels])
    return Result(
        values={"format": f"{demo.protocol.game} demo", "protocol": demo.protocol.number, **_match_facts(levels)},
        tables={**tracks.tables, "maps": pa.Table.from_pylist([_map_row(read) for read in levels])},
        warnings=[*warnings, *tracks.warnings],
    )


def _map_row(read: ReadLevel) -> dict[str, Any]:
    times, events = read.level.time, read["events"]["event"].to_pylist()
    return {
        "map": read.level.map,
        "mod": read.level.mod,
        "minutes": round(float(np.diff(times).clip(0).sum()) / 60_000, 2),
        "from": times[0] / 1000 if len(times) else None,
        "to": times[-1] / 1000 if len(times) else None,
        "snapshots": len(times),
        "deaths": events.count("death"),
        "pickups": events.count("pickup"),
    }


def _match_facts(levels: list[ReadLevel]) -> dict[str, Any]:
    """Those of several matches are listed in order."""
    facts: dict[str, Any] = {"game_type": "; ".join(dict.fromkeys(read.level.game.type.name for read in levels))}
    matches = [(read, *pair) for read in levels for pair in zip(read.state.matches, read.scores(), strict=True)]
    if not matches:
        return facts
    time_outs = [time_out for read, match, _ in matches for time_out in _time_outs(read, match)]
    facts["length"] = "; ".join(_length(read.state, match) for read, match, _ in matches)
    facts["time_outs"] = len(time_outs)
    if time_outs:
        facts["paused_for"] = ", ".join(time_outs)
    facts["final_score"] = "; ".join(_final_score(match, scores) for _, match, scores in matches)
    return facts


def _length(state: MatchState, match: Match) -> str:
    return _minutes_and_seconds(state.clock[match.last]) + ("" if match.finished else " (unfinished)")


def _time_outs(read: ReadLevel, match: Match) -> list[str]:
    paused = read.state.paused[match.first : match.last]
    starts, ends = match.first + np.flatnonzero(np.diff(paused, prepend=False, append=False)).reshape(-1, 2).T
    lengths = (read.level.time[ends] - read.level.time[starts]) / 1000
    return [
        f"{_minutes_and_seconds(length)} at {_minutes_and_seconds(clock)}"
        for length, clock in zip(lengths, read.state.clock[starts], strict=True)
    ]


def _final_score(match: Match, scores: Scores) -> str:
    if not scores.final:
        return "unknown"
    return " to ".join(map(str, scores.final)) + ("" if match.finished else " (unfinished)")


def _minutes_and_seconds(seconds: float) -> str:
    return "unknown" if np.isnan(seconds) else "{}:{:02}".format(*divmod(round(seconds), 60))
