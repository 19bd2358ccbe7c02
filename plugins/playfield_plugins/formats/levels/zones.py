"""The designer's own named areas, in the log's own axes."""

from collections.abc import Callable, Collection, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from playfield import Batch, Dataset, Recording
from playfield.tables import Table, TableParams, Vocabulary
from playfield_plugins.formats.levels.geojson import NAME_KEYS, polygons_of
from playfield_plugins.numerics.rows import positions_in, up_axis

_MOST_ZONES = 10_000
_ZONES = pa.schema(
    dict.fromkeys(("map", "place", "outline"), pa.string())
    | dict.fromkeys(("area", "bottom", "top"), pa.float64())
    | {"three_axes": pa.bool_()}
)


def _edge_names(axis: str, words: str, numbers: str) -> str:
    return " ".join([*(f"{axis}{word} {word}{axis}" for word in words.split()), *(axis + digit for digit in numbers)])


def _lacking(found: Collection[str]) -> list[str]:
    second = "z" if {"z_min", "z_max"} <= {*found} and {"y_min", "y_max"}.isdisjoint(found) else "y"
    return [name for name in ("name", "x_min", "x_max", f"{second}_min", f"{second}_max") if name not in found]


# Columns numbered 0 and 1, or 1 and 2: the lower edge takes the first that it finds.
_EDGES = {f"{axis}_min": _edge_names(axis, "min from start low", "01") for axis in "xyz"}
_EDGES |= {f"{axis}_max": _edge_names(axis, "max to end high", "21") for axis in "xyz"}
_SIDES = {"x_min": "left", "x_max": "right", "y_min": "bottom", "y_max": "top"}
_VOCABULARY = Vocabulary(
    {"name": f"{NAME_KEYS} placename zonename", "map": "map mapname scene scenename level levelname"}
    | {edge: f"{names} {_SIDES.get(edge, '')}" for edge, names in _EDGES.items()},
    _lacking,
)


def open_boxes(recording: Recording, params: TableParams) -> Table:
    table = Table(recording, _VOCABULARY, params)
    table.numeric = tuple(_EDGES)
    return table


def read_zones(recording: Recording, params: TableParams) -> Batch:
    is_geojson = recording.name.lower().endswith(".geojson") or b'"FeatureCollection"' in recording.head
    zones, warnings = [], list[str]()
    for zone in (polygons_of if is_geojson else _boxes)(recording, params, warnings):
        zones.append(zone | {"outline": zone["outline"].wkt, "area": zone["outline"].area})
        if len(zones) > _MOST_ZONES:
            raise recording.error(f"has over {_MOST_ZONES:,} zones, the limit")
    if not zones:
        raise recording.error("; ".join(note.removesuffix(".") for note in ["holds no zone", *warnings]))
    return Batch({"zones": pa.Table.from_pylist(zones, _ZONES)}, warnings)


def _boxes(recording: Recording, params: TableParams, warnings: list[str]) -> Iterator[dict[str, Any]]:
    """With two axes, they are those of the ground, whatever their letters. A third may be left empty."""
    import shapely

    table = open_boxes(recording, params)
    if recording.head and (lacking := _lacking(table.columns)):  # the table itself says if it is empty
        raise recording.error(
            f"a table of zones needs the columns name, x_min, x_max, y_min and y_max, and has no {lacking[0]}"
        )
    axes = [axis for axis in "xyz" if {f"{axis}_min", f"{axis}_max"} <= {*table.columns}]
    for chunk in table.chunks():
        names = table.text(chunk.cells["name"])
        maps = (
            pc.utf8_lower(table.text(chunk.cells["map"])).to_pylist() if "map" in chunk.cells else [None] * len(names)
        )
        edges = np.array([[table.numbers(chunk.cells[f"{axis}_{end}"]) for end in ("min", "max")] for axis in axes])
        known = np.isfinite(edges).all(axis=1)
        usable = {
            "without a name": np.asarray(names.is_valid()),
            "of totals": ~np.asarray(pc.is_in(pc.utf8_lower(names), pa.array(["total", "grand total", "sum"]))),
            "whose edges are not all plain numbers": known[0] & known[1:].any(axis=0),
        }
        for row in np.flatnonzero(table.keep(chunk, usable)):
            (left, right), (near, far), *heights = np.sort(edges[known[:, row], :, row]).tolist()
            zone = {"map": maps[row], "place": names[row].as_py(), "three_axes": bool(heights)}
            yield (
                zone
                | {"outline": shapely.box(left, near, right, far)}
                | dict(zip(("bottom", "top"), *heights or [()], strict=False))
            )
    warnings += table.warnings()


def zone_labeller(own: Dataset) -> Callable[[pa.Table], pa.Array] | None:
    """Where zones overlap, the smallest names the place."""
    import shapely

    if (table := own.table("zones")) is None:
        return None
    zones = table.sort_by([("area", "descending"), ("place", "descending")])
    outlines = shapely.from_wkt(zones["outline"].to_pylist())
    shapely.prepare(outlines)
    bottoms, tops = zones["bottom"].fill_null(-np.inf).to_numpy(), zones["top"].fill_null(np.inf).to_numpy()

    def label(rows: pa.Table) -> pa.Array:
        points = positions_in(rows)
        order = np.argsort(points[:, 0])
        x, y, z = np.ascontiguousarray(points[order].T)
        found = np.full(len(points), -1)
        for number, (outline, three_axes) in enumerate(zip(outlines, zones["three_axes"].to_pylist(), strict=True)):
            second, third = (z, y) if three_axes and up_axis(rows) == "y" else (y, z)
            left, near, right, far = outline.bounds
            span = slice(np.searchsorted(x, left), np.searchsorted(x, right, "right"))
            in_box = (second[span] >= near) & (second[span] <= far)
            inside = span.start + np.flatnonzero(
                in_box & (third[span] >= bottoms[number]) & (third[span] <= tops[number])
            )
            found[order[inside[shapely.intersects_xy(outline, x[inside], second[inside])]]] = number
        return zones["place"].combine_chunks().take(pa.array(found, mask=found < 0))

    return label
