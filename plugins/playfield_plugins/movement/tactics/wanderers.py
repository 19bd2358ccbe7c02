"""How often each sequence of areas was taken, and how often someone with no plan would take it.

A wanderer moves from door to door. Each stands in for one subject: as many moves, the same starts, and the same
chances of stopping and of turning back at each door. Only the choice among the other doors is blind.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from playfield_plugins.numerics.arrays import Flags, Floats, Indexes

WANDERERS, LEAST_COUNT, MOST_MOVES = 99, 3, 7
_LEG = 400  # moves; the legs of a longer walk are simulated side by side
_PRIOR_MOVES = 2  # what a subject's overall rate weighs beside the rate at one door
_FIT_SWEEPS, _MOST_TURNS = 40, 0.95


@dataclass(frozen=True)
class Moves:
    """Each subject's moves in turn. A door is a pair of areas, in one direction."""

    subject: Indexes
    door: Indexes
    first: Flags
    """Whether a path starts with this move."""
    source: Indexes
    """For each door, like `target`."""
    target: Indexes

    @classmethod
    def of(cls, subject: Indexes, source: Indexes, target: Indexes, first: Flags) -> "Moves":
        doors, door = np.unique(np.column_stack([source, target]), axis=0, return_inverse=True)
        return cls(subject, door.ravel(), first, doors[:, 0], doors[:, 1])

    def tally(self, weights: Flags | Floats) -> Floats:
        """By subject and door."""
        shape = (self.subject[-1] + 1, len(self.source))
        return np.bincount(self.subject * shape[1] + self.door, weights, shape[0] * shape[1]).reshape(shape) * 1.0


@dataclass(frozen=True)
class Repeat:
    subject: int
    areas: tuple[int, ...]
    starts: Indexes
    """The first move of each occurrence."""
    expected: float
    """Of the kind of wanderer that takes it more often."""
    excess: float
    p_value: float
    """Allows for all subjects and sequences; the larger of the two kinds'."""


def repeats(moves: Moves, own: int, seed: int) -> list[Repeat]:
    """The sequences that come up again and again. Doors are weighed by the first `own` moves; the rest are copies."""
    random = np.random.default_rng(seed)
    kinds = [_Wanderer(moves, choices, random) for choices in _blind_choices(moves, own)]
    records = [kind.largest_excesses() for kind in kinds]
    found = []
    for windows, sequence, firsts, counts in _sequences(moves, moves.door, moves.first):
        doors, subjects = moves.door[windows[firsts]], moves.subject[windows[firsts, 0]]
        expected = np.array([kind.expected(subjects, doors) for kind in kinds])
        excess = _excess(counts, expected)
        beaten_by = np.max([(best[:, None] >= its).sum(axis=0) for best, its in zip(records, excess, strict=True)], 0)
        occurrences = np.split(windows[np.argsort(sequence, kind="stable"), 0], np.cumsum(counts)[:-1])
        found += [
            Repeat(
                subject=int(subjects[n]),
                areas=(int(moves.source[doors[n, 0]]), *moves.target[doors[n]].tolist()),
                starts=occurrences[n],
                expected=float(expected[:, n].max()),
                excess=float(excess[:, n].min()),
                p_value=float(1 + beaten_by[n]) / (1 + WANDERERS),
            )
            for n in range(len(counts))
        ]
    return found


def _sequences(moves: Moves, door: Indexes, first: Flags) -> Iterator[tuple[Indexes, Indexes, Indexes, Indexes]]:
    """For each length: the moves of each occurrence, its sequence, and each sequence's first occurrence and count.

    No area comes twice, except that a circuit of three or more ends where it began.
    """
    doors, goes_on = len(moves.source), np.append(~first[1:], False)
    source, target = moves.source[door], moves.target[door]
    start, sequence = np.arange(len(door)), moves.subject * doors + door
    for length in range(2, MOST_MOVES + 1):
        is_open = goes_on[start + length - 2] & (source[start] != target[start + length - 2])
        windows, sequence = start[is_open, None] + np.arange(length), sequence[is_open]
        is_new = (source[windows[:, int(length > 2) :]] != target[windows[:, -1:]]).all(axis=1)
        windows, keys = windows[is_new], sequence[is_new] * doors + door[windows[is_new, -1]]
        _, sequence, counts = np.unique(keys, return_inverse=True, return_counts=True)
        if not (is_common := counts[sequence] >= LEAST_COUNT).any():
            return
        windows = windows[is_common]
        _, firsts, sequence, counts = np.unique(sequence[is_common], True, True, True)
        yield windows, sequence, firsts, counts
        start = windows[:, 0]


def _excess(counts: Indexes, expected: Floats) -> Floats:
    """The root of the Poisson deviance, which puts rare and common sequences on one scale; 0 for a shortfall."""
    expected = expected.clip(1e-9, counts)
    return np.asarray(np.sqrt(2 * (counts * np.log(counts / expected) - counts + expected).clip(0)))


def _opposites(moves: Moves) -> Indexes:
    """Each door's other direction, or -1 if nobody went that way."""
    is_opposite = (moves.target[:, None] == moves.source) & (moves.source[:, None] == moves.target)
    return np.where(is_opposite.any(axis=1), is_opposite.argmax(axis=1), -1)


