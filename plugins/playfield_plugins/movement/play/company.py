"""Whom the chosen players play with and against: everybody in their rounds."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby

import numpy as np
import pyarrow as pa

from playfield import Dataset
from playfield_plugins.movement.columns import REAL, column_as
from playfield_plugins.movement.play.resampling import over_play
from playfield_plugins.movement.play.results import Results, Schedule, round_of, schedule_of, with_results
from playfield_plugins.movement.play.rounds import rounds_of
from playfield_plugins.movement.stretches import grouped
from playfield_plugins.numerics.arrays import Flags, Indexes
from playfield_plugins.numerics.filtering import Settled, passing
from playfield_plugins.numerics.hashing import text_keys

_OF_WHO_PLAYS = ("player", "team", "side", "squad", "won", "bot")


class _Shared(Schedule):
    theirs: list[int]
    """The places of their rounds."""


Company = dict[str, _Shared]
"""By recording. It is plain JSON."""


def company_of(data: Dataset, where: Settled, results: Results) -> Company:
    """Empty, and without a look at the data, if no condition is about who plays."""
    of_who, _ = _split(where)
    if not of_who:
        return {}
    by_recording = groupby(rounds_of(data), key=lambda played: played.recording)
    company = {recording: _Shared(**schedule_of(list(own)), theirs=[]) for recording, own in by_recording}
    found = set().union(*over_play(data, partial(_their_rounds, of_who, results, company)))
    for recording, place in sorted(found):
        company[recording]["theirs"].append(place)
    return company


def passing_or_in_company(rows: pa.Table, where: Settled, company: Company) -> Flags:
    of_who, of_the_moment = _split(where)
    is_there = passing(rows, of_who)
    for recording, own, places in _in_rounds(rows, company):
        is_there[own] |= np.isin(places, company[recording]["theirs"])
    return is_there & passing(rows, of_the_moment)


def _split(where: Settled) -> tuple[Settled, Settled]:
    of_who = [condition for condition in where if condition[0].casefold() in _OF_WHO_PLAYS]
    return of_who, [condition for condition in where if condition not in of_who]


def _their_rounds(of_who: Settled, results: Results, company: Company, rows: pa.Table) -> set[tuple[str, int]]:
    theirs = rows.filter(passing(with_results(rows, results), of_who))
    in_rounds = _in_rounds(theirs, company)
    return {(recording, place) for recording, _, places in in_rounds for place in np.unique(places).tolist()}


def _in_rounds(rows: pa.Table, company: Company) -> Iterator[tuple[str, Indexes, Indexes]]:
    """Each recording, its rows, and the places of their rounds."""
    if not company or not len(rows):
        return
    time = np.asarray(column_as(rows, "time", REAL))
    number = np.asarray(column_as(rows, "round", REAL))
    for own in grouped(np.arange(len(rows)), text_keys(rows["recording"])):
        recording = rows["recording"][own[0]].as_py()
        if recording in company:
            yield recording, own, round_of(company[recording], time[own], number[own])
