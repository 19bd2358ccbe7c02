"""The readers of levels and zones."""

import base64
import io
import json
import struct
import subprocess
import sys
import zipfile
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
import trimesh
from PIL import Image
from pyarrow import csv

import playfield
from playfield import Dataset, InputError, Recording
from playfield_plugins.formats.levels import MeshLevel, OverviewLevel, PictureLevel, QuakeLevel, Zones
from playfield_plugins.formats.levels.bsp import Bsp
from playfield_plugins.formats.levels.entities import entities_of
from playfield_plugins.numerics.rows import with_up_axis
from release import fuzz
from support.levels import area_of, as_obj, content_of, house, slab, triangles_of

NAMING = ["am_underworks2", "ctf_inyard", "oa_koth1", "oa_spirit3"]
OVERVIEW = """// synthetic, with the numbers of de_nuke
"de_nuke"
{
    "pos_x"  "-3453"  // upper left
    "pos_y"  "2887"
    "scale"  "7"
    "verticalsections"
    {
        "default" { "AltitudeMax" "10000" "AltitudeMin" "-495" }
        "lower" { "AltitudeMax" "-495" "AltitudeMin" "-10000" }
    }
}"""
SQUARE = [[0, 0], [10, 0], [10, 10], [0, 10], [0, 0]]


def places_by(source, path, points, up="z"):
    label = source.labeller(Dataset.of(list(source.read(Recording(path)))))
    return label(with_up_axis(pa.table(dict(zip("xyz", np.array(points, float).T, strict=True))), up)).to_pylist()


@pytest.mark.parametrize("name", [*NAMING, "ql_testmap3", "wrackdm17"])
def test_quake_levels_give_the_expected_values(name, samples):
    path = samples / "levels" / f"{name}.pk3"
    expected = json.loads(path.with_suffix(".pk3.expected.json").read_text())
    theirs, bsp = expected["bsp_tool"], Bsp(content_of(path))
    assert bsp.version == theirs["version"]
    assert all(len(bsp[lump]) == theirs[lump] for lump in ("shaders", "vertices", "indices", "models"))
    assert Counter(map(str, bsp["faces"]["type"])) == theirs["faces_by_type"]
    assert bsp["vertices"]["position"].mean(axis=0, dtype=float) == pytest.approx(theirs["vertex_mean"], abs=0.01)
    assert Counter(entity["classname"] for entity in entities_of(bsp)) == theirs["entities"]

    level = Dataset.of(list(QuakeLevel().read(Recording(path))))
    assert level.distinct("level", "map") == [name.removeprefix("ql_")]
    floors = triangles_of(level.table("level_faces").filter(pc.field("floor")))
    area = area_of(floors)
    assert (len(floors), round(area)) == tuple(expected["scratch_reader"][f"floor_{x}"] for x in ("triangles", "area"))
    markers, counts = level.table("level_markers").to_pylist(), Counter(theirs["entities"])
    places = [[row[column] for column in ("name", *"xyz")] for row in markers if row["kind"] == "place"]
    assert [place[1:] for place in places] == [place[1:] for place in theirs["locations"]]
    for kind, classname in (("teleporter", "trigger_teleport"), ("jump pad", "trigger_push")):
        assert sum(row["kind"] == kind and row["to_x"] is not None for row in markers) == counts[classname]
    assert sum(row["name"] == "armor_red" for row in markers) == counts["item_armor_body"]
    assert sum(row["kind"] == "spawn" for row in markers) >= max(counts["info_player_deathmatch"], 1)


def test_places_are_the_games_own(samples):
    said = csv.read_csv(samples / "places/oa_spirit3.game_said.csv")
    points = np.column_stack([said[axis] for axis in "xyz"])
    assert places_by(QuakeLevel(), samples / "levels/oa_spirit3.pk3", points) == [
        name or None for name in said["place"].to_pylist()
    ]


@pytest.mark.parametrize("name", NAMING)
def test_convert_gives_each_sample_its_place(name, samples, command):
    command("convert", samples / f"places/{name}.dm_71", "--level", samples / f"levels/{name}.pk3", "-o", "out.parquet")
    ours = playfield.read("out.parquet").filter(pc.field("followed"))
    place_at = dict(zip(np.round(ours["time"].to_numpy(), 2), ours["place"].fill_null("").to_pylist(), strict=True))
    expected = csv.read_csv(samples / f"places/{name}.dm_71.places.csv.gz").to_pylist()
    assert [place_at.get(row["time"]) for row in expected] == [row["place"] for row in expected]


def test_inspect_describes_a_level(samples, command):
    (found,) = json.loads(command("inspect", samples / "levels/oa_koth1.pk3", "--json"))
    assert found["format"] == "Quake III level, version 46"
    assert {"floor_triangles": 1853, "jump_pads": 8, "teleporters": 1}.items() <= found["maps"][0].items()
    assert "Crystal Cave" in [row["place"] for row in found["places"]]


