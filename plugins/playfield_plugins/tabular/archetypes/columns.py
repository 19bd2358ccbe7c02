"""Telling which of a table's columns are measures, which names the rows, and which holds the groups."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import Recording
from playfield.tables import Table, Vocabulary, normal
from playfield.words import listed
from playfield_plugins.numerics.filtering import durations
from playfield_plugins.tabular.archetypes.cells import (
    NUMBER,
    decimal_mark,
    is_word,
    lowered,
    without_missing,
    without_units,
)
from playfield_plugins.tabular.archetypes.layout import GROUP, GUILD, ID, MEASURE, OUTCOME, TEAM, Layout, names_players
from playfield_plugins.tabular.archetypes.params import AnyTableParams

BOT = "bot"
MOST_COLUMNS = 2000
_ROWS_LOOKED_AT = 1 << 16
_SAMPLE_CELLS = 300  # of each column, among those rows
_NEARLY_ALL = 0.9  # of an identifier's cells differ
_FEWEST_NAMES = 10  # in an identifier that repeats, unless most of its cells differ
_MOST_LISTED = 30  # headings, in an error
_LONGEST_LISTED = 40  # characters
_NUMERIC = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_duration)
_IDENTIFIER = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|guid)|id[\W_].*|unnamed: \d+|__index_level_\d+__|#|index|row|name|nick(name)?"
    r"|(player|user|account|character|steam|match|team|guild|game|session)([\W_]?(id\d*|name|no|number))?)"
    r"|.*[a-z](Id|ID)"
)
_NUMBERS_A_KIND = re.compile("archetype|cluster|region|waypoint")
_NAMES_PEOPLE = re.compile(r"(guild|clan|player|user|account|character|nick|name|email|steam)(name|id|tag)?")
_NAMES_TEAMS = re.compile("team|squad|club")
_NAMES_SOMEBODY = re.compile("id|uuid|guid|name|nickname|character(name|id)?")
_FLAG_WORDS = {"true", "false", "yes", "no"}
_MARKS_BOTS = {"bot": _FLAG_WORDS, "isbot": _FLAG_WORDS | {"0", "1"}}  # a `bot` of numbers may be a lane


class _AnyHeadings(Vocabulary):
    """The header is the row with the most words, since rows of data hold numbers."""

    def match(self, header: Sequence[str], mapped: Mapping[str, str]) -> dict[str, int]:
        words = {str(place): place for place, cell in enumerate(header) if is_word(cell.strip())}
        return words if len(header) > 1 else {}


class Columns:
    """A file's table, set to read its measures and labels. A column's place counts from 0."""

    def __init__(self, recording: Recording, params: AnyTableParams) -> None:
        if params.columns:
            raise recording.error("--column is for other studies. Choose columns with --columns A,B, --id or --compare")
        self._recording = recording
        headings = _AnyHeadings({}, lambda found: [] if found else ["numbers"])
        self.table = Table(recording, headings, params)
        self._header = [heading.strip() for heading in self.table.header]
        self._check_header()
        self.with_gaps: set[int] = set()
        self._samples: dict[int, pa.Array] = {}
        self._take_samples()

        named = [self._place(name) for given in params.measures for name in self._split(given)]
        id_place = None if params.id is None else self._place(params.id)
        compared = None if params.compare is None else self._place(params.compare)
        outcome = None if params.outcome is None else self._place(params.outcome)
        if outcome is not None and outcome in (id_place, *named):
            raise recording.error(f"{self._header[outcome]!r} is the outcome, so it cannot be in --columns or be --id")
        for place in named:
            if not self._holds_numbers(place):
                raise recording.error(f"the column {self._header[place]!r} does not hold numbers")
        others = [place for place in self._samples if place not in (id_place, compared, outcome, *named)]
        bot = next(filter(self._marks_bots, others), None)
        marked = [place for place in others if self.table.header[place] in self.table.not_measures]
        identifiers, texts, numbers = self._sorted_out([place for place in others if place not in (bot, *marked)])
        if id_place is None:
            id_place = self._likeliest_id(identifiers + texts)
        id_joins_rows = True
        if id_place is None:
            id_place = self._repeated_id(identifiers)
            id_joins_rows = id_place is None or bool(_NAMES_SOMEBODY.fullmatch(normal(self._header[id_place])))

        measures = named or numbers
        self.measures = {MEASURE + self._header[place]: place for place in measures}
        self.labels = {}
        if id_place is not None:
            self.labels[ID] = id_place
        if compared is not None:
            group = GUILD if compared == id_place else _group_column(params.compare or "")
            self.labels[group] = compared
        self.layout = Layout(
            id=None if id_place is None else self._header[id_place] or "id",
            id_joins_rows=id_joins_rows,
            compare=None if compared is None else self._header[compared],
            outcome=None if outcome is None else self._header[outcome],
            unit=self.table.unit,
            not_measures=[] if named else self._unused_headings(marked, id_place),
            identifiers=[] if named else self._unused_headings(identifiers, id_place),
            texts=[] if named else self._unused_headings(texts, id_place),
            chosen=bool(named),
        )

        decimal = params.decimal or decimal_mark([self._samples[place] for place in measures])
        self.table.columns = self.measures | self.labels
        self.table.numeric = list(self.measures)
        self.outcome_is_numeric = outcome is not None and self._holds_numbers(outcome)
        if outcome is not None:
            self.table.columns[OUTCOME] = outcome
        if self.outcome_is_numeric:
            self.table.numeric = [*self.measures, OUTCOME]
        if bot is not None and not params.bots:
            self.table.columns[BOT] = bot
        self.table.params = self.table.params.model_copy(update={"decimal": decimal})

    def in_words(self) -> str:
        headings = [repr(heading[:_LONGEST_LISTED]) for heading in self._header if heading]
        return f"Its columns are {listed(headings, _MOST_LISTED)}"

    def _check_header(self) -> None:
        if not any(self._header):
            raise self._recording.error("the file is empty")
        if len(self._header) > MOST_COLUMNS:
            raise self._recording.error(f"has {len(self._header):,} columns; the most is {MOST_COLUMNS:,}")
        numbers = [heading for heading in self._header if NUMBER.fullmatch(heading)]
        if len(numbers) > len(self._header) / 2 and not _count_evenly(numbers):
            raise self._recording.error("has no header. Add a first line that names the columns")

    def _take_samples(self) -> None:
        """For each column, some of its filled cells."""
        everything = {str(place): place for place in range(len(self._header))}
        first = next(self.table.peek(everything), None)
        if first is None or not len(first.lines):
            raise self._recording.error("has no rows below its header")
        for name, cells in first.cells.items():
            place = int(name)
            cells = cells[:_ROWS_LOOKED_AT]
            filled = without_missing(cells).drop_null()
            if len(filled) < len(cells):
                self.with_gaps.add(place)
            self._samples[place] = filled[:: len(filled) // _SAMPLE_CELLS + 1]

    def _sorted_out(self, places: list[int]) -> tuple[list[int], list[int], list[int]]:
        """The identifiers, the other columns of text, and those of numbers."""
        identifiers = []
        texts = []
        numbers = []
        for place in places:
            heading = self._header[place]
            if heading in self.table.index or _IDENTIFIER.fullmatch(heading or "#"):
                identifiers.append(place)
            elif not self._holds_numbers(place):
                texts.append(place)
            elif _NUMBERS_A_KIND.fullmatch(normal(heading)):
                identifiers.append(place)
            else:
                numbers.append(place)
        return identifiers, texts, numbers

    def _holds_numbers(self, place: int) -> bool:
        """In half of its filled cells. A column that is empty so far may still get some."""
        cells = self._samples[place]
        if cells.type != pa.string():
            return any(is_a(cells.type) for is_a in _NUMERIC)
        with suppress(pa.ArrowInvalid):  # plain numbers need none of the slow readings below
            if np.isfinite(cells.cast(pa.float64())).all():
                return True
        bare = without_units(without_missing(self.table.text(cells)).drop_null())
        readings = [self.table.numbers(bare, "."), self.table.numbers(bare, ","), durations(bare)]
        is_number = np.isfinite(readings).any(axis=0)
        return bool(is_number.sum() >= len(bare) / 2)

    def _likeliest_id(self, places: list[int]) -> int | None:
        """The first that names players, who may have many rows; else the first whose cells nearly all differ.

        One without a heading is taken only for want of another.
        """
        for place in places:
            if names_players(self._header[place]) and len(pc.unique(self._samples[place])) > 1:
                return place
        distinct = [place for place in places if _nearly_all_differ(self._samples[place])]
        return min(distinct, key=lambda place: not self._header[place], default=None)

    def _repeated_id(self, identifiers: list[int]) -> int | None:
        """The one with the most values, unless they are so few that they rather name groups."""
        counts = {place: len(pc.unique(self._samples[place])) for place in identifiers}
        enough = [place for place, count in counts.items() if count >= min(_FEWEST_NAMES, self._half(place))]
        return max(enough, key=counts.__getitem__, default=None)

    def _half(self, place: int) -> int:
        return len(self._samples[place]) // 2 + 1

    def _marks_bots(self, place: int) -> bool:
        words = _MARKS_BOTS.get(normal(self._header[place]))
        return (
            words is not None and set(lowered(self.table.text(self._samples[place])).drop_null().to_pylist()) <= words
        )

    def _unused_headings(self, places: list[int], id_place: int | None) -> list[str]:
        unused = [place for place in places if place != id_place and self._header[place]]
        if self._recording.alias:  # a heading may itself be a name
            return [f"column {place + 1}" for place in unused]
        return [self._header[place] for place in unused]

    def _split(self, given: str) -> list[str]:
        """A heading may itself hold a comma."""
        if given in self._header:
            return [given]
        return [name for name in given.split(",") if name.strip()]

    def _place(self, heading: str) -> int:
        place = self.table.find(heading)
        if place is None:
            raise self._recording.error(f"has no column {heading!r}. {self.in_words()}")
        return place


def _count_evenly(numbers: list[str]) -> bool:
    """As headings do that are levels or years."""
    if not all(map(str.isdecimal, numbers)):
        return False
    steps = np.diff(list(map(int, numbers)))
    return len(set(steps)) == 1


def _nearly_all_differ(cells: pa.Array) -> bool:
    return len(pc.unique(cells)) > _NEARLY_ALL * len(cells)


def _group_column(heading: str) -> str:
    if _NAMES_PEOPLE.fullmatch(normal(heading)):
        return GUILD
    return TEAM if _NAMES_TEAMS.search(normal(heading)) else GROUP
