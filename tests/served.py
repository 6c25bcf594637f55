"""`spite play --browser` as a process, and a client that keeps all that it is sent."""

import http.client
import json
import signal
import subprocess
import sys
import time
from urllib.parse import urlsplit

import pytest

PATIENCE = 300  # Seconds, for the compiler.


class Served:
    def __init__(self, *flags):
        command = [sys.executable, "-m", "spite_cli", "play", "--browser", "--no-open"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.process = subprocess.Popen([*command, *map(str, flags)], text=True, **pipes)
        self.address, self.heard = self.process.stdout.readline().strip(), []
        assert self.address, self.process.communicate()[1]
        self.url = urlsplit(self.address)

    def request(self, name, body=None, headers=(), path=None):
        """Gives the status and the text."""
        connection = http.client.HTTPConnection(self.url.netloc, timeout=PATIENCE)
        body = json.dumps(body) if isinstance(body, dict) else body
        method = "GET" if body is None else "POST"
        connection.request(method, path or self.url.path + name, body, dict(headers))
        answer = connection.getresponse()
        text = answer.read().decode()
        connection.close()
        self.heard.append((name, answer.headers, text))
        return answer.status, text

    def state(self):
        return json.loads(self.request("state")[1])

    def command(self, name, status=200, /, **arguments):
        """At the present moment, unless the arguments name another."""
        state = self.state()
        now = {"number": state["number"]}
        if name in ("move", "undo", "hint"):
            now["changes"] = state["play"]["changes"]
        given, text = self.request(name, now | arguments)
        assert given == status, text
        return json.loads(text) if status == 200 else text

    def wait_for(self, test):
        deadline = time.monotonic() + PATIENCE
        while not test(state := self.state()):
            assert time.monotonic() < deadline, state
            time.sleep(0.005)
        return state

    def own_turn(self):
        """The state once the person is to move, or the game has ended."""
        return self.wait_for(lambda state: state["review"] or state["play"]["choices"])

    def reviewed(self):
        return self.wait_for(lambda state: state["review"] and state["review"]["game"])["review"]

    def stop(self, how=signal.SIGINT):
        """Gives what it wrote on standard error."""
        self.process.send_signal(how)
        return self.process.communicate(timeout=PATIENCE)[1]


@pytest.fixture
def serve():
    servers = []

    def start(*flags):
        servers.append(Served(*flags))
        return servers[-1]

    yield start
    for each in servers:
        if each.process.returncode is None:
            each.process.kill()
            assert "Traceback" not in each.process.communicate()[1]
