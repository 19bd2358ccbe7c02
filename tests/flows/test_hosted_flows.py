"""A command does the work of a flow run that its private server hosts."""

import inspect
import os
import sys
from functools import partial
from pathlib import Path

import httpx
import prefect
import pytest

import playfield
from playfield.plugin.catalog import installed
from playfield_flows.cli.launch import run_flow
from playfield_flows.server.connection import connected
from playfield_flows.server.hosting import host_flows
from playfield_flows.server.private import PrivateServer, private_server

STUDY = Path(__file__).parents[1] / "support/dice_study.py"


@pytest.fixture
def arguments(tmp_path, registry, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("playfield_flows.cli.launch._is_prefect_loaded", lambda: False)
    (tmp_path / "rolls.txt").write_text("dice 123456 66")
    (tmp_path / "bad.txt").write_text("dice x")
    yield {"files": [tmp_path / "rolls.txt", tmp_path / "bad.txt"], "plugins": [STUDY], "registry": registry}
    installed.cache_clear()


def state_of(run):
    server = private_server()
    login = tuple(server.password.split(":"))
    return httpx.get(f"{server.url}/flow_runs/{run.prefect_run}", auth=login, trust_env=False).json()["state_type"]


def test_each_step_is_taken_once_and_the_run_is_a_flow_run(arguments, registry):
    shown = []
    summary = run_flow("fair-dice", arguments, shown.append)
    stored = playfield.Registry(registry)
    (run,) = stored.runs()
    assert (run.status, state_of(run), summary["status"]) == ("completed", "COMPLETED", "completed")
    assert [(step.kind, step.reused) for step in stored.steps(run.id)] == [
        ("read", False),
        ("state", False),
        ("features", False),
        ("ledger", False),
    ]
    assert (len(stored.inputs(run.id)), len(run.warnings)) == (2, 1)
    assert [one["report"] for one in shown] == [run.report]


def test_an_error_fails_the_flow_run_too_and_writes_nothing_into_the_install(arguments, registry):
    with pytest.raises(playfield.InputError, match="bad.txt"):
        run_flow("fair-dice", arguments | {"strict": True}, lambda _: pytest.fail("there is nothing to show"))
    (run,) = playfield.Registry(registry).runs()
    assert (run.status, state_of(run)) == ("failed", "FAILED")
    assert {path.name for path in Path(inspect.getfile(PrivateServer)).parent.glob("*/")} <= {"__pycache__"}


def test_a_server_that_dies_fails_the_run_and_keeps_its_steps(arguments, registry):
    assert private_server().url
    with pytest.raises(playfield.PlayfieldError, match="The private Prefect server ended early"):
        run_flow("fair-dice", arguments, lambda _: private_server().stop())
    assert playfield.Registry(registry).run("latest").status == "failed"
    again = run_flow("fair-dice", arguments)
    assert (again["status"], again["reused"]) == ("completed", again["steps"])


def test_each_step_is_a_task_run_that_ends_as_told_or_fails_when_the_command_hangs_up(monkeypatch):
    ended, answers = [], []

    def note(task, run, state):
        ended.append((task.name, state.type.value, state.message))

    monkeypatch.setattr("prefect.task", partial(prefect.task, on_completion=[note], on_failure=[note]))
    monkeypatch.setattr("playfield_flows.server.hosting.send_no_events", lambda when: None)
    sound = [{"begins": "one"}, {"begins": "read"}, {}, {"begins": "analyse"}, {"error": "InputError"}, {}]
    with connected():
        host_flows(iter([*sound, {"begins": "two"}, {"begins": "featurize"}]), answers.append)
    assert [(name, state) for name, state, _ in ended] == [
        ("read", "COMPLETED"),
        ("analyse", "FAILED"),
        ("featurize", "FAILED"),
    ]
    assert [message for *_, message in ended[1:]] == ["InputError", "Interrupted"]
    assert [answer["state"] for answer in answers] == ["COMPLETED", "FAILED"]


DIFFERENT = """
import sys
if "playfield_flows.server.serve" in sys.orig_argv:
    from playfield_flows.server import internals
    internals._create_tables = lambda: 1 / 0
"""


def test_a_prefect_whose_internals_differ_starts_in_its_own_way(cli, arguments, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(DIFFERENT)
    env = {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    cli("fair-dice", "rolls.txt", "--plugin", STUDY, env=env)
    assert playfield.Registry(arguments["registry"]).run("latest").status == "completed"
    assert not list(Path(inspect.getfile(PrivateServer)).parent.glob("*.toml")), "the server wrote into the package"


def test_the_private_server_wants_its_password_and_has_the_rest_of_prefects_interface():
    server = private_server()
    with httpx.Client(base_url=server.url, trust_env=False, timeout=None) as client:
        for login in (None, ("playfield", "wrong")):
            assert client.post("/flows/", json={"name": "other"}, auth=login).status_code == 401
        login = tuple(server.password.split(":"))
        made = client.post("/flows/", json={"name": "mine"}, auth=login).json()
        assert client.get("/flows/name/mine", auth=login).json()["id"] == made["id"]
