"""A number names one thing, whether or not a gap in its column made pandas write it as a float. All are synthetic."""

import json

import pyarrow as pa
import pytest
from pyarrow import parquet

import playfield

pytestmark = pytest.mark.filterwarnings("ignore::playfield.PlayfieldWarning")


def written(path, *lines):
    path.write_text("\n".join(lines) + "\n")
    return path


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("b.csv", ["realm,character,level,guild", "3.0,7.0,11,21.0", ",,12,"]),
        ("b.csv", ["realm;character;level;guild", "3,0;7,0;11;21,0", ";;12;"]),
        ("b.json", [json.dumps([{"realm": 3.0, "character": 7.0, "level": 11, "guild": 21.0}])]),
    ],
)
def test_a_guild_is_the_same_in_a_file_with_gaps(tmp_path, name, lines):
    whole = written(tmp_path / "a.csv", "realm,character,level,guild", "3,7,10,21")
    rows = playfield.read([whole, written(tmp_path / name, *lines)]).select(["realm", "character", "guild"])
    assert rows.to_pylist()[:2] == [{"realm": "3", "character": "7", "guild": "21"}] * 2


def test_other_names_and_parquets_text_stay_as_they_are(tmp_path):
    names = ["Raid 2.0", "007", "007.0", "1.000", "1.10", "1.2.0", "1e5", ".0"]
    path = written(tmp_path / "a.csv", "level,guild", *(f"10,{name}" for name in [*names, "76561198000000001.0"]))
    assert playfield.read(path)["guild"].to_pylist() == [*names, "76561198000000001"]
    parquet.write_table(pa.table({"level": [10], "guild": ["2.0"]}), tmp_path / "a.parquet")
    assert playfield.read(tmp_path / "a.parquet")["guild"].to_pylist() == ["2.0"]


@pytest.mark.parametrize("spelling", ["0", "0.0"])
def test_no_guild_takes_either_spelling(tmp_path, spelling):
    path = written(tmp_path / "a.csv", "level,guild", "10,0.0", "11,4.0")
    assert playfield.read(path, no_guild=[spelling])["guild"].to_pylist() == [None, "4"]


def test_a_killer_is_the_player_of_that_number_and_a_version_keeps_its_point(tmp_path):
    lines = ["time,map,victim,killer,x,y", "1,1.0,1,2.0,0,0", "20,1.0,2,1.0,5,5", "40,1.0,2,,9,3"]
    deaths = playfield.read(written(tmp_path / "deaths.csv", *lines), "events").sort_by("time")
    assert deaths.select(["map", "player", "killer"]).to_pydict() == {
        "map": ["1.0"] * 3,
        "player": ["1", "2", "2"],
        "killer": ["2", "1", None],
    }
