"""Reading a demo file: choosing its protocol, and saying what is wrong or doubtful in it."""

import re
from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow as pa

from playfield import Batch, Recording
from playfield_plugins.formats.quake3 import wire
from playfield_plugins.formats.quake3.decoder import Demo, TooLargeError, decode
from playfield_plugins.formats.quake3.event_rows import events_of
from playfield_plugins.formats.quake3.events import deaths
from playfield_plugins.formats.quake3.levels import Level, levels, server_info
from playfield_plugins.formats.quake3.matches import match_state
from playfield_plugins.formats.quake3.protocols import (
    EXTENSIONS,
    PROTOCOLS,
    Protocol,
    candidates_by_content,
    protocol_by_name,
)
from playfield_plugins.formats.quake3.samples import Samples, positions, samples_of
from playfield_plugins.formats.quake3.scores import Scores, scores_of
from playfield_plugins.formats.quake3.tracks import tracks_of

_TABLES = ("tracks", "events")
_SOUND_OFFSET = 150  # units between victims and their obituaries; a sound file has a few


class ReadLevel(Mapping[str, pa.Table]):
    """A level's tables. Each is made when it is first asked for, since the events take as long as the tracks."""

    def __init__(self, level: Level, recording: str) -> None:
        self.level, self.state = level, match_state(level)
        self._samples, self._recording = samples_of(level), recording
        self._made: dict[str, pa.Table] = {}  # Python 3.11's cached_property would let only one thread work at a time

    def scores(self) -> list[Scores]:
        """Of each match."""
        return [scores_of(self.level, match) for match in self.state.matches]

    @property
    def batch(self) -> Batch:
        return Batch(self, _shift_warnings(self.level, self._samples) + _mod_warnings(self))

    def __getitem__(self, name: str) -> pa.Table:
        if name == "tracks" and name not in self._made:
            self._made[name] = tracks_of(self.level, self.state, self._samples, self._recording)
        if name == "events" and name not in self._made:
            self._made[name] = events_of(self.level, self.state, self._samples, self.scores(), self._recording)
        return self._made[name]

    def __contains__(self, name: object) -> bool:
        return name in _TABLES

    def __iter__(self) -> Iterator[str]:
        return iter(_TABLES)

    def __len__(self) -> int:
        return len(_TABLES)


def open_demo(recording: Recording) -> tuple[Demo, list[str]]:
    """Decode by the file's extension; if that fails or the server disagrees, try every protocol that could fit."""
    data, named = recording.read_bytes(), protocol_by_name(recording.name)
    if recording.name.lower().endswith(".dm2") and not candidates_by_content(data):
        raise recording.error(f"a Quake II demo, which cannot be read. These can: {' '.join(EXTENSIONS)}")
    if named is None and re.search(r"\.dm_\d+$", recording.name.lower()):
        raise recording.error(f"a demo of another game or version. These can be read: {' '.join(EXTENSIONS)}")
    attempts = [_decoded(recording, data, named)] if named else []
    if not attempts or _is_doubtful(attempts[0]):
        others = [p for p in candidates_by_content(data) if not named or p.field_table != named.field_table]
        attempts += [_decoded(recording, data, protocol) for protocol in others]
    readable = [demo for demo in attempts if _starts_with_gamestate(demo)]
    if not readable:
        raise recording.error(_why_unreadable(data, attempts))
    # A wrong field table need not raise an error, so among equals the server's own word decides.
    demo = max(
        readable, key=lambda d: (d.ending != "damaged", _stated_table(d) == d.protocol.field_table, d.bytes_read)
    )
    stated = _stated_protocol(demo)
    if named is None and stated and _stated_table(demo) is None:
        raise recording.error(f"a demo of another game or version (protocol {stated})")
    warnings = []
    if named and demo.protocol is not named:
        warnings.append(f"is named as protocol {named.number} but was read as {demo.protocol.number}.")
    elif _stated_table(demo) not in (None, demo.protocol.field_table):
        warnings.append(f"was read as protocol {demo.protocol.number}, but its server says {stated}.")
    return demo, warnings + _ending_warnings(demo, len(data))


def read_levels(demo: Demo, recording: str) -> Iterator[ReadLevel]:
    return (ReadLevel(level, recording) for level in levels(demo))


def _decoded(recording: Recording, data: bytes, protocol: Protocol) -> Demo:
    try:
        return decode(data, protocol)
    except TooLargeError as error:
        raise recording.error(str(error)) from None


def _is_doubtful(demo: Demo) -> bool:
    contradicted = _stated_table(demo) not in (None, demo.protocol.field_table)
    return demo.ending == "damaged" or not len(demo.players) or contradicted


def _starts_with_gamestate(demo: Demo) -> bool:
    return any(text.kind == wire.GAMESTATE for text in demo.texts) and bool(server_info(demo.texts, demo.protocol))


def _stated_protocol(demo: Demo) -> str:
    return server_info(demo.texts, demo.protocol).get("protocol", "")


def _stated_table(demo: Demo) -> int | None:
    tables = {str(number): protocol.field_table for number, protocol in PROTOCOLS.items()} | {"45": 43}
    return tables.get(_stated_protocol(demo))


def _why_unreadable(data: bytes, attempts: list[Demo]) -> str:
    if not data:
        return "the file is empty"
    if not candidates_by_content(data):
        return "not a Quake III demo (it does not start with a gamestate)"
    if attempts[0].ending == "truncated":
        return f"the demo is cut off after {len(data):,} bytes, inside its opening gamestate"
    return f"the demo's opening gamestate is damaged ({attempts[0].damage})"


def _ending_warnings(demo: Demo, size: int) -> list[str]:
    if demo.ending == "end_marker" and not demo.skipped_snapshots:
        return []
    seconds = sum(np.diff(level.time).clip(0).sum() for level in levels(demo)) / 1000
    where = f"at byte {demo.bytes_read:,} of {size:,}, {seconds:.1f} s in"
    kept = f"The {len(demo.players):,} snapshots before that were read."
    warnings = {
        "end_marker": [],
        "no_end_marker": [f"stops without an end marker {where}, so it may be cut off. {kept}"],
        "truncated": [f"is cut off inside a block {where}. {kept}"],
        "damaged": [f"is damaged {where} ({demo.damage}). {kept}"],
    }[demo.ending]
    if demo.skipped_snapshots:
        warnings.append(f"{demo.skipped_snapshots:,} snapshots were skipped: they build on ones that are missing.")
    return warnings


def _mod_warnings(read: ReadLevel) -> list[str]:
    level = read.level
    if level.game.family != "other" or read["events"]["item"].null_count == len(read["events"]):
        return []
    return [
        f"is of the unknown mod {level.mod!r}. Items and causes of death got Quake III's names, which may be wrong."
    ]


def _shift_warnings(level: Level, samples: Samples) -> list[str]:
    """Obituaries give true places, so they show up a mod that displaces the other players."""
    died = deaths(level)
    died = died[positions(died).any(axis=1) & (died["other"] != level.players["client"][died["snapshot"]])]
    # A victim may be gone from the fatal snapshot, and a falling one is far from the one before.
    seen = [samples.position_of(died["other"], died["snapshot"] - before) for before in (0, 1)]
    offsets = np.fmin.reduce(np.linalg.norm(seen - positions(died), axis=2))
    offsets = offsets[np.isfinite(offsets)]
    if len(offsets) < 2 or not np.median(offsets) > _SOUND_OFFSET:
        return []
    return [
        f"on {level.map}, players other than the followed one seem to be shifted: they die about "
        f"{np.median(offsets):.0f} units from where they were seen. Trust only the followed player."
    ]
