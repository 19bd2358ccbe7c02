"""From a body in a UT99 demo to its tracks."""

from itertools import pairwise

import numpy as np
import pyarrow as pa

from playfield_plugins.formats.tracks import track_table
from playfield_plugins.formats.unreal import wire
from playfield_plugins.formats.unreal.match import Match
from playfield_plugins.formats.unreal.stream import Actor, Flags, Stream
from playfield_plugins.formats.unreal.ut99 import Demo, body_positions, is_dead
from playfield_plugins.formats.unreal.wire import Longs
from playfield_plugins.numerics.arrays import Floats

_LONGEST_STEP, _FASTEST = 100, 1000
_LONGEST_CORRECTION, _LONGEST_EXCURSION = 200, 0.15  # of a client's guess at where another player is
_BEFORE_THE_END, _SHORTEST_STAND = 0.1, 0.2  # seconds
_LONGEST_UPDATE = 0.15  # seconds; the rest of a longer silence is spent standing, unless the game itself stalled


def tracks_of(demo: Demo, match: Match, body: Actor, key: int, recording: str) -> pa.Table:
    record = demo.records[key]
    watches = record.latest(wire.SPECTATOR, 0, body.rows.clip(record.rows[0])) == 1
    absent = is_dead(body) | (body.latest(wire.HIDDEN, 0) == 1) | watches
    own, position = body_positions(body)
    own, position = own[~absent[own]], position[~absent[own]]
    followed = bool(demo.by_client and (body.has(wire.OWNED) | body.has(wire.RESTARTED)).any())
    if is_guessed := demo.by_client and not followed:
        steady = ~_excursions(demo.stream, body.rows[own], position)
        own, position = own[steady], position[steady]
    time = demo.stream.time[body.rows[own]]
    # A still player sends nothing, so a gap is no break.
    life = np.cumsum(absent | body.has(wire.RESTARTED))[own]
    starts = (np.diff(life, prepend=-1) > 0) | (np.diff(time, prepend=0) < 0)
    teleport = _jumps(demo.stream, body.rows[own], position, _LONGEST_CORRECTION if is_guessed else _LONGEST_STEP)
    # The sample before is repeated where the state of the match changes, and where a life ends standing.
    stands, ends = _last_stands(demo, body, absent, time, is_guessed), _changes_of_state(match)
    lives_until = np.where(np.append(starts, True), -np.inf, np.inf)  # in the gap before each sample
    lives_until[np.searchsorted(time, stands, "right")] = stands
    ends = ends[(ends < lives_until[np.searchsorted(time, ends, "right")]) & ~np.isin(ends, time)]
    held = np.sort(np.append(stands, ends))
    before = np.searchsorted(time, held, "right")
    sample = np.insert(np.arange(len(time)), before, before - 1)
    time, starts = np.insert(time, before, held), np.insert(starts, before, False)
    starts[1:] |= np.diff(match.state(time)["warmup"])
    return track_table(
        starts,
        time,
        position[sample],
        recording=recording,
        map=demo.map,
        player=demo.names[key],
        followed=followed,
        teleport=np.insert(teleport, before, False) & ~starts,
        team=match.team_of(record, body.rows[own[sample]]),
        paused=match.paused(time),
        **match.state(time),
    )


def _changes_of_state(match: Match) -> Floats:
    """Both ends of each time-out, and the match's first and last moments."""
    moments = np.append(match.time_outs.ravel(), [match.start, match.end])
    return np.asarray(moments[np.isfinite(moments)])


def _last_stands(demo: Demo, body: Actor, absent: Flags, time: Floats, is_guessed: bool) -> Floats:
    """A frame shortly before each end of a life that came long after the last sample.

    A life ends by death, by leaving, or with the demo. Others fall silent when a client loses sight of them, too, and
    so are not taken to stand until their channel closes.
    """
    frames = demo.stream.time
    ended = frames[body.rows[1:][(absent | body.has(wire.RESTARTED))[1:] & ~absent[:-1]]]
    if not absent[-1] and not is_guessed:
        ended = np.append(ended, demo.stream.until(body))
    alive = frames[(np.searchsorted(frames, ended - _BEFORE_THE_END) - 1).clip(0)]
    last_moved = np.append(np.inf, time)[np.searchsorted(time, alive, "right")]
    is_last = np.searchsorted(time, alive, "right") == np.searchsorted(time, ended)
    return np.asarray(alive[is_last & (alive - last_moved > _SHORTEST_STAND)])


def _excursions(stream: Stream, rows: Longs, position: Floats) -> Flags:
    """The samples between jumps in quick succession: a client guessed wildly, and was corrected in a few steps."""
    time, strayed = stream.time[rows], np.zeros(len(rows), bool)
    for leaves, returns in pairwise(np.flatnonzero(_jumps(stream, rows, position, _LONGEST_STEP))):
        strayed[leaves:returns] = time[returns] - time[leaves] <= _LONGEST_EXCURSION
    return strayed


def _jumps(stream: Stream, rows: Longs, position: Floats, longest_step: float) -> Flags:
    """Steps too long for a run, and unlike those on either side, as the steps of a fall or a blast are not."""
    time = stream.time[rows]
    length = np.linalg.norm(np.diff(position, axis=0), axis=1)
    frame = time - stream.time[(np.searchsorted(stream.time, time) - 1).clip(0)]
    waited = np.diff(time).clip(0.001, np.maximum(frame[1:], _LONGEST_UPDATE))
    speed = np.pad(length / waited, 1)
    usual = np.maximum(_FASTEST, 1.5 * np.maximum(speed[:-2], speed[2:]).clip(0, 2 * _FASTEST))
    return np.append(False, length > longest_step + usual * waited)[: len(time)]
