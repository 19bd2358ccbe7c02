"""OBJ and glTF, held against their specifications."""

import base64
import json
import struct

import numpy as np
import pytest
import shapely
import trimesh
from scipy.spatial.transform import Rotation

import playfield
from playfield import InputError, Recording
from playfield_plugins.formats.levels import MeshLevel
from support.levels import area_of, triangles_of

TILE = np.array([(0, 0, 0), (0, 0, 1), (1, 0, 1), (1, 0, 0)], "<f4")
TILE_OBJ = "v 0 0 0\nv 0 0 2\nv 3 0 2\nv 3 0 0\nf 1 2 3 4\n"
QUARTER_TURN = [0, np.sqrt(0.5), 0, np.sqrt(0.5)]  # about y: it takes x to -z, and z to x
COMPONENT_TYPES = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "float32": 5126}


def read(path):
    return triangles_of(playfield.read(path, "level_faces"))


def box_of(triangles):
    return np.array([triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))])


def as_one_face(corners):
    vertices = "".join(f"v {x} {y} {z}\n" for x, y, z in corners)
    return vertices + "f " + " ".join(str(number + 1) for number in range(len(corners)))


class Gltf:
    """A file under construction, whose one mesh is a fan over `positions`."""

    def __init__(self, positions=TILE, **accessor):
        self.content = b""
        self.views = []
        self.accessors = []
        self.primitive = {"attributes": {"POSITION": self.accessor(positions, **accessor)}, "mode": 6}
        self.mesh = {"primitives": [self.primitive]}

    def view(self, values):
        self.views.append({"buffer": 0, "byteOffset": len(self.content), "byteLength": values.nbytes})
        self.content += values.tobytes() + bytes(-values.nbytes % 4)
        return len(self.views) - 1

    def accessor(self, values, **more):
        described = {
            "bufferView": self.view(values),
            "componentType": COMPONENT_TYPES[values.dtype.name],
            "count": len(values),
            "type": "SCALAR" if values.ndim == 1 else f"VEC{values.shape[1]}",
        }
        self.accessors.append(described | more)
        return len(self.accessors) - 1

    def instancing(self, **attributes):
        numbers = {name: self.accessor(np.array(values, "<f4")) for name, values in attributes.items()}
        return {"EXT_mesh_gpu_instancing": {"attributes": numbers}}

    def saved(self, folder, **members):
        document = {
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0}],
            "meshes": [self.mesh],
            "accessors": self.accessors,
            "bufferViews": self.views,
            "buffers": [{"uri": "data:application/octet-stream;base64," + base64.b64encode(self.content).decode()}],
        }
        (folder / "a.gltf").write_text(json.dumps(document | members))
        return folder / "a.gltf"


@pytest.mark.parametrize(
    ("name", "area", "width", "depth"),
    [
        ("concave_face.obj", 144, 20, 20),
        ("negative_indices.obj", 320, 34, 10),
        ("bom.obj", 200, 30, 10),
        ("bom_with_line.obj", 200, 30, 10),
        ("tabs.obj", 200, 30, 10),
        ("tabs_in_one_face.obj", 200, 30, 10),
        ("instanced.gltf", 400, 40, 10),
        ("quantized.gltf", 100, 10, 10),
        ("mesh_on_camera.gltf", 200, 20, 10),
        ("mesh_under_camera.gltf", 200, 20, 10),
    ],
)
def test_the_cases_have_their_right_values(name, area, width, depth, samples):
    triangles = read(samples / "cases/levels" / name)
    covered = shapely.union_all(shapely.polygons(triangles[:, :, [0, 2]])).area
    assert (area_of(triangles), covered) == pytest.approx((area, area))
    assert box_of(triangles).tolist() == [[0, 0, 0], [width, 0, depth]]


