"""Work spread over a real Dask scheduler with two worker processes gives the same results."""

from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from distributed import Client, LocalCluster

import playfield
from playfield_flows import guilds, pipeline
from playfield_flows.cli.writing import write_table
from support.census import simulated
from support.processes import wait_until

STALLING = '''
import os, pathlib, time, playfield
class Stalling(playfield.Factorizer):
    """DESICOM, but the first worker to try it says who it is and waits to be killed."""
    name, promises = "stalling", frozenset({{"labels"}})
    def factorize(self, features):
        mark = pathlib.Path({mark!r})
        if os.getpid() != {main} and self.params.seed == 1 and not mark.exists():
            mark.write_text(str(os.getpid()))
            time.sleep(100)
        return playfield.factorizer("desicom", **self.params.model_dump()).fit(features)
'''


@pytest.fixture(scope="module")
def scheduler():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        yield cluster.scheduler_address


def test_demos_and_sweep_points_also_when_a_worker_is_killed(scheduler, bots, tmp_path, registry, command):
    mark = tmp_path / "stalled"
    (tmp_path / "mine.py").write_text(STALLING.format(mark=str(mark), main=psutil.Process().pid))
    recipe = {"files": [str(bots.parent)], "plugins": [str(tmp_path / "mine.py")], "seeds": [0, 1, 2]}
    recipe |= {"featurizer": "waypoints", "factorizer": "stalling"}
    with ThreadPoolExecutor() as pool, Client(scheduler) as client:
        workers = set(client.run(lambda: psutil.Process().pid).values())
        stalled = pool.submit(lambda: wait_until(lambda: mark.exists() and mark.read_text()))
        stalled.add_done_callback(
            lambda done: int(done.result()) in workers and psutil.Process(int(done.result())).kill()
        )
        spread = pipeline(recipe, dask=scheduler, registry=registry).run
    assert int(stalled.result()) in workers
    assert playfield.Registry(registry).diff(spread, pipeline(recipe, reuse=False, registry=registry).run) == []


def test_census_shards_of_a_file_that_is_read_in_place(scheduler, tmp_path, registry, monkeypatch):
    monkeypatch.setattr("playfield_flows.cli.writing._ROWS_AT_A_TIME", 1)
    write_table(simulated(observations=60_000, guilds=400)[0].batches("census"), tmp_path / "a.parquet")
    options = {"settings": {"resamples": 0}, "reuse": False, "registry": registry}
    spread = guilds(tmp_path / "a.parquet", dask=scheduler, **options).run
    monkeypatch.setattr("playfield.engine.reading._IN_PLACE_BYTES", 0)
    alone, stored = guilds(tmp_path / "a.parquet", **options).run, playfield.Registry(registry)
    assert ("census" in stored.tables(spread), "census" in stored.tables(alone)) == (True, False)
    assert stored.diff(spread, alone) == []
