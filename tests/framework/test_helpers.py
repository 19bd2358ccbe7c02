"""A run of many recordings shares its work among processes of its own."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from playfield.engine import helpers
from playfield.plugin.catalog import installed
from support.processes import HUNG_SECONDS, has_ended, wait_until
from support.studies import run_study

COUNTING = '''
import os, pathlib, threading, playfield
def where(rows):
    if mark := os.environ.get("STALL_AT"):
        pathlib.Path(mark, str(os.getpid())).touch()
        threading.Event().wait()
    (recordings,) = rows.columns
    return os.getpid(), recordings[0].as_py()
class Where(playfield.Analysis):
    """Which process saw which recording."""
    name = "where"
    def analyse(self, study):
        return playfield.Result(values={"seen": list(study.data.map("tracks", where, ["recording"]))})
'''
SCRIPT = """
import sys, loky
from pathlib import Path
from playfield.engine import helpers
from support.studies import run_study
helpers._LEAST_FILES, helpers._LEAST_BYTES, loky.cpu_count = 0, 0, lambda: 2
print("started", flush=True)
try:
    run_study("regions", "demos", Path("registry.db").absolute(), plugins=["where.py"], analysis=["where"])
except (Exception, KeyboardInterrupt) as error:
    sys.exit(repr(error))
"""


@pytest.fixture
def demos(bots, tmp_path, monkeypatch):
    """Six copies that differ after their end, and a plugin file."""
    monkeypatch.setattr("loky.cpu_count", lambda: 2)
    (tmp_path / "where.py").write_text(COUNTING)
    (tmp_path / "demos").mkdir()
    for number in range(6):
        (tmp_path / f"demos/{number}.dm_71").write_bytes(bots.read_bytes() + bytes(number))
    yield tmp_path / "demos"
    installed.cache_clear()  # forget the plugin file


def test_the_results_are_those_of_one_process_and_a_bad_file_is_named(demos, registry, monkeypatch):
    (demos / "bad.dm_68").write_bytes(b"no demo" * 100)
    options = {"plugins": [demos.parent / "where.py"], "analysis": ["where"], "waypoints": 40, "reuse": False}
    _, alone = run_study("regions", demos, registry, **options)
    monkeypatch.setattr(helpers, "_LEAST_FILES", 0)
    monkeypatch.setattr(helpers, "_LEAST_BYTES", 0)
    stored, shared = run_study("regions", demos, registry, **options)

    def seen(run):
        (step,) = [step for step in stored.steps(run) if step.plugin == "where"]
        return zip(*step.details["values"]["seen"], strict=True)

    (own, recordings), (others, same_recordings) = seen(alone), seen(shared)
    assert set(own) == {os.getpid()}
    assert not any(map(psutil.pid_exists, others))
    assert recordings == same_recordings == tuple(f"{number}.dm_71" for number in range(6))
    for table in ("tracks", "waypoints", "transitions", "regions", "routes", "heat", "findings"):
        assert stored.table(shared, table) == stored.table(alone, table)
    assert stored.run(shared).warnings == stored.run(alone).warnings
    assert any("Left out bad.dm_68" in warning for warning in stored.run(shared).warnings)


def test_only_many_files_of_some_size_get_processes(monkeypatch):
    monkeypatch.setattr("loky.cpu_count", lambda: 2)
    assert helpers.Helpers.for_files([10**9] * 3) is None
    assert helpers.Helpers.for_files([10**4] * 1000) is None
    helpers.Helpers.for_files([10**6] * 100).stop()
    monkeypatch.setattr("loky.cpu_count", lambda: 1)
    assert helpers.Helpers.for_files([10**6] * 100) is None


@pytest.mark.skipif(os.name == "nt", reason="it sends POSIX signals")
@pytest.mark.parametrize("stop", ["Ctrl-C", "the run is killed", "a helper is killed"])
def test_however_a_script_without_a_main_guard_is_stopped_no_process_is_left(demos, tmp_path, stop):
    (marks := tmp_path / "marks").mkdir()
    (tmp_path / "script.py").write_text(SCRIPT)
    env = os.environ | {"STALL_AT": str(marks), "PYTHONPATH": os.pathsep.join(sys.path)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    process = psutil.Popen([sys.executable, "script.py"], cwd=tmp_path, env=env, start_new_session=True, **pipes)
    try:
        mark, *_ = wait_until(lambda: list(marks.iterdir()), process)
        children = process.children(recursive=True)
        if stop == "Ctrl-C":
            os.killpg(process.pid, signal.SIGINT)
        else:
            os.kill(int(mark.name) if "helper" in stop else process.pid, signal.SIGKILL)
        printed, errors = process.communicate(timeout=HUNG_SECONDS)
    finally:
        if process.poll() is None:
            process.kill()
    wait_until(lambda: all(map(has_ended, children)))
    assert printed == "started\n"
    assert "Traceback" not in errors
    assert ("shared the work has died" in errors) == ("helper" in stop)


INTERRUPTED_AT_BIRTH = """
import os, signal, sys
if any("popen_loky" in word for word in sys.orig_argv):
    open(f"born-{os.getpid()}", "w").close()
    os.kill(os.getpid(), signal.SIGINT)
"""


@pytest.mark.skipif(os.name == "nt", reason="it sends POSIX signals")
def test_a_process_that_is_still_starting_leaves_ctrl_c_to_the_run(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(INTERRUPTED_AT_BIRTH)
    script = "from playfield.engine.helpers import Helpers as H; h = H(2); print(h.submit(abs, -7).result()); h.stop()"
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("7\n", "")
    assert list(tmp_path.glob("born-*"))