def test_a_level_among_recordings_does_not_stop_them_being_read(bots, samples, tmp_path):
    for path in (bots, samples / "levels/ql_testmap3.pk3"):
        (tmp_path / path.name).write_bytes(path.read_bytes())
    with pytest.warns(playfield.PlayfieldWarning, match="Passed over 1 file"):
        assert "segment" in playfield.read(tmp_path).column_names


def test_what_is_wrong_with_a_quake_level_is_said(samples, tmp_path):
    good = content_of(samples / "levels/oa_koth1.pk3")
    nodes, faces = (struct.unpack_from("<i", good, 8 + 8 * lump)[0] for lump in (3, 13))
    polygon = faces + 104 * int(np.flatnonzero(Bsp(good)["faces"]["type"] == 1)[0])

    def patched(at, number):
        return good[:at] + struct.pack("<i", number) + good[at + 4 :]

    for content, complaint in (
        (b"VBSP" + good[4:], "a level of Source"),
        (patched(4, 38), "version 38"),
        (good[:100_000], "cut off"),
        (patched(nodes + 4, 0), "its tree has no end"),
        (patched(polygon + 24, 2**31 - 1), "over 2,000,000 triangles"),
    ):
        (tmp_path / "a.bsp").write_bytes(content)
        with pytest.raises(InputError, match=f"a.bsp: .*{complaint}"):
            playfield.read(tmp_path / "a.bsp")
    with zipfile.ZipFile(tmp_path / "b.pk3", "w") as archive:
        archive.writestr("Maps/Good.bsp", good)
        archive.writestr("maps/bad.bsp", good[:999])
    with pytest.warns(playfield.PlayfieldWarning, match="the map bad is damaged"):
        assert playfield.read(tmp_path / "b.pk3")["map"].to_pylist() == ["good"]
    with zipfile.ZipFile(tmp_path / "c.pk3", "w") as archive:
        archive.writestr("textures/a.jpg", "")
    with pytest.raises(InputError, match="holds no level"):
        playfield.read(tmp_path / "c.pk3")


@pytest.fixture
def files(tmp_path):
    """One small synthetic file of each kind."""
    (tmp_path / "house.obj").write_text(as_obj(house()))
    scene = trimesh.Scene()
    square = trimesh.Trimesh(**trimesh.triangles.to_kwargs(np.array(slab(0, 1, 0, 1))))
    scene.add_geometry(square, transform=trimesh.transformations.translation_matrix((5, 0, 2)))
    (tmp_path / "scene.glb").write_bytes(scene.export(file_type="glb"))
    for name, content in scene.export(file_type="gltf").items():
        (tmp_path / name).write_bytes(content)
    picture = Image.new("RGB", (40, 20))
    picture.paste("white", (0, 0, 20, 10))
    for name in ("de_nuke_radar.png", "de_nuke_lower_radar.png", "plan.png"):
        picture.save(tmp_path / name)
    (tmp_path / "de_nuke.txt").write_text(OVERVIEW)
    (tmp_path / "zones.csv").write_text("name,x_min,x_max,y_min,y_max\nHall,0,10,0,10\nNook,1,2,2,1\n")
    hole = [[4, 4], [6, 4], [6, 6], [4, 6], [4, 4]]
    ring = {"properties": {"Name": "Ring", "top": 3}, "geometry": {"type": "Polygon", "coordinates": [SQUARE, hole]}}
    (tmp_path / "zones.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": [ring]}))
    return tmp_path


def test_meshes_are_read_where_the_scene_puts_them(files):
    assert triangles_of(playfield.read(files / "house.obj", "level_faces")) == pytest.approx(house())
    for name in ("scene.glb", "model.gltf"):
        corners = triangles_of(playfield.read(files / name, "level_faces", mesh_axes="-x,z,y", mesh_scale=10))
        assert [corners.min(axis=(0, 1)).tolist(), corners.max(axis=(0, 1)).tolist()] == [[-60, 20, 0], [-50, 20, 10]]
    assert MeshLevel().also_reads(Recording(files / "model.gltf"))


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"buffers": [{"uri": "../other.bin"}]}, "outside its own folder"),
        ({"buffers": [{"uri": "gone.bin"}]}, "needs the file gone.bin"),
        ({"extensionsRequired": ["KHR_draco_mesh_compression"]}, "without compression"),
        ({"meshes": {"box": {}}, "buffers": {"box": {"uri": "box.bin"}}}, "is of glTF 1"),
        ({"extensionsRequired": ["ACME_moves_vertices"]}, "needs the extension ACME_moves_vertices"),
        ({"nodes": [{"children": [0]}], "scenes": [{"nodes": [0]}]}, "node 0 is in the scene twice"),
        ({"scenes": [{"nodes": [-1]}]}, "refers to nodes that it does not have"),
        ({"bufferViews": [{"buffer": 0, "byteLength": 4}] * 2}, "does not lie within its buffer"),
    ],
)
def test_a_gltf_that_cannot_be_read_is_refused(change, complaint, files):
    path = files / "model.gltf"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=complaint):
        playfield.read(path)


