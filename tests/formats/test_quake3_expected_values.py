"""The decoder against UberDemoTools, an independent parser, on every sample demo."""

import json

import numpy as np
import pytest
from pyarrow import csv

import playfield
from playfield_plugins.formats.quake3.configstrings import info
from playfield_plugins.formats.quake3.decoder import decode
from playfield_plugins.formats.quake3.events import obituaries
from playfield_plugins.formats.quake3.levels import levels
from playfield_plugins.formats.quake3.protocols import protocol_by_name
from playfield_plugins.formats.quake3.samples import followed_states, is_player

DEMOS = """
baseq3_two_matches.dm_68 cpl2002_proq3dm6.dm_67 cpma_ctfs.dm_68 cpma_no_end_marker.dm_68 cpma_one_frag.dm_68
cpma_proq3dm6.dm_68 cpma_pukka_a.dm_68 cpma_pukka_b.dm_68 cpma_tiny.dm_68 cpma_two_maps.dm_68 defrag_run.dm_68
oa_stress.dm_70 oa_wrackdm17_bots2.dm_71 oa_wrackdm17_bots4.dm_71 oa_wrackdm17_restart.dm_71 osp_duel.dm3
osp_duel.dm_48 osp_proq3dm6.dm_68 qcon2001_proq3tourney4.dm_66 ql_ctf.dm_90 ql_duel.dm_73 ql_duel.dm_91
ql_duel_cut.dm_73 ql_ffa.dm_90
""".split()  # noqa: SIM905
STATES = np.array(["alive", "dead", "spectator", "intermission"])

pytestmark = pytest.mark.filterwarnings("ignore::playfield.PlayfieldWarning")


@pytest.fixture(scope="module", params=DEMOS)
def path(samples, request):
    return samples / "quake" / request.param


@pytest.fixture(scope="module")
def expected(path):
    return json.loads(path.with_name(f"{path.name}.expected.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def demo(path):
    return decode(path.read_bytes(), protocol_by_name(path.name))


def test_every_field_of_every_snapshot(path, expected):
    demo = decode(path.read_bytes(), protocol_by_name(path.name), audit=True)
    found = (demo.checksum, demo.ending, demo.blocks, len(demo.players))
    assert found == tuple(expected[key] for key in ("field_checksum", "ending", "whole_blocks", "snapshots"))


def test_positions_and_states(path, expected, demo):
    rows = csv.read_csv(path.with_name(f"{path.name}.positions.csv.gz"))
    rows = {name: rows[name].to_numpy() for name in rows.column_names}
    others = demo.entities[is_player(demo.entities) & (demo.entities["snapshot"] % expected["entity_row_step"] == 0)]
    for source, records, clients, states in (
        ("followed", demo.players, demo.players["client"], followed_states(demo.players)),
        ("entity", others, others["number"], others["flags"] & 1),
    ):
        own = rows["source"] == source
        for axis in "xyz":
            np.testing.assert_array_equal(records[axis], rows[axis][own].astype(np.float32))
        np.testing.assert_array_equal(clients, rows["client"][own])
        np.testing.assert_array_equal(STATES[states], rows["state"][own])
        np.testing.assert_array_equal(records["flags"] >> 2 & 1, rows["teleport_bit"][own])
    np.testing.assert_array_equal(demo.players["time"], rows["server_time"][rows["source"] == "followed"])


def test_deaths(expected, demo):
    deaths = [
        [index, level.players["time"][death["snapshot"]], *death[["other", "other2", "parameter", "x", "y", "z"]]]
        for index, level in enumerate(levels(demo))
        for death in obituaries(level)
    ]
    np.testing.assert_allclose(deaths, expected["deaths"], rtol=1e-7)


def test_maps_and_names(expected, demo):
    for level, gamestate in zip(levels(demo), expected["gamestates"], strict=True):
        assert (level.map, len(level.players)) == (gamestate["map"].lower(), gamestate["snapshots"])
        names = {}
        for change in level.changes:
            if 0 <= (slot := change.slot - demo.protocol.first_player_string) < 64 and change.value:
                name = info(change.value)["n"].replace("%", ".")
                shown = name if demo.protocol.number == 91 else "".join(c if c < "\x80" else "." for c in name)
                names.setdefault(str(slot), {})[shown] = None
        assert {slot: list(found) for slot, found in names.items()} == gamestate["players"]


def test_tracks_keep_exactly_the_followed_players_living_samples(path, expected):
    tracks = playfield.read(path)
    followed = tracks.filter(tracks["followed"])
    alive = [state["followed_alive"] for state in expected["gamestates"] if state["followed_states"].get("alive")]
    assert len(followed) == sum(summary["count"] for summary in alive)
    if alive:
        mean = np.average([s["mean"] for s in alive], axis=0, weights=[s["count"] for s in alive])
        np.testing.assert_allclose([np.mean(followed[axis]) for axis in "xyz"], mean, atol=0.002)


def test_events_hold_every_death_and_no_made_up_place(path, expected):
    deaths = [event for event in playfield.read(path, "events").to_pylist() if event["event"] == "death"]
    assert [round(death["time"] * 1000) for death in deaths] == [death[1] for death in expected["deaths"]]
    assert (0, 0, 0) not in [(death["x"], death["y"], death["z"]) for death in deaths]


def test_no_segment_jumps_except_by_teleporter(path):
    tracks = playfield.read(path)
    steps = np.linalg.norm(np.diff([tracks[axis].to_numpy() for axis in "xyz"]), axis=0)
    walked = (np.diff(tracks["segment"]) == 0) & ~np.asarray(tracks["teleport"])[1:]
    assert steps[walked].max() < 300
    assert np.diff(tracks["time"])[walked].min() >= 0


def test_the_protocol_is_found_without_an_extension(path, tmp_path):
    (tmp_path / "demo").write_bytes(path.read_bytes())
    assert playfield.read(tmp_path / "demo").drop("recording") == playfield.read(path).drop("recording")