@pytest.mark.parametrize(
    "content",
    [
        TILE_OBJ.encode("utf-16"),
        TILE_OBJ.replace("\n", "\r").encode(),
        TILE_OBJ.replace("\n", " # the rest is ignored: 1 2\r\n  ").encode(),
        TILE_OBJ.replace("2 3", "2 \\\n3").replace("v 3 0 2", "v 3\\\r\n0 2").encode(),
        TILE_OBJ.replace("v 3 0 2", "# from C:\\levels\\\nv 3 0 2").encode(),
        TILE_OBJ.replace("v 3 0 2", "v 3,0 0,0 2,0").encode(),
        TILE_OBJ.replace("v 3 0 2", "vt 9 9\nvn 0 1 0\nv +3e0 0 2. 0.5 0.5 0.5").encode(),
        TILE_OBJ.replace("f 1 2 3 4", "f 1/1/1 2//1 -2/1 4\nf 1 2\nv 9 9 9").encode(),
        ("f 1 2 3 4\n" + TILE_OBJ.removesuffix("f 1 2 3 4\n")).encode(),
        ("o 床\n" + TILE_OBJ).encode("shift_jis"),
    ],
)
def test_an_obj_may_be_written_in_many_ways(content, tmp_path):
    (tmp_path / "a.obj").write_bytes(content)
    triangles = read(tmp_path / "a.obj")
    assert area_of(triangles) == 6
    assert box_of(triangles).tolist() == [[0, 0, 0], [3, 0, 2]]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("v 1 2", "line 6: a vertex needs three numbers"),
        ("f 1 2 x", "line 6: a face needs the numbers of vertices"),
        ("f 0 1 2", "a vertex that is not among its 4"),
        ("f 1 2 5", "a vertex that is not among its 4"),
        ("f -5 1 2\nv 0 0 0", "a vertex that is not among its 5"),
        ("surf 0 1 0 1 1 2 3 4", "free-form surfaces"),
        ("call annex.obj", "takes in other files"),
    ],
)
def test_what_is_wrong_with_an_obj_is_said(line, complaint, tmp_path):
    (tmp_path / "a.obj").write_text(TILE_OBJ + line)
    with pytest.raises(InputError, match=f"a.obj: .*{complaint}"):
        read(tmp_path / "a.obj")


@pytest.mark.parametrize("seed", range(8))
def test_a_concave_face_is_covered_exactly_however_it_is_turned(seed, tmp_path):
    random = np.random.default_rng(seed)
    outline = shapely.concave_hull(shapely.multipoints(random.uniform(0, 10, (30, 2))), ratio=0.1)
    flat = np.pad(shapely.get_coordinates(outline)[:-1], ((0, 0), (0, 1)))
    turn = Rotation.random(rng=random)
    (tmp_path / "a.obj").write_text(as_one_face(turn.apply(flat[:: (-1) ** seed])))
    triangles = read(tmp_path / "a.obj")
    turned_back = turn.inv().apply(triangles.reshape(-1, 3)).reshape(-1, 3, 3)
    covered = shapely.union_all(shapely.polygons(turned_back[:, :, :2]))
    assert area_of(triangles) == pytest.approx(outline.area, rel=1e-5)
    assert covered.symmetric_difference(outline).area < 1e-3


def test_a_face_keeps_the_hole_that_a_cut_leads_to(tmp_path):
    outside = [(0, 0), (10, 0), (10, 10), (0, 10), (0, 0)]
    hole = [(4, 4), (4, 6), (6, 6), (6, 4), (4, 4)]
    (tmp_path / "a.obj").write_text(as_one_face([(x, 7, z) for x, z in outside + hole]))
    triangles = read(tmp_path / "a.obj")
    assert area_of(triangles) == 96
    assert box_of(triangles).tolist() == [[0, 7, 0], [10, 7, 10]]


@pytest.mark.parametrize(("corners", "laps", "limit"), [(10_002, 1, "10,000"), (1_002, 7, "1,000")])
def test_a_face_past_the_limits_is_refused(corners, laps, limit, tmp_path):
    angle = np.linspace(0, 2 * np.pi * laps, corners, endpoint=False)
    radius = 1 + np.arange(corners) % 2
    star = np.column_stack([radius * np.cos(angle), np.zeros(corners), radius * np.sin(angle)])
    (tmp_path / "a.obj").write_text(as_one_face(star))
    with pytest.raises(InputError, match=f"over {limit} corners, the limit"):
        read(tmp_path / "a.obj")


def test_a_scene_from_another_program_is_read_as_that_program_has_it(tmp_path):
    random = np.random.default_rng(0)
    scene = trimesh.Scene()
    parent = None
    for number in range(4):
        placing = trimesh.transformations.compose_matrix(
            scale=random.uniform(0.5, 2, 3), angles=random.uniform(0, 6, 3), translate=random.uniform(-9, 9, 3)
        )
        parent = scene.add_geometry(trimesh.creation.box(), f"n{number}", parent_node_name=parent, transform=placing)
    (tmp_path / "a.glb").write_bytes(scene.export(file_type="glb"))
    ours = read(tmp_path / "a.glb")
    assert np.sort(ours, axis=None) == pytest.approx(np.sort(scene.triangles, axis=None), abs=1e-4)


