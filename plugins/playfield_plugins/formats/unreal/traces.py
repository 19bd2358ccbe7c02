"""The UT2004 human traces of the UT² BotPrize project: one player's positions, a sample to a line."""

import re

import numpy as np

from playfield import Batch, Recording
from playfield.tables import Rejects, whole_text
from playfield_plugins.formats.tracks import breaks, track_table
from playfield_plugins.numerics.engines import seen_as_in

_LONGEST_STEP, _LONGEST_GAP = 250, 5  # where the data's authors split a track
_MAP = r"(?:DM|CTF|BR|DOM|ONS|AS|VCTF)-[^/]+?"
_WIDTHS = (7, 13)


def identity(recording: Recording) -> tuple[str | None, str]:
    """The map and the label, which only the path gives: `<map>_<session>_<label>` or `<map>/<session>/<label>`."""
    stem = re.sub(r"(?i)\.dat$", "", recording.name)
    # A map's name may hold underscores too, so the session's number is the surer end of it.
    for pattern in (rf"({_MAP})_\d+(?:_(.+))?", rf"({_MAP})(?:_(.+))?"):
        if named := re.fullmatch(pattern, stem, re.IGNORECASE):
            return named[1].lower(), named[2] or stem
    folders = [*recording.path.parent.parts, *(recording.member or "").split("/")[:-1]][-2:]
    return next((name.lower() for name in folders if re.fullmatch(_MAP, name, re.IGNORECASE)), None), stem


def read_trace(recording: Recording, map_name: str | None) -> Batch:
    text, warnings = whole_text(recording)
    rows = [line.split() for line in text.splitlines()]
    widths = np.array([len(row) for row in rows], int)
    if not np.any(widths >= 4):
        raise recording.error("holds no samples")
    usual = np.bincount(widths[widths >= 4]).argmax()
    if usual not in _WIDTHS:
        warnings.append(
            f"has {usual} columns where a trace has 7 or 13. The first four were taken as time, x, y and z."
        )
    try:
        samples = np.array([row[:4] if len(row) == usual else ["nan"] * 4 for row in rows], float)
    except ValueError:
        samples = np.array([_numbers(row) if len(row) == usual else [np.nan] * 4 for row in rows])
    usable, rejects = np.isfinite(samples).all(axis=1), Rejects()
    rejects.add(f"without {usual} numbers", np.flatnonzero(~usable & (widths > 0)) + 1)
    named_map, player = identity(recording)
    if not (map_name := map_name or named_map):
        map_name = recording.label.lower()  # never pooled with a trace that may be of another map
        warnings.append("its path names no map, so it is kept apart. To pool it with others, use --set map_name=NAME.")
    time, position = samples[usable, 0], samples[usable, 1:]
    starts = breaks(time, position, _LONGEST_STEP, _LONGEST_GAP)
    tracks = track_table(starts, time, position, recording=recording.label, map=map_name.lower(), player=player)
    return Batch({"tracks": seen_as_in("unreal", tracks)}, warnings + rejects.warnings(), ledger=rejects.ledger())


def _numbers(row: list[str]) -> list[float]:
    try:
        return [float(cell) for cell in row[:4]]
    except ValueError:
        return [np.nan] * 4
