"""Keys, reuse, and what the registry records."""

import errno
import gzip
import hashlib
import pickle
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pyarrow as pa
import pytest

import playfield
from playfield.engine import steps
from playfield.engine.parts import split
from playfield.engine.reading import read
from playfield.engine.run import Run
from playfield.model.alongside import threads_lent
from playfield.model.records import InputRecord
from playfield.plugin import code
from playfield.plugin.catalog import installed
from playfield.registry.store import Store
from support.studies import run_study
from support.toy_plugin import Dice, Faces

pytestmark = pytest.mark.usefixtures("undrawn")


def regions(file, registry, **options):
    return SimpleNamespace(run=run_study("regions", file, registry, waypoints=40, **options)[1])


def computed(registry, outcome):
    return list(dict.fromkeys(s.kind for s in playfield.Registry(registry).steps(outcome.run) if not s.reused))


def test_only_what_a_change_affects_is_computed_again(bots, tmp_path, registry):
    (demo := tmp_path / "a.dm_71").write_bytes(bots.read_bytes())
    everything = ["read", "prepare", "state", "features", "fit", "analysis", "ledger"]
    assert computed(registry, regions(demo, registry=registry)) == everything
    assert computed(registry, regions(demo, registry=registry)) == []
    assert computed(registry, regions(demo, k=4, registry=registry)) == everything[4:]
    assert computed(registry, regions(demo, settings={"desicom.seed": 1}, registry=registry)) == everything[4:]
    assert computed(registry, regions(demo, seed=1, registry=registry)) == everything[2:]
    demo.write_bytes(bots.read_bytes()[:600_000])
    assert computed(registry, regions(demo, registry=registry)) == everything


def test_a_large_file_is_reused_by_content_and_has_its_sha256_recorded(bots, tmp_path, registry, monkeypatch):
    monkeypatch.setattr("playfield.engine.input.LARGE_BYTES", 1000)
    content, stored = bots.read_bytes(), []
    (demo := tmp_path / "a.dm_71").write_bytes(content)
    (packed := tmp_path / "b.dm_71.gz").write_bytes(gzip.compress(content, 1))
    for files, expected in (([demo], "read"), ([demo, packed], None)):
        outcome = regions(files, registry=registry, settings={"splits": 0})
        assert next(iter(computed(registry, outcome)), None) == expected
        stored += playfield.Registry(registry).inputs(outcome.run)
    assert [(file.name, file.sha256) for file in stored] == [("a.dm_71", hashlib.sha256(content).hexdigest())] * 2
    demo.write_bytes(content[:-1] + b"x")
    assert "read" in computed(registry, regions(demo, registry=registry, settings={"splits": 0}))


def test_editing_any_of_a_plugins_code_changes_its_key(tmp_path):
    (package := tmp_path / "mine").mkdir()
    (package / "__init__.py").write_text("import playfield\nclass Mine(playfield.Analysis): pass")
    script = "import mine, playfield.plugin.code as code; print(code.code_hash(mine.Mine))"
    hashes = []
    for helper in ("x = 1", "x = 1", "x = 2"):
        (package / "helper.py").write_text(helper)
        hashes.append(subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path))
    assert hashes[0] == hashes[1] != hashes[2]


def test_a_run_is_recorded_whole(bot_run, bots):
    outcome, path = bot_run
    stored = playfield.Registry(path)
    run, (file,), lineage = stored.run(outcome.run[:6]), stored.inputs("latest"), stored.steps(outcome.run)
    assert (run.status, run.seed, run.parameters["k"], run.report) == ("completed", 0, 5, outcome.report)
    assert run.prefect_run
    assert run.versions["playfield"] == playfield.__version__
    assert (file.size, file.sha256) == (745077, hashlib.sha256(bots.read_bytes()).hexdigest())
    assert lineage[1].parents[0] == lineage[2].parents[0] == lineage[0].key
    assert [step.parents[0] for step in lineage[3:6]] == [step.key for step in lineage[2:5]]
    assert lineage[4].parameters["starts"] == 20


def test_a_failure_is_recorded_and_its_finished_steps_are_kept(bots, registry):
    with pytest.raises(playfield.InputError, match="k=300 is more than the 40 waypoints"):
        regions(bots, k=300, registry=registry)
    failed = playfield.Registry(registry).run("latest")
    assert failed.status == "failed"
    assert "k=300" in failed.error
    assert computed(registry, regions(bots, registry=registry)) == ["fit", "analysis", "ledger"]


def test_a_damaged_result_is_never_used_and_is_made_again(bots, registry):
    run = regions(bots, registry=registry).run
    before = playfield.Registry(registry).table(run, "waypoints")
    name = playfield.Registry(registry).steps(run)[5].files["tables/waypoints"]
    next(registry.parent.rglob(name)).write_bytes(b"damaged")
    with pytest.raises(playfield.RegistryError, match="is damaged"):
        playfield.Registry(registry).table(run, "waypoints")
    assert computed(registry, regions(bots, registry=registry)) == ["analysis"]
    assert playfield.Registry(registry).table(run, "waypoints") == before


