"""Real processes for tests to start and watch."""

import json
import os
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import ExitStack, contextmanager, suppress

import psutil


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def fetch(url, body=None):
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(url, data, {"Content-Type": "application/json"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30) as response:
        return json.load(response)


@contextmanager
def started(*command, **options):
    """A process that is ended, with its children, on leaving."""
    process = psutil.Popen([sys.executable, *map(str, command)], stdin=subprocess.DEVNULL, text=True, **options)
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            for one in [*process.children(recursive=True), process]:
                with suppress(psutil.NoSuchProcess):
                    one.kill()
        process.communicate()


class PrefectServer:
    """`prefect server start` on loopback, as a user would run it."""

    def __init__(self, home):
        self._home, self._port = home, free_port()
        self.url = f"http://127.0.0.1:{self._port}/api"
        self.env = {"PREFECT_API_URL": self.url}

    def __enter__(self):
        quiet = {"DO_NOT_TRACK": "1", "PREFECT_SERVER_ANALYTICS_ENABLED": "false"}
        env = os.environ | quiet | {"PREFECT_HOME": str(self._home), "PREFECT_SERVER_API_HOST": "127.0.0.1"}
        command = ["-m", "prefect", "server", "start", "--no-ui", "--port", self._port]
        self._running = ExitStack()
        self._running.enter_context(started(*command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))
        wait_until(self._answers)
        return self

    def __exit__(self, *_):
        self._running.close()

    def _answers(self):
        with suppress(OSError):
            return fetch(f"{self.url}/health")
