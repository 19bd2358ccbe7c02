"""Whether the reading of a UT99 demo accounts for the file. That what was accepted reads cleanly does not show it."""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from playfield import Recording
from playfield_plugins.formats.unreal import wire
from playfield_plugins.formats.unreal.inference import BODY_PROBES, Given, Kind, shows_a_pawn
from playfield_plugins.formats.unreal.ut99 import Demo

_BUSY_MOVES, _BUSY_SIGNS = 100, 3
_TOLERATED_OVERRUNS = 0.0005  # with the right sizes there are none


def clean_share(demo: Demo) -> float:
    return 1 - _share(demo, wire.OVERRUN) - _share(demo, wire.UNKNOWN_FIELD)


def doubts(recording: Recording, demo: Demo, given: Given) -> list[str]:
    """Warnings. A demo that has players, none of whom can be read, is refused."""
    stated = [f"ut99_{name}" for name, size in given._asdict().items() if size]
    advice = f"Try without {' and '.join(stated)}." if stated else "A mod may have changed how players are sent."
    embodied = {key for _, key in demo.bodies}
    spelt = repr if recording.alias else str  # `--anonymise` hides what is quoted
    missing = [spelt(name) for key, name in demo.names.items() if key not in embodied]
    problems = []
    if missing:
        problems.append(f"no positions were found for {', '.join(missing)}")
    if strays := _strays(demo):
        problems.append(f"left out {strays:,} moving {'body' if strays == 1 else 'bodies'} that no player's name fits")
    if not demo.bodies and problems:
        raise recording.error(f"no player could be read: {'; '.join(problems)}. {advice}")
    if not demo.bodies:
        problems.append("no player was found")
    if garbled := [spelt(demo.names[key]) for key in sorted(embodied) if not _is_named(demo, key)]:
        problems.append(f"a name is not text; that player is listed as {', '.join(garbled)}")
    if doubled := _doubled(demo):
        problems.append(f"two bodies at once were read for {', '.join(map(spelt, doubled))}")
    if _share(demo, wire.OVERRUN) > _TOLERATED_OVERRUNS or clean_share(demo) < 0.95:
        share = np.floor(1000 * clean_share(demo)) / 1000
        problems.append(f"only {share:.1%} of the players' data was read cleanly, so positions may be missing or wrong")
    if missing and len(problems) == 1 and demo.by_client and not stated:
        advice = "A client records only those who come into its sight."
    return [f"{'; '.join(problems)}. {advice}"] if problems else []


def _share(demo: Demo, outcome: int) -> float:
    bodies = [body for body, _ in demo.bodies]
    return sum(int(body.ends(outcome).sum()) for body in bodies) / max(1, sum(len(body.rows) for body in bodies))


def _is_named(demo: Demo, key: int) -> bool:
    names = [name for _, name in demo.stream.texts(demo.records[key], wire.NAME)]
    return any(names) and None not in names


def _strays(demo: Demo) -> int:
    """How many other actors move like a body. Their openings, which a wrong size spoils, do not matter to this."""
    actor = demo.stream.bunches[:, wire.ACTOR]
    is_busy = np.append(np.bincount(actor[actor >= 0], minlength=len(actor)) >= _BUSY_MOVES, False)
    is_busy[[body.rows[0] for body, _ in demo.bodies]] = False
    rows, strays = np.flatnonzero(is_busy[actor]), np.zeros(len(actor), bool)
    for fields in BODY_PROBES:
        read = demo.fit.read(Kind(rows, False, fields))
        moves = read.ends(wire.CLEAN) & read.has(wire.PLACED)
        moved, signs, sent = (
            np.bincount(actor[rows], counted, len(actor)) for counted in (moves, moves & shows_a_pawn(read), None)
        )
        strays |= (moved >= np.maximum(_BUSY_MOVES, 0.3 * sent)) & (signs >= _BUSY_SIGNS)
    return int(strays.sum())


def _doubled(demo: Demo) -> list[str]:
    spans = defaultdict(list)
    for body, key in demo.bodies:
        moved = body.rows[body.has(wire.PLACED)]
        if len(moved):
            spans[key].append(demo.stream.time[moved[[0, -1]]])
    return [demo.names[key] for key, own in spans.items() if any(b[0] < a[1] - 1 for a, b in pairwise(own))]
