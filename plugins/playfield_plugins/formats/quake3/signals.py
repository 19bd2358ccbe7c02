"""How each game announces warm-up, rounds and time-outs, retold as one set of values for each snapshot."""

import re
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from playfield_plugins.formats.quake3.configstrings import info, number
from playfield_plugins.formats.quake3.levels import Level
from playfield_plugins.numerics.arrays import Flags

Numbers = NDArray[np.int64]

UNKNOWN = -(2**40)
CPMA_GAME, CPMA_ROUND = 672, 710
_WARMUP, _LIVE_ROUND, _LIVE_ROUND_START, _LIVE_PAUSE_START = 5, 661, 662, 669
_FROZEN = 4  # a movement type
_ELIMINATION = re.compile(rb"elimination -?\d+ -?\d+ (\d{1,10})\b")


@dataclass(frozen=True)
class Signals:
    waiting: Flags
    """No match is on."""
    between_rounds: Flags
    paused: Flags
    round: Numbers
    """0 if unknown, or if there are none."""
    start: Numbers
    """The server time from which the clock runs, or UNKNOWN. It is read once, at a match's first snapshot."""


def signals_of(level: Level) -> Signals:
    if has_cpma_signals(level):
        return _cpma(level)
    never = np.zeros(len(level.time), bool)
    plain = Signals(
        waiting=level.reading(_WARMUP, lambda value: info(value).get("time", value) not in ("", "0")) != 0,
        between_rounds=never,
        paused=never,
        round=np.zeros(len(never), np.int64),
        start=level.reading(level.protocol.start_string, lambda value: number(value, UNKNOWN)),
    )
    match level.game.family:
        case "quake_live":
            return _quake_live(level, plain)
        case "osp":
            return replace(plain, paused=(level.players["move_type"] == _FROZEN) & ~plain.waiting)
        case "openarena" if level.game.type.has_rounds:
            return replace(plain, between_rounds=_before_elimination_round(level))
    return plain


def has_cpma_signals(level: Level) -> bool:
    return level.game.family == "cpma" and bool(level.history(CPMA_GAME))


def _key(level: Level, slot: int, key: str) -> Numbers:
    return level.reading(slot, lambda value: number(info(value).get(key, "")))


def _quake_live(level: Level, plain: Signals) -> Signals:
    """The start is moved on at the end of each time-out, so only a running one must be allowed for."""
    paused_at = level.reading(_LIVE_PAUSE_START, number)
    paused = paused_at > 0
    start = np.where(paused & (plain.start != UNKNOWN), plain.start + level.time - paused_at, plain.start)
    signals = replace(plain, paused=paused, start=start)
    if not level.game.type.has_rounds:
        return signals
    counting_down = _key(level, _LIVE_ROUND, "time") > level.time
    between = counting_down | (level.reading(_LIVE_ROUND_START, number) == -1)
    return replace(signals, between_rounds=between, round=_key(level, _LIVE_ROUND, "round").clip(0, 9999))


def _cpma(level: Level) -> Signals:
    """`tw` is -1 in warm-up, the end of a countdown, or 0 in play. `ts` is the start of the match or the round.

    `te` is the clock during a time-out, and `td` the length of the time-outs so far.
    """
    countdown, started, stopped_at, stopped_for = (_key(level, CPMA_GAME, key) for key in ("tw", "ts", "te", "td"))
    paused, live = stopped_at != 0, countdown == 0
    start = np.where(paused, level.time - stopped_at, started + stopped_for)
    rounds = np.zeros(len(live), np.int64)
    if not level.game.type.has_rounds:
        return Signals(~live, np.zeros(len(live), bool), paused, rounds, start)

    # Rounds are not numbered, so they and the clock are known only if the first is seen to start.
    waiting, start = np.zeros(len(live), bool), np.full(len(live), UNKNOWN)
    no_score = (_key(level, CPMA_GAME, "sr") == 0) & (_key(level, CPMA_GAME, "sb") == 0)
    edges = np.flatnonzero(np.diff(live, prepend=True, append=True)).tolist()
    for stop, resume in zip(edges[::2], edges[1::2], strict=True):
        is_warmup = ((countdown[stop:resume] == -1) | (started[stop:resume] == 0)).any()
        if is_warmup and (resume == len(live) or no_score[resume]):
            waiting[stop:resume] = True
            rounds[resume:], start[resume:] = 1, started[resume : resume + 1]
        elif rounds[stop]:
            rounds[stop:] += 1
    return Signals(waiting, ~live | (_key(level, CPMA_ROUND, "tw") > level.time), paused, rounds, start)


def _before_elimination_round(level: Level) -> Flags:
    announced = level.commands(_ELIMINATION)
    bounds = [0, *(snapshot for snapshot, _ in announced), len(level.time)]
    round_start = np.repeat([UNKNOWN, *(int(command[1]) for _, command in announced)], np.diff(bounds))
    return np.asarray(level.time < round_start)
