"""From rows that hold whole tracks to segments of movement, and the deaths that end them."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from playfield.tables import OFFER_OF_INIT
from playfield_plugins.formats.positions import match_state, stints
from playfield_plugins.formats.positions.breaks import unmarked_breaks
from playfield_plugins.formats.positions.labels import kept_of, labels_of
from playfield_plugins.formats.positions.log import Log
from playfield_plugins.formats.positions.paths import Paths
from playfield_plugins.formats.positions.placeholders import placeholders
from playfield_plugins.formats.positions.respawns import ends_of_lives
from playfield_plugins.formats.positions.rows import first_rows, flags, where
from playfield_plugins.formats.tracks import step_lengths, track_table, with_columns
from playfield_plugins.numerics.arrays import Flags, Floats

ListedDeaths = Mapping[tuple[str, ...], Sequence[float]]
"""Their times, by what the tracks have for `stints.KEYS`."""

_MOST_AT_ONCE = 0.01  # of the steps, that may take no time in a table of Counter-Strike


def tracks_in(
    log: Log, rows: pa.Table, openings: match_state.Openings, listed: ListedDeaths
) -> tuple[pa.Table, pa.Table]:
    """The tracks; and as rows of the log, each player's change from living to dead."""
    paths = _paths_of(rows)
    if not log.is_ours:
        rows, paths = _without_placeholders(log, rows, paths)
    if paths.is_reordered:
        rows = rows.take(paths.order)
    position, moved = _with_heights(rows, paths)
    alive = flags(rows, "alive", default=True)

    starts = np.append(True, ~paths.same | (paths.waited < 0))
    dies = ~starts & ~alive & np.roll(alive, 1)
    if log.is_counter_strike:
        stays_alive = alive[1:] & alive[:-1]
        _refuse_shared_names(log, at_once=(moved > 0) & (paths.waited == 0) & stays_alive)
        starts[1:] |= np.diff(flags(rows, "warmup", default=False))
    if not log.is_ours:
        is_teleport = flags(rows, "teleport", default=False)[1:]
        starts[1:] |= _breaks(log, rows, paths.waited, moved) & ~is_teleport
        if listed and alive.all():
            ends = ends_of_lives(paths, starts, _by_group(log, rows, paths, listed))
            alive = ~ends.is_dead
            starts |= ends.is_respawn
    starts |= ~np.roll(alive, 1)

    rows = _with_match_state(log, rows, starts, openings)
    living = where(rows, alive)
    log.ledger["rows", "dead"] += len(rows) - len(living)
    tracks = track_table(starts[alive], paths.time[alive], position.compress(alive, axis=0), **labels_of(log, living))
    return with_columns(tracks, kept_of(living)), match_state.deaths(rows, position, dies, starts)


def _paths_of(rows: pa.Table) -> Paths:
    return Paths.in_order(rows, rows["group"].to_numpy())


def _without_placeholders(log: Log, rows: pa.Table, paths: Paths) -> tuple[pa.Table, Paths]:
    """A dead player's row stays wherever it is, since it tells of the death."""
    is_placeholder = np.zeros(len(rows), bool)
    is_placeholder[paths.order] = placeholders(rows, paths)
    is_placeholder &= flags(rows, "alive", default=True)
    if not is_placeholder.any():
        return rows, paths
    log.table.rejects.add("with a placeholder at the origin", rows["line"].to_numpy()[is_placeholder])
    rows = rows.filter(~is_placeholder)
    return rows, _paths_of(rows)


def _with_heights(rows: pa.Table, paths: Paths) -> tuple[Floats, Floats]:
    """The paths' positions, in which unknown heights are filled in, and the steps between those."""
    is_unknown = np.isnan(rows["z"].to_numpy())
    position = paths.position
    if not is_unknown.any():
        return position, paths.moved
    position[:, 2] = _carried_on(position[:, 2], is_unknown, paths.same)
    return position, step_lengths(position) * paths.same


def _carried_on(heights: Floats, is_unknown: Flags, same: Flags) -> Floats:
    """An unknown height is the track's last known one; before that its first; and 0 if it has none."""
    known = np.flatnonzero(~is_unknown)
    if not len(known):
        return np.zeros(len(heights))
    track = np.append(0, np.cumsum(~same))
    after = np.searchsorted(known, np.arange(len(heights)), "right")
    last = known[(after - 1).clip(0)]
    coming = known[after.clip(max=len(known) - 1)]
    failing_that = np.where(track[coming] == track, heights[coming], 0)
    return np.where(track[last] == track, heights[last], failing_that)


def _with_match_state(log: Log, rows: pa.Table, starts: Flags, openings: match_state.Openings) -> pa.Table:
    """With the round and the clock, where they can be worked out and are not given."""
    if "rounds_played" in rows.column_names and not log.has("round"):
        rows = rows.append_column("round", [match_state.rounds_from_count(rows, starts)])
    if log.is_counter_strike and "round" in rows.column_names and not log.has("clock"):
        rows = rows.append_column("clock", [openings.clock(rows)])
    return rows


def _by_group(log: Log, rows: pa.Table, paths: Paths, listed: ListedDeaths) -> dict[int, Floats]:
    """The rows are in the order of the paths."""
    firsts = first_rows(paths.group)
    names = stints.names_in(log, rows.take(firsts))
    owners = zip(paths.group[firsts].tolist(), names, strict=True)
    return {group: np.array(listed[own]) for group, own in owners if own in listed}


def _breaks(log: Log, rows: pa.Table, waited: Floats, moved: Floats) -> Flags:
    """Each file of a pool is judged by its own pace, as it would be alone."""
    longest_step = log.params.longest_step
    if "file" not in rows.column_names:
        return unmarked_breaks(waited, moved, longest_step)
    cuts = np.flatnonzero(np.diff(rows["file"]))
    by_file = zip(np.split(waited, cuts), np.split(moved, cuts), strict=True)
    return np.concatenate([unmarked_breaks(*steps, longest_step) for steps in by_file])


def _refuse_shared_names(log: Log, at_once: Flags) -> None:
    """Every bot has the Steam ID 0, and two people may have one name."""
    if at_once.sum() <= _MOST_AT_ONCE * len(at_once):
        return
    fault = (
        f"{log.one_player} is in several places at once. Save the table with each player's name, "
        "or tell them apart with --column player=NAME or --column recording=NAME."
    )
    if not log.is_declared("player"):
        raise log.recording.error(f"{fault} {OFFER_OF_INIT}")
    log.notes.append(fault)
