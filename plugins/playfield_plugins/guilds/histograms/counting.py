"""Counting sightings by guild, slice of time and bin. Memory follows the guilds, not the rows."""

from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

from playfield import Result
from playfield_plugins.guilds.histograms.params import HistogramParams
from playfield_plugins.guilds.histograms.sightings import NO_TIME, Numbers, Sightings
from playfield_plugins.guilds.histograms.timeline import Timeline
from playfield_plugins.numerics.compiled import AHEAD, kernel, prefetch
from playfield_plugins.numerics.numbering import Keys, Numbering, grown
from playfield_plugins.numerics.threads import map_ahead

_PAGE_BITS = 16
_PAGE_ROWS = 1 << _PAGE_BITS
_NAMES = pa.schema(dict.fromkeys(["region", "realm", "guild"], pa.string()))


class GuildCounts:
    """A guild is its region, realm and name. A cell is one guild in one slice, with a count for each bin."""

    def __init__(self, state: Result, params: HistogramParams) -> None:
        self._bins = len(state.values["edges"]) - 1
        self.timeline = Timeline(**state.values["timeline"])
        self.guilds, self.cells = Numbering(), Numbering()
        self.cell_guild, self.cell_slice = np.zeros(0, np.int32), np.zeros(0, np.int32)
        self.names: list[pa.Table] = []
        self.span = np.zeros((0, 2), np.int64)  # the first sighting, and the last negated
        least = params.min_size if params.min_size > 1 else 0
        self.people = np.zeros((0, least), np.int32)  # just enough to prove a guild's size
        self.factions: list[str] = []
        self.by_faction = np.zeros((0, 1), np.uint32)  # sightings without a faction, then under each of `factions`
        self.sample = [np.zeros((0, 4), np.int32)]  # guild, character, slice and bin of some characters' sightings
        self.kinds: set[str] = set()
        self.realms: set[str] = set()  # in every spelling
        self._pages: list[NDArray[np.uint32]] = []  # in pages, so that growing never copies

    def add(self, seen: Sightings) -> Self:
        cell, new = self.cells.add_noting_new(seen.cell)
        guilds_of_new = self._register(seen.guild[new], seen.rows, seen.used[new])
        self._open_cells(guilds_of_new, seen.slice[new])
        self._count(cell, seen.bin)
        guild, columns = np.empty(len(cell), np.int32), np.array([*self._faction_columns(seen.factions), 0])
        _look_up(cell, self.cell_guild, guild)
        _note(guild, seen.time, seen.faction, columns, self.span, self.by_faction)
        _meet(guild[: len(seen.person)], seen.person, self.people)
        self.sample.append(np.column_stack([own[seen.sampled] for own in (guild, seen.person, seen.slice, seen.bin)]))
        self.kinds.update(seen.kinds)
        self.realms.update(seen.realms)
        return self

    def absorb(self, other: "GuildCounts") -> Self:
        if not other.guilds.count:
            return self
        guild = self._register(other.guilds.keys, pa.concat_tables(other.names), np.arange(other.guilds.count))
        cell, new = self.cells.add_noting_new(other.cells.keys)
        self._open_cells(guild[other.cell_guild[new]], other.cell_slice[new])
        counts = other.counts()
        for number, page in enumerate(self._pages):
            own = np.flatnonzero(cell >> _PAGE_BITS == number)
            page[cell[own] % _PAGE_ROWS] += counts[own].toarray()
        self.span[guild] = np.minimum(self.span[guild], other.span[: len(guild)])
        holder, place = np.nonzero(other.people[: len(guild)])
        _meet(guild[holder].astype(np.int32), other.people[holder, place], self.people)
        self.sample += [np.column_stack([guild[own[:, 0]], own[:, 1:]]).astype(np.int32) for own in other.sample]
        columns = np.array([0, *self._faction_columns(other.factions)])
        self.by_faction[np.ix_(guild, columns)] += other.by_faction[: len(guild)]
        self.kinds |= other.kinds
        self.realms |= other.realms
        return self

    def counts(self) -> Any:
        """The cells by the bins, as a sparse matrix."""
        starts = range(0, self.cells.count, _PAGE_ROWS)
        used = [page[: self.cells.count - start] for page, start in zip(self._pages, starts, strict=True)]
        pages = map_ahead(_sparse, used or [np.zeros((0, self._bins), np.uint32)])
        return sparse.vstack(list(pages), format="csr")

    def _register(self, keys: Keys, rows: pa.Table, row_of_key: Keys) -> Keys:
        guild, new = self.guilds.add_noting_new(keys)
        self.names.append(rows.select(_NAMES.names).take(row_of_key[new]).cast(_NAMES))
        self.span = grown(self.span, self.guilds.count, NO_TIME)
        self.people, self.by_faction = (grown(own, self.guilds.count) for own in (self.people, self.by_faction))
        return guild

    def _open_cells(self, guilds: Keys, slices: Numbers) -> None:
        """Make room for the cells that were numbered last."""
        count = self.cells.count
        self.cell_guild, self.cell_slice = grown(self.cell_guild, count), grown(self.cell_slice, count)
        newest = slice(count - len(guilds), count)
        self.cell_guild[newest], self.cell_slice[newest] = guilds, slices
        while len(self._pages) * _PAGE_ROWS < count:
            self._pages.append(np.zeros((_PAGE_ROWS, self._bins), np.uint32))

    def _count(self, cells: Keys, bins: Numbers) -> None:
        places, ends = np.empty(len(cells), np.int32), np.zeros(len(self._pages) + 1, np.int64)
        _sort_by_page(cells, bins, self._bins, places, ends)
        for page, own in zip(self._pages, np.split(places, ends), strict=False):
            _increase(page.ravel(), own)

    def _faction_columns(self, names: list[str]) -> list[int]:
        if new := [name for name in names if name not in self.factions]:
            self.factions += new
            self.by_faction = np.pad(self.by_faction, [(0, 0), (0, len(new))])
        return [self.factions.index(name) + 1 for name in names]


