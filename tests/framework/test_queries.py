"""Querying, comparing, reproducing and deleting runs."""

import hashlib
import json
import shutil
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import playfield
from playfield.engine.run import Run
from playfield.registry.comparing import differences, result_differences
from playfield.registry.matching import unmatched
from playfield.registry.store import Store
from playfield_flows import regions

QUICK = {"splits": 1}


@pytest.fixture(scope="module")
def history(bots, tmp_path_factory):
    """A registry with a tagged run, one with k=3, and a failed one."""
    folder = tmp_path_factory.mktemp("history")
    demo, path = shutil.copy(bots, folder / "a.dm_71"), folder / "registry.db"
    first = regions(demo, tags=["baseline"], settings=QUICK, registry=path).run
    second = regions(demo, k=3, settings=QUICK, registry=path).run
    with pytest.raises(playfield.InputError):
        regions(demo, map="other", registry=path)
    return folder, first, second


@pytest.fixture
def stored(history, tmp_path):
    shutil.copytree(history[0], tmp_path, dirs_exist_ok=True)
    return playfield.Registry(tmp_path / "registry.db")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--flow regions --status completed", [2, 1]),
        ("--flow guilds", []),
        ("--map WrackDM17 --limit 1", [2]),
        ("--param k=3", [2]),
        ("--param starts>=20 --param similarity=diffusion --param k!=3", [1]),
        ("--metric modularity>0.65", [1]),
        ("--tag baseline --since 2020-01-01", [1]),
        ("--until 2020-01-01", []),
    ],
)
def test_filters(history, stored, command, options, expected):
    assert [run["run"] for run in json.loads(command("runs", "--json", *options.split()))] == [
        history[i] for i in expected
    ]


def test_tags_name_runs(history, stored, command):
    command("tag", history[2][:5], "baseline")
    assert stored.run("baseline").id == history[2]
    command("tag", "baseline", "baseline", "--remove")
    assert stored.run("baseline").id == history[1]


def test_diff_and_lineage_both_ways(history, stored, command, bots):
    found = {
        (d["kind"], d["name"]): (d["first"], d["second"]) for d in json.loads(command("diff", *history[1:], "--json"))
    }
    assert [key for key in found if key[0] != "result"] == [("parameter", "k")]
    assert found["result", "wrackdm17: regions analysis, regions"] == ("5 by 13", "3 by 13")
    sha256 = hashlib.sha256(bots.read_bytes()).hexdigest()
    assert f"{sha256}  a.dm_71" in command("lineage", history[2])
    for name in (bots, "a.dm_71", sha256[:16]):
        assert len(json.loads(command("lineage", name, "--json"))) == 3


def test_what_neither_run_set_is_no_difference_but_a_zero_is():
    first = {("parameter", "keep"): [], ("parameter", "seed"): 0}
    assert [found.name for found in differences(first, {})] == ["seed"]


def test_sql_reads_and_nothing_else(stored, command, tmp_path):
    assert command("sql", "SELECT count(*) AS n, '=1' AS t FROM runs", "--format", "csv") == "n,t\n3,'=1\n"
    assert stored.sql(
        "SELECT count(*) AS n FROM regions JOIN parameters USING (run) WHERE parameters.name = ?", "k"
    ) == [{"n": 8}]
    for query in (
        "DELETE FROM runs",
        "PRAGMA user_version = 3",
        "ATTACH 'b.db' AS b",
        "VACUUM INTO 'b.db'",
        "SELECT 1; DROP TABLE tags",
    ):
        with pytest.raises(playfield.UsageError):
            stored.sql(query)
    assert not (tmp_path / "b.db").exists()
    with pytest.raises(playfield.UsageError, match="Did you mean 'regions'"):
        stored.sql("SELECT * FROM region")


def test_sql_reaches_every_stored_table(history, stored):
    for name in set(stored.tables(history[1])) - {"features"}:
        (row,) = stored.sql(f'SELECT count(*) AS n FROM "{name}" WHERE run = ?', history[1])
        assert row["n"] == len(stored.table(history[1], name)), name


def test_frames_figures_and_a_report_from_the_registry_alone(stored, tmp_path):
    assert stored.frame("baseline", "regions")["share"].sum() == pytest.approx(1)
    assert stored.figures("baseline")["regions-3d"].data[0].type == "scatter3d"
    report = stored.run("baseline").report
    before = report.read_text(encoding="utf-8")
    for path in (report, tmp_path / "a.dm_71"):
        path.unlink()
    assert "playfield report" in stored.check()[0]
    assert stored.report("baseline").read_text(encoding="utf-8") == before
    assert all(words in before for words in ("with k = 5", "falls into the void", "Beyond Heatmaps"))


def test_rerun_matches_until_an_input_changes(bots, tmp_path, command):
    shutil.copy(bots, "a.dm_71")
    command("regions", "a.dm_71", "--set", "splits=1", "--tag", "first")
    again = json.loads(command("rerun", "first", "--json"))
    assert (again["match"], again["reused"], again["changes"]) == (True, 0, [])
    (tmp_path / "a.dm_71").write_bytes(bots.read_bytes()[:600_000])
    again = json.loads(command("rerun", "first", "--json", status=1))
    assert [(change["kind"], change["name"]) for change in again["changes"]] == [("input", "a.dm_71")]


def test_results_match_under_renamed_labels_but_not_changed_ones(stored):
    store, step = Store(stored.folder), stored.steps("baseline")[4]
    fit, order = store.load(step), np.array([2, 0, 1, 4, 3])
    renamed = replace(fit, labels=np.argsort(order)[fit.labels], loadings=fit.loadings[:, order] * (1 + 1e-9))
    renamed = replace(
        renamed, **{name: getattr(fit, name)[np.ix_(order, order)] for name in ("affinity", "probabilities")}
    )
    found = [
        [
            d.name
            for d in result_differences(
                [step], [replace(step, files=store.save(other).files)], partial(unmatched, store)
            )
        ]
        for other in (renamed, replace(renamed, labels=np.roll(fit.labels, 1)))
    ]
    assert found == [[], ["wrackdm17: desicom fit, labels"]]


def test_deleting_frees_only_what_nothing_needs_and_waits_for_running_flows(history, stored):
    def files():
        return set(stored.folder.glob("results/*/*"))

    before, kept = files(), stored.table(history[2], "waypoints")
    with Run.start(stored.path, "other", {}) as running:
        assert stored.delete("baseline") is None
        assert files() == before
        with pytest.raises(playfield.RegistryError, match="still running"):
            stored.delete(running.id)
    assert files() < before
    assert (stored.check(), stored.table(history[2], "waypoints")) == ([], kept)
    assert sum(stored.delete(run.id) for run in stored.runs()) > 1e6
    assert (files(), stored.sql("SELECT * FROM step_rows")) == (set(), [])
