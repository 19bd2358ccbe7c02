"""A table of counts that grows downwards. It is held in pages, so that growing never copies."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from playfield_plugins.guilds.histograms.sightings import Bytes, Numbers
from playfield_plugins.numerics.compiled import AHEAD, kernel, prefetch
from playfield_plugins.numerics.numbering import Keys

_PAGE_BITS = 16
_PAGE_ROWS = 1 << _PAGE_BITS


class PagedCounts:
    def __init__(self, width: int) -> None:
        self._width = width
        self._height = 0
        self._pages: list[Any] = []
        """Each is dense while it is counted in, and sparse once it has been asked for."""

    def grow_to(self, height: int) -> None:
        self._height = height
        while len(self._pages) * _PAGE_ROWS < height:
            self._pages.append(np.zeros((_PAGE_ROWS, self._width), np.uint32))

    def count(self, rows: Keys, columns: Bytes) -> None:
        """Add one for each pair of a row and a column."""
        places = np.empty(len(rows), np.int32)
        ends = np.zeros(len(self._pages) + 1, np.int64)
        _sort_by_page(rows, columns, self._width, places, ends)
        for page, own in zip(self._dense_pages(), np.split(places, ends), strict=False):
            _increase(page.ravel(), own)

    def add(self, rows: Keys, counts: Any) -> None:
        """Add sparse counts to these rows, which all differ."""
        for number, page in enumerate(self._dense_pages()):
            own = np.flatnonzero(rows >> _PAGE_BITS == number)
            page[rows[own] % _PAGE_ROWS] += counts[own].toarray()

    def as_sparse(self) -> Any:
        if not self._pages:
            return sparse.csr_array((0, self._width), dtype=np.uint32)
        for number, page in enumerate(self._pages):  # one by one, so that their memory is freed on the way
            self._pages[number] = page if sparse.issparse(page) else _sparse(page)
        counts = sparse.vstack(self._pages, format="csr")
        counts.resize(self._height, self._width)
        return counts

    def _dense_pages(self) -> list[NDArray[np.uint32]]:
        self._pages = [page.toarray() if sparse.issparse(page) else page for page in self._pages]
        return self._pages


def _sparse(page: NDArray[np.uint32]) -> Any:
    """Nearly twice as quick as SciPy's own conversion."""
    height, width = page.shape
    places = np.flatnonzero(page != 0).astype(np.int32)
    first_places = np.arange(height + 1, dtype=np.int32) * width
    row_starts = np.searchsorted(places, first_places).astype(np.int32)
    return sparse.csr_array((page.take(places), places % width, row_starts), page.shape)


@kernel
def _sort_by_page(rows: Keys, columns: Bytes, width: int, places: Numbers, ends: Keys) -> None:
    """A counting sort. It gives each pair's place within its page, and where each page's pairs end."""
    for row in rows:
        ends[(row >> _PAGE_BITS) + 1] += 1
    for page in range(1, len(ends)):
        ends[page] += ends[page - 1]
    for pair, row in enumerate(rows):
        page = row >> _PAGE_BITS
        row_in_page = row & (_PAGE_ROWS - 1)
        places[ends[page]] = row_in_page * width + columns[pair]
        ends[page] += 1


@kernel
def _increase(counts: NDArray[np.uint32], places: Numbers) -> None:
    last = len(places) - 1
    for index, place in enumerate(places):
        prefetch(counts, places[min(index + AHEAD, last)])
        counts[place] += 1
