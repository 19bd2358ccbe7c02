"""Counting sightings by guild, slice of time and bin. Memory follows the guilds, not the rows."""

from collections import defaultdict
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

from playfield import Result
from playfield_plugins.common.compiled import kernel
from playfield_plugins.common.numbering import Keys, Numbering, grown, text_keys
from playfield_plugins.histograms.params import HistogramParams
from playfield_plugins.histograms.timeline import Timeline

NO_TIME = np.iinfo(np.int64).max
_PAGE_BITS = 16
_PAGE_ROWS = 1 << _PAGE_BITS
_MOST_FACTIONS = 16
_NAMES = pa.schema(dict.fromkeys(["region", "realm", "guild"], pa.string()))


class Sightings(NamedTuple):
    """The rows of a batch that count, which are those at `used`, as numbers."""

    rows: pa.Table
    used: Keys
    guild: Keys  # a hash
    time: Keys
    negated_time: Keys
    slice: Keys
    bin: Keys
    person: NDArray[np.int32]  # a hash; empty if sizes do not matter
    factions: dict[str, NDArray[np.bool_]]


class GuildCounts:
    """A guild is its region, realm and name. A cell is one guild in one slice, with a count for each bin."""

    def __init__(self, state: Result, params: HistogramParams) -> None:
        self._edges = np.array(state.values["edges"])
        self._bin_of = np.searchsorted(self._edges, np.arange(self._edges[-1]), "right") - 1
        self.timeline = Timeline(**state.values["timeline"])
        self._identity = [*_NAMES.names, "faction"] if params.split_factions else _NAMES.names
        self.columns = ["time", "level", "region", "realm", "guild", "faction", "observed_as"]
        if sizes_matter := params.min_size > 1:
            self.columns.append("character")
        self.guilds, self.cells = Numbering(), Numbering()
        self.names: list[pa.Table] = []
        self.span = np.zeros((0, 2), np.int64)  # the first sighting, and the last negated
        self.people = np.zeros((0, params.min_size if sizes_matter else 0), np.int32)  # just enough to prove its size
        self.factions: defaultdict[str, NDArray[np.int64]] = defaultdict(_no_counts)
        self.kinds: set[str] = set()
        self._pages: list[NDArray[np.uint32]] = []  # in pages, so that growing never copies

    def sightings(self, rows: pa.Table) -> Sightings:
        """All that needs no counts, so that another thread can do it."""
        level = rows["level"].to_numpy()
        used = np.flatnonzero(np.asarray(pc.is_valid(rows["guild"])) & (level < self._edges[-1]))
        time = rows["time"].cast(pa.int64()).fill_null(NO_TIME).to_numpy()[used]
        timed, factions = time != NO_TIME, _coded(rows["faction"])
        codes = factions.indices.fill_null(-1).to_numpy()[used]
        return Sightings(
            rows,
            used,
            guild=text_keys(*rows.select(self._identity).columns)[used],
            time=time,
            negated_time=np.where(timed, -time, NO_TIME),
            slice=np.where(timed, np.searchsorted(self.timeline.cuts, time, "right"), self.timeline.slices - 1),
            bin=self._bin_of[level[used]],
            person=_people(rows)[used] if self.people.shape[1] else np.zeros(0, np.int32),
            factions={
                name: codes == code for code, name in enumerate(factions.dictionary[:_MOST_FACTIONS].to_pylist())
            },
        )

    def add(self, seen: Sightings) -> Self:
        if "observed_as" in seen.rows.column_names:
            self.kinds.update(_coded(seen.rows["observed_as"]).dictionary.to_pylist())
        guild = self._register(seen.guild, seen.rows, seen.used)
        _widen_spans(guild, seen.time, seen.negated_time, self.span)
        self._count(guild * self.timeline.slices + seen.slice, seen.bin, np.ones(1, np.uint32))
        _meet(guild[: len(seen.person)], seen.person, self.people)
        for name, own in seen.factions.items():
            self._add_faction(name, guild.compress(own), 1)
        return self

    def absorb(self, other: "GuildCounts") -> Self:
        if not other.guilds.count:
            return self
        guild = self._register(other.guilds.keys, pa.concat_tables(other.names), np.arange(other.guilds.count))
        slices = self.timeline.slices
        firsts, negated_lasts = np.ascontiguousarray(other.span[: len(guild)].T)
        _widen_spans(guild, firsts, negated_lasts, self.span)
        counts = other.counts().tocoo()
        cell = other.cells.keys[counts.row]
        self._count(guild[cell // slices] * slices + cell % slices, counts.col.astype(np.int64), counts.data)
        holder, place = np.nonzero(other.people[: len(guild)])
        _meet(guild[holder], other.people[holder, place], self.people)
        for name, sightings in other.factions.items():
            self._add_faction(name, guild[: len(sightings)], sightings[: len(guild)])
        self.kinds |= other.kinds
        return self

    def counts(self) -> Any:
        """The cells by the bins, as a sparse matrix."""
        pages = [sparse.csr_array(page) for page in self._pages] or [sparse.csr_array((0, len(self._edges) - 1))]
        stacked = sparse.vstack(pages, format="csr")
        stacked.resize(self.cells.count, stacked.shape[1])
        return stacked

    def _register(self, keys: Keys, rows: pa.Table, row_of_key: Keys) -> Keys:
        known = self.guilds.count
        guild = self.guilds.add(keys)
        new = np.flatnonzero(guild >= known)
        firsts = row_of_key[new[np.unique(guild[new], return_index=True)[1]]]
        self.names.append(rows.select(_NAMES.names).take(firsts).cast(_NAMES))
        self.span, self.people = grown(self.span, self.guilds.count, NO_TIME), grown(self.people, self.guilds.count)
        return guild

    def _count(self, cells: Keys, bins: Keys, amounts: NDArray[np.uint32]) -> None:
        numbers = self.cells.add(cells)
        page, row = numbers >> _PAGE_BITS, numbers & (_PAGE_ROWS - 1)
        while len(self._pages) * _PAGE_ROWS < self.cells.count:
            self._pages.append(np.zeros((_PAGE_ROWS, len(self._edges) - 1), np.uint32))
        order = np.argsort(page.astype(np.uint16), kind="stable")
        bounds = np.append(0, np.cumsum(np.bincount(page, minlength=len(self._pages))))
        for number, counts in enumerate(self._pages):
            _increase(counts, order[bounds[number] : bounds[number + 1]], row, bins, amounts)

    def _add_faction(self, name: str, guild: Keys, sightings: Any) -> None:
        self.factions[name] = grown(self.factions[name], self.guilds.count)
        np.add.at(self.factions[name], guild, sightings)


def _people(rows: pa.Table) -> NDArray[np.int32]:
    people = text_keys(rows["character"])
    if rows["character"].null_count:  # each nameless sighting must stand for another character
        strangers = np.random.default_rng([len(rows), rows["level"].to_numpy().sum()]).integers(2**62, size=len(rows))
        people = np.where(pc.is_null(rows["character"]), strangers, people)
    return np.asarray(people ^ people >> 32).astype(np.int32)


def _coded(column: Any) -> pa.DictionaryArray:
    return pc.dictionary_encode(column.chunk(0) if column.num_chunks == 1 else column.combine_chunks())


def _no_counts() -> NDArray[np.int64]:
    return np.zeros(0, np.int64)


@kernel
def _increase(counts: NDArray[np.uint32], chosen: Keys, rows: Keys, bins: Keys, amounts: NDArray[np.uint32]) -> None:
    for index in chosen:
        counts[rows[index], bins[index]] += amounts[min(index, len(amounts) - 1)]


@kernel
def _widen_spans(guilds: Keys, firsts: Keys, negated_lasts: Keys, span: Keys) -> None:
    for row, guild in enumerate(guilds):
        span[guild, 0] = min(span[guild, 0], firsts[row])
        span[guild, 1] = min(span[guild, 1], negated_lasts[row])


@kernel
def _meet(guilds: Keys, people: NDArray[np.int32], known: NDArray[np.int32]) -> None:
    """Note each guild's first few distinct members. 0 marks a free place."""
    for row, guild in enumerate(guilds):
        for place in range(known.shape[1]):
            if known[guild, place] == 0 or known[guild, place] == people[row] | 1:
                known[guild, place] = people[row] | 1
                break
