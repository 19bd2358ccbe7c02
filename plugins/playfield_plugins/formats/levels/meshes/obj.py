"""Wavefront OBJ: its vertices and polygonal faces."""

import codecs
import re
from array import array

import numpy as np

from playfield_plugins.formats.levels.meshes.polygons import triangulated
from playfield_plugins.formats.levels.meshes.problems import BadMeshError, TooManyTrianglesError
from playfield_plugins.formats.levels.tables import MOST_TRIANGLES
from playfield_plugins.numerics.arrays import Floats

_STATEMENT = re.compile(
    rb"""
    ^ [ \t]*+ (v|f|fo|surf|call) [ \t]
    ( (?: [^\#\\\n]++ | \\[ \t]*+\n )*+ )  # up to a comment; a backslash continues the line
    """,
    re.MULTILINE | re.VERBOSE,
)
_UNREAD = {
    b"surf": "has free-form surfaces (surf), which are not read. Export it with polygons",
    b"call": "takes in other files (call), which are not read. Export it as one file",
}


def obj_triangles(content: bytes) -> Floats:
    text = _plain_lines(content)
    if text.count(b"\nf ") > MOST_TRIANGLES:  # spares the parsing of most files that are too large
        raise TooManyTrianglesError
    mesh = _Mesh()
    for statement in _STATEMENT.finditer(text):
        keyword, rest = statement.groups()
        if keyword in _UNREAD:
            raise BadMeshError(_UNREAD[keyword])
        arguments = rest.replace(b"\\", b" ")
        try:
            if keyword == b"v":
                mesh.add_vertex(arguments)
            else:
                mesh.add_face(arguments)
        except (ValueError, OverflowError):
            line = text.count(b"\n", 0, statement.start()) + 1
            needs = "a vertex needs three numbers" if keyword == b"v" else "a face needs the numbers of vertices"
            raise BadMeshError(f"is damaged in line {line:,}: {needs}") from None
    return mesh.triangles()


def _plain_lines(content: bytes) -> bytes:
    """Only names and comments can be other than ASCII, so no encoding but UTF-16 needs to be known."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        content = content.decode("utf-16", "replace").encode()
    content = content.replace(codecs.BOM_UTF8, b"")  # files that were joined have several
    return content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


class _Mesh:
    """The statements so far."""

    def __init__(self) -> None:
        self._coordinates = array("d")
        self._corners = array("q")
        self._face_sizes = array("q")
        self._triangle_count = 0

    def add_vertex(self, arguments: bytes) -> None:
        """A weight or a colour may follow the position. Some exporters write their country's decimal comma."""
        x, y, z = arguments.replace(b",", b".").split(maxsplit=3)[:3]
        self._coordinates.extend((float(x), float(y), float(z)))

    def add_face(self, arguments: bytes) -> None:
        """Vertices count from 1 through the whole file, or from -1 back from this statement."""
        words = arguments.split(maxsplit=MOST_TRIANGLES + 2)
        if len(words) < 3:
            return
        self._triangle_count += len(words) - 2
        if self._triangle_count > MOST_TRIANGLES:
            raise TooManyTrianglesError
        vertices_so_far = len(self._coordinates) // 3
        for word in words:
            number = int(word.partition(b"/")[0])
            self._corners.append(vertices_so_far + number if number < 0 else number - 1)
        self._face_sizes.append(len(words))

    def triangles(self) -> Floats:
        vertices = np.asarray(self._coordinates).reshape(-1, 3)
        corners = np.asarray(self._corners)
        if ((corners < 0) | (corners >= len(vertices))).any():
            raise BadMeshError(f"is damaged: a face refers to a vertex that is not among its {len(vertices):,}")
        return triangulated(vertices[corners], np.asarray(self._face_sizes))
