"""Noticing zones whose heights shut out all the play on their ground."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from playfield import Study
from playfield.words import listed
from playfield_plugins.numerics.arrays import Flags
from playfield_plugins.numerics.rows import Row, positions_in, up_axis_in

_MOST_LISTED = 5


class _Zone(NamedTuple):
    """In the axes of the tracks."""

    place: str
    outline: Any
    bottom: float
    top: float


def height_warnings(study: Study) -> list[str]:
    table = study.context.data.table("zones")
    if table is None or table["bottom"].null_count == table["top"].null_count == len(table):
        return []
    up = up_axis_in(study.data)
    zones = [_in_the_tracks_axes(row, up) for row in table.to_pylist()]
    by_batch = study.data.map("tracks", partial(_passed_and_entered, zones), ["x", "y", "z"])
    is_passed, is_entered = np.any(list(by_batch), axis=0)
    places = np.array([zone.place for zone in zones], object)
    shut = sorted({*places[is_passed]} - {*places[is_entered]})
    if not shut:
        return []
    return [
        f"The heights given for {listed(shut, _MOST_LISTED)} shut out all play: players pass only above or below. "
        "Unless that is another storey, mend the zones' heights or leave them out."
    ]


def _in_the_tracks_axes(row: Row, up: str) -> _Zone:
    import shapely

    outline = shapely.from_wkt(row["outline"])
    bottom = -np.inf if row["bottom"] is None else row["bottom"]
    top = np.inf if row["top"] is None else row["top"]
    if row["three_axes"] and up == "y":  # a box, whose second axis is then the height
        left, lowest, right, highest = outline.bounds
        return _Zone(row["place"], shapely.box(left, bottom, right, top), lowest, highest)
    return _Zone(row["place"], outline, bottom, top)


def _passed_and_entered(zones: list[_Zone], rows: pa.Table) -> Flags:
    """For each zone: whether a sample is within its outline, and whether one is within its heights too."""
    import shapely

    points = positions_in(rows)
    x, y, z = points[np.argsort(points[:, 0])].T
    found = np.zeros((2, len(zones)), bool)
    for number, zone in enumerate(zones):
        left, _, right, _ = zone.outline.bounds
        span = slice(np.searchsorted(x, left), np.searchsorted(x, right, "right"))
        heights = z[span][shapely.intersects_xy(zone.outline, x[span], y[span])]
        found[0, number] = len(heights) > 0
        found[1, number] = ((heights >= zone.bottom) & (heights <= zone.top)).any()
    return found
