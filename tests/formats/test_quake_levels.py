"""Quake III levels, held against the games' own rules."""

import struct
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from pyarrow import parquet

import playfield
from playfield import Dataset, Recording
from playfield_plugins.formats.levels import QuakeLevel
from playfield_plugins.formats.levels.bsp import Bsp
from playfield_plugins.formats.levels.game_types import ALL_GAME_TYPES, game_types_of
from playfield_plugins.formats.quake3 import games
from support.demos import SyntheticDemo
from support.levels import content_of, triangles_of
from support.studies import run_study

QUICK = {"method": "kmeans", "waypoints": 40, "settings": {"splits": 0}}
ENTITIES, SHADERS, MODELS, VERTICES, INDICES, FACES, VISIBILITY = 0, 1, 7, 10, 11, 13, 16
NO_DRAW = 0x80


def with_lump(content, number, lump):
    entry = 8 + 8 * number
    return content[:entry] + struct.pack("<ii", len(content), len(lump)) + content[entry + 8 :] + lump


def with_entities(content, *entities):
    blocks = (" ".join(f'"{key}" "{value}"' for key, value in entity.items()) for entity in entities)
    return with_lump(content, ENTITIES, "".join(f"{{ {block} }}\n" for block in blocks).encode())


def with_only_a_soup(content, triangles, with_patches=False):
    """The brushes stay, and the one face that is drawn has a solid shader. Patches that stay are not drawn."""
    bsp = Bsp(content)
    shaders = bsp["shaders"].copy()
    shaders = np.append(shaders, np.array([(b"seen", 0, 1), (b"unseen", NO_DRAW, 1)], shaders.dtype))
    vertices = np.zeros(3 * len(triangles), bsp["vertices"].dtype)
    vertices["position"] = triangles[:, ::-1].reshape(-1, 3)
    soup = np.zeros(1, bsp["faces"].dtype)
    soup["shader"] = len(shaders) - 2
    soup["type"] = 3
    soup["first_vertex"] = len(bsp["vertices"])
    soup["indices"] = len(vertices)
    patches = bsp["faces"][(bsp["faces"]["type"] == 2) & with_patches]
    patches["shader"] = len(shaders) - 1
    models = bsp["models"].copy()
    models["faces"][0] = 1 + len(patches)
    lumps = {
        SHADERS: shaders,
        MODELS: models,
        VERTICES: np.append(bsp["vertices"], vertices),
        INDICES: np.arange(len(vertices), dtype="<i4"),
        FACES: np.append(soup, patches),
    }
    for number, lump in lumps.items():
        content = with_lump(content, number, lump.tobytes())
    return content


@pytest.mark.parametrize(
    ("version", "keys", "present", "absent"),
    [
        (46, {"notfree": "1"}, ["team deathmatch", "capture the flag"], ["free for all", "duel", "last man standing"]),
        (46, {"notteam": "1"}, ["free for all", "duel", "possession"], ["team deathmatch", "elimination"]),
        (46, {"notsingle": "1"}, ["free for all"], ["single player"]),
        (46, {"notfree": "0", "notteam": "true", "notta": "1"}, ALL_GAME_TYPES, []),
        (46, {"notq3a": "1"}, [], ["free for all", "capture the flag"]),
        (46, {"gametype": "ffa, tourney, ctfelimination"}, ["capture the flag", "elimination"], ["duel", "one flag"]),
        (46, {"gametype": "ffa team", "notteam": "1"}, ["free for all"], ["team deathmatch"]),
        (46, {"!gametype": "tournament"}, ["free for all"], ["duel"]),
        (47, {"gametype": "duel,tdm 1f"}, ["duel", "team deathmatch", "one flag"], ["free for all", "clan arena"]),
        (47, {"gametype": "overload"}, ["overload"], ["attack and defend"]),
        (47, {"not_gametype": "ca ft"}, ["team deathmatch"], ["clan arena", "freeze tag"]),
        (47, {"not_gametype": "0 3"}, ["duel"], ["free for all", "team deathmatch"]),
        (47, {"gametype": "ctf", "classname": "team_CTF_redflag"}, ["attack and defend"], ["clan arena"]),
    ],
)
def test_an_entity_exists_where_the_game_spawns_it(version, keys, present, absent):
    found = set(game_types_of(keys, version))
    assert found >= set(present)
    assert found.isdisjoint(absent)


def test_every_game_type_of_a_demo_has_its_rules():
    of_demos = {game_type.name for family in games._GAME_TYPES.values() for game_type in family.values()}
    assert of_demos == set(ALL_GAME_TYPES)


def test_tracks_say_their_game_type_if_it_is_known(tmp_path):
    for number, name in ((4, "capture the flag"), (77, None)):
        demo = SyntheticDemo(game_type=number)
        demo.snapshot((0, 0, 0))
        assert playfield.read(demo.save(tmp_path / "a.dm_68"))["game_type"].to_pylist() == [name]


def test_a_logs_own_game_type_keeps_its_name(tmp_path):
    (tmp_path / "a.csv").write_text("time,x,y,game_type\n0,1,1,ranked\n1,2,1,ranked\n")
    assert playfield.read(tmp_path / "a.csv", keep=["game_type"])["game_type"].to_pylist() == ["ranked"] * 2


