"""The sequences of areas that come up again and again, held against how often wanderers take them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from playfield import claims
from playfield_plugins.movement.tactics.doors import Doors, Moves
from playfield_plugins.movement.tactics.wanderers import WANDERERS, wanderings
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes

_LEAST_RATIO = 1.5  # to a wanderer's count, for a claim
_LEAST_CLAIMED = 5  # occurrences
_LEAST_LISTED = 3  # occurrences
_LONGEST = 12  # moves
_MOST_MOVES = 10_000  # of one subject that are tested, which bounds the memory
_ANSCOMBE = 3 / 8  # added to a count, so that its root varies alike at any size
_POISSON_SPREAD = 0.5  # the standard deviation of that root

Areas = tuple[int, ...]


@dataclass(frozen=True)
class Repeat:
    subject: int
    areas: Areas
    claim: claims.Claim
    """Its count, against the kind of wanderer that takes it more often; and the larger p of the two kinds."""

    @property
    def count(self) -> int:
        return round(self.claim.value)

    @property
    def expected(self) -> float:
        return self.claim.baseline

    @property
    def moves(self) -> int:
        return len(self.areas) - 1

    @property
    def is_circuit(self) -> bool:
        return self.areas[0] == self.areas[-1]

    @property
    def is_supported(self) -> bool:
        return is_common(self.count, self.expected) and self.claim.holds


def is_common(count: float, expected: float) -> bool:
    return count >= max(_LEAST_CLAIMED, _LEAST_RATIO * expected)


def repeats(moves: Moves, subjects: Sequence[Indexes], seed: int) -> list[Repeat]:
    """Each subject is the numbers of its moves, in whole paths. Past the moves tested, counts are scaled up."""
    doors = Doors.of(moves)
    first = doors.fresh_starts(moves.first)
    kinds = [_held_against(walks, first, doors, subjects) for walks in wanderings(moves, doors, seed)]
    found = []
    for subject, areas in kinds[0]:
        against_each = [kind[subject, areas] for kind in kinds]
        claim = max(against_each, key=lambda one: one.baseline)
        scale = max(len(subjects[subject]) / _MOST_MOVES, 1)
        sizes = {name: scale * getattr(claim, name) for name in ("value", "baseline", "effect", "low", "high")}
        claim = replace(claim, **sizes, p=max(one.p for one in against_each), units=len(subjects[subject]))
        found.append(Repeat(subject, areas, claim))
    return found


def occurrences(moves: Moves, own: Indexes, areas: Areas) -> Indexes:
    """The first move of each, among these moves."""
    start, *targets = areas
    has_room = own + len(targets) <= len(moves)
    starts = own[(moves.source[own] == start) & has_room]
    for step, target in enumerate(targets):
        starts = starts[moves.target[starts + step] == target]
        if step:
            starts = starts[~moves.first[starts + step]]
    return np.asarray(starts)


def _held_against(
    walks: Indexes, first: Flags, doors: Doors, subjects: Sequence[Indexes]
) -> dict[tuple[int, Areas], claims.Claim]:
    """The family is every sequence that anybody took often, real or simulated."""
    sequences: list[tuple[int, Areas]] = []
    columns = []
    for subject, own in enumerate(subjects):
        tested = own[:_MOST_MOVES]
        breaks = first[tested] | (np.diff(tested, prepend=-1) != 1)
        for areas, counts in _Sequences(walks[:, tested], breaks, doors).of_each_length():
            sequences += [(subject, tuple(own_areas)) for own_areas in areas.tolist()]
            columns.append(counts)
    if not sequences:
        return {}
    real, *simulated = np.hstack(columns)
    wanderers = iter(simulated)
    held = claims.against_chance(
        real,
        lambda _: next(wanderers),
        how="walks each path again without a plan, through the same doors and turning back as often",
        units=walks.shape[1],
        noun="move",
        draws=WANDERERS,
        score=_evened,
        least_spread=_POISSON_SPREAD,
    )
    return {sequence: claim for sequence, claim in zip(sequences, held, strict=True) if claim.value >= _LEAST_LISTED}


def _evened(counts: Floats) -> Floats:
    """It puts rare, common and streaky sequences on one scale."""
    return np.sqrt(counts + _ANSCOMBE)


class _Sequences:
    """The common sequences of areas in all walks at once. They grow by a move at a time, and the rare are dropped."""

    def __init__(self, walks: Indexes, breaks: Flags, doors: Doors) -> None:
        self._doors = doors
        self._walks, self._moves_in_a_walk = walks.shape
        # For each move, through all the walks.
        is_joined = doors.target[walks] == doors.source[np.roll(walks, -1, axis=1)]
        self._goes_on = (is_joined & np.append(~breaks[1:], False)).ravel()
        self._exit_taken = doors.column(walks).ravel()
        # For each sequence. At first they are the doors.
        self._areas = np.column_stack([doors.source, doors.target])
        self._last_door = np.arange(len(doors))
        # For each occurrence.
        self._last_move = np.arange(walks.size)
        self._sequence = walks.ravel()

    def of_each_length(self) -> Iterator[tuple[Indexes, Indexes]]:
        """From two moves on: the areas of each sequence, and its count in each walk."""
        for length in range(2, _LONGEST + 1):
            self._grow()
            in_all_walks = np.bincount(self._sequence, minlength=len(self._areas))
            self._keep(self._is_simple(length) & (in_all_walks >= _LEAST_LISTED))
            counts = self._counts()
            is_frequent = (counts[0] >= _LEAST_LISTED) | (counts.max(axis=0) >= _LEAST_CLAIMED)
            if not is_frequent.any():
                return
            self._keep(is_frequent)
            yield self._areas, counts[:, is_frequent]

    def _grow(self) -> None:
        """Each sequence becomes one for each exit."""
        doors = self._doors
        exits = doors.exits.shape[1]
        self._last_door = doors.exits[self._last_door].ravel()
        so_far = np.repeat(self._areas, exits, axis=0)
        self._areas = np.column_stack([so_far, doors.target[self._last_door]])
        goes_on = self._goes_on[self._last_move]
        self._last_move = self._last_move[goes_on] + 1
        self._sequence = self._sequence[goes_on] * exits + self._exit_taken[self._last_move]

    def _is_simple(self, length: int) -> Flags:
        """No area comes twice, except that a circuit of three or more ends where it began."""
        areas = self._areas
        may_close = length > 2
        not_to_revisit = areas[:, int(may_close) : -1]
        is_new = (not_to_revisit != areas[:, -1:]).all(axis=1)
        was_a_circuit = areas[:, 0] == areas[:, -2]
        return np.asarray(is_new & ~was_a_circuit)

    def _keep(self, is_kept: Flags) -> None:
        """These sequences, which are numbered afresh."""
        self._areas = self._areas[is_kept]
        self._last_door = self._last_door[is_kept]
        stays = is_kept[self._sequence]
        self._last_move = self._last_move[stays]
        self._sequence = (np.cumsum(is_kept) - 1)[self._sequence[stays]]

    def _counts(self) -> Indexes:
        """By walk and sequence."""
        sequences = len(self._areas)
        walk = self._last_move // self._moves_in_a_walk
        counts = np.bincount(walk * sequences + self._sequence, minlength=self._walks * sequences)
        return counts.reshape(self._walks, sequences)
