"""What the decoded values mean: who is where, and where a track breaks."""

import numpy as np
import pyarrow.compute as pc
import pytest
from scipy.spatial import cKDTree

import playfield
from support.demos import SyntheticDemo, bits, obituary, other_player


def read(demo, tmp_path, table=None):
    return playfield.read(demo.save(tmp_path / "synthetic.dm_68"), table).to_pydict()


def points(tracks):
    return np.column_stack([tracks[axis] for axis in "xyz"])


@pytest.mark.parametrize("name", ["osp_proq3dm6.dm_68", "qcon2001_proq3tourney4.dm_66"])
def test_osp_opponents_walk_where_the_followed_player_does(samples, name, recwarn):
    tracks = playfield.read(samples / "quake" / name)
    own = np.asarray(tracks["followed"])
    distances, _ = cKDTree(points(tracks)[own]).query(points(tracks)[~own])
    assert np.mean(distances > 150) <= 0.05  # 0.6 to 0.8 as sent
    assert not recwarn


def test_warmup_lasts_57_seconds_in_the_2002_duel(samples):
    tracks = playfield.read(samples / "quake/cpl2002_proq3dm6.dm_67")
    assert np.ptp(tracks.filter(tracks["warmup"])["time"]) == pytest.approx(57, abs=1)


def test_pickups_come_close_to_the_servers_log_of_378(bots):
    events = playfield.read(bots.with_name("oa_wrackdm17_bots2.dm_71"), "events")
    assert events["event"].to_pylist().count("pickup") == 371


def test_pickups_that_name_no_player_go_to_the_one_who_was_there(samples):
    events = playfield.read(samples / "quake/cpma_proq3dm6.dm_68", "events")
    pickups = events.filter(pc.field("event") == "pickup")
    assert pickups["x"].null_count == pickups["player"].null_count == 0
    assert len(set(pickups["player"].to_pylist())) == 2


def test_a_cpma_round_start_is_no_teleport(samples):
    tracks = playfield.read(samples / "quake/cpma_ctfs.dm_68")
    assert pc.sum(tracks["teleport"]).as_py() <= 2


def test_two_maps_in_a_file_share_no_segment(samples):
    tracks = playfield.read(samples / "quake/cpma_two_maps.dm_68")
    maps = tracks.group_by("segment").aggregate([("map", "count_distinct")])
    assert set(tracks["map"].to_pylist()) == {"q3dm6", "cpm22"}
    assert set(maps["map_count_distinct"].to_pylist()) == {1}


def test_teams_and_names_in_other_scripts(samples):
    assert {"red", "blue"} <= set(playfield.read(samples / "quake/ql_ctf.dm_90")["team"].to_pylist())
    assert "MVPz Zorak" in playfield.read(samples / "quake/ql_duel.dm_91")["player"].to_pylist()


def test_a_teleporter_continues_a_segment_but_a_respawn_does_not(tmp_path):
    demo = SyntheticDemo()
    demo.snapshot((0, 0, 0))
    demo.snapshot((900, 0, 0), flags=4)
    demo.snapshot((910, 0, 0), flags=4, health=0)
    demo.snapshot((50, 0, 0), spawns=2)
    demo.snapshot((700, 0, 0), flags=4, spawns=3)
    tracks = read(demo, tmp_path)
    assert tracks["x"] == [0, 900, 50, 700]
    assert tracks["segment"] == [0, 0, 1, 2]
    assert tracks["teleport"] == [False, True, False, False]


def test_another_players_track_breaks_out_of_sight_and_at_an_unseen_death(tmp_path):
    demo = SyntheticDemo(["Ann", "Bo"])
    for entities in (
        {1: other_player((1, 0, 0))},
        {70: other_player((9, 9, 9))},  # a corpse
        {1: other_player((2, 0, 0))},
        {1: other_player((800, 0, 0), flags=4), 80: obituary(1, (2, 0, 0))},
    ):
        demo.snapshot((0, 0, 0), entities)
    tracks = read(demo, tmp_path)
    assert tracks["x"][4:] == [1, 2, 800]
    assert tracks["segment"][4:] == [1, 2, 3]


def test_lost_snapshots_break_a_track(tmp_path):
    demo = SyntheticDemo()
    for step in (50, 0, 5000):
        demo.snapshot((step, 0, 0), step=step)
    assert read(demo, tmp_path)["segment"] == [0, 0, 1]


def test_a_reused_slot_is_another_person_but_a_new_name_is_not(tmp_path):
    demo = SyntheticDemo(["^1A^7nn", "Bo"])
    for commands in ([], [], ['cs 545 "n\\Bob"'], ['cs 545 ""', 'bcs0 545 "n\\"', 'bcs1 545 "C"', 'bcs2 545 "y"']):
        for command in commands:
            demo.command(command)
        demo.snapshot((0, 0, 0), {1: other_player((5, 5, 5))})
    tracks = read(demo, tmp_path)
    assert tracks["player"] == ["Ann"] * 4 + ["Bo", "Bo", "Bo", "Cy"]
    assert tracks["segment"][4:] == [1, 1, 1, 2]


def test_two_people_with_one_name_stay_apart(tmp_path):
    demo = SyntheticDemo(["Player", "Player"])
    demo.snapshot((0, 0, 0), {1: other_player((5, 5, 5))})
    assert read(demo, tmp_path)["player"] == ["Player", "Player (2)"]


def test_repeated_commands_and_messages_count_once_and_voice_is_skipped(tmp_path):
    demo = SyntheticDemo()
    demo.command('cs 5 "9000"')
    demo.snapshot((1, 0, 0))
    demo.repeat_last_block()
    demo.command('cs 5 ""')
    demo.command('cs 5 "9000"', number=1)
    demo.add(bits(9, 8) + bits(1, 16) + bits(0, 8) + bits(7, 32) + bits(1, 8) + bits(2, 16) + "00" + bits(513, 16))
    demo.snapshot((2, 0, 0))
    tracks = read(demo, tmp_path)
    assert (tracks["x"], tracks["warmup"]) == ([1, 2], [True, False])


def test_a_death_without_a_place_takes_the_victims_or_none(tmp_path):
    demo = SyntheticDemo(["Ann", "Bo"])
    demo.snapshot((7, 8, 9), {80: obituary(0, (0, 0, 0), killer=1), 81: obituary(1, (0, 0, 0))}, health=0)
    events = read(demo, tmp_path, "events")
    assert (events["player"], events["killer"], events["x"]) == (["Ann", "Bo"], ["Bo", None], [7, None])


def test_an_unknown_mods_shift_is_warned_of(tmp_path):
    demo = SyntheticDemo(["Ann", "Bo"], mod="other")
    for _ in range(3):
        demo.snapshot((0, 0, 0), {1: other_player((600, 1, 0))})
        demo.snapshot((0, 0, 0), {80: obituary(1, (100, 1, 0))})
    with pytest.warns(playfield.PlayfieldWarning, match="shifted: they die about 500 units"):
        read(demo, tmp_path)
