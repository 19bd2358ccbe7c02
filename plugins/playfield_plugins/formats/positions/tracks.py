"""From rows that hold whole tracks to segments of movement, and the deaths that end them."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from playfield_plugins.formats.positions import lifeless, match_state, stints
from playfield_plugins.formats.positions.labels import kept_of, labels_of
from playfield_plugins.formats.positions.log import Log
from playfield_plugins.formats.positions.paths import Paths, unmarked_breaks
from playfield_plugins.formats.tracks import track_table, with_columns
from playfield_plugins.numerics.arrays import Flags, Floats

ListedDeaths = Mapping[tuple[str, ...], Sequence[float]]
"""Their times, by what the tracks have for `stints.KEYS`."""


def tracks_in(
    log: Log, rows: pa.Table, openings: match_state.Openings, listed: ListedDeaths
) -> tuple[pa.Table, pa.Table]:
    """The tracks; and as rows of the log, each player's change from living to dead."""
    paths = Paths.in_order(rows, rows["group"].to_numpy())
    if not log.is_ours:
        rows, paths = _without_placeholders(log, rows, paths)
    rows, same, time = rows.take(paths.order), paths.same, paths.time
    position, moved, alive = paths.position, paths.moved, _flag(rows, "alive", True)
    if (unknown := np.isnan(rows["z"].to_numpy())).any():
        position[:, 2] = _carried_on(position[:, 2], unknown, same)
        moved = np.linalg.norm(np.diff(position, axis=0), axis=1) * same
    starts = np.append(True, ~same | (paths.waited < 0))
    dies = ~starts & ~alive & np.roll(alive, 1)
    if log.is_counter_strike:
        _refuse_shared_names(log, (moved > 0) & (paths.waited == 0) & alive[1:] & alive[:-1])
        starts[1:] |= np.diff(_flag(rows, "warmup", False))
    if not log.is_ours:
        starts[1:] |= _breaks(log, rows, paths.waited, moved) & ~_flag(rows, "teleport", False)[1:]
    if listed and not log.is_ours and alive.all():
        alive = ~lifeless.corpses(paths, starts, _by_group(log, rows, paths, listed))
    starts |= ~np.roll(alive, 1)
    if "rounds_played" in rows.column_names and not log.has("round"):
        rows = rows.append_column("round", [match_state.rounds_from_count(rows, starts)])
    if log.is_counter_strike and "round" in rows.column_names and not log.has("clock"):
        rows = rows.append_column("clock", [openings.clock(rows)])
    living = rows if alive.all() else rows.filter(alive)
    log.ledger["rows", "dead"] += len(rows) - len(living)
    tracks = track_table(starts[alive], time[alive], position[alive], **labels_of(log, living))
    return with_columns(tracks, kept_of(living)), match_state.deaths(rows, position, dies, starts)


def _without_placeholders(log: Log, rows: pa.Table, paths: Paths) -> tuple[pa.Table, Paths]:
    """A dead player's row stays wherever it is, since it tells of the death."""
    is_placeholder = np.zeros(len(rows), bool)
    is_placeholder[paths.order] = lifeless.placeholders(rows, paths)
    is_placeholder &= _flag(rows, "alive", True)
    if not is_placeholder.any():
        return rows, paths
    log.table.rejects.add("with a placeholder at the origin", rows["line"].to_numpy()[is_placeholder])
    rows = rows.filter(~is_placeholder)
    return rows, Paths.in_order(rows, rows["group"].to_numpy())


def _by_group(log: Log, rows: pa.Table, paths: Paths, listed: ListedDeaths) -> dict[int, Floats]:
    """The rows are in the order of the paths."""
    groups, firsts = np.unique(paths.group, return_index=True)
    names = stints.names_in(log, rows.take(firsts))
    return {group: np.array(listed[own]) for group, own in zip(groups.tolist(), names, strict=True) if own in listed}


def _breaks(log: Log, rows: pa.Table, waited: Floats, moved: Floats) -> Flags:
    """Each file of a pool is judged by its own pace, as it would be alone."""
    cuts = np.flatnonzero(np.diff(rows["file"])) if "file" in rows.column_names else np.zeros(0, int)
    by_file = zip(np.split(waited, cuts), np.split(moved, cuts), strict=True)
    return np.concatenate([unmarked_breaks(*steps, log.params.longest_step) for steps in by_file])


def _flag(rows: pa.Table, name: str, default: bool) -> Flags:
    return np.asarray(rows[name]) if name in rows.column_names else np.full(len(rows), default)


def _carried_on(heights: Floats, unknown: Flags, same: Flags) -> Floats:
    """An unknown height is the track's last known one; before that its first; and 0 if it has none."""
    track = np.append(0, np.cumsum(~same))
    if not len(known := np.flatnonzero(~unknown)):
        return np.zeros(len(heights))
    after = np.searchsorted(known, np.arange(len(heights)), "right")
    last, coming = known[(after - 1).clip(0)], known[after.clip(max=len(known) - 1)]
    return np.where(track[last] == track, heights[last], np.where(track[coming] == track, heights[coming], 0))


def _refuse_shared_names(log: Log, at_once: Flags) -> None:
    """Every bot has the Steam ID 0, and two people may have one name."""
    if at_once.sum() > 0.01 * len(at_once):
        who = f"one {log.table.heading('player')!r}" if log.has("player") else "its one player"
        raise log.recording.error(
            f"{who} is in several places at once. Save the table with each player's name, "
            "or tell them apart with --column player=NAME or --column recording=NAME"
        )
