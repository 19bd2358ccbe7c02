"""A table that is being understood: which column holds what, its first rows, and what the user should be told."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from functools import cached_property
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import InputError, Recording
from playfield.tables import Chunk
from playfield_plugins.formats.positions import PositionParams, counter_strike
from playfield_plugins.formats.positions.cells import usable_rows
from playfield_plugins.formats.positions.clocks import Clock
from playfield_plugins.formats.positions.kinds import is_movement, kind_of, where_kind
from playfield_plugins.formats.positions.lifeless import at_the_origin
from playfield_plugins.formats.positions.paths import TRACK_KEYS, Paths, groups
from playfield_plugins.formats.positions.pool import Pool
from playfield_plugins.formats.positions.vocabulary import has_position, is_converted, open_table
from playfield_plugins.numerics.arrays import Flags

SAMPLE_ROWS = 100_000


class Log:
    def __init__(self, recording: Recording, params: PositionParams) -> None:
        self.recording, self.params = recording, params
        self.table = open_table(recording, params)
        self._no_rejects = deepcopy(self.table.rejects)
        self.is_ours = is_converted(self.table)
        self.notes: list[str] = []
        self.why_ignored: dict[int, str] = {}
        self.every_row_is: str | None = None
        """The kind of event, in a table of one kind."""
        self.sampled: set[str] = set()
        """Kinds of event that come so steadily as to be samples of tracks."""
        self.events_are_samples = False
        self.holds_only_events = False
        """Then even a row that is called `Move` is one."""
        self.kills_are_deaths = False
        self.ledger: Counter[tuple[str, str]] = Counter()
        """What became of the usable rows that are no samples, and of repeated deaths."""
        self.clock: Clock | None = None

    def has(self, ours: str) -> bool:
        return ours in self.table.columns

    def is_guessed(self, ours: str) -> bool:
        return ours not in self.table.params.columns and not self.is_ours

    @property
    def time_heading(self) -> str:
        return self.table.heading("time" if self.has("time") else "tick")

    def assign(self, ours: str, place: int) -> None:
        self.table.columns[ours] = place
        self.why_ignored.pop(place, None)
        self.start_again()

    def ignore(self, ours: str, why: str, warn: bool = True) -> None:
        """`why` goes on from the column's name."""
        if warn:
            heading = self.table.heading(ours)
            self.notes.append(
                f"{heading!r} {why}, so it is not taken for the {ours}. "
                f"If it is, use --column {shlex.quote(f'{ours}={heading}')}."
            )
        self.why_ignored[self.table.columns.pop(ours)] = why
        self.start_again()

    def start_again(self) -> None:
        """After a change in how rows are read."""
        for name in ("_started", "sample", "moves", "paths"):
            vars(self).pop(name, None)
        self.table.rejects = deepcopy(self._no_rejects)

    def rows(self) -> Iterator[pa.Table]:
        """All usable rows, once."""
        first, rest = self._started
        del self._started
        return chain(first, rest)

    @cached_property
    def _started(self) -> tuple[list[pa.Table], Iterator[pa.Table]]:
        pieces = filter(len, map(self._usable, self.table.chunks()))
        first = next(pieces, None)
        return [] if first is None else [first], pieces

    def _usable(self, chunk: Chunk) -> pa.Table:
        if self.clock is None:
            unit_given = bool(self.params.time_unit or self.has("tick"))
            self.clock = Clock(self.table, chunk, unit_given)
        rows = usable_rows(self.table, chunk, self.clock, bool(self.every_row_is or self.holds_only_events))
        return self.recording.with_files(rows) if isinstance(self.recording, Pool) else rows

    @cached_property
    def sample(self) -> pa.Table:
        """The first usable rows."""
        first = self._started[0]
        return first[0].slice(0, SAMPLE_ROWS) if first else pa.table({"time": pa.array([], pa.float64())})

    @cached_property
    def moves(self) -> pa.Table:
        """Those of the sample that belong to tracks, without any at the origin, which may be placeholders."""
        moves = self.sample.filter(self.is_sample(self.sample))
        is_elsewhere = ~at_the_origin(moves) if len(moves) else np.zeros(0, bool)
        return moves.filter(is_elsewhere) if is_elsewhere.any() and not is_elsewhere.all() else moves

    @cached_property
    def paths(self) -> Paths:
        return Paths.in_order(self.moves, groups(self.moves, TRACK_KEYS))

    @cached_property
    def is_counter_strike(self) -> bool:
        has_its_sides = any(map(counter_strike.has_its_sides, self._started[0]))
        return not self.is_ours and (counter_strike.has_its_header(self.table.header) or has_its_sides)

    def kind_of(self, spelling: str) -> str:
        return kind_of(spelling, self.kills_are_deaths, self.params.death)

    def is_death(self, rows: pa.Table) -> Flags:
        if "event" not in rows.column_names:
            return np.full(len(rows), self.every_row_is == "death")
        return where_kind(rows["event"], lambda spelling: self.kind_of(spelling) == "death")

    def is_event(self, rows: pa.Table) -> Flags:
        if "event" not in rows.column_names:
            return np.full(len(rows), bool(self.every_row_is))
        if self.holds_only_events:
            return np.ones(len(rows), bool)
        return ~where_kind(rows["event"], lambda kind: is_movement(kind) or kind in self.sampled)

    def is_sample(self, rows: pa.Table) -> Flags:
        if self.every_row_is or not has_position(self.table) or not len(rows):
            return np.zeros(len(rows), bool)
        placed = ~np.asarray(pc.is_nan(rows["x"]))
        return placed if self.events_are_samples else placed & ~self.is_event(rows)

    def other_columns(self, rows: pa.Table, places: Iterable[int]) -> dict[int, pa.Array]:
        """The text of any columns, for some rows of the sample."""
        lines, pieces = rows["line"].to_numpy(), []
        for chunk in self.table.peek({str(place): place for place in places}):
            texts = {name: self.table.text(cells) for name, cells in chunk.cells.items()}
            pieces.append(pa.table(texts | {"line": chunk.lines}))
            if len(chunk.lines) and chunk.lines[-1] >= lines[-1]:
                break
        found = pa.concat_tables(pieces)
        if len(found) != len(rows):
            found = found.take(np.searchsorted(found["line"].to_numpy(), lines).clip(max=len(found) - 1))
        return {int(name): found[name].combine_chunks() for name in found.column_names[:-1]}

    def choice(self, cause: str, readings: Sequence[str]) -> InputError:
        """A refusal, with the options of each reading on a line."""
        return self.recording.error("\n  ".join([f"{cause}. Choose one reading:", *readings]))

    def options_for(self, columns: Mapping[str, int]) -> str:
        pairs = (f"{ours}={self.table.header[place].strip()}" for ours, place in columns.items())
        return " ".join(f"--column {shlex.quote(pair)}" for pair in pairs)
