"""Prefect servers, interruptions and the network, with real processes."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
import pytest

import playfield
from support.mocks import proxy, refusing_server
from support.processes import HUNG_SECONDS, fetch, has_ended, wait_until
from support.studies import run_study

DICE = Path(__file__).parents[1] / "support/dice_study.py"
AUDIT = """
import os, sys
def note(event, arguments):
    if event in ("socket.connect", "socket.bind", "socket.sendto", "socket.getaddrinfo"):
        address = arguments[0] if event == "socket.getaddrinfo" else arguments[1][0]
        with open(os.environ["ADDRESSES"], "a") as log:
            print(os.getpid(), address, file=log)
sys.addaudithook(note)
"""


def latest_status(registry):
    with suppress(playfield.RegistryError):
        return playfield.Registry(registry).run("latest").status


def stop_when(moment, stop, *arguments):
    command = [sys.executable, "-m", "playfield_flows.cli", "regions", *arguments]
    process = psutil.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)
    try:
        wait_until(lambda: process.children() and moment(), process)
        (server,) = process.children(recursive=True)
        os.killpg(process.pid, getattr(signal, stop))
        errors = process.communicate(timeout=HUNG_SECONDS)[1]
    finally:
        if process.poll() is None:
            process.kill()
    assert process.returncode == (130 if stop == "SIGINT" else -9)
    assert "Traceback" not in errors
    wait_until(lambda: has_ended(server))


@pytest.mark.skipif(os.name == "nt", reason="it sends POSIX signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_is_crashed_and_leaves_no_process(bots, registry, stop):
    def has_steps(count):
        return latest_status(registry) == "running" and len(playfield.Registry(registry).steps("latest")) >= count

    endless = [bots, "--set", "starts=10000000", "--registry", registry]
    stop_when(lambda: True, stop, *endless)  # while Prefect starts
    for steps in (0, 4) if stop == "SIGINT" else (4,):  # while reading, and in compiled code
        stop_when(partial(has_steps, steps), stop, *endless)
        assert latest_status(registry) == "crashed"
    stored, run = run_study("regions", bots, registry, settings={"splits": 0})
    after = stored.steps(run)
    assert [step.reused for step in after[:5]] == [True, True, True, True, False]
    assert stored.check() == []


STOPPED_IN_A_FINALISER = """
import signal, threading, weakref
import playfield

class Stalled(playfield.Workflow):
    name = "stalled"

    def plan(self):
        if signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:  # the run has begun
            weakref.finalize(set(), signal.raise_signal, signal.SIGINT)
            threading.Event().wait()
        return playfield.Plan(featurizer=playfield.Use("waypoints"))
"""


def test_an_interrupt_that_lands_in_a_finaliser_also_stops_the_run_without_a_traceback(cli, bots, tmp_path):
    (tmp_path / "stalled.py").write_text(STOPPED_IN_A_FINALISER)
    assert cli("stalled", bots, "--plugin", "stalled.py", status=130).stderr == ""


def test_a_default_run_is_quiet_and_stays_on_loopback_even_with_a_proxy_set(cli, bots, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(AUDIT)
    env = {"PYTHONPATH": str(tmp_path), "ADDRESSES": str(tmp_path / "addresses")}
    with proxy() as (address, calls):
        proxies = {"http_proxy": f"http://{address}", "ALL_PROXY": f"socks5://{address}", "no_proxy": ""}
        done = cli("regions", bots, env=env | proxies, own_server=True)
    assert not calls
    assert playfield.Registry(tmp_path / "registry.db").run("latest").prefect_run
    seen = [line.split() for line in (tmp_path / "addresses").read_text().splitlines()]
    assert len({process for process, _ in seen}) == 2, "the command and its server"
    assert {address for _, address in seen} <= {"127.0.0.1", "::1", "b'127.0.0.1'"}
    assert [line for line in done.stderr.splitlines() if not line.startswith("warning: ") and line[-3:] != "..."] == []


PLACES = {
    "profiles.toml": 'active = "a"\n[profiles.a]\nPREFECT_API_URL = "{}"',
    "prefect.toml": 'api.url = "{}"',
    "pyproject.toml": '[tool.prefect]\napi.url = "{}"',
    ".env": "PREFECT_API_URL={}",
}


@pytest.mark.parametrize("place", PLACES)
def test_the_server_is_whichever_prefects_settings_name(cli, tmp_path, prefect_server, place):
    (tmp_path / place).write_text(PLACES[place].format(prefect_server.url))
    (tmp_path / "rolls.txt").write_text("dice 123456")
    home = {"PREFECT_HOME": str(tmp_path), "PYTHONPATH": os.pathsep.join(sys.path)}
    done = cli("fair-dice", "rolls.txt", "--plugin", DICE, "--json", env=home, own_server=True)
    assert not (tmp_path / "playfield").exists()
    run = json.loads(done.stdout)["run"]
    flow_run = playfield.Registry(tmp_path / "registry.db").run(run).prefect_run
    assert fetch(f"{prefect_server.url}/flow_runs/{flow_run}")["state_type"] == "COMPLETED"


def test_a_configured_server_that_does_not_answer(cli, bots):
    with proxy() as (address, _):  # it hangs up on every caller
        url = f"http://{address}/api"
        assert f"{url} does not answer" in cli("regions", bots, status=1, env={"PREFECT_API_URL": url}).stderr


def test_a_configured_server_that_refuses(cli, bots):
    with refusing_server(401, ["GET", "POST"]) as address:
        said = cli("regions", bots, status=1, env={"PREFECT_API_URL": f"http://{address}/api"}).stderr
    assert "refused the request (401 Unauthorized). Check PREFECT_API_AUTH_STRING" in said
