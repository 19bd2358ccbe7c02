"""Counting sightings by guild, slice of time and bin. Memory follows the guilds, not the rows."""

from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

from playfield import Result
from playfield_plugins.common.compiled import AHEAD, kernel, prefetch
from playfield_plugins.common.numbering import Keys, Numbering, grown
from playfield_plugins.histograms.params import HistogramParams
from playfield_plugins.histograms.sightings import NO_TIME, Sightings
from playfield_plugins.histograms.timeline import Timeline

_PAGE_BITS = 16
_NAMES = pa.schema(dict.fromkeys(["region", "realm", "guild"], pa.string()))
_ONCE = np.ones(1, np.uint32)


class GuildCounts:
    """A guild is its region, realm and name. A cell is one guild in one slice, with a count for each bin."""

    def __init__(self, state: Result, params: HistogramParams) -> None:
        self._bins = len(state.values["edges"]) - 1
        self.timeline = Timeline(**state.values["timeline"])
        self.guilds, self.cells = Numbering(), Numbering()
        self.names: list[pa.Table] = []
        self.span = np.zeros((0, 2), np.int64)  # the first sighting, and the last negated
        least = params.min_size if params.min_size > 1 else 0
        self.people = np.zeros((0, least), np.int32)  # just enough to prove a guild's size
        self.factions: list[str] = []
        self.by_faction = np.zeros((0, 1), np.uint32)  # sightings without a faction, then under each of `factions`
        self.kinds: set[str] = set()
        self._pages: list[NDArray[np.uint32]] = []  # in pages, so that growing never copies

    def add(self, seen: Sightings) -> Self:
        guild = self._register(seen.guild, seen.rows, seen.used)
        _widen_spans(guild, seen.time, self.span)
        self._count(guild * self.timeline.slices + seen.slice, seen.bin, _ONCE)
        _meet(guild[: len(seen.person)], seen.person, self.people)
        columns = np.array([*self._faction_columns(seen.factions), 0]).take(seen.faction)
        _increase(self.by_faction.ravel(), guild * self.by_faction.shape[1] + columns, _ONCE)
        self.kinds.update(seen.kinds)
        return self

    def absorb(self, other: "GuildCounts") -> Self:
        if not other.guilds.count:
            return self
        guild = self._register(other.guilds.keys, pa.concat_tables(other.names), np.arange(other.guilds.count))
        self.span[guild] = np.minimum(self.span[guild], other.span[: len(guild)])
        counts, slices = other.counts().tocoo(), self.timeline.slices
        cell = other.cells.keys[counts.row]
        self._count(guild[cell // slices] * slices + cell % slices, counts.col, counts.data)
        holder, place = np.nonzero(other.people[: len(guild)])
        _meet(guild[holder], other.people[holder, place], self.people)
        columns = np.array([0, *self._faction_columns(other.factions)])
        self.by_faction[np.ix_(guild, columns)] += other.by_faction[: len(guild)]
        self.kinds |= other.kinds
        return self

    def counts(self) -> Any:
        """The cells by the bins, as a sparse matrix."""
        starts = range(0, self.cells.count, 1 << _PAGE_BITS)
        used = [page[: self.cells.count - start] for page, start in zip(self._pages, starts, strict=True)]
        return sparse.vstack([_sparse(page) for page in used or [np.zeros((0, self._bins), np.uint32)]], format="csr")

    def _register(self, keys: Keys, rows: pa.Table, row_of_key: Keys) -> Keys:
        known = self.guilds.count
        guild = self.guilds.add(keys)
        new = np.flatnonzero(guild >= known)
        firsts = new[np.diff(np.maximum.accumulate(guild[new]), prepend=known - 1) > 0]
        self.names.append(rows.select(_NAMES.names).take(row_of_key[firsts]).cast(_NAMES))
        self.span = grown(self.span, self.guilds.count, NO_TIME)
        self.people, self.by_faction = (grown(own, self.guilds.count) for own in (self.people, self.by_faction))
        return guild

    def _faction_columns(self, names: list[str]) -> list[int]:
        if new := [name for name in names if name not in self.factions]:
            self.factions += new
            self.by_faction = np.pad(self.by_faction, [(0, 0), (0, len(new))])
        return [self.factions.index(name) + 1 for name in names]

    def _count(self, cells: Keys, bins: NDArray[Any], amounts: NDArray[np.uint32]) -> None:
        numbers = self.cells.add(cells)
        while len(self._pages) << _PAGE_BITS < self.cells.count:
            self._pages.append(np.zeros((1 << _PAGE_BITS, self._bins), np.uint32))
        page = (numbers >> _PAGE_BITS).astype(np.uint16)
        order = np.argsort(page, kind="stable")
        places = ((numbers & ((1 << _PAGE_BITS) - 1)) * self._bins + bins).take(order)
        amounts = amounts if amounts is _ONCE else amounts.take(order)
        ends = np.searchsorted(page.take(order), np.arange(len(self._pages), dtype=np.uint16), "right")
        for counts, start, end in zip(self._pages, [0, *ends], ends, strict=False):
            _increase(counts.ravel(), places[start:end], amounts if amounts is _ONCE else amounts[start:end])


def _sparse(page: NDArray[np.uint32]) -> Any:
    """Several times quicker than SciPy's own conversion."""
    places = np.flatnonzero(page != 0).astype(np.int32)
    starts = np.searchsorted(places, np.arange(len(page) + 1, dtype=np.int32) * page.shape[1]).astype(np.int32)
    return sparse.csr_array((page.take(places), places % page.shape[1], starts), page.shape)


@kernel
def _increase(counts: NDArray[np.uint32], places: Keys, amounts: NDArray[np.uint32]) -> None:
    """A single amount holds for all places."""
    for row, place in enumerate(places):
        prefetch(counts, places[min(row + AHEAD, len(places) - 1)])
        counts[place] += amounts[min(row, len(amounts) - 1)]


@kernel
def _widen_spans(guilds: Keys, times: Keys, span: Keys) -> None:
    for row, guild in enumerate(guilds):
        prefetch(span, guilds[min(row + AHEAD, len(guilds) - 1)])
        if times[row] != NO_TIME:
            span[guild, 0] = min(span[guild, 0], times[row])
            span[guild, 1] = min(span[guild, 1], -times[row])


@kernel
def _meet(guilds: Keys, people: NDArray[np.int32], known: NDArray[np.int32]) -> None:
    """Note each guild's first few distinct members. 0 marks a free place."""
    for row, guild in enumerate(guilds):
        prefetch(known, guilds[min(row + AHEAD, len(guilds) - 1)])
        for place in range(known.shape[1]):
            if known[guild, place] == 0 or known[guild, place] == people[row] | 1:
                known[guild, place] = people[row] | 1
                break
