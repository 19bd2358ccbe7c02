"""Counting sightings by guild, slice of time and bin. Memory follows the guilds, not the rows."""

from collections import defaultdict
from typing import Any, Self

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
_PAGE_ROWS = 1 << 16
_MOST_FACTIONS = 16


class GuildCounts:
    """A guild is its region, realm and name. A cell is one guild in one slice, with a count for each bin."""

    def __init__(self, state: Result, params: HistogramParams) -> None:
        self._edges = np.array(state.values["edges"])
        self._bin_of = np.searchsorted(self._edges, np.arange(self._edges[-1]), "right") - 1
        self.timeline = Timeline(**state.values["timeline"])
        self._identity = ["region", "realm", "guild", *["faction"] * params.split_factions]
        self.columns = ["time", "level", "region", "realm", "guild", "faction", "observed_as"]
        self.columns += ["character"] * (params.min_size > 1)
        self.guilds, self.cells = Numbering(), Numbering()
        self.names: list[pa.Table] = []
        self.span = np.zeros((0, 2), np.int64)  # the first sighting, and the last negated
        self.people = np.zeros((0, params.min_size * (params.min_size > 1)), np.int32)  # just enough to prove its size
        self.factions: defaultdict[str, NDArray[np.int64]] = defaultdict(_no_counts)
        self.kinds: set[str] = set()
        self._pages: list[NDArray[np.uint32]] = []  # in pages, so that growing never copies

    def add(self, rows: pa.Table) -> Self:
        if "observed_as" in rows.column_names:
            self.kinds.update(pc.unique(rows["observed_as"]).drop_null().to_pylist())
        rows = rows.filter(pc.and_(pc.is_valid(rows["guild"]), pc.less(rows["level"], self._edges[-1])))
        guild = self._register(text_keys(*rows.select(self._identity).columns), rows)
        time = rows["time"].cast(pa.int64()).fill_null(NO_TIME).to_numpy()
        timed = time != NO_TIME
        piece = np.where(timed, np.searchsorted(self.timeline.cuts, time, "right"), self.timeline.slices - 1)
        _widen_spans(guild, np.array(time), np.where(timed, -time, NO_TIME), self.span)
        self._count(guild * self.timeline.slices + piece, self._bin_of[rows["level"].to_numpy()], np.ones(1, np.uint32))
        if self.people.shape[1]:
            people = text_keys(rows["character"])
            if rows["character"].null_count:  # each nameless sighting must stand for another character
                people = np.where(
                    pc.is_null(rows["character"]), text_keys(rows["time"]) + self._serial(len(rows)), people
                )
            _meet(guild, (people ^ people >> 32).astype(np.int32), self.people)
        for name in pc.unique(rows["faction"]).drop_null().to_pylist()[:_MOST_FACTIONS]:
            own = np.asarray(pc.equal(rows["faction"], name).fill_null(False))
            self._add_faction(name, guild[own], 1)
        return self

    def absorb(self, other: "GuildCounts") -> Self:
        if not other.guilds.count:
            return self
        guild, slices = self._register(other.guilds.keys, pa.concat_tables(other.names)), self.timeline.slices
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

    def _register(self, keys: Keys, rows: pa.Table) -> Keys:
        known = self.guilds.count
        guild = self.guilds.add(keys)
        new = np.flatnonzero(guild >= known)
        self.names.append(
            rows.select(["region", "realm", "guild"]).take(new[np.unique(guild[new], return_index=True)[1]])
        )
        self.span, self.people = grown(self.span, self.guilds.count, NO_TIME), grown(self.people, self.guilds.count)
        return guild

    def _count(self, cells: Keys, bins: Keys, amounts: NDArray[np.uint32]) -> None:
        page, row = np.divmod(self.cells.add(cells), _PAGE_ROWS)
        while len(self._pages) * _PAGE_ROWS < self.cells.count:
            self._pages.append(np.zeros((_PAGE_ROWS, len(self._edges) - 1), np.uint32))
        order = np.argsort(page.astype(np.uint16), kind="stable")
        bounds = np.append(0, np.cumsum(np.bincount(page, minlength=len(self._pages))))
        for number, counts in enumerate(self._pages):
            _increase(counts, order[bounds[number] : bounds[number + 1]], row, bins, amounts)

    def _add_faction(self, name: str, guild: Keys, sightings: Any) -> None:
        self.factions[name] = grown(self.factions[name], self.guilds.count)
        np.add.at(self.factions[name], guild, sightings)

    def _serial(self, count: int) -> Keys:
        return np.random.default_rng([count, self.cells.count]).integers(2**62, size=count)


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
