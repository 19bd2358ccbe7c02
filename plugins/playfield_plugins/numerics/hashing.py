"""Texts as 64-bit keys."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from playfield_plugins.numerics.arrays import Flags
from playfield_plugins.numerics.compiled import kernel
from playfield_plugins.numerics.numbering import SCATTER, Keys


def text_keys(*columns: Any) -> Keys:
    """A hash of each row's texts. Among a million different rows, two collide about once in 40 million times."""
    keys = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        start = 0
        for texts in getattr(column, "chunks", [column]):
            _mix_in(texts, keys[start : start + len(texts)])
            start += len(texts)
    return keys


def _mix_in(texts: pa.Array, keys: Keys) -> None:
    """A missing text counts as an empty one."""
    if pa.types.is_dictionary(texts.type):
        hashes = text_keys(pa.concat_arrays([texts.dictionary.cast(pa.string()), pa.array([""])]))
        codes = texts.indices.cast(pa.int32())
        present, values = codes.buffers()
        present = present if codes.null_count else b""
        bits, numbers = np.frombuffer(present, np.uint8), np.frombuffer(values or b"", np.int32)
        bits.flags.writeable = numbers.flags.writeable = False
        _mix_codes(numbers, bits, codes.offset, hashes, keys)
    elif len(texts):
        texts = texts.cast(pa.string())
        _, offsets, letters = texts.buffers()
        bounds = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
        letters = letters if letters and len(letters) >= 8 else bytes(letters or b"").ljust(8)
        words = np.ndarray((len(letters) - 7,), "<i8", letters, strides=(1,))
        bounds.flags.writeable = words.flags.writeable = False  # or they would be compiled for both ways
        _mix_texts(bounds, words, np.array(texts.is_valid() if texts.null_count else [], bool), keys)


@kernel
def _mix_codes(codes: NDArray[np.int32], present: NDArray[np.uint8], offset: int, hashes: Keys, keys: Keys) -> None:
    """`present` has a bit for each code, or is empty if none is missing. The last hash is that of a missing text."""
    for row in range(len(keys)):
        place = row + offset
        is_present = (present[place >> 3] >> (place & 7)) & 1 if len(present) else 1
        code = codes[place] * is_present + (len(hashes) - 1) * (1 - is_present)
        keys[row] = keys[row] * SCATTER ^ hashes[np.uint64(code)]


@kernel
def _mix_texts(bounds: NDArray[np.int32], words: Keys, present: Flags, keys: Keys) -> None:
    """words[i] holds the eight bytes from offset i; the last few offsets have only the end of the last word.

    `present` is empty if no text is missing.
    """
    for row in range(len(keys)):
        place, end = bounds[row], bounds[np.uint64(row + 1)]
        end = place if len(present) and not present[row] else end
        key = (end - place + 1) * SCATTER
        while place < end:
            held = min(place, len(words) - 1)
            word = words[np.uint64(held)] >> 8 * (place - held) << 8 * max(place + 8 - end, 0)
            key = (key ^ word) * SCATTER
            key = (key ^ (key >> 32) & 0xFFFFFFFF) * SCATTER
            key ^= (key >> 29) & 0x7FFFFFFFF
            place += 8
        keys[row] = keys[row] * SCATTER ^ key