def test_pictures_are_placed_by_bounds_or_by_an_overview(files):
    (row,) = playfield.read(files / "plan.png", "level_pictures", bounds="8,0,0,4").to_pylist()
    picture = Image.open(io.BytesIO(base64.b64decode(row["image"].partition(",")[2]))).convert("L")
    assert (row["left"], row["right"]) == (0, 8)
    assert picture.getpixel((35, 2)) > 240 > 15 > picture.getpixel((5, 2))
    for name in ("de_nuke.txt", "de_nuke_lower_radar.png"):
        floors = playfield.read(files / name, "level_pictures").drop_columns("image").to_pylist()
        assert list(floors[1].values()) == ["de_nuke", "lower", -3453, 3715, -4281, 2887, -10000, -495]
    with pytest.raises(InputError, match="needs --bounds"):
        playfield.read(files / "plan.png")
    with pytest.raises(playfield.UsageError, match="four numbers"):
        playfield.read(files / "plan.png", bounds="1,2,3")
    (files / "de_nuke_lower_radar.png").unlink()
    with pytest.warns(playfield.PlayfieldWarning, match="no de_nuke_lower.png beside it"):
        assert playfield.read(files / "de_nuke.txt", "level_pictures")["from_z"].to_pylist() == [None]
    (files / "de_nuke_radar.png").unlink()
    with pytest.raises(InputError, match="called de_nuke.png or"):
        playfield.read(files / "de_nuke.txt")


READ_UNDER_A_CAP = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
import playfield
for path in sys.argv[1:]:
    try:
        print(len(playfield.read(path, **({"bounds": "0,1,0,1"} if path.endswith(".png") else {}))))
    except playfield.InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs limits on memory")
