"""Damaged, oversized and mischievous input."""

import gzip
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import parquet

import playfield
from playfield_flows import guilds, styles
from support.browser import PHONE, assert_all_drawn
from support.census import simulated
from support.demos import SyntheticDemo, blocks_of
from support.tracks import rooms

NAMES = ["</script><b id=x>x", "=1+1", 'it\'s "q"; --', "\x1b[2J[bold]%{x}{{ 7*7 }}"]
TEXTS = {
    "a.lua": 'CensusPlus_Database = { Info = { Locale = "EU" }, Servers = { R = { H = { O = { M = {\n'
    + 'A = { 42, "W\\"\\195\\169", "2019-09-02" }, -- [1]\nB = { [1] = 7, [3] = "1/2/05&7:5" },\n}}}}}}',
    "b.txt": 'Persistent_Storage = {\n"0, 02/14/06 21:10:05, 3,812, , 17, Troll, Mage, Zul, no, 0",\n}',
    "c.csv": 'Title\ntime;player;position;alive\n0:01,5;"A;b";(1,5; 2,0; 3);true\n0:02;A;(2; 2; 3);0\n' * 2,
    "d.csv": "date,level,guild\n13/02/2024 3:06 PM,5,G\n1709564760,60,\n",
    "cs.csv": "tick,steamid,name,X,Y,Z,team_num,m_lifeState,total_rounds_played,is_freeze_period\n"
    + "".join(f"{tick},7,A,{tick},2,3,2,{tick // 3},0,False\n" for tick in range(5)),
    "e.jsonl": '{"t": 1, "pos": {"x": 1, "y": 2}}\n{"t": 2, "pos": {"x": 3, "y": 2}}\n',
    "g.json": '{"map": "m",\n"rows": [{"t": 1,\n"x": 1, "y": 2}, {"t": 2,\n"x": 3, "y": 2}]}',
    "f.json": '{"name": "G", "side": 1, "lastModified": 1320538721000, "members": [{"character": {"level": 5}}]}',
    "g.dat": "0.40 -1298.40 -682.52 20.77 0 40304 0\n" * 9,
}


def test_fuzzing_with_bounds_checks(samples, tmp_path):
    for name, text in TEXTS.items():
        (tmp_path / name).write_text(text)
    binary = ["quake/cpma_one_frag.dm_68", "quake/osp_duel.dm3", "quake/ql_duel.dm_91", "unreal/ut99/scripted_451.dem"]
    binary.append("counter-strike/de_ancient_14132.dem")
    files = [*tmp_path.iterdir(), *(samples / name for name in binary)]
    env = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    done = subprocess.run(
        [sys.executable, Path(__file__).with_name("fuzz.py"), "30", *files], env=env, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (0, ""), done.stderr


def test_input_past_a_limit_is_refused(tmp_path):
    (tmp_path / "a.dm_68.gz").write_bytes(gzip.compress(bytes(1 << 24)) * 20)
    (gamestate,) = blocks_of(SyntheticDemo().save(tmp_path / "b.dm_68").read_bytes())
    (tmp_path / "b.dm_68").write_bytes(gamestate * 1001)
    with (tmp_path / "CensusPlus.lua").open("wb") as sparse:
        sparse.truncate(2**28 + 1)
    for name, complaint in (
        ("a.dm_68.gz", "expands to over 256 MB"),
        ("b.dm_68", "over 1,000 levels"),
        ("CensusPlus.lua", "larger than 256 MB"),
    ):
        with pytest.raises(playfield.InputError, match=complaint):
            playfield.read(tmp_path / name)


def test_archive_members_write_nowhere(bots, tmp_path, command):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("../../escaped.dm_71", bots.read_bytes())
    command("convert", "a.zip", "-o", "out.csv")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.zip", "out.csv"]
    assert not list(tmp_path.parent.parent.glob("escaped*"))


@pytest.fixture
def mischief(tmp_path):
    """A position table and a census, in an awkward folder, with awkward names."""
    (folder := tmp_path / 'it\'s [a] "föl der"'.replace('"', "" if os.name == "nt" else '"')).mkdir()
    tracks = [rooms(2, seed, 3) for seed in range(len(NAMES))]
    tracks = [t.set_column(2, "player", pa.repeat(name, len(t))) for t, name in zip(tracks, NAMES, strict=True)]
    census = simulated(observations=20_000, guilds=len(NAMES) * 10)[0].table("census").drop_null()
    numbers = [int(name.split()[-1]) for name in census["guild"].to_pylist()]
    for column, names in (
        ("guild", [f"{NAMES[n % 4]}{n}" for n in numbers]),
        ("region", [NAMES[n % 2] for n in numbers]),
    ):
        census = census.set_column(census.column_names.index(column), column, [names])
    parquet.write_table(pa.concat_tables(tracks), folder / "secret-a.parquet")
    parquet.write_table(census, folder / "secret-b.parquet")
    return folder


def test_names_stay_text_everywhere(mischief, browser, command):
    registry = mischief / "registry.db"
    reports = [
        guilds(mischief, k=2, settings={"min_size": 1, "resamples": 1}, registry=registry).report,
        styles(mischief, waypoints=40, k=2, settings={"splits": 1}, registry=registry).report,
    ]
    for report in reports:
        assert "föl der" not in report.read_text(encoding="utf-8")
        with browser.open(report, PHONE) as page:
            assert_all_drawn(page)
            assert page.locator("#x").count() == 0
            assert NAMES[0] in page.inner_text("article")
    assert "\x1b" not in command("show", "latest", "--registry", registry)
    found = json.loads(command("sql", "SELECT name FROM styles", "--json", "--registry", registry))
    assert {row["name"] for row in found} == set(NAMES)
    command("export", "latest", "tracks", "-o", "out.csv", "--registry", registry)
    assert '"\'=1+1"' in Path("out.csv").read_text(encoding="utf-8")
    assert set(playfield.read("out.csv")["player"].to_pylist()) == set(NAMES)


def test_names_can_be_replaced(mischief, registry):
    options = {"anonymise": True, "registry": registry}
    outcomes = [
        guilds(
            mischief, k=2, compare="none", guild=f"{NAMES[1]}1", settings={"min_size": 1, "resamples": 0}, **options
        ),
        styles(
            mischief, waypoints=40, player=NAMES[:3], aliases={NAMES[0]: NAMES[1]}, settings={"splits": 0}, **options
        ),
    ]
    stored = playfield.Registry(registry)
    assert [name[:7] for name in stored.table(outcomes[1].run, "styles")["name"].to_pylist()] == ["Player "] * 2
    for outcome in outcomes:
        page = outcome.report.read_text(encoding="utf-8").partition("<body>")[2].partition("</article>")[0]
        assert not any(word in page for word in ("secret-", "; --", "[bold]"))
