"""The lumps of a Quake III .bsp, and the triangles of its fixed world."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from playfield_plugins.formats.levels.tables import FARTHEST, MOST_TRIANGLES
from playfield_plugins.numerics.arrays import Flags, Floats, Indexes
from playfield_plugins.numerics.triangles import FLOOR_NORMAL, ranges, unit_normals

_LUMPS: dict[str, tuple[int, Any]] = {
    "entities": (0, "u1"),
    "shaders": (1, [("name", "S64"), ("surface", "<i4"), ("contents", "<i4")]),
    "planes": (2, [("normal", "<f4", 3), ("distance", "<f4")]),
    "nodes": (3, [("plane", "<i4"), ("children", "<i4", 2), ("box", "<i4", 6)]),
    "leaves": (4, [("cluster", "<i4"), ("rest", "V44")]),
    "models": (7, [("box", "<f4", (2, 3)), ("first_face", "<i4"), ("faces", "<i4"), ("brushes", "V8")]),
    "vertices": (10, [("position", "<f4", 3), ("texture", "V16"), ("normal", "<f4", 3), ("colour", "V4")]),
    "indices": (11, "<i4"),
    "faces": (
        13,
        [(name, "<i4") for name in ("shader", "fog", "type", "first_vertex", "vertices", "first_index", "indices")]
        + [("light", "V68"), ("width", "<i4"), ("height", "<i4")],
    ),
    "visibility": (16, "u1"),
}
_HEADER_BYTES = 8 + 17 * 8
_POLYGON, _PATCH, _MESH = 1, 2, 3
_BLOCKS_PLAYERS = 0x1 | 0x10000  # solid, player clip
_SKY, _NO_DRAW, _NOT_SOLID = 0x4, 0x80, 0x4000
_PATCH_STEPS = 4
_OTHER_GAMES = {
    b"VBSP": "Source",
    b"RBSP": "Jedi Knight",
    b"FBSP": "Warsow",
    b"\x1d\0\0\0": "Quake",
    b"\x1e\0\0\0": "Half-Life",
}


class BadMapError(Exception):
    """Says what is wrong with one map."""


class Bsp:
    def __init__(self, content: bytes) -> None:
        if game := _OTHER_GAMES.get(content[:4]):
            raise BadMapError(f"is a level of {game}, not of Quake III. Export it as a mesh, or give a picture")
        if content[:4] != b"IBSP" or len(content) < _HEADER_BYTES:
            raise BadMapError("is not a Quake III level, or is cut off")
        self.version, *places = np.frombuffer(content, "<i4", 35, 4).tolist()
        if self.version not in (46, 47):
            raise BadMapError(f"is a BSP of version {self.version}; only 46 (Quake III) and 47 (Quake Live) are read")
        self._lumps: dict[str, NDArray[Any]] = {}
        for name, (number, fields) in _LUMPS.items():
            (start, length), size = places[2 * number : 2 * number + 2], np.dtype(fields).itemsize
            if start < 0 or length < 0 or start + length > len(content) or length % size:
                raise BadMapError(f"is damaged or cut off, in its {name}")
            self._lumps[name] = np.frombuffer(content, fields, length // size, start)

    def __getitem__(self, lump: str) -> NDArray[Any]:
        return self._lumps[lump]

    def take(self, lump: str, numbers: Any) -> NDArray[Any]:
        """The entries that the file refers to by these numbers."""
        if np.size(numbers) and (np.min(numbers) < 0 or np.max(numbers) >= len(self[lump])):
            raise BadMapError(f"is damaged: it refers to {lump} that it does not have")
        return np.asarray(self[lump][numbers])

    def solid_triangles(self) -> tuple[Floats, Flags]:
        """Those that stop a player, of shape (n, 3, 3), and which of them can be stood on."""
        world = self.take("models", 0)
        first, count = int(world["first_face"]), int(world["faces"])
        self.take("faces", [first, first + count - 1])
        faces = self["faces"][first : first + count]
        shaders = self.take("shaders", faces["shader"])
        is_solid = (shaders["contents"] & _BLOCKS_PLAYERS != 0) & (shaders["surface"] & _NOT_SOLID == 0)
        faces, is_ground = faces[is_solid], shaders["surface"][is_solid] & (_SKY | _NO_DRAW) == 0
        flat, curved = np.isin(faces["type"], (_POLYGON, _MESH)), faces["type"] == _PATCH
        (plain, plain_faces), (bent, bent_faces) = self._indexed(faces[flat]), self._patches(faces[curved])
        triangles = np.concatenate([plain, bent])
        is_ground = np.concatenate([is_ground[flat][plain_faces], is_ground[curved][bent_faces]])
        normals = unit_normals(triangles)
        has_area = normals.any(axis=1)
        return triangles[has_area], (is_ground & (normals[:, 2] >= FLOOR_NORMAL))[has_area]

    def _indexed(self, faces: NDArray[Any]) -> tuple[Floats, Indexes]:
        """Turned anticlockwise, each with its face."""
        face, number = ranges(_counted(faces["indices"].astype(np.int64) // 3))
        corners = self.take("indices", (faces["first_index"][face] + 3 * number)[:, None] + [0, 2, 1])
        vertices = self.take("vertices", faces["first_vertex"][face, None].astype(np.int64) + corners)
        return checked(vertices["position"]), face

    def _patches(self, faces: NDArray[Any]) -> tuple[Floats, Indexes]:
        """Each block of 3 by 3 control points is a quadratic Bézier patch."""
        across, down = ((faces[side].astype(np.int64).clip(1, 1 << 20) - 1) // 2 for side in ("width", "height"))
        each = 2 * _PATCH_STEPS**2
        face, block = ranges(_counted(across * down * each) // each)
        row, column = np.divmod(block, across[face])
        rows, columns = 2 * row[:, None, None] + np.arange(3)[:, None], 2 * column[:, None, None] + np.arange(3)
        numbers = faces["first_vertex"][face, None, None] + rows * faces["width"][face, None, None] + columns
        controls, t = self.take("vertices", numbers), np.linspace(0, 1, _PATCH_STEPS + 1)
        weights = np.column_stack([(1 - t) ** 2, 2 * t * (1 - t), t**2])

        def tessellated(values: Floats) -> Floats:
            grid = np.einsum("ar,bc,nrck->nabk", weights, weights, checked(values), optimize=True)
            a, b, c, d = grid[:, :-1, :-1], grid[:, :-1, 1:], grid[:, 1:, :-1], grid[:, 1:, 1:]
            return np.stack([a, b, c, b, d, c], axis=3).reshape(-1, 3, 3)

        triangles, normals = tessellated(controls["position"]), tessellated(_finite(controls["normal"]))
        is_backwards = np.einsum("ij,ij->i", unit_normals(triangles), normals.sum(axis=1)) < 0
        triangles[is_backwards] = triangles[is_backwards, ::-1]
        return triangles, np.repeat(face, each)


def checked(coordinates: NDArray[Any]) -> Floats:
    if not (np.isfinite(coordinates).all() and (np.abs(coordinates) < FARTHEST).all()):
        raise BadMapError("is damaged: it has coordinates that are no numbers, or absurdly large")
    return coordinates.astype(float)


def _finite(values: NDArray[Any]) -> NDArray[Any]:
    return np.where(np.isfinite(values), values, 0).clip(-1, 1)


def _counted(triangles: Indexes) -> Indexes:
    if (triangles < 0).any() or triangles.sum(dtype=float) > MOST_TRIANGLES:
        raise BadMapError(f"is damaged, or has over {MOST_TRIANGLES:,} triangles, the limit")
    return triangles