def test_a_study_has_the_items_of_the_game_that_was_played(samples, tmp_path, registry):
    def items(recording, map_name):
        stored, run = run_study("regions", recording, registry, level=samples / f"levels/{map_name}.pk3", **QUICK)
        return stored.table(run, "markers")["name"].to_pylist(), " ".join(stored.run(run).warnings)

    flags = {"flag_red", "flag_blue", "team_ctf_neutralflag"}
    names, warnings = items(samples / "places/ctf_inyard.dm_71", "ctf_inyard")
    assert (flags.intersection(names), warnings) == ({"flag_red", "flag_blue"}, "")

    in_the_file = playfield.read(samples / "levels/am_underworks2.pk3", "level_markers")["name"].to_pylist()
    names, _ = items(samples / "places/am_underworks2.dm_71", "am_underworks2")
    assert names.count("weapon_rocket_launcher") == in_the_file.count("weapon_rocket_launcher") - 1

    log = playfield.read(samples / "places/ctf_inyard.dm_71").filter(pc.field("followed"))
    parquet.write_table(log.select(["map", "player", "time", "x", "y", "z"]), tmp_path / "log.parquet")
    names, warnings = items(tmp_path / "log.parquet", "ctf_inyard")
    assert flags.isdisjoint(names)
    assert "do not say which game type" in warnings
    assert "3 markers" in warnings


def test_places_and_the_ends_of_ways_go_by_the_game_type(samples, tmp_path):
    original = samples / "levels/oa_spirit3.pk3"
    spawn = playfield.read(original, "level_markers").filter(pc.field("kind") == "spawn").to_pylist()[0]
    place = {"classname": "target_location", "origin": "{x} {y} {z}".format(**spawn), "notfree": 1}
    content = with_entities(
        content_of(samples / "levels/oa_spirit3.pk3"),
        place | {"message": "Point", "gametype": "dom"},
        place | {"message": "Flag", "gametype": "ctf"},
        place | {"message": "Yard"},
        {"classname": "trigger_teleport", "model": "*1", "target": "out", "gametype": "ffa dom"},
        {"classname": "target_position", "targetname": "out", "origin": "1 0 0", "notfree": 1},
        {"classname": "target_position", "targetname": "out", "origin": "2 0 0"},
    )
    (tmp_path / "a.bsp").write_bytes(content)
    level = Dataset.of(list(QuakeLevel().read(Recording(tmp_path / "a.bsp"))))
    played = ["capture the flag", "domination", "free for all", None]
    rows = pa.Table.from_pylist([spawn | {"game_type": game_type} for game_type in played])
    assert QuakeLevel().labeller(level)(rows).to_pylist() == ["Flag", "Point", "Yard", "Yard"]
    ways = level.table("level_markers").filter(pc.field("kind") == "teleporter").to_pylist()
    assert {way["to_x"]: way["game_types"].split(", ")[0] for way in ways} == {2: "free for all", 1: "domination"}


@pytest.fixture
def real_floor(samples):
    faces = playfield.read(samples / "levels/wrackdm17.pk3", "level_faces")
    return triangles_of(faces.filter(pc.field("floor")))


def test_a_soup_is_solid_only_over_a_brush_or_a_patch(real_floor, samples, tmp_path):
    """The level's own floor as a soup, as terrain is; and a face that floats over the whole level, as a model may."""
    cloud = np.array([[(-9000, -9000, 2000), (9000, -9000, 2000), (0, 9000, 2000)]])
    soup = np.vstack([cloud, real_floor])
    content = with_only_a_soup(content_of(samples / "levels/wrackdm17.pk3"), soup, with_patches=True)
    (tmp_path / "a.bsp").write_bytes(content)
    is_scenery = playfield.read(tmp_path / "a.bsp", "level_faces")["scenery"].to_numpy()
    assert np.flatnonzero(is_scenery).tolist() == [0]


def test_nobody_stands_on_a_model(real_floor, samples, bots, tmp_path, registry):
    """It is near enough to the players' feet to pass for their floor, but no brush is under it."""
    path = tmp_path / "wrackdm17.bsp"
    path.write_bytes(with_only_a_soup(content_of(samples / "levels/wrackdm17.pk3"), real_floor + np.array([0, 0, 12])))
    stored, run = run_study("regions", bots, registry, level=path, **QUICK)
    assert stored.table(run, "floor_summary")["on_floor"][0].as_py() < 0.2


@pytest.mark.parametrize(("earlier", "later"), [("pak_a", "PAK_B"), ("mapz", "map_a"), ("Zz", "_fix")])
def test_archives_are_in_the_games_order(earlier, later, samples, tmp_path, command):
    """The game compares names in capitals, so an underscore comes after the letters."""
    for name in (earlier, later):
        place = {"classname": "target_location", "origin": "0 0 64", "message": name}
        content = with_lump(
            with_entities(content_of(samples / "levels/oa_koth1.pk3"), place), VISIBILITY, b""
        )  # all is in sight
        with zipfile.ZipFile(tmp_path / f"{name}.pk3", "w") as archive:
            archive.writestr("maps/synthetic.bsp", content)
    demo = SyntheticDemo()
    demo.snapshot((0, 0, 64))
    command("convert", demo.save(tmp_path / "a.dm_68"), "--level", "*.pk3", "-o", "out.parquet")
    assert playfield.read("out.parquet")["place"].to_pylist() == [later]