def test_what_is_past_a_limit_is_refused_under_a_cap_on_memory_and_time(files):
    def written(name, text):
        (files / name).write_text(text)
        return name

    def zeros(name, head, size):
        with (files / name).open("wb") as stream:
            stream.write(head)
            stream.truncate(size)
        return name

    def gltf(name, **change):
        return written(name, json.dumps(json.loads((files / "model.gltf").read_text()) | change))

    Image.new("1", (9000, 9000)).save(files / "huge.png")
    with zipfile.ZipFile(files / "many.pk3", "w") as archive:
        for number in range(1001):
            archive.writestr(f"maps/{number}.bsp", "")
    corners, boxes = "v 0 0 0\nv 1 0 0\nv 0 1 0\n", "name,x0,x1,y0,y1\n"
    floors = "".join(f'"f{number}" {{ }}' for number in range(17))
    outcomes = {
        "huge.png": "over 67 million pixels",
        "many.pk3": "over 1,000 maps",
        zeros("long.bsp", b"IBSP", 2 << 30): "256 MB",
        zeros("long.glb", b"glTF", 2 << 30): "256 MB",
        written("long.geojson", (files / "zones.geojson").read_text().ljust(17 << 20)): "16 MB",
        written("deep.geojson", "[\n" * 1_000_000): "not valid JSON",
        written("many.obj", corners + "f 1 2 3\n" * 2_000_001): "over 2,000,000 triangles",
        written("fan.obj", corners + "f" + " 1 2 3" * 10_000_000): "over 2,000,000 triangles",
        gltf("many.gltf", accessors=[{"count": 10**10, "type": "VEC3", "componentType": 5126}]): "over 2,000,000",
        written("de_nuke.txt", OVERVIEW.replace('"lower"', f'{floors} "lower"')): "over 16 floors",
        written("many.csv", boxes + "A,0,1,0,1\n" * 1_000_000): "over 10,000 zones",
        written("most.csv", boxes + "A,0,1,0,1\n" * 10_000): "10000",
    }
    done = subprocess.run(
        [sys.executable, "-c", READ_UNDER_A_CAP, *outcomes], cwd=files, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    for (name, outcome), said in zip(outcomes.items(), done.stdout.splitlines(), strict=True):
        assert outcome in said, name


def test_the_smallest_zone_names_a_place(files):
    points = [(5, 5, 0), (1.5, 1.5, 0), (11, 5, 0), (1, 9, 7)]
    assert places_by(Zones(), files / "zones.csv", points) == ["Hall", "Nook", None, "Hall"]
    assert places_by(Zones(), files / "zones.geojson", points) == [None, "Ring", None, None]


def test_a_feature_without_geometry_is_left_out(samples):
    with pytest.warns(playfield.PlayfieldWarning, match="feature 2 has no geometry, and is left out"):
        zones = playfield.read(samples / "cases/levels/null_geometry.geojson", "zones")
    assert {zone["place"]: zone["area"] for zone in zones.to_pylist()} == {"Bridge": 64, "Chapel": 168}


def test_every_geometry_that_holds_polygons_is_a_zone(tmp_path):
    square = {"type": "Polygon", "coordinates": [SQUARE]}
    beside = {"type": "MultiPolygon", "coordinates": [[[[x + 5, y, 7, 0] for x, y in SQUARE]]]}
    point = {"type": "Point", "coordinates": [0, 0]}
    geometries = [
        {"type": "GeometryCollection", "geometries": [square, point, beside]},
        {"type": "Polygon", "coordinates": []},
        point,
        beside,
    ]
    features = [{"id": number, "properties": None, "geometry": one} for number, one in enumerate(geometries)]
    (tmp_path / "a.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    with pytest.warns(playfield.PlayfieldWarning, match="features 2 and 3 have no polygon"):
        zones = playfield.read(tmp_path / "a.geojson", "zones")
    assert {zone["place"]: zone["area"] for zone in zones.to_pylist()} == {"0": 150, "3": 100}


@pytest.mark.parametrize(
    ("text", "up"),
    [
        ("Zone;MinX;MaxX;MinZ;MaxZ\nA;0;2,5;10;20\n", "y"),
        ("room,left,right,bottom,top\nA,0,2.5,10,20\n", "y"),
        ("name,x1,y1,x2,y2\nA,0,10,2.5,20\n", "z"),
        ("name,x0,x1,y0,y1,z0,z1\nA,0,2.5,10,20,-1,1\n", "z"),
        ("name,x0,x1,y0,y1,z0,z1\nA,0,2.5,-1,1,10,20\n", "y"),
        ("name,x0,x1,y0,y1,z0,z1\nA,0,2.5,,,10,20\n", "y"),
    ],
)
def test_boxes_are_in_the_logs_own_axes(text, up, tmp_path):
    (tmp_path / "a.csv").write_text(text)
    assert places_by(Zones(), tmp_path / "a.csv", [(2, 15, 0), (2, 0, 15), (3, 15, 0)], up) == ["A", None, None]


def test_the_readers_conform_and_survive_fuzzing(files, samples):
    (files / "map.bsp").write_bytes(content_of(samples / "levels/ql_testmap3.pk3"))
    readers = {"map.bsp": QuakeLevel(), "house.obj": MeshLevel(), "scene.glb": MeshLevel(), "zones.csv": Zones()}
    readers |= {"zones.geojson": Zones(), "de_nuke.txt": OverviewLevel(), "plan.png": PictureLevel(bounds="0,1,0,1")}
    for name, source in (readers | {samples / "levels/ql_testmap3.pk3": QuakeLevel()}).items():
        playfield.check_plugin(source, files / name)
        original = (files / name).read_bytes()
        for seed in range(40):
            (copy := files / "de_nuke").with_suffix((files / name).suffix).write_bytes(
                fuzz.damaged(original, np.random.default_rng(seed))
            )
            read_or_refuse(source, copy.with_suffix((files / name).suffix))


@pytest.mark.parametrize("name", ["oa_koth1", "oa_spirit3"])  # the second has soups, so its brushes are followed
def test_no_number_in_a_bsp_can_break_the_reader(name, samples, tmp_path):
    """Damage that keeps the length gets past the header, into the lumps that are followed."""
    original = np.frombuffer(content_of(samples / f"levels/{name}.pk3"), np.uint8)
    words, random = original[: len(original) // 4 * 4].view("<i4"), np.random.default_rng(0)
    for lump in (0, 1, 2, 3, 4, 6, 7, 8, 9, 10, 11, 13, 16) * 4:
        start, length = words[2 + 2 * lump : 4 + 2 * lump] // 4
        damaged = words.copy()
        damaged[start + random.integers(min(length, 400), size=4)] = random.choice([-1, 0, 9, 2**31 - 1, -(2**31)], 4)
        (tmp_path / "a.bsp").write_bytes(damaged.tobytes())
        read_or_refuse(QuakeLevel(), tmp_path / "a.bsp")


def read_or_refuse(source, path):
    try:
        source.recognises(Recording(path))
        label = source.labeller(Dataset.of(list(source.read(Recording(path)))))
    except InputError:
        return
    assert label is None or len(label(pa.table({"x": [1.0], "y": [1.0], "z": [1.0]}))) == 1
