"""Meshes from any engine, through trimesh. Only shapes are read: no material or texture is opened."""

import io
import json
import re
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

import numpy as np

from playfield import Batch, InputError, Recording
from playfield_plugins.formats.levels.tables import FARTHEST, MOST_TRIANGLES, face_table, level_batch
from playfield_plugins.numerics.arrays import Floats
from playfield_plugins.numerics.triangles import in_axes

_MOST_BYTES = 1 << 28
_FAN = 6  # a mode of drawing that trimesh passes over without a word
_POLYGON = re.compile(rb"\nf(?:[ \t]++\S++){4}.*")
_COMPRESSIONS = {"KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"}


def read_mesh(recording: Recording, map_name: str | None, axes: str, scale: float) -> Batch:
    kind, content = _kind(recording), recording.read_bytes(_MOST_BYTES)
    try:
        if kind != "obj":
            _check_gltf(recording, _gltf_header(recording, content))
        elif _obj_triangles(content) > MOST_TRIANGLES:
            raise _too_large(recording)
        triangles = _triangles(recording, kind, content)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # trimesh lets through whatever a damaged file causes
        raise recording.error(f"is damaged, or no {kind.upper()} mesh ({type(error).__name__}: {error})") from None
    if not len(triangles):
        raise recording.error("holds no faces")
    if not (np.abs(triangles) < FARTHEST / scale).all():
        raise recording.error("has coordinates that are no numbers, or absurdly large")
    return level_batch(map_name, f"{kind.upper()} mesh", faces=face_table(in_axes(triangles, axes) * scale))


def buffers_beside(recording: Recording) -> dict[str, Recording]:
    """The files that hold a .gltf's numbers, by the address that it gives. They must lie in or below its folder."""
    if _kind(recording) != "gltf":
        return {}
    try:
        buffers = _gltf_header(recording, recording.read_bytes(_MOST_BYTES)).get("buffers", [])
        addresses = [buffer["uri"] for buffer in buffers if not buffer["uri"].startswith("data:")]
    except InputError:
        raise
    except (ValueError, LookupError, AttributeError, TypeError, RecursionError):
        raise recording.error("is damaged, or no glTF mesh") from None
    files = {}
    for address in addresses:
        path = PurePosixPath(unquote(address).replace("\\", "/"))
        if path.is_absolute() or ".." in path.parts or ":" in str(path):
            raise recording.error(f"refers to {address!r}, outside its own folder. Export it as one .glb")
        if recording.member:
            files[address] = Recording(recording.path, str(PurePosixPath(recording.member).parent / path))
        elif (recording.path.parent / path).is_file():
            files[address] = Recording(recording.path.parent / path)
        else:
            raise recording.error(f"needs the file {path} beside it")
    return files


def _kind(recording: Recording) -> str:
    suffix = PurePosixPath(recording.name.lower()).suffix[1:]
    return "glb" if recording.head.startswith(b"glTF") else suffix


def _obj_triangles(content: bytes) -> int:
    """Without parsing it, and only up to just past the limit. A face of n corners has n - 2."""
    count = content.count(b"\nf")
    for face in _POLYGON.finditer(content) if count <= MOST_TRIANGLES else ():
        count += len(face[0].split(maxsplit=MOST_TRIANGLES + 4)) - 4
        if count > MOST_TRIANGLES:
            break
    return count


def _gltf_header(recording: Recording, content: bytes) -> Any:
    is_binary = _kind(recording) == "glb"
    header = json.loads(content[20 : 20 + int.from_bytes(content[12:16], "little")] if is_binary else content)
    if isinstance(header.get("meshes"), dict):
        raise recording.error("is of glTF 1, which is not read. Export it as glTF 2")
    return header


def _check_gltf(recording: Recording, header: Any) -> None:
    if any(part.get("mode") == _FAN for mesh in header.get("meshes", ()) for part in mesh["primitives"]):
        raise recording.error("has fans of triangles, which are not read. Export it with plain triangles")
    if packed := _COMPRESSIONS.intersection(header.get("extensionsRequired", ())):
        raise recording.error(f"is compressed with {min(packed)}. Export it without compression")
    if sum(abs(accessor["count"]) for accessor in header.get("accessors", ())) > 20 * MOST_TRIANGLES:
        raise _too_large(recording)


def _triangles(recording: Recording, kind: str, content: bytes) -> Floats:
    """Of every object, where the scene puts it."""
    import trimesh

    files = {address: io.BytesIO(file.read_bytes(_MOST_BYTES)) for address, file in buffers_beside(recording).items()}
    resolver = trimesh.resolvers.ZipResolver(files)
    with np.errstate(all="ignore"):
        scene = trimesh.load_scene(io.BytesIO(content), kind, resolver, skip_materials=True, process=False)
        placed = [(matrix, scene.geometry[name]) for matrix, name in map(scene.graph.get, scene.graph.nodes_geometry)]
        meshes = [(matrix, mesh) for matrix, mesh in placed if isinstance(mesh, trimesh.Trimesh) and len(mesh.faces)]
        if sum(len(mesh.faces) for _, mesh in meshes) > MOST_TRIANGLES:
            raise _too_large(recording)
        pieces = [mesh.vertices[mesh.faces] @ matrix[:3, :3].T + matrix[:3, 3] for matrix, mesh in meshes]
    return np.concatenate([np.empty((0, 3, 3)), *pieces])


def _too_large(recording: Recording) -> InputError:
    return recording.error(f"has over {MOST_TRIANGLES:,} triangles, the limit. Export the collision or navigation mesh")
