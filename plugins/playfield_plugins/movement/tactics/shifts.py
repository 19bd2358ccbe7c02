"""Whether anybody's use of the level really shifts from one phase to another."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from playfield import Finding
from playfield_plugins.movement.play.labels import Labels
from playfield_plugins.movement.play.play import NO_PLACE, Play
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes

_LEVEL, _MOST_CLAIMS = 0.02, 3
_SHORTEST_STRETCH, _STAYS_IN_A_STRETCH, _LEAST_STRETCHES = 20, 2, 4
_LEAST_SHARE, _LEAST_SHIFT = 0.1, 0.1  # an area's in either phase; between the two
_MOST_LINGERING = 0.9


class Contrast(NamedTuple):
    words: str
    during: Flags
    other_words: str
    other: Flags


class _Shift(NamedTuple):
    p_value: float
    subject: str
    sentence: str
    size: float


def shifts(play: Play, subjects: Sequence[tuple[Labels, Flags]], contrasts: Sequence[Contrast]) -> list[Finding]:
    """`subjects` are ways of naming who a sample belongs to, each with the samples that it applies to."""
    stretch = _stretches(play)
    tried = [
        shift
        for names, samples in subjects
        for name, own in _split(names, samples & play.chosen).items()
        for contrast in contrasts
        for shift in _tested(play, name, own, stretch, contrast)
    ]
    against = f"A t test over stretches of play, allowing for the {len(tried)} shares tried"
    best: dict[str, Finding] = {}
    for shift in sorted(tried):
        if shift.p_value * len(tried) <= _LEVEL and shift.size >= _LEAST_SHIFT:
            evidence = f"{against}: p = {shift.p_value * len(tried):.2g}."
            best.setdefault(shift.subject, Finding(shift.sentence, "phase", True, evidence))
    sentence = "Nobody's use of the level clearly changes with the phase of the match. More matches would settle it."
    none = Finding(sentence, "phase", False, f"{against}." if tried else "Not tested: too little play.")
    return list(best.values())[:_MOST_CLAIMS] or [none]


def _split(names: Labels, kept: Flags) -> Mapping[str, Indexes]:
    samples = np.flatnonzero(kept)
    samples = samples[np.argsort(names.codes[samples], kind="stable")]
    return {
        names[own[0]]: own for own in np.split(samples, np.flatnonzero(np.diff(names.codes[samples])) + 1) if len(own)
    }


def _stretches(play: Play) -> Indexes:
    """Numbers for the rounds, or else for spans of time that outlast a stay in one area. Team-mates share them."""
    if play.stage_seconds:
        return play.match_round
    stays = np.bincount(np.cumsum(play.starts | (np.diff(play.area.codes, prepend=-1) != 0)), play.seconds)
    length = max(_SHORTEST_STRETCH, _STAYS_IN_A_STRETCH * stays @ stays / (stays.sum() or 1))
    span = ((play.time - play.time.min()) // length).astype(np.intp)
    return np.asarray(play.recording.codes * (span.max() + 1) + span)


def _tested(play: Play, name: str, own: Indexes, stretch: Indexes, contrast: Contrast) -> Iterator[_Shift]:
    one, other = (_seconds(play, own[phase[own]], stretch) for phase in (contrast.during, contrast.other))
    if min(len(one), len(other)) < _LEAST_STRETCHES:
        return
    (share, variance), (other_share, other_variance) = _share_and_variance(one), _share_and_variance(other)
    # A few stretches can agree by chance, so neither phase is taken to be steadier than the two are on average.
    counts = [seconds.sum() ** 2 / (seconds.sum(axis=1) ** 2).sum() for seconds in (one, other)]
    pooled = (variance * counts[0] ** 2 + other_variance * counts[1] ** 2) / sum(counts)
    spread = np.sqrt(np.maximum(variance, pooled / counts[0]) + np.maximum(other_variance, pooled / counts[1]))
    size = np.abs(share - other_share)
    p_values = 2 * stdtr(max(min(sum(counts) - 2, 2 * min(counts) - 2), 1), -size / spread.clip(1e-9))
    for area in np.flatnonzero(np.maximum(share, other_share) >= _LEAST_SHARE):
        if play.area.names[area] != NO_PLACE:
            sentence = (
                f"{contrast.words}, {name} spent {share[area]:.0%} of the time in {play.area.names[area]}; "
                f"{contrast.other_words}, {other_share[area]:.0%}."
            )
            yield _Shift(p_values[area], name, sentence, size[area])


def _seconds(play: Play, samples: Indexes, stretch: Indexes) -> Floats:
    """By stretch and area."""
    samples, areas = samples[play.seconds[samples] > 0], len(play.area.names)
    stretches, row = np.unique(stretch[samples], return_inverse=True)
    cells = row * areas + play.area.codes[samples]
    return np.bincount(cells, play.seconds[samples], len(stretches) * areas).reshape(-1, areas).astype(float)


def _share_and_variance(seconds: Floats) -> tuple[Floats, Floats]:
    """Each area's. The variance grows where one stretch is like the next."""
    share = seconds.sum(axis=0) / seconds.sum()
    surplus = (seconds - seconds.sum(axis=1, keepdims=True) * share) / seconds.sum()
    squares = (surplus**2).sum(axis=0)
    lingering = ((surplus[1:] * surplus[:-1]).sum(axis=0) / squares.clip(1e-18)).clip(0, _MOST_LINGERING)
    return share, squares * len(seconds) / (len(seconds) - 1) * (1 + lingering) / (1 - lingering)
