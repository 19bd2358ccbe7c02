"""The tables that every kind of level is read into. docs/tables.md explains each."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from playfield import Batch, Result
from playfield_plugins.numerics.arrays import Flags, Floats
from playfield_plugins.numerics.triangles import CORNERS

MOST_TRIANGLES = 2_000_000
FARTHEST = 1e9  # of any coordinate

_LEVEL = pa.schema({"format": pa.string(), "lift": pa.float64()})
_MARKERS = pa.schema(
    {"kind": pa.string(), "name": pa.string()}
    | dict.fromkeys(("x", "y", "z", "to_x", "to_y", "to_z"), pa.float64())
    | {"game_types": pa.string()}
)


def level_batch(
    map_name: str | None, kind: str, lift: float | None = None, warnings: Sequence[str] = (), **tables: pa.Table
) -> Batch:
    """`lift` is how far a standing player's position is above the floor, if the format settles that."""
    named = {"level": pa.table([[kind], [lift]], _LEVEL)} | {f"level_{name}": rows for name, rows in tables.items()}
    label = pa.scalar(map_name and map_name.lower(), pa.string())
    return Batch(
        {name: rows.add_column(0, "map", pa.repeat(label, len(rows))) for name, rows in named.items()}, warnings
    )


def face_table(triangles: Floats, is_floor: Flags | None = None, is_scenery: Flags | None = None) -> pa.Table:
    """A mesh says neither which way is up, nor what players pass through."""
    columns: dict[str, Any] = dict(zip(CORNERS, triangles.reshape(-1, 9).astype(np.float32).T, strict=True))
    columns["floor"] = pa.nulls(len(triangles), pa.bool_()) if is_floor is None else is_floor
    columns["scenery"] = np.zeros(len(triangles), bool) if is_scenery is None else is_scenery
    return pa.table(columns)


def marker_table(markers: list[dict[str, Any]]) -> pa.Table:
    return pa.Table.from_pylist(markers, _MARKERS)


def describe_levels(batches: Iterable[Batch]) -> Result:
    """What `playfield inspect` shows: a row for each map, its places, and its pictures."""
    levels, places, pictures, warnings = [], [], [], list[str]()
    for batch in batches:
        warnings += batch.warnings
        if "level" not in batch.tables:
            continue
        row = batch.tables["level"].drop_columns("lift").to_pylist()[0]
        if faces := batch.tables.get("level_faces"):
            row["triangles"] = len(faces)
            if not faces["floor"].null_count:
                row["floor_triangles"] = int(np.sum(np.asarray(faces["floor"]) & ~np.asarray(faces["scenery"])))
            for axis in "xyz":
                values = np.concatenate([faces[axis + corner] for corner in "123"])
                row[axis] = f"{values.min():.6g} to {values.max():.6g}"
        if "level_markers" in batch.tables:
            markers = batch.tables["level_markers"].to_pylist()
            kinds = Counter(marker["kind"] for marker in markers)
            row |= {f"{kind}s".replace(" ", "_"): kinds[kind] for kind in ("item", "spawn", "teleporter", "jump pad")}
            names = dict.fromkeys(marker["name"] for marker in markers if marker["kind"] == "place")
            places += [{"map": row["map"], "place": name} for name in names]
        if "level_pictures" in batch.tables:
            pictures += batch.tables["level_pictures"].drop_columns(["map", "image"]).to_pylist()
        levels.append(row)
    tables = {"maps": levels, "places": places, "pictures": pictures}
    return Result(
        values={"format": ", ".join(dict.fromkeys(row.pop("format") for row in levels))},
        tables={name: pa.Table.from_pylist(rows) for name, rows in tables.items() if rows},
        warnings=warnings,
    )
