"""The compiled reader of UT99 demos: records, packets, bunches and fields.

Readers take a bit position `at` and return the position after what they read. They may run past the
end of a bunch but never past the file.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from playfield_plugins.numerics.compiled import helper, kernel

Longs = NDArray[np.int64]

# The columns of a bunch. TIME is the bit pattern of a float.
FRAME, TIME, CHANNEL, OPENS, CLOSES, ACTOR, START, END = range(8)
# What reading a bunch finds. ABSENT marks what it does not hold.
# Bunches with one PATTERN have the same fields, and the same objects and names in them.
OUTCOME, PATTERN, CLASS, PLACED, X, Y, Z = range(7)
# The other places mean one thing for a body, another for a player's record, and so on.
HIDDEN, HEALTH, RECORD, VIEW, OWNED, RESTARTED, MESSAGE, SWITCH, FIRST, SECOND, SUBJECT, FINDINGS = range(7, 19)
NAME, TEAM, SPECTATOR, WAITING, SCORE, DEATHS, FLAG, JOINED = range(7, 15)
GAME_CLASS, GAME_NAME, TEAM_GAME, ELAPSED, REMAINING, ENDED = range(7, 13)
TEAM_NUMBER, TEAM_SCORE, TEAM_NAME = range(7, 10)
PAUSER = 7
ABSENT = -(2**40)
CLEAN, UNKNOWN_FIELD, OVERRUN = range(3)
# Types of value. A positive type is that many plain bits.
VECTOR, ROTATOR, OBJECT, NAME_TYPE, TEXT = -1, -2, -3, -4, -5
WHOLE, CUT_OFF, DAMAGED = range(3)
_LONGEST_BUNCH = 4096  # bits


class Table(NamedTuple):
    """A class's fields. Field i has the values `bounds[i]` to `bounds[i + 1]`."""

    bounds: Longs
    types: Longs
    optional: Longs  # whether a presence bit comes first
    kept: Longs  # for each value, where it goes, or -1
    finding: Longs  # for each field, where the bit at which it starts goes, or -1


class Sizes(NamedTuple):
    """What the demo does not state."""

    objects: int
    names: int
    fields: int


@helper
def _bits(words: Longs, at: int, count: int) -> tuple[int, int]:
    index = min(np.uint64(at >> 3), np.uint64(len(words) - 1))
    return (words[index] >> (at & 7)) & ((1 << min(count, 56)) - 1), at + count


@helper
def _below(words: Longs, at: int, limit: int) -> tuple[int, int]:
    """An integer below `limit`, which has a further bit only while that could keep it so."""
    ahead, value, weight = _bits(words, at, 32)[0], 0, 1
    while value + weight < limit:
        value += ahead & weight
        weight <<= 1
        at += 1
    return value, at


@helper
def _skip_text(words: Longs, at: int) -> int:
    byte, at = _bits(words, at, 8)
    is_wide, more, length, shift = byte >> 7, byte & 64, byte & 63, 6
    while more and shift < 32:
        byte, at = _bits(words, at, 8)
        more, length, shift = byte & 128, length | (byte & 127) << shift, shift + 7
    return at + (8 * length << is_wide)


@helper
def _value(words: Longs, at: int, kind: int, sizes: Sizes, vector: Longs) -> tuple[int, int]:
    """A text's value is where it starts; an object's, its channel if it is an actor, else negative."""
    if kind > 0:
        return _bits(words, at, kind)
    if kind == VECTOR:
        width, at = _bits(words, at, 4)
        for axis in range(3):
            part, at = _bits(words, at, width + 2)
            vector[axis] = part - (2 << width)
        # The engine writes the least width that will do. Any other is a misreading, as of a run of zeros.
        largest = max(abs(vector[0]), abs(vector[1]), abs(vector[2]))
        if width < 15 and max(largest, 1) >> width != 1:
            at += _LONGEST_BUNCH
    elif kind == ROTATOR:
        for _ in range(3):
            at += 1 + 8 * _bits(words, at, 1)[0]
    elif kind == OBJECT:
        is_actor, at = _bits(words, at, 1)
        value, at = _below(words, at, 1023 if is_actor else sizes.objects)
        return value if is_actor else -1 - value, at
    elif kind == NAME_TYPE:
        return _below(words, at, sizes.names)
    else:
        return at, _skip_text(words, at)
    return 1, at


