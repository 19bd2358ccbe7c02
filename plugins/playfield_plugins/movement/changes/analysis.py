"""Which sides are compared, and the tables of what changed."""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from playfield import Finding, Result, Study
from playfield.words import listed
from playfield_plugins.movement.changes.comparison import Comparison, Shifts, compare
from playfield_plugins.movement.changes.counting import Counts, count_play
from playfield_plugins.movement.changes.sentences import findings
from playfield_plugins.movement.play.reading import in_sets, read_play
from playfield_plugins.numerics.rows import labelled

_MOST_SIDES = 5
_EARLIER = ("before", "old", "pre", "control", "baseline", "original")


def find_changes(study: Study, by: str, seed: int) -> Result:
    """Each side is compared with the one before it."""
    play = in_sets(read_play(study, by, with_new_ground=True).lasting(), study.sets.get("against", ()))
    groups = sorted(filter(None, play.group.names), key=_in_order)
    if len(groups) < 2:
        sentence = (
            f"No change can be tested, since this play has only one {play.grouped_by}. Add recordings of another."
        )
        return Result(findings=[Finding(sentence, "change", False, "Not tested: there is no second side.")])
    counts, steps = count_play(study, play), list(pairwise(groups[-_MOST_SIDES:]))
    name = "the {}".format if play.grouped_by == "set" else lambda group: f"{play.grouped_by} {group}"
    compared = [
        compare(counts, (before, after), (name(before), name(after)), len(steps), seed) for before, after in steps
    ]
    pieces = [_tables(counts, found, *step) for found, step in zip(compared, steps, strict=True)]
    left_out = groups[:-_MOST_SIDES]
    return Result(
        tables={name: pa.concat_tables([piece[name] for piece in pieces]) for name in pieces[0]},
        values={"change_cell_side": counts.grid.side, "changed_by": play.grouped_by, "prominence": 2},
        findings=[claim for found in compared[::-1] for claim in findings(counts, found, len(steps) > 1)],
        warnings=[f"Changes are tested for the last {_MOST_SIDES} of {play.grouped_by}, not {listed(left_out)}."]
        * bool(left_out),
    )


def _in_order(group: str) -> tuple[bool, list[Any]]:
    """`before` comes before `after`, and 0.9 before 0.10."""
    pieces = re.split(r"(\d+)", group.casefold())
    return group.casefold() not in _EARLIER, [int(piece) if piece.isdecimal() else piece for piece in pieces]


def _tables(counts: Counts, found: Comparison, before: str, after: str) -> dict[str, pa.Table]:
    k, grid = len(counts.regions), counts.grid
    regions = {"region": np.arange(k) + 1, "name": counts.regions}
    everywhere = {"region": pa.nulls(1, pa.int64()), "name": ["everywhere"]}
    routes = dict(zip(("source", "target"), np.indices((k, k)).reshape(2, -1) + 1, strict=True))
    cells = {"floor": grid.floor, "x": grid.centres[:, 0], "y": grid.centres[:, 1]}
    tables = {
        "region_changes": [
            _rows(found.time, regions),
            _rows(found.deaths, regions),
            _rows(found.all_deaths, everywhere),
        ],
        "traffic_changes": [_rows(found.traffic, routes)],
        "grid_changes": [_rows(found.time_by_cell, cells), _rows(found.deaths_by_cell, cells)],
    }
    if counts.places:
        places = {"place": counts.places}
        tables["place_changes"] = [_rows(found.time_by_place, places), _rows(found.deaths_by_place, places)]
    return {name: labelled(pa.concat_tables(rows), before=before, after=after) for name, rows in tables.items()}


def _rows(shifts: Shifts, places: Mapping[str, Any]) -> pa.Table:
    """Only the places at which something was counted."""
    columns = {
        "total_before": shifts.totals[0],
        "total_after": shifts.totals[1],
        "rate_before": shifts.rates[0],
        "rate_after": shifts.rates[1],
        "p_value": shifts.p_values,
        "changed": shifts.changed,
    }
    return labelled(pa.table({**places, **columns}), measure=shifts.measure).filter(shifts.totals.any(axis=0))
