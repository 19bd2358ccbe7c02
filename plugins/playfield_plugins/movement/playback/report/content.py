"""What goes into the page: the level, and as many recordings as there is room for."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from playfield import View
from playfield.words import listed, minutes
from playfield_plugins.movement.playback.report.backdrop import Backdrop
from playfield_plugins.movement.playback.report.packing import script_json
from playfield_plugins.movement.playback.report.recording import recording

_MOST_BYTES = 3_000_000  # for all the maps of a report
_SCRIPT_BYTES = 30_000
_MOST_RECORDINGS = 200
_SHORTEST_SECONDS = 10


def context(view: View) -> dict[str, Any]:
    room = _MOST_BYTES // view.parts - _SCRIPT_BYTES
    backdrop = Backdrop(view)
    level = script_json(backdrop.drawing(room_for_pictures=room // 2))
    room -= len(level)
    catalogue = view.table("playback_recordings").to_pylist()
    included: dict[str, str] = {}
    cut_after = None
    all_tracks, all_events = (_by_recording(view.table(name)) for name in ("playback_tracks", "playback_events"))
    for name in [row["recording"] for row in catalogue if row["stored"]][:_MOST_RECORDINGS]:
        tracks, events = all_tracks[name], all_events.get(name, view.table("playback_events").slice(0, 0))
        start, end = (time.as_py() for time in pc.min_max(tracks["time"]).values())
        text, seconds = script_json(recording(tracks, events, backdrop)), end - start
        while len(text) > room > 0 and not included and seconds > _SHORTEST_SECONDS:
            cut_after = seconds = seconds * 0.9 * room / len(text)
            early = pc.field("time") <= start + seconds
            text = script_json(recording(tracks.filter(early), events.filter(early), backdrop))
        if len(text) > room:
            break
        included[name] = text
        room -= len(text)
        if cut_after:
            break
    return {
        "level": level,
        "recordings": included,
        "left_out": [row["recording"] for row in catalogue if row["recording"] not in included],
        "cut_after": cut_after and minutes(cut_after),
        "listed": listed,
    }


def _by_recording(rows: pa.Table) -> dict[str, pa.Table]:
    """Of a table that is sorted by recording."""
    found, first = {}, 0
    for run in pc.value_counts(rows["recording"]).to_pylist():
        found[run["values"]] = rows.slice(first, run["counts"])
        first += run["counts"]
    return found
