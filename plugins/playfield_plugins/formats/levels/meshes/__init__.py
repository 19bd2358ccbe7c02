"""Meshes from any engine. Only shapes are read: no material or texture is opened.

trimesh would be shorter, but silently misreads concave faces, negative indices, instancing and quantization.
"""

import numpy as np

from playfield import Batch, Recording
from playfield_plugins.formats.levels.meshes.gltf_file import GltfFile, is_gltf
from playfield_plugins.formats.levels.meshes.gltf_scene import gltf_triangles
from playfield_plugins.formats.levels.meshes.obj import obj_triangles
from playfield_plugins.formats.levels.meshes.problems import MOST_BYTES, naming_the_file
from playfield_plugins.formats.levels.tables import FARTHEST, face_table, level_batch
from playfield_plugins.numerics.triangles import in_axes


def read_mesh(recording: Recording, map_name: str | None, axes: str, scale: float) -> Batch:
    warnings: list[str] = []
    with naming_the_file(recording), np.errstate(all="ignore"):
        if is_gltf(recording):
            file = GltfFile(recording)
            kind = "GLB mesh" if file.is_binary else "GLTF mesh"
            triangles = gltf_triangles(file, warnings)
        else:
            kind = "OBJ mesh"
            triangles = obj_triangles(recording.read_bytes(MOST_BYTES))
    if not len(triangles):
        raise recording.error("; ".join(["holds no faces", *warnings]).removesuffix("."))
    if not (np.abs(triangles) < FARTHEST / scale).all():
        raise recording.error("has coordinates that are no numbers, or absurdly large")
    faces = face_table(in_axes(triangles, axes) * scale)
    return level_batch(map_name, kind, warnings=warnings, faces=faces)


def buffers_beside(recording: Recording) -> list[Recording]:
    """The other files that hold a glTF's numbers."""
    if not is_gltf(recording):
        return []
    with naming_the_file(recording):
        return list(GltfFile(recording).files_beside.values())
