"""A player's time in each part of the level and moves between the parts, stretch by stretch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from playfield_plugins.movement.play.play import Play
from playfield_plugins.movement.stretches import stretches_of as runs
from playfield_plugins.movement.styles.subjects import Subject
from playfield_plugins.numerics.arrays import Floats, Indexes, random_stream

_STRETCH_SECONDS, _STRETCHES = 30, 10
_LEAST_STAY = 0.999  # seconds; a shorter one only brushes a border
_LEAST_EXITS = 8
TICK = 0.25
_DRAWS, _MOST_BLOCKS = 199, 400


def _stretches(play: Play) -> Indexes:
    """Number each recording's stretches of time, which all its players share.

    A stretch is a tenth of how long a player usually stays in the recording, and at least half a minute.
    """
    stint = np.unique(play.session * play.group.kinds + play.group.codes, return_inverse=True)[1]
    recording, (first, last) = play.recording.codes, play.spans(stint)
    of_stint = np.zeros(len(first), int)
    of_stint[stint] = recording
    stays = np.bincount(of_stint, (last - first) ** 2) / np.bincount(of_stint, last - first).clip(TICK)
    since = play.time - play.spans(recording)[0][recording]
    slot = (since // np.maximum((stays + TICK) / _STRETCHES, _STRETCH_SECONDS)[recording]).astype(int)
    return np.asarray(recording * (slot.max() + 1) + slot)


@dataclass(frozen=True)
class Profile:
    k: int
    blocks: Floats
    """For each stretch of play: the ticks in each part, then the moves from each part to each."""
    stretch: Indexes
    recording: Indexes
    opponents: Mapping[int, frozenset[str]]
    """By recording."""

    @classmethod
    def of(cls, subject: Subject, part: Indexes, k: int, stretch: Indexes, recording: Indexes) -> "Profile":
        """`part`, `stretch` and `recording` are those of each row of the play."""
        part = part[subject.samples]
        own, firsts, block = np.unique(stretch[subject.samples], return_index=True, return_inverse=True)
        stay = runs(part, subject.continues)
        settled, walk = (
            np.flatnonzero(np.bincount(stay, subject.seconds)[stay] >= _LEAST_STAY),
            np.cumsum(~subject.continues),
        )
        before, after = settled[:-1], settled[1:]
        moves = (part[before] != part[after]) & (walk[before] == walk[after])
        blocks = np.zeros((len(own), k + k * k))
        np.add.at(blocks, (block, part), subject.seconds)
        np.add.at(blocks, (block[after[moves]], k + k * part[before[moves]] + part[after[moves]]), 1)
        return cls(k, blocks, own, recording[subject.samples[firsts]], subject.opponents)

    @property
    def shares(self) -> Floats:
        return np.asarray(self.blocks[:, : self.k].sum(axis=0) / self.blocks[:, : self.k].sum())

    @property
    def moves(self) -> Floats:
        return np.asarray(self.blocks[:, self.k :].sum(axis=0).reshape(self.k, self.k))

    def predictability(self) -> float | None:
        """How often the next region is the usual one. Each move is guessed from the others, so few do not flatter."""
        if self.moves.sum() < _LEAST_EXITS:
            return None
        right = 0.0
        for source, target in zip(*np.nonzero(self.moves), strict=True):
            others = np.delete(self.moves[source] - np.eye(self.k)[target], source)
            if self.moves[source, target] - 1 == others.max():
                right += self.moves[source, target] / np.sum(others == others.max())
        return right / float(self.moves.sum())

    def own_variation(self, seed: int) -> float | None:
        """The usual distance between two halves of this play."""
        return _usual_distance(self.blocks, 0.5, self.k, seed) if len(self.blocks) > 1 else None


def profiles_on(part: Indexes, k: int, play: Play, subjects: Sequence[Subject]) -> dict[str, Profile]:
    """`part` says which of k parts of the level each row of the play is in."""
    stretch = _stretches(play)
    return {subject.name: Profile.of(subject, part, k, stretch, play.recording.codes) for subject in subjects}


def distance(first: Floats, second: Floats, k: int) -> Floats:
    """From 0 to 1: the mean of how far the time shares differ, and how far the rates of each move do."""
    first, second = (totals / totals[..., :k].sum(axis=-1, keepdims=True) for totals in (first, second))
    apart, together = np.abs(first - second), first + second
    return np.asarray(
        apart[..., :k].sum(axis=-1) / 4 + apart[..., k:].sum(axis=-1) / together[..., k:].sum(axis=-1).clip(1e-12) / 2
    )


def distances(first: Profile, second: Profile, seed: int) -> tuple[float, float]:
    """The distance, and what it would usually be for one player with this much play."""
    found = float(distance(first.blocks.sum(axis=0), second.blocks.sum(axis=0), first.k))
    both = np.vstack([first.blocks, second.blocks])
    return found, _usual_distance(both, len(first.blocks) / len(both), first.k, seed)


def _usual_distance(blocks: Floats, share: float, k: int, seed: int) -> float:
    """Between a random `share` of the blocks and the rest. They are sorted first, so the files' order is lost."""
    random = random_stream(seed, "styles")
    blocks = blocks[:, (np.arange(blocks.shape[1]) < k) | blocks.any(axis=0)]
    blocks = random.permutation(blocks[np.lexsort(blocks.T)])
    if len(blocks) > _MOST_BLOCKS:
        blocks = np.add.reduceat(blocks, np.arange(_MOST_BLOCKS) * len(blocks) // _MOST_BLOCKS)
    chosen = np.arange(len(blocks)) < np.clip(round(share * len(blocks)), 1, len(blocks) - 1)
    some = random.permuted(np.tile(chosen, (_DRAWS, 1)), axis=1).astype(float) @ blocks
    return float(np.median(distance(some, blocks.sum(axis=0) - some, k)))
