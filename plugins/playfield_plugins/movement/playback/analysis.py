"""The samples and events that a report plays. Samples are picked, never interpolated, so each is a real one."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import Dataset, Result
from playfield.words import listed
from playfield_plugins.movement.play.events import LOGGED_TWICE
from playfield_plugins.movement.waypoints.motion import Motion
from playfield_plugins.numerics.arrays import Flags

_MOST_SAMPLES = 2_000_000  # more than a report has room for
_WHO = dict.fromkeys(("recording", "player", "team"), pa.string())
_WHEN_AND_WHERE = {"time": pa.float64()} | dict.fromkeys("xyz", pa.float64())
_MATCH_STATE = {"clock": pa.float64(), "round": pa.int32(), "paused": pa.bool_(), "warmup": pa.bool_()}
_WHAT = dict.fromkeys(("event", "item", "killer", "cause", "squad"), pa.string()) | {"value": pa.float64()}
_TRACKS = pa.schema(_WHO | _WHEN_AND_WHERE | _MATCH_STATE | {"moved": pa.bool_()})
_EVENTS = pa.schema(_WHO | _WHEN_AND_WHERE | _WHAT)


def analyse_playback(data: Dataset, first: Sequence[str], rate: float, happened: Iterable[pa.Table] = ()) -> Result:
    samples = Counter[str]()
    for rows in data.batches("tracks"):
        counts = pc.value_counts(rows["recording"].filter(_picked(Motion(rows), rate)[0]))
        samples.update({row["values"]: row["counts"] for row in counts.to_pylist()})
    names = sorted(samples, key=lambda name: (name not in first, _rank(name, first), name))
    sizes = [samples[name] for name in names]
    is_stored = np.cumsum(sizes) <= max(_MOST_SAMPLES, sizes[0])
    of_stored = pc.field("recording").isin(names[: is_stored.sum()])

    tracks = [_thinned(rows, rate).filter(of_stored) for rows in data.batches("tracks")]
    events = [_shaped(rows, _EVENTS).filter(of_stored & pc.field("time").is_valid()) for rows in happened]
    unknown = [repr(part) for part in first if all(_rank(name, [part]) for name in names)]
    warning = f"Playback has no recording {listed(unknown)} on this map. It has {listed([*map(repr, names)])}."
    return Result(
        tables={"playback_recordings": pa.table({"recording": names, "samples": sizes, "stored": is_stored})},
        bulk={
            "playback_tracks": pa.concat_tables(tracks).sort_by("recording"),
            "playback_events": pa.concat_tables([_EVENTS.empty_table(), *events]).sort_by(
                [("recording", "ascending"), ("time", "ascending")]
            ),
        },
        warnings=[warning] if unknown else [],
    )


def events_to_play(regions: Result) -> Iterator[pa.Table]:
    stored = regions.bulk
    yield stored["judged_events"].filter((pc.field("reason") != LOGGED_TWICE) & (pc.field("event") != "score"))
    if "scores" in stored:
        yield stored["scores"].append_column("event", pa.repeat("score", len(stored["scores"])))


def _rank(name: str, first: Sequence[str]) -> int:
    """Which of `first` is part of this name; after them all if none is."""
    return next((rank for rank, part in enumerate(first) if part.casefold() in name.casefold()), len(first))


def _picked(motion: Motion, rate: float) -> tuple[Flags, Flags]:
    """The samples to keep, and those that were walked to. Both ends of every unbroken walk are kept."""
    moved = motion.continues & ~motion.flag("teleport")
    starts_a_tick = np.diff(np.floor(motion.time * rate), prepend=np.nan) != 0
    ends_a_walk = ~np.append(moved[1:], False)
    return (starts_a_tick | ~moved | ends_a_walk), moved


def _thinned(rows: pa.Table, rate: float) -> pa.Table:
    kept, moved = _picked(Motion(rows), rate)
    known = rows.select([name for name in _TRACKS.names[:-1] if name in rows.column_names])
    return _shaped(known.append_column("moved", pa.array(moved)).filter(kept), _TRACKS)


def _shaped(rows: pa.Table, schema: pa.Schema) -> pa.Table:
    """These columns alone, empty where the recording lacks them."""
    columns = [rows[name] if name in rows.column_names else pa.nulls(len(rows)) for name in schema.names]
    return pa.table(columns, names=schema.names).cast(schema)
