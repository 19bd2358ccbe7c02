"""Numbering 64-bit keys in order of first appearance, with an open hash table that grows."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from playfield_plugins.common.compiled import kernel

Keys = NDArray[np.int64]
_SCATTER = 0x1E3779B97F4A7C15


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
        numbers, done = np.empty(len(keys), np.int64), 0
        while done < len(keys):
            if self.count == len(self._keys):
                self._grow()
            added, self.count = _number(keys[done:], self._table, self._keys, self.count, numbers[done:])
            done += added
        return numbers

    def _grow(self) -> None:
        known, size = self.keys, max(2 * self.count, 1 << 15)
        self._keys, self._table = np.empty(size, np.int64), np.zeros((2 * size, 2), np.int64)
        _number(known, self._table, self._keys, 0, np.empty(len(known), np.int64))


def grown(array: NDArray[Any], rows: int, fill: int = 0) -> NDArray[Any]:
    """The array with at least so many rows, and room to spare."""
    if rows <= len(array):
        return array
    larger = np.zeros((max(rows, len(array) * 3 // 2), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    if fill:
        larger[len(array) :] = fill
    return larger


def text_keys(*columns: Any) -> Keys:
    """A hash of each row's texts. Among a million different rows, two collide about once in 40 million times."""
    keys = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        keys *= _SCATTER
        keys ^= np.concatenate([keys[:0], *map(_hashes, getattr(column, "chunks", [column]))])
    return keys


def _hashes(texts: pa.Array) -> Keys:
    """A missing text counts as an empty one."""
    if pa.types.is_dictionary(texts.type):
        words = _hashes(pa.concat_arrays([texts.dictionary.cast(pa.string()), pa.array([""])]))
        return np.asarray(words.take(texts.indices.fill_null(len(words) - 1).to_numpy()))
    texts = texts.cast(pa.string())
    _, offsets, letters = (np.frombuffer(buffer or b"", np.uint8) for buffer in texts.buffers())
    bounds, hashes = (
        offsets[: len(offsets) // 4 * 4].view(np.int32)[texts.offset :].copy(),
        np.empty(len(texts), np.int64),
    )
    words = np.ndarray((len(letters) + 1,), "<i8", buffer=np.append(letters, np.zeros(8, np.uint8)), strides=(1,))
    _hash_texts(bounds, words, hashes)
    if texts.null_count:
        hashes[np.asarray(texts.is_null())] = _SCATTER
    return hashes


@kernel
def _hash_texts(bounds: NDArray[np.int32], words: Keys, hashes: Keys) -> None:
    """words[i] holds the eight bytes from offset i."""
    for row in range(len(hashes)):
        end = bounds[row + 1]
        key = (end - bounds[row] + 1) * _SCATTER
        for place in range(bounds[row], end, 8):
            key = (key ^ (words[np.uint64(place)] << 8 * max(place + 8 - end, 0))) * _SCATTER
            key = (key ^ (key >> 32) & 0xFFFFFFFF) * _SCATTER
            key ^= (key >> 29) & 0x7FFFFFFFF
        hashes[row] = key


@kernel
def _number(keys: Keys, table: Keys, known: Keys, count: int, numbers: Keys) -> tuple[int, int]:
    """Stops when `known` is full. Gives how many keys were numbered, and how many are known now."""
    last_slot = len(table) - 1
    for row in range(len(keys)):
        slot = (keys[row] * _SCATTER >> 32) & last_slot
        while table[slot, 1] and table[slot, 0] != keys[row]:
            slot = (slot + 1) & last_slot
        if not table[slot, 1]:
            if count == len(known):
                return row, count
            known[count] = table[slot, 0] = keys[row]
            count += 1
            table[slot, 1] = count
        numbers[row] = table[slot, 1] - 1
    return len(keys), count
