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
from playfield.tables import OFFER_OF_INIT, Chunk, normal
from playfield_plugins.formats.positions import counter_strike
from playfield_plugins.formats.positions.cells import Rules, usable_rows
from playfield_plugins.formats.positions.clocks import Clock
from playfield_plugins.formats.positions.kinds import where_kind
from playfield_plugins.formats.positions.opening import has_position, has_time, is_converted, open_table, sign_of_life
from playfield_plugins.formats.positions.params import PositionParams
from playfield_plugins.formats.positions.paths import Paths
from playfield_plugins.formats.positions.placeholders import at_the_origin
from playfield_plugins.formats.positions.pool import SAMPLE_ROWS, Pool
from playfield_plugins.formats.positions.rows import KEPT
from playfield_plugins.formats.positions.spellings import Spellings
from playfield_plugins.formats.positions.vocabulary import OWN_COLUMNS, VAGUE
from playfield_plugins.numerics.arrays import Flags, Floats

MOST_HEADINGS_LISTED = 30  # in a message


class Log:
    """`ours` is always one of our names for a column, such as `player`; a `place` counts the file's columns from 0."""

    def __init__(self, recording: Recording, params: PositionParams) -> None:
        self.recording = recording
        self.params = params
        self.table = open_table(recording, params)
        self._no_rejects = deepcopy(self.table.rejects)
        self.is_ours = is_converted(self.table)
        """Whether Playfield wrote the table."""
        self.spellings = Spellings(params)
        self.notes: list[str] = []
        self.why_ignored: dict[int, str] = {}
        self.every_row_is: str | None = None
        """The kind of event, in a table of one kind."""
        self.sampled: set[str] = set()
        """Kinds of event that come so steadily as to be samples of tracks."""
        self.events_are_samples = False
        self.holds_only_events = params.table == "events" or not has_time(self.table)
        """Then even a row that is called `Move` is one."""
        self.kills_are_deaths = False
        self.ledger: Counter[tuple[str, str]] = Counter()
        """What became of the usable rows that are no samples, and of repeated deaths."""
        self.clock: Clock | None = None

    def has(self, ours: str) -> bool:
        return ours in self.table.columns

    def is_guessed(self, ours: str) -> bool:
        return ours not in self.table.params.columns and not self.is_ours

    def is_declared(self, ours: str) -> bool:
        """Whether a game file says which column it is. Data that contradicts that is still read, with a warning."""
        return self.params.declared and self.has(ours) and ours in self.table.params.columns

    def has_guessed(self, ours: str) -> bool:
        return self.has(ours) and self.is_guessed(ours)

    def is_vague(self, ours: str) -> bool:
        """Whether the column has a heading that is as often something else."""
        return normal(self.table.heading(ours)) in VAGUE

    def heading_at(self, place: int) -> str:
        return self.table.header[place].strip()

    def unused_places(self) -> list[int]:
        """Those that are neither read as one of ours, nor known to be unfit."""
        taken = {place for name, place in self.table.columns.items() if not name.startswith(KEPT)}
        taken.update(self.why_ignored)
        return [place for place in range(len(self.table.header)) if place not in taken]

    @property
    def has_tracks(self) -> bool:
        return len(self.moves) > 0

    @property
    def clock_notes(self) -> list[str]:
        return self.clock.notes if self.clock else []

    @property
    def one_player(self) -> str:
        """The subject of a sentence about a single track."""
        return f"one {self.table.heading('player')!r}" if self.has("player") else "its one player"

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
        self.keep_columns()
        self.start_again()

    def keep_columns(self) -> None:
        """One with a name of ours is there already if it is read as that. Otherwise it gets an underscore."""
        for name in self.params.keep:
            place = self.table.find(name)
            if place is None:
                continue
            if name not in OWN_COLUMNS:
                self.table.columns[KEPT + name] = place
            elif not self.has(name):
                self.table.columns[f"{KEPT}{name}_"] = place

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
        holds_our_events = self.is_ours and self.has("event")  # which may never have had a time
        rules = Rules(
            is_movement=self.spellings.is_movement,
            sign_of_life=sign_of_life(self.table),
            only_events=bool(self.every_row_is or self.holds_only_events),
            needs_time=has_time(self.table) and not holds_our_events,
        )
        rows = usable_rows(self.table, chunk, self._times(chunk), rules)
        return self.recording.with_files(rows) if isinstance(self.recording, Pool) else rows

    def _times(self, chunk: Chunk) -> Floats:
        if not has_time(self.table):
            return np.full(len(chunk.lines), np.nan)
        if self.clock is None:
            unit_given = bool(self.params.time_unit or self.has("tick"))
            self.clock = Clock(self.table, chunk, unit_given)
        return self.clock.read(chunk)

    @cached_property
    def sample(self) -> pa.Table:
        """The first usable rows."""
        first, _ = self._started
        if not first:
            return pa.table({"time": pa.array([], pa.float64())})
        return first[0].slice(0, SAMPLE_ROWS)

    @cached_property
    def moves(self) -> pa.Table:
        """Those of the sample that belong to tracks, without any at the origin, which may be placeholders."""
        moves = self.sample.filter(self.is_sample(self.sample))
        if not len(moves):
            return moves
        is_zero = at_the_origin(moves)
        return moves.filter(~is_zero) if is_zero.any() and not is_zero.all() else moves

    @cached_property
    def paths(self) -> Paths:
        return Paths.of_tracks(self.moves)

    @cached_property
    def is_counter_strike(self) -> bool:
        first, _ = self._started
        if self.is_ours:
            return False
        return counter_strike.has_its_header(self.table.header) or any(map(counter_strike.has_its_sides, first))

    def kind_of(self, spelling: str) -> str:
        return self.spellings.kind_of(spelling, self.kills_are_deaths)

    def is_death(self, rows: pa.Table) -> Flags:
        if "event" not in rows.column_names:
            return np.full(len(rows), self.every_row_is == "death")
        return where_kind(rows["event"], lambda spelling: self.kind_of(spelling) == "death")

    def is_event(self, rows: pa.Table) -> Flags:
        if "event" not in rows.column_names:
            return np.full(len(rows), bool(self.every_row_is))
        if self.holds_only_events:
            return np.ones(len(rows), bool)
        return ~where_kind(rows["event"], lambda kind: self.spellings.is_movement(kind) or kind in self.sampled)

    def is_sample(self, rows: pa.Table) -> Flags:
        if self.every_row_is or self.holds_only_events or not has_position(self.table) or not len(rows):
            return np.zeros(len(rows), bool)
        placed = ~np.asarray(pc.is_nan(rows["x"]))
        return placed if self.events_are_samples else placed & ~self.is_event(rows)

    def other_columns(self, rows: pa.Table, places: Iterable[int]) -> dict[int, pa.Array]:
        """The text of any columns, for some rows of the sample."""
        lines = rows["line"].to_numpy()
        pieces = []
        for chunk in self.table.peek({str(place): place for place in places}):
            texts = {name: self.table.text(cells) for name, cells in chunk.cells.items()}
            pieces.append(pa.table(texts | {"line": chunk.lines}))
            if len(chunk.lines) and chunk.lines[-1] >= lines[-1]:
                break
        found = pa.concat_tables(pieces)
        if len(found) != len(rows):
            wanted = np.searchsorted(found["line"].to_numpy(), lines)
            found = found.take(wanted.clip(max=len(found) - 1))
        return {int(name): found[name].combine_chunks() for name in found.column_names[:-1]}

    def choice(self, cause: str, readings: Sequence[str]) -> InputError:
        """A refusal, with the options of each reading on a line."""
        return self.recording.error("\n  ".join([f"{cause}. Choose one reading:", *readings]) + f"\n{OFFER_OF_INIT}")

    def options_for(self, columns: Mapping[str, int]) -> str:
        pairs = (f"{ours}={self.heading_at(place)}" for ours, place in columns.items())
        return " ".join(f"--column {shlex.quote(pair)}" for pair in pairs)