def _blind_choices(moves: Moves, own: int) -> list[Floats]:
    """For two kinds of wanderer, the chance of each next door after each door, given that they go on.

    One likes each door as well in both directions, which allows for wide doors and one-way doors. The other takes
    each way through an area as often in both directions, which allows for doors that lie close together.
    """
    size, opposite = len(moves.source), _opposites(moves)
    leads_on = (moves.target[:, None] == moves.source) & (moves.source[:, None] != moves.target)
    later = np.flatnonzero(~moves.first[:own])
    turns = np.bincount(moves.door[later - 1] * size + moves.door[later], minlength=size**2).reshape(size, size)
    turns = turns * leads_on
    both_ways = np.where(opposite < 0, np.arange(size), opposite)
    taken, liking = turns.sum(axis=0) + 0.01, np.ones(size)
    for _ in range(_FIT_SWEEPS):  # iterative scaling, towards the likings under which the turns are likeliest
        modelled = turns.sum(axis=1) @ _shares(leads_on * liking) + 0.01
        liking *= (taken + taken[both_ways]) / (modelled + modelled[both_ways])
    is_reversible = (opposite >= 0)[:, None] & (opposite >= 0)
    either_way = np.where(is_reversible, (turns + turns[np.ix_(opposite, opposite)].T) / 2, turns)
    return [_shares(leads_on * liking), _shares(either_way)]


def _shares(weights: Floats) -> Floats:
    return np.asarray(weights / weights.sum(axis=1, keepdims=True).clip(1e-300))


def _rates(happened: Floats, could: Floats) -> Floats:
    overall = happened.sum(axis=1, keepdims=True) / could.sum(axis=1, keepdims=True).clip(1)
    return np.asarray((happened + _PRIOR_MOVES * overall) / (could + _PRIOR_MOVES))


class _Wanderer:
    def __init__(self, moves: Moves, choices: Floats, random: np.random.Generator) -> None:
        self._moves, self._choices, self._opposite = moves, choices, _opposites(moves)
        last, two_way, dead_end = np.roll(moves.first, -1), self._opposite >= 0, ~choices.any(axis=1)
        turned = ~last & (np.roll(moves.door, -1) == self._opposite[moves.door])
        self._stops = np.where(dead_end & ~two_way, 1, _rates(moves.tally(last), moves.tally(np.ones(len(last)))))
        # A door's chances are those of both its directions. Else turning back whenever one is going the wrong way
        # round, which is what keeping to a circuit means, would pass for a habit of the wanderer's.
        chances = moves.tally(~last) * two_way
        chances = (chances + chances[:, self._opposite]) / 2 * two_way
        self._turns = np.where(dead_end, 1, _rates(moves.tally(turned), chances).clip(max=_MOST_TURNS) * two_way)
        self._goes_on = (1 - self._stops) * (1 - self._turns)
        self._doors, self._firsts = self._walk(random)
        # The real moves count as one walk more, so that no door that was used is expected never.
        cells = moves.subject * len(choices)
        uses = sum(np.bincount(cells + walk, minlength=self._stops.size) for walk in (*self._doors, moves.door))
        self._uses = np.reshape(uses, self._stops.shape) / (WANDERERS + 1)

    def expected(self, subjects: Indexes, doors: Indexes) -> Floats:
        chances = self._goes_on[subjects[:, None], doors[:, :-1]] * self._choices[doors[:, :-1], doors[:, 1:]]
        return np.asarray(self._uses[subjects, doors[:, 0]] * chances.prod(axis=1))

    def largest_excesses(self) -> Floats:
        """The most that each simulated walk shows, over all subjects and sequences."""
        largest = np.zeros(WANDERERS)
        for walk, (door, first) in enumerate(zip(self._doors, self._firsts, strict=True)):
            for windows, _, firsts, counts in _sequences(self._moves, door, first):
                expected = self.expected(self._moves.subject[windows[firsts, 0]], door[windows[firsts]])
                largest[walk] = max(largest[walk], _excess(counts, expected).max())
        return largest

    def _walk(self, random: np.random.Generator) -> tuple[Indexes, Flags]:
        moves = self._moves
        doors, firsts = np.tile(moves.door, (WANDERERS, 1)), np.tile(moves.first, (WANDERERS, 1))
        step = (np.arange(len(moves.door)) - moves.subject.searchsorted(moves.subject)) % _LEG
        openings, opened = moves.door[moves.first], np.bincount(moves.subject[moves.first])
        offsets = np.cumsum(opened) - opened
        after, onward = np.nonzero(self._choices)
        thresholds = np.append(after + self._choices.cumsum(axis=1)[after, onward], np.inf)
        onward = np.append(onward, 0)
        for number in range(1, step.max() + 1):
            now = np.flatnonzero(step == number)
            subject, door = moves.subject[now], doors[:, now - 1]
            stop, turn, pick = random.random((3, *door.shape))
            stops = stop < self._stops[subject, door]
            going_on = onward[thresholds.searchsorted(door + pick)]
            walked = np.where(turn < self._turns[subject, door], self._opposite[door], going_on)
            doors[:, now] = np.where(stops, openings[offsets[subject] + (pick * opened[subject]).astype(int)], walked)
            firsts[:, now] = stops
        return doors, firsts
