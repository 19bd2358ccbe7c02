"""Work spread over a Dask scheduler and two workers, each a process in its own folder, gives the same results."""

import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from distributed import Client, LocalCluster

import playfield
from playfield.plugin.catalog import installed
from playfield_flows import executor, flow_for, guilds, pipeline
from playfield_flows.cli.writing import write_table
from playfield_flows.pipelines import plan_flow
from support.census import simulated
from support.mocks import proxy
from support.processes import DaskCluster, fetch, wait_until
from support.studies import run_study

pytestmark = pytest.mark.usefixtures("undrawn")
DICE = Path(__file__).parents[1] / "support/dice_study.py"
QUICK = {"splits": 0, "resamples": 5}
STALLING = '''
import os, pathlib, threading, playfield
class Stalling(playfield.Factorizer):
    """DESICOM, but the first worker to try it says who it is and waits to be killed."""
    name, promises = "stalling", frozenset({{"labels"}})
    def factorize(self, features):
        mark = pathlib.Path({mark!r})
        if os.getpid() != {main} and self.params.seed == 1 and not mark.exists():
            mark.write_text(str(os.getpid()))
            threading.Event().wait()
        return playfield.factorizer("desicom", **self.params.model_dump()).fit(features)
'''


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with DaskCluster(tmp_path_factory.mktemp("dask")) as running:
        yield running


@pytest.fixture
def scheduler(cluster):
    cluster.workers(2)
    yield cluster.address
    installed.cache_clear()  # forget plugin files


def jobs_done(address):
    with Client(address, set_as_default=False) as client:
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def sample_of(kind, bots):
    """A file in the working folder."""
    if kind == "tracks":
        return shutil.copy(bots, "match.dm_71")
    if kind == "census":
        write_table(simulated(observations=20_000)[0].batches("census"), Path("census.parquet"))
        return "census.parquet"
    np.savetxt("table.csv", np.random.default_rng(0).random((60, 4)), delimiter=",", header="a,b,c,d", comments="")
    return "table.csv"


@pytest.mark.parametrize("name", [workflow.name for workflow in installed().all("workflow")])
def test_every_workflow_with_relative_paths(name, scheduler, bots, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    smaller = {"tracks": {"waypoints": 40}, "census": {"k": 3}}
    (variant,) = plan_flow(name, {"files": "any"}).variants
    taken = {field for analysis in variant.analyses for field in analysis.Params.model_fields}
    options = {"settings": {field: QUICK[field] for field in taken & QUICK.keys()}, "reuse": False}
    options |= smaller.get(variant.featurizer.takes, {})
    file, before = sample_of(variant.featurizer.takes, bots), jobs_done(scheduler)
    spread = flow_for(name)(file, dask=scheduler, registry="registry.db", **options).run
    assert jobs_done(scheduler) - before >= 2 + len(variant.factorizers)  # to recognise, to read, and each fit
    stored, alone = run_study(name, file, tmp_path / "registry.db", **options)
    assert stored.diff(spread, alone) == []


def test_the_address_wins_over_a_default_client_and_a_users_server_sees_the_jobs(scheduler, prefect_server, tmp_path):
    from prefect import settings

    (tmp_path / "rolls.txt").write_text("dice 123456")
    dice, before = flow_for("fair-dice", [DICE]), jobs_done(scheduler)
    unpicklable = {"table": threading.Lock(), "registry": tmp_path / "registry.db"}
    with (
        LocalCluster(n_workers=0, dashboard_address=None, host="127.0.0.1") as other,
        Client(other) as default,
        settings.temporary_settings({settings.PREFECT_API_URL: prefect_server.url}),
    ):
        run = dice(tmp_path / "rolls.txt", dask=scheduler, **unpicklable).run
        assert Client.current() is default
    assert jobs_done(scheduler) - before == 2
    flow_run = playfield.Registry(tmp_path / "registry.db").run(run).prefect_run
    only = {"flow_runs": {"id": {"any_": [flow_run]}}, "task_runs": {"name": {"like_": "read"}}}
    wait_until(lambda: fetch(f"{prefect_server.url}/task_runs/filter", only))


def test_demos_and_sweep_points_also_when_a_worker_is_killed(cluster, scheduler, bots, tmp_path, registry):
    mark = tmp_path / "stalled"
    (tmp_path / "mine.py").write_text(STALLING.format(mark=str(mark), main=os.getpid()))
    recipe = {"files": [str(bots.parent)], "plugins": [str(tmp_path / "mine.py")], "seeds": [0, 1, 2]}
    recipe |= {"featurizer": {"name": "waypoints", "waypoints": 40}, "factorizer": "stalling"}
    workers = {str(worker.pid): worker for worker in cluster.workers(2)}
    with ThreadPoolExecutor() as pool:
        running = pool.submit(pipeline, recipe, dask=scheduler, registry=registry)
        wait_until(lambda: running.done() or (mark.exists() and mark.read_text()))
        assert not running.done(), running.result()
        workers[mark.read_text()].kill()
    stored, alone = playfield.Registry(registry), pipeline(recipe, reuse=False, registry=registry).run
    assert stored.diff(running.result().run, alone) == []


def test_census_shards_of_a_file_that_is_read_in_place(scheduler, tmp_path, registry, monkeypatch):
    monkeypatch.setattr("playfield_flows.cli.writing._ROWS_AT_A_TIME", 1)
    write_table(simulated(observations=60_000, guilds=400)[0].batches("census"), tmp_path / "a.parquet")
    monkeypatch.setattr("playfield.engine.spreading._LEAST_ROWS_TO_SHARE", 0)
    options = {"k": 3, "settings": {"resamples": 0}, "reuse": False, "registry": registry}
    spread = guilds(tmp_path / "a.parquet", dask=scheduler, **options).run
    monkeypatch.setattr("playfield.engine.bundles._IN_PLACE_BYTES", 0)
    alone, stored = guilds(tmp_path / "a.parquet", **options).run, playfield.Registry(registry)
    assert ("census" in stored.tables(spread), "census" in stored.tables(alone)) == (True, False)
    assert stored.diff(spread, alone) == []


def test_each_pass_over_many_recordings(scheduler, bots, tmp_path, registry, monkeypatch):
    monkeypatch.setattr("playfield.engine.spreading._LEAST_ROWS_TO_SHARE", 0)
    for number in range(2):
        (tmp_path / f"{number}.dm_71").write_bytes(bots.read_bytes() + bytes(number))
    options = {"files": tmp_path / "*.dm_71", "registry": registry, "waypoints": 40, "reuse": False}
    options["settings"] = {"splits": 0}
    before, spread = jobs_done(scheduler), flow_for("regions")(dask=scheduler, **options).run
    assert jobs_done(scheduler) - before > 3 * 2 + 1  # more than to recognise, read, prepare and fit
    stored, alone = run_study("regions", **options)
    assert stored.diff(spread, alone) == []


def test_workers_need_not_reach_the_private_server(scheduler, tmp_path, registry, monkeypatch):
    from prefect import settings

    def as_on_another_machine(usual=executor._context_for_workers):
        with settings.temporary_settings({settings.PREFECT_API_URL: f"http://{nowhere}/api"}):
            return usual()

    (tmp_path / "rolls.txt").write_text("dice 123456")
    monkeypatch.setattr(executor, "_context_for_workers", as_on_another_machine)
    with proxy() as (nowhere, _):  # it hangs up on every caller
        run = flow_for("fair-dice", [DICE])(tmp_path / "rolls.txt", dask=scheduler, registry=registry).run
    assert playfield.Registry(registry).run(run).status == "completed"
