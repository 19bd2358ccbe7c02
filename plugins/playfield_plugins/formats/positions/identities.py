"""Which columns tell players and maps apart, by whether the tracks that they give are believable."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield.tables import normal
from playfield_plugins.formats.positions.cells import KEPT
from playfield_plugins.formats.positions.log import Log
from playfield_plugins.formats.positions.paths import TRACK_KEYS, Paths, groups
from playfield_plugins.formats.positions.vocabulary import VAGUE, usual_places, words_in

_ROWS_TRIED, _COLUMNS_TRIED = 20_000, 60
_OF_PEOPLE = {"player", "user", "human", "person", "agent", "bot", "unit", "hero", "name", "id", "index", "number"}
_OF_SESSIONS = {"session", "match", "game", "run", "trial", "attempt", "episode", "play", "lap", "round", "period"}
_OF_MAPS = {"map", "scene", "level", "world", "arena"}


@dataclass(frozen=True)
class _Split:
    """The tracks that one more column would give."""

    place: int
    group: bytes
    count: int


def check(log: Log) -> None:
    _first_sound(log, "player", _fault_as_player)
    _first_sound(log, "map", _fault_as_map)
    if not log.is_counter_strike:
        _untangle(log)


def _first_sound(log: Log, ours: str, fault: Callable[[Log], str | None]) -> None:
    """Go through the columns that have a usual name until one passes."""
    while log.has(ours) and log.is_guessed(ours) and (why := fault(log)):
        log.ignore(ours, why, warn=why != "is empty")
        if free := [place for place in usual_places(log.table.header, ours) if place in _unused(log)]:
            log.assign(ours, free[0])


def _unused(log: Log) -> list[int]:
    taken = {place for name, place in log.table.columns.items() if not name.startswith(KEPT)}
    return [place for place in range(len(log.table.header)) if place not in taken and place not in log.why_ignored]


def _fault_as_player(log: Log) -> str | None:
    names = log.moves["player"]
    if names.null_count == len(names):
        return "is empty"
    if len(names) >= 20 and pc.count_distinct(names).as_py() == len(names):
        return "differs in every row"
    is_vague = normal(log.table.heading("player")) in VAGUE and not log.is_counter_strike
    return "changes along an unbroken track" if is_vague and _changes_in_stride(log, "player") else None


def _fault_as_map(log: Log) -> str | None:
    if log.moves["map"].null_count == len(log.moves):
        return "is empty"
    return "changes along an unbroken track" if _changes_in_stride(log, "map") else None


def _changes_in_stride(log: Log, ours: str) -> bool:
    """Whether, at most of its changes, a moving player just takes one more step like those around it."""
    rows = log.moves
    if (values := groups(rows, [ours])).max() == 0:
        return False
    paths = Paths.in_order(rows, groups(rows, set(TRACK_KEYS) - {ours}))
    changes = paths.same & (np.diff(values[paths.order]) != 0)
    if not changes.any() or not paths.moved.any() or len(rows) < 20 or paths.scatter > 0.4:
        return False
    if paths.at_once > 0.05 and paths.waited[changes].mean() < 0.9 * paths.wait:  # players side by side
        return False
    stride = 3 * np.median(paths.moved[paths.moved > 0])
    ordinary = (paths.moved <= stride) & (paths.waited >= 0) & (paths.waited <= 3 * paths.wait)
    return bool(ordinary[changes].mean() > 0.7 and paths.moved[changes].any())


def _untangle(log: Log) -> None:
    """One player who is in several places at once, or jumps to and fro between tracks, is several."""
    rows = log.moves.slice(0, _ROWS_TRIED)
    paths = Paths(rows, groups(rows, TRACK_KEYS))
    if paths.same.sum() < 5 or (paths.at_once <= 0.05 and (paths.scatter < 0.15 or paths.directness > 0.5)):
        return
    fault = "is in several places at once" if paths.at_once > 0.05 else "jumps back and forth between tracks"
    fault = f"one {log.table.heading('player')!r} {fault}" if log.has("player") else f"its one player {fault}"
    splits = _splits(log, rows, paths)
    roles = {split.place: role for split in splits if (role := _role(log, split.place))}
    splits = [split for split in splits if split.place in roles]
    coarsest = [split for split in splits if split.count == min(other.count for other in splits)]
    if len({split.group for split in coarsest}) > 1:
        raise log.choice(fault, [log.options_for({roles[split.place]: split.place}) for split in coarsest])
    if coarsest:
        place = max((split.place for split in coarsest), key=lambda place: _likeness(log, place))
        log.notes.append(
            f"{fault}, so {log.table.header[place].strip()!r} is taken for the {roles[place]}, which gives sound "
            f"tracks. If not, use --column {roles[place]}=NAME."
        )
        log.assign(roles[place], place)
    elif log.paths.directness < 0.4:  # neither a coarse clock nor one that restarts explains it
        advice = "Tell the tracks apart with --column player=NAME or --column recording=NAME"
        if paths.at_once > 0.05 or paths.takes_turns:
            unused = ", ".join(repr(log.table.header[place].strip()) for place in _unused(log)[:30]) or "none"
            raise log.recording.error(f"{fault}, and no one column explains it. {advice}. Unused columns: {unused}")
        if paths.directness < 0.15:
            log.notes.append(f"{fault}. {advice}.")


def _splits(log: Log, rows: pa.Table, tangled: Paths) -> list[_Split]:
    """By each unused column that leaves tracks which are sound, and which run side by side in time."""
    found, places = [], _unused(log)[:_COLUMNS_TRIED]
    for place, cells in (log.other_columns(rows, places) if places else {}).items():
        group = groups(rows.append_column("tried", cells), [*TRACK_KEYS, "tried"])
        if not tangled.group.max() < group.max() < len(rows) / 2.5:
            continue
        paths, alternates = Paths(rows, group), np.diff(group[tangled.order])[tangled.same] != 0
        is_sound = paths.step < 0.35 * tangled.step and paths.directness > 0.5
        is_named = place in usual_places(log.table.header, "player") or _words(log, place) & _OF_PEOPLE
        ends_at_once = tangled.at_once > 0.05 and paths.at_once < 0.01 and (is_named or paths.step < 0.7 * tangled.step)
        if alternates.mean() > 0.1 and (is_sound or ends_at_once):
            found.append(_Split(place, group.tobytes(), int(group.max())))
    return found


def _role(log: Log, place: int) -> str | None:
    words, is_person = _words(log, place), place in usual_places(log.table.header, "player")
    if is_person or (log.has("player") and normal(log.table.heading("player")) in VAGUE and words & _OF_PEOPLE):
        wanted = ["player"] if log.is_guessed("player") else []
    elif words & _OF_MAPS and not log.has("map"):
        wanted = ["map"]
    else:
        order = ("recording", "segment") if words & _OF_SESSIONS else ("player", "recording", "segment")
        wanted = [ours for ours in order if not log.has(ours)]
    return next((ours for ours in wanted if log.is_guessed(ours)), None)


def _words(log: Log, place: int) -> set[str]:
    return set(words_in(log.table.header[place]))


def _likeness(log: Log, place: int) -> tuple[bool, bool, int]:
    """Of columns that divide the rows alike, the one most like a name."""
    words = _words(log, place)
    return place in usual_places(log.table.header, "player"), "name" in words, len(words & _OF_PEOPLE)