@helper
def _opening(words: Longs, bunch: Longs, objects: int, found: Longs) -> int:
    """Read an actor's class and exact position, as bit patterns. Gives where its fields start."""
    is_actor, at = _bits(words, bunch[START], 1)
    entry, at = _below(words, at, 1023 if is_actor else objects)
    believable = not is_actor and at + 96 <= bunch[END]
    for axis in range(3):
        found[X + axis], at = _bits(words, at, 32)
        size = found[X + axis] & 0x7FFFFFFF
        believable &= size == 0 or 0x38D1B717 <= size <= 0x47800000  # 0.0001 to 65536
    found[CLASS] = entry if believable else ABSENT
    return at


@helper
def _read_bunch(words: Longs, bunch: Longs, table: Table, sizes: Sizes, found: Longs) -> None:
    """`found` has three spare places at its end."""
    for place in range(FINDINGS):
        found[place] = ABSENT
    at, vector = _opening(words, bunch, sizes.objects, found) if bunch[OPENS] else bunch[START], found[FINDINGS:]
    found[PATTERN] = 0
    while at < bunch[END]:
        start = at
        field, at = _below(words, at, sizes.fields)
        found[PATTERN] = found[PATTERN] * 1_000_003 + field + 1
        if field >= len(table.finding):
            found[OUTCOME] = UNKNOWN_FIELD if at <= bunch[END] else OVERRUN
            return
        for part in range(table.bounds[field], table.bounds[field + 1]):
            value, present, kind = 0, 1, table.types[part]
            if table.optional[part]:
                present, at = _bits(words, at, 1)
            if present:
                value, at = _value(words, at, kind, sizes, vector)
            if kind == NAME_TYPE or (kind == OBJECT and value < 0):
                found[PATTERN] = found[PATTERN] * 1_000_003 + value
            if table.kept[part] >= 0:
                found[table.kept[part]] = value
        if table.finding[field] >= 0:
            found[table.finding[field]] = start
        if table.finding[field] == PLACED:
            found[X], found[Y], found[Z] = vector[0], vector[1], vector[2]
    found[OUTCOME] = CLEAN if at == bunch[END] else OVERRUN


@kernel
def read_bunches(words: Longs, bunches: Longs, table: Table, sizes: Sizes, found: Longs) -> None:
    for row in range(len(bunches)):
        _read_bunch(words, bunches[row], table, sizes, found[row])


@kernel
def split_bunches(words: Longs, bunches: Longs, actor_on: Longs) -> tuple[int, int, int, int]:
    """Fill `bunches` as far as it has room.

    Gives their number, how many packets were broken, how the file ends, and at which byte.
    A bunch's actor is the number of the bunch that opened its channel, or -1.
    """
    offset, size, count, broken = 0, len(words) - 1, 0, 0
    while offset < size:
        length = _bits(words, 8 * offset + 96, 32)[0]
        if offset + 16 <= size and length > 512:
            return count, broken, DAMAGED, offset
        if offset + 16 + length > size:
            return count, broken, CUT_OFF, offset
        at, end = 8 * (offset + 16) + 14, 8 * (offset + 16 + length) - 1
        while end > at and not _bits(words, end, 1)[0]:  # the highest set bit marks the end
            end -= 1
        while at < end:
            if _bits(words, at, 1)[0]:  # an acknowledgement
                at += 15
                continue
            has_flags, at = _bits(words, at + 1, 1)
            flags, at = _bits(words, at, 2 * has_flags)
            reliable, at = _bits(words, at, 1)
            channel, at = _below(words, at, 1023)
            kind, at = _bits(words, at + 10 * reliable, 3 * (reliable | flags & 1))
            bits, at = _bits(words, at, 12)
            if at + bits > end:
                broken += 1
                break
            if flags & 1:
                actor_on[channel] = count if kind == 2 else -1
            if count < len(bunches):
                bunch = bunches[count]
                bunch[FRAME] = _bits(words, 8 * offset, 32)[0]
                bunch[TIME] = _bits(words, 8 * offset + 84, 12)[0] << 23 | _bits(words, 8 * offset + 32, 32)[0]
                bunch[CHANNEL], bunch[OPENS], bunch[CLOSES] = channel, flags & 1, flags >> 1
                bunch[ACTOR], bunch[START], bunch[END] = actor_on[channel], at, at + bits
            if flags >> 1:
                actor_on[channel] = -1
            count += 1
            at += bits
        offset += 16 + length
    return count, broken, WHOLE, offset