def test_a_third_party_streams_its_own_kind_and_stores_tables_without_a_migration(tmp_path, registry):
    (tmp_path / "a.txt").write_text("dice 112 33 2")
    (tmp_path / "b.txt").write_text("dice 1 x")
    with Run.start(registry, "custom", {}) as run:
        reads = read(run, tmp_path / "*.txt", [Dice()], "rolls")
        (part,) = split(run, reads, Faces())
        features = run.result(steps.featurize(run, Faces(), part, steps.fit_state(run, Faces(), part)))
    assert features.matrix.tolist() == [[0, 2, 2, 2]]
    good, bad = playfield.Registry(registry).inputs(run.id)
    assert good.error is None
    assert "b.txt: the source dice failed on it (ValueError" in bad.error
    with closing(sqlite3.connect(registry)) as database:
        assert database.execute("SELECT sum(face * count) FROM result_runs").fetchone() == (12,)


def test_how_a_report_looks_is_in_no_steps_key(monkeypatch):
    def hashes_after_editing(file):
        monkeypatch.setattr(code, "code_of", code.present_code)
        monkeypatch.setattr(code, "_our_hashes", lambda package: files(package) | {file: "edited"})
        return [code.code_hash.__wrapped__(plugin) for plugin in plugins]

    files, plugins = code._our_hashes, [installed().get("analysis", "routes"), installed().get("section", "routes")]
    analysis, section = map(code.code_hash, plugins)
    for file in ("report/page.css", "movement/regions/report/routes.py", "tabular/scores/scores.html"):
        assert hashes_after_editing(file)[0] == analysis
        assert hashes_after_editing(file)[1] != section
    assert hashes_after_editing("numerics/graphs.py")[0] != analysis


def test_findings_are_a_table_and_come_back_with_their_tests(tmp_path):
    store, claim = Store(tmp_path), playfield.Finding("It rose.", "trend", True, "p = 0.01 by shuffling")
    stored = store.save(playfield.Result(findings=["Ten rows.", claim]))
    table = store.load_item(stored.files["tables/findings"])
    assert (
        table.select(["effect", "low", "high", "units"]).to_pylist()
        == [dict.fromkeys(["effect", "low", "high", "units"])] * 2
    )
    assert table.select(["topic", "sentence", "supported", "evidence"]).to_pylist() == [
        {"topic": "description", "sentence": "Ten rows.", "supported": None, "evidence": None},
        {"topic": "trend", "sentence": "It rose.", "supported": True, "evidence": "p = 0.01 by shuffling"},
    ]
    assert vars(store.load(stored).findings[1]) == vars(pickle.loads(pickle.dumps(claim))) == vars(claim)


def test_a_huge_table_is_read_only_when_asked_for_and_is_not_kept(tmp_path, monkeypatch):
    monkeypatch.setattr("playfield.registry.store._MAPPED_BYTES", 5000)
    tables = {"huge": pa.table({"x": np.random.default_rng(0).random(1000)}), "small": pa.table({"x": [1]})}
    store, kept = Store(tmp_path), {}
    stored = store.save(playfield.Result(bulk=tables))
    assert dict(store.load(stored, kept).bulk) == tables
    assert list(kept) == [stored.files["bulk/small"]]
    unasked = store.load(stored, kept)
    store.path(stored.files["bulk/huge"]).unlink()
    assert sorted(unasked.bulk) == ["huge", "small"]
    with pytest.raises(FileNotFoundError):
        unasked.bulk["huge"]


def test_a_fault_on_the_way_to_the_disk_is_not_lost(tmp_path, monkeypatch):
    store, batches = Store(tmp_path), [playfield.Batch({"rolls": pa.table({"face": range(5000)})})] * 3
    whole = store.save_batches(batches)
    monkeypatch.setattr("os.fsync", Mock(side_effect=OSError(errno.ENOSPC, "")))
    with pytest.raises(playfield.RegistryError, match="cannot be stored"):
        store.save_batches(batches * 2)
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == [*whole.files.values()]


def test_batches_that_are_written_meanwhile_make_the_same_file_and_their_faults_count(tmp_path, monkeypatch):
    monkeypatch.setattr("playfield.registry.table_files._CELLS_WORTH_A_TASK", 100)
    store = Store(tmp_path)
    batches = [playfield.Batch({"rolls": pa.table({"face": [number] * 60})}) for number in range(8)]
    in_one_thread = store.save_batches(batches)
    start = Mock(side_effect=lambda _, work: pool.submit(work).result)
    with ThreadPoolExecutor(1) as pool, threads_lent(start):
        assert store.save_batches(batches) == in_one_thread
        assert start.call_count == 3
        misfit = playfield.Batch({"rolls": pa.table({"face": ["six"] * 100})})
        with pytest.raises(ValueError, match="schema"):
            store.save_batches([batches[0], misfit])


def test_work_alongside_takes_a_lent_thread_or_else_the_callers():
    assert playfield.alongside("ask", threading.get_ident)() == threading.get_ident()
    with ThreadPoolExecutor(1) as pool, threads_lent(lambda _, work: pool.submit(work).result):
        assert playfield.alongside("ask", threading.get_ident)() != threading.get_ident()
        with pytest.raises(ZeroDivisionError):
            playfield.alongside("fail", lambda: 1 / 0)()


def test_a_burst_of_entries_shares_a_transaction_and_outlasts_a_failure(registry, monkeypatch):
    monkeypatch.setattr("playfield.registry.journal._BURST_SECONDS", 1e9)

    def fail():
        with Run.start(registry, "many", {}) as run, run.journal.in_bursts(1000):
            for name in "abc":
                run.journal.add_inputs([InputRecord(name, name, None)])
            assert playfield.Registry(registry).inputs(run.id) == []
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        fail()
    assert [item.name for item in playfield.Registry(registry).inputs("latest")] == ["a", "b", "c"]