def _sparse(page: NDArray[np.uint32]) -> Any:
    """Nearly twice as quick as SciPy's own conversion."""
    places = np.flatnonzero(page != 0).astype(np.int32)
    starts = np.searchsorted(places, np.arange(len(page) + 1, dtype=np.int32) * page.shape[1]).astype(np.int32)
    return sparse.csr_array((page.take(places), places % page.shape[1], starts), page.shape)


@kernel
def _sort_by_page(cells: Keys, bins: Numbers, width: int, places: Numbers, ends: Keys) -> None:
    """A counting sort. It gives each row's place within its page, and where each page's rows end."""
    for cell in cells:
        ends[(cell >> _PAGE_BITS) + 1] += 1
    for page in range(1, len(ends)):
        ends[page] += ends[page - 1]
    for row, cell in enumerate(cells):
        places[ends[cell >> _PAGE_BITS]] = (cell & _PAGE_ROWS - 1) * width + bins[row]
        ends[cell >> _PAGE_BITS] += 1


@kernel
def _increase(counts: NDArray[np.uint32], places: Numbers) -> None:
    for row, place in enumerate(places):
        prefetch(counts, places[min(row + AHEAD, len(places) - 1)])
        counts[place] += 1


@kernel
def _look_up(cells: Keys, guild_of: Numbers, guilds: Numbers) -> None:
    for row, cell in enumerate(cells):
        prefetch(guild_of, cells[min(row + AHEAD, len(cells) - 1)])
        guilds[row] = guild_of[cell]


@kernel
def _note(
    guilds: Numbers, times: Keys, factions: Numbers, columns: Keys, span: Keys, by_faction: NDArray[np.uint32]
) -> None:
    """Widen each guild's span of time, and count its sightings under each faction."""
    for row, guild in enumerate(guilds):
        coming = guilds[min(row + AHEAD, len(guilds) - 1)]
        prefetch(span, coming)
        prefetch(by_faction, coming)
        by_faction[guild, columns[factions[row]]] += 1
        if times[row] != NO_TIME:
            span[guild, 0] = min(span[guild, 0], times[row])
            span[guild, 1] = min(span[guild, 1], -times[row])


@kernel
def _meet(guilds: Numbers, people: Numbers, known: Numbers) -> None:
    """Note each guild's first few distinct members. 0 marks a free place."""
    for row, guild in enumerate(guilds):
        prefetch(known, guilds[min(row + AHEAD, len(guilds) - 1)])
        for place in range(known.shape[1]):
            if known[guild, place] == 0 or known[guild, place] == people[row] | 1:
                known[guild, place] = people[row] | 1
                break
