"""Numbering 64-bit keys in order of first appearance, with an open hash table that grows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from playfield_plugins.numerics.compiled import AHEAD, kernel, prefetch

Keys = NDArray[np.int64]
SCATTER = 0x1E3779B97F4A7C15


class Numbering:
    def __init__(self) -> None:
        self.count = 0
        self._keys = np.empty(0, np.int64)
        self._table = np.zeros((0, 2), np.int64)  # key, number + 1

    @property
    def keys(self) -> Keys:
        return self._keys[: self.count]

    def add(self, keys: Keys) -> NDArray[np.int64]:
        """Each key's number."""
        return self.add_noting_new(keys)[0]

    def add_noting_new(self, keys: Keys) -> tuple[Keys, Keys]:
        """Each key's number, and where in `keys` each new number first appears."""
        numbers, firsts, known, done = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64), self.count, 0
        while done < len(keys):
            if self.count == len(self._keys):
                self._grow()
            unfilled = firsts[self.count - known :]
            done, self.count = _number(keys, done, self._table, self._keys, self.count, numbers, unfilled)
        return numbers, firsts[: self.count - known]

    def _grow(self) -> None:
        known, size = self.keys, max(2 * self.count, 1 << 15)
        self._keys, self._table = np.empty(size, np.int64), np.zeros((2 * size, 2), np.int64)
        unwanted = np.empty(len(known), np.int64)
        _number(known, 0, self._table, self._keys, 0, unwanted, unwanted)


def grown(array: NDArray[Any], rows: int, fill: int = 0) -> NDArray[Any]:
    """The array with at least so many rows, and room to spare."""
    if rows <= len(array):
        return array
    larger = np.zeros((max(rows, len(array) * 3 // 2), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    if fill:
        larger[len(array) :] = fill
    return larger


@kernel
def _number(
    keys: Keys, start: int, table: Keys, known: Keys, count: int, numbers: Keys, firsts: Keys
) -> tuple[int, int]:
    """Stops when `known` is full. Gives the row that it has reached, and how many keys are known now."""
    last_slot, known_before = len(table) - 1, count
    for row in range(start, len(keys)):
        prefetch(table, (keys[min(row + AHEAD, len(keys) - 1)] * SCATTER >> 32) & last_slot)
        slot = (keys[row] * SCATTER >> 32) & last_slot
        while table[slot, 1] and table[slot, 0] != keys[row]:
            slot = (slot + 1) & last_slot
        if not table[slot, 1]:
            if count == len(known):
                return row, count
            known[count] = table[slot, 0] = keys[row]
            firsts[count - known_before] = row
            count += 1
            table[slot, 1] = count
        numbers[row] = table[slot, 1] - 1
    return len(keys), count
