"""The commands, run as a user would run them."""

import json
from pathlib import Path

import pytest
from pyarrow import csv, parquet

import playfield
from support.demos import SyntheticDemo


def test_example_then_again_with_everything_reused(cli, command, tmp_path):
    results = json.loads(cli("example", "--json").stdout)
    assert {result["status"] for result in results} == {"completed"}
    assert all(Path(result["report"]).is_file() for result in results)
    again = command("example")
    assert all(f"reused {result['steps']} of {result['steps']} steps" in again for result in results)
    assert "synthetic guilds" in again
    assert len(json.loads(command("runs", "--json"))) == 2 * len(results)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["registry.db", "registry.files"]


def test_help_files_and_queries_never_import_prefect(cli, bots, bot_run):
    env = {"PYTHONPROFILEIMPORTTIME": "1", "PLAYFIELD_REGISTRY": str(bot_run[1])}
    for command, shown in (
        (["--help"], "regions"),
        (["regions", "--help"], "--waypoints"),
        (["inspect", bots], "Sarge"),
        (["convert", bots, "-o", "a.csv"], "Wrote 21,654 rows"),
        (["runs"], bot_run[0].run),
        (["show", "latest"], "modularity="),
        (["export", "latest", "traffic"], '"source","target","count"'),
        (["plugins"], "factorizer desicom  (playfield "),
    ):
        done = cli(*command, env=env)
        assert shown in done.stdout
        imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert "typer" in imported
        assert "prefect" not in imported


def test_convert_drops_nothing(command, bots, tmp_path):
    command("convert", bots, "-o", "tracks.parquet")
    command("convert", bots, "-o", "deep/tracks.csv")
    assert parquet.read_table(tmp_path / "tracks.parquet") == playfield.read(bots)
    assert csv.read_csv(tmp_path / "deep/tracks.csv").to_pydict() == playfield.read(bots).to_pydict()


def test_convert_joins_files_whose_columns_differ(command, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import playfield, pyarrow as pa\n"
        "class Mine(playfield.Source):\n"
        "    name, gives = 'mine', 'rows'\n"
        "    def recognises(self, recording): return recording.head.startswith(b'mine')\n"
        "    def read(self, recording): yield playfield.Batch({'rows': pa.table({'n': [1], recording.name: [2]})})"
    )
    for name in "ab":
        (tmp_path / name).write_text(f"mine {name}")
    command("convert", "a", "b", "--plugin", "mine.py", "-o", "both.parquet")
    assert parquet.read_table("both.parquet").to_pydict() == {"n": [1, 1], "a": [2, None], "b": [None, 2]}


@pytest.mark.parametrize(
    ("table", "columns"),
    [
        ("waypoints", "waypoint x y z region"),
        ("transitions", "source target count"),
        ("affinities", "source target affinity probability"),
        ("events", "player event time x y z"),
        ("features", "waypoint 0 249"),
    ],
)
def test_export(command, bot_run, tmp_path, table, columns):
    command("export", bot_run[0].run, table, "-o", "out.csv", "--registry", bot_run[1])
    assert {"map", *columns.split()} <= set(csv.read_csv(tmp_path / "out.csv").column_names)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("regions bad.dm_68 --k 0", 2, "k=0"),
        ("regions bad.dm_68 --method desicon", 2, "Did you mean 'desicom'"),
        ("regions bad.dm_68 --set strats=3", 2, "Did you mean 'starts'"),
        ("regions missing.dm_68", 1, "missing.dm_68: there is no such file"),
        ("regions bad.dm_68", 1, "bad.dm_68: not a Quake III demo"),
        ("inspect bad.dm_68", 1, "bad.dm_68: not a Quake III demo"),
        ("convert bad.dm_68 -o out.doc", 2, ".csv or .parquet"),
        ("show latest", 1, "There is no registry"),
    ],
)
def test_errors_are_one_line(cli, tmp_path, arguments, status, message):
    (tmp_path / "bad.dm_68").write_bytes(b"\x01no demo")
    done = cli(*arguments.split(), status=status)
    (line,) = [line for line in done.stderr.splitlines() if not line.endswith(" ...")]
    assert message in line
    assert done.stdout == ""
    if arguments.startswith("regions") and status == 1:
        assert message in playfield.Registry(tmp_path / "registry.db").run("latest").error


def test_names_cannot_steer_the_terminal(command, tmp_path):
    demo = SyntheticDemo(["\x1b[2J[bold]é"])
    demo.snapshot((0, 0, 0))
    assert r"\x1b[2J[bold]é" in command("inspect", demo.save(tmp_path / "a.dm_68"))


def test_csv_on_standard_output_is_utf_8_under_any_code_page(cli, bot_run):
    query = ["sql", "SELECT '公会 Zoë' AS name", "--csv", "--registry", bot_run[1]]
    assert cli(*query, env={"PYTHONIOENCODING": "cp1252"}).stdout == "name\n公会 Zoë\n"