def test_an_instance_is_scaled_turned_and_moved_before_its_node_is(tmp_path):
    gltf = Gltf()
    instancing = gltf.instancing(SCALE=[(2, 1, 3)], ROTATION=[QUARTER_TURN], TRANSLATION=[(10, 0, 0)])
    parent = {"children": [1], "translation": [0, 5, 0], "rotation": QUARTER_TURN, "scale": [2, 1, 1]}
    triangles = read(gltf.saved(tmp_path, nodes=[parent, {"mesh": 0, "extensions": instancing}]))
    assert box_of(triangles) == pytest.approx(np.array([(-2, 5, -26), (0, 5, -20)]), abs=1e-5)


def test_instances_count_towards_the_limit(tmp_path):
    gltf = Gltf(np.zeros((2002, 3), "<f4"))
    node = {"mesh": 0, "extensions": gltf.instancing(TRANSLATION=np.zeros((1001, 3)))}
    with pytest.raises(InputError, match="over 2,000,000 triangles"):
        read(gltf.saved(tmp_path, nodes=[node]))


@pytest.mark.parametrize(("mode", "order"), [(4, [0, 1, 2, 0, 2, 3]), (5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])])
def test_lists_strips_and_fans_are_read_with_or_without_indices(mode, order, tmp_path):
    indexed = Gltf()
    indexed.primitive["indices"] = indexed.accessor(np.array(order, "u1"))
    for gltf in (indexed, Gltf(TILE[order])):
        gltf.primitive["mode"] = mode
        triangles = read(gltf.saved(tmp_path))
        assert len(triangles) == 2
        assert shapely.union_all(shapely.polygons(triangles[:, :, [0, 2]])).area == 1


@pytest.mark.parametrize(
    ("kind", "stored", "normalized", "value"),
    [("i1", -128, True, -1), ("u1", 51, True, 0.2), ("<u2", 65535, True, 1), ("<i2", -300, False, -300)],
)
def test_whole_numbers_are_fractions_only_if_they_are_normalized(kind, stored, normalized, value, tmp_path):
    gltf = Gltf((TILE * stored).astype(kind), normalized=normalized)
    assert np.unique(read(gltf.saved(tmp_path))) == pytest.approx(sorted([0, value]))


def test_sparse_values_and_morph_weights_move_vertices(tmp_path):
    gltf = Gltf()
    gltf.accessors[0]["sparse"] = {
        "count": 1,
        "indices": {"bufferView": gltf.view(np.array([2], "u1")), "componentType": 5121},
        "values": {"bufferView": gltf.view(np.array([4, 0, 6], "<f4"))},
    }
    gltf.primitive["targets"] = [{"POSITION": gltf.accessor(np.full((4, 3), (0, 8, 0), "<f4"))}]
    gltf.mesh["weights"] = [0.25]
    assert box_of(read(gltf.saved(tmp_path))).tolist() == [[0, 2, 0], [4, 2, 6]]
    assert box_of(read(gltf.saved(tmp_path, nodes=[{"mesh": 0, "weights": [1]}])))[0, 1] == 8


def test_only_the_default_scene_counts_and_characters_are_left_out(tmp_path):
    nodes = [{"mesh": 0}, {"mesh": 0, "translation": [5, 0, 0]}, {"mesh": 0, "skin": 0}]
    scenes = [{"nodes": [0]}, {"nodes": [1, 2]}]
    path = Gltf().saved(tmp_path, nodes=nodes, scenes=scenes, scene=1, extensionsRequired=["KHR_texture_transform"])
    with pytest.warns(playfield.PlayfieldWarning, match="1 object with a skin"):
        assert box_of(read(path)).tolist() == [[5, 0, 0], [6, 0, 1]]


def test_a_glb_may_keep_its_numbers_in_another_file(tmp_path):
    gltf = Gltf()
    text = gltf.saved(tmp_path, buffers=[{"uri": "my%20tile.bin"}]).read_bytes()
    (tmp_path / "my tile.bin").write_bytes(gltf.content)
    (tmp_path / "a.glb").write_bytes(struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text), len(text), b"JSON") + text)
    assert area_of(read(tmp_path / "a.glb")) == 1
    assert MeshLevel().also_reads(Recording(tmp_path / "a.glb")) == [Recording(tmp_path / "my tile.bin")]
