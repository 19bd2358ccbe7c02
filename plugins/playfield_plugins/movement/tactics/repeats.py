"""The sequences of areas that come up again and again, held against how often wanderers take them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from playfield_plugins.movement.tactics.doors import Doors, Moves
from playfield_plugins.movement.tactics.wanderers import WANDERERS, wanderings
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes

_LEVEL, _LEAST_RATIO, _LEAST_CLAIMED = 0.02, 1.5, 5
_LEAST_COUNT, _LONGEST = 3, 12  # occurrences; moves
_MOST_MOVES = 10_000  # of one subject that are tested, which bounds the memory
_POISSON_SPREAD = 0.5  # the standard deviation of the root of a count


@dataclass(frozen=True)
class Repeat:
    subject: int
    areas: tuple[int, ...]
    count: int
    expected: float
    """Of the kind of wanderer that takes it more often."""
    p_value: float
    """Allows for all subjects and sequences; the larger of the two kinds'."""

    @property
    def is_circuit(self) -> bool:
        return self.areas[0] == self.areas[-1]

    @property
    def is_supported(self) -> bool:
        return self.p_value <= _LEVEL and self.count >= max(_LEAST_CLAIMED, _LEAST_RATIO * self.expected)


def repeats(moves: Moves, subjects: Sequence[Indexes], seed: int) -> list[Repeat]:
    """Each subject is the numbers of its moves, in whole paths. Past the moves tested, counts are scaled up."""
    doors = Doors.of(moves)
    first = doors.fresh_starts(moves.first)
    kinds = [_held_against(walks, first, doors, subjects) for walks in wanderings(moves, doors, seed)]
    found = []
    for subject, areas in kinds[0]:
        count, expected, p_value = np.max([kind[subject, areas] for kind in kinds], axis=0).tolist()
        scale = max(len(subjects[subject]) / _MOST_MOVES, 1)
        found.append(Repeat(subject, areas, round(count * scale), expected * scale, p_value))
    return found


def occurrences(moves: Moves, own: Indexes, areas: tuple[int, ...]) -> Indexes:
    """The first move of each, among these moves."""
    starts = own[(moves.source[own] == areas[0]) & (own + len(areas) - 1 <= len(moves.first))]
    for step, area in enumerate(areas[1:]):
        starts = starts[(moves.target[starts + step] == area) & ~(moves.first[starts + step] & (step > 0))]
    return np.asarray(starts)


def _held_against(
    walks: Indexes, first: Flags, doors: Doors, subjects: Sequence[Indexes]
) -> dict[tuple[int, tuple[int, ...]], tuple[int, float, float]]:
    """The count, expected count and p of each subject's sequences.

    p is the share of all walks, the real one among them, whose largest excess of any sequence is as large.
    """
    largest, found = np.zeros(len(walks)), {}
    for subject, own in enumerate(subjects):
        tested = own[:_MOST_MOVES]
        for areas, counts in _sequences(walks[:, tested], first[tested] | (np.diff(tested, prepend=-1) != 1), doors):
            excess = _excess(counts)
            largest = np.maximum(largest, excess.max(axis=1))
            for n in np.flatnonzero(counts[0] >= _LEAST_COUNT):
                found[subject, tuple(areas[n].tolist())] = counts[0, n], counts[1:, n].mean(), excess[0, n]
    return {
        key: (count, expected, (1 + np.sum(largest[1:] >= excess - 1e-9)) / (1 + WANDERERS))
        for key, (count, expected, excess) in found.items()
    }


def _excess(counts: Indexes) -> Floats:
    """In standard deviations over the walks, which puts rare, common and streaky sequences on one scale."""
    roots = np.sqrt(counts + 3 / 8)
    excess = (roots - roots.mean(axis=0)) / roots.std(axis=0).clip(_POISSON_SPREAD)
    return np.asarray(excess * (counts >= _LEAST_CLAIMED))


def _sequences(walks: Indexes, first: Flags, doors: Doors) -> Iterator[tuple[Indexes, Indexes]]:
    """For each length from two moves: the areas of each sequence, and its count in each walk.

    No area comes twice, except that a circuit of three or more ends where it began.
    """
    is_joined = doors.target[walks] == doors.source[np.roll(walks, -1, axis=1)]
    goes_on = (is_joined & np.append(~first[1:], False)).ravel()
    columns, width = doors.column(walks).ravel(), doors.exits.shape[1]
    last_door, areas = np.arange(len(doors)), np.column_stack([doors.source, doors.target])
    at, sequence = np.arange(walks.size), walks.ravel()  # the last move of each occurrence, through all the walks
    for length in range(2, _LONGEST + 1):
        door = doors.exits[last_door].ravel()
        areas = np.column_stack([np.repeat(areas, width, axis=0), doors.target[door]])
        is_valid = (areas[:, int(length > 2) : -1] != areas[:, -1:]).all(axis=1) & (areas[:, 0] != areas[:, -2])
        at, sequence = at[goes_on[at]] + 1, sequence[goes_on[at]]
        sequence = sequence * width + columns[at]
        is_valid &= np.bincount(sequence, minlength=len(door)) >= _LEAST_COUNT
        at, sequence = _among(is_valid, at, sequence)
        cells = at // len(first) * is_valid.sum() + sequence
        counts = np.bincount(cells, minlength=len(walks) * is_valid.sum()).reshape(len(walks), -1)
        is_common = (counts[0] >= _LEAST_COUNT) | (counts.max(axis=0) >= _LEAST_CLAIMED)
        if not is_common.any():
            return
        at, sequence = _among(is_common, at, sequence)
        last_door, areas = door[is_valid][is_common], areas[is_valid][is_common]
        yield areas, counts[:, is_common]


def _among(is_kept: Flags, at: Indexes, sequence: Indexes) -> tuple[Indexes, Indexes]:
    """The occurrences of the kept sequences, which are numbered afresh."""
    own = is_kept[sequence]
    return at[own], (np.cumsum(is_kept) - 1)[sequence[own]]
