"""A private server that outlives its command, because the user asked for that."""

import json
import os
import socket
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import playfield
from support.mocks import proxy
from support.processes import HUNG_SECONDS, has_ended, started, wait_until

STUDY = Path(__file__).parents[1] / "support/dice_study.py"


class User:
    """With a home folder of their own."""

    def __init__(self, cli, folder):
        self._cli, self.home, self._seen = cli, folder / "home", []
        self.registry = folder / "registry.db"
        (folder / "rolls.txt").write_text("dice 123456 66")
        self.home.mkdir()

    def env(self, minutes=30):
        homes = dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "APPDATA"), str(self.home))
        return homes | {"PLAYFIELD_KEEP_SERVER": str(minutes), "PYTHONPATH": os.pathsep.join(sys.path)}

    def roll(self, minutes=30):
        done = self._cli("fair-dice", "rolls.txt", "--plugin", STUDY, "--json", env=self.env(minutes))
        run = playfield.Registry(self.registry).run(json.loads(done.stdout)["run"])
        assert run.status == "completed"
        return run

    def notes(self):
        return list(self.home.rglob("server-*"))

    def noted(self):
        (note,) = self.notes()
        return json.loads(note.read_text())

    def server(self):
        self._seen.append(psutil.Process(self.noted()["process"]))
        return self._seen[-1]

    def leave(self):
        for note in self.notes():
            note.unlink()
        for server in self._seen:
            with suppress(psutil.NoSuchProcess):
                server.kill()


@pytest.fixture
def user(cli, tmp_path):
    yield (user := User(cli, tmp_path))
    user.leave()


def test_later_commands_share_the_server_until_it_has_been_idle_for_as_long_as_asked(user):
    first, server = user.roll(), user.server()
    assert os.name == "nt" or stat.S_IMODE(user.notes()[0].stat().st_mode) == 0o600
    with ThreadPoolExecutor(3) as pool:
        later = list(pool.map(user.roll, [30] * 3))
    assert user.server() == server
    assert len({run.prefect_run for run in [first, *later]} - {None}) == 4
    user.roll(minutes=0.001)
    wait_until(lambda: has_ended(server))
    assert user.notes() == []


@pytest.mark.parametrize("minutes", ["", "0"])
def test_nothing_is_kept_unless_asked(user, minutes):
    user.roll(minutes)
    assert user.notes() == []


def test_a_dead_server_is_replaced_even_if_its_port_is_taken_and_deleting_the_note_ends_one(user):
    user.roll()
    (note,), noted, dead = user.notes(), user.noted(), user.server()
    dead.kill()
    wait_until(lambda: has_ended(dead))
    with proxy() as (address, _):  # it hangs up on every caller
        note.write_text(json.dumps(noted | {"port": int(address.rpartition(":")[2])}))
        user.roll()
    server = user.server()
    assert server != dead
    note.unlink()
    wait_until(lambda: has_ended(server))


def test_strangers_are_not_served_and_a_killed_command_does_not_hold_the_server(user, bots):
    user.roll()
    server, address = user.server(), ("127.0.0.1", user.noted()["port"])
    for greeting in (b'{"key": "wrong", "minutes": 1}\n', b'{"begins": "regions"}\n', b"GET / HTTP/1.1\n", b"[]\n"):
        with socket.create_connection(address, HUNG_SECONDS) as stranger:
            stranger.sendall(greeting)
            assert stranger.recv(100) == b""
    endless = ["regions", bots, "--set", "starts=10000000", "--registry", user.registry]
    with started("-m", "playfield_flows.cli", *endless, env=os.environ | user.env(), stderr=subprocess.DEVNULL) as one:
        stored = playfield.Registry(user.registry)
        wait_until(lambda: len(stored.runs()) == 2 and stored.steps("latest"), one)
    user.roll()
    assert user.server() == server
    user.notes()[0].unlink()
    wait_until(lambda: has_ended(server))


@pytest.mark.parametrize("minutes", ["yes", "-1", "nan", "2000"])
def test_minutes_that_make_no_sense(user, cli, minutes):
    said = cli("regions", "rolls.txt", status=2, env=user.env(minutes)).stderr
    assert f"PLAYFIELD_KEEP_SERVER takes a number of minutes from 0 to 1440, not {minutes!r}" in said


def test_a_home_that_cannot_hold_the_note(user, cli):
    user.home.rmdir()
    user.home.write_text("")
    said = cli("regions", "rolls.txt", status=1, env=user.env()).stderr
    assert "No Prefect server could be kept" in said
    assert user.home.name in said
