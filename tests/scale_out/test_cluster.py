"""A real cluster of two nodes, from both of which the driver's folder is hidden."""

import os
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import spite_agents
import spite_cli
import spite_train
from scale_out.sealed import require_seal
from scale_out.small_runs import TINY, models_in
from spite_agents.executor import make_executor
from spite_env.errors import InputError, check_integer

ray = pytest.importorskip("ray")
require_seal()

PATIENCE = 300
# A user's own agent. On the second node it hangs in mid-task, and says so. On the head it waits for
# that, so that the second node is sure to get some of the work.
AGENT = """
import os, pathlib, time

def play(observation, action_mask):
    if node := os.environ.get("NODE"):
        hung = pathlib.Path(os.environ["HUNG"])
        if node == "second":
            hung.touch()
        while node == "second" or not hung.exists():
            time.sleep(0.1)
    return action_mask.argmax()
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "the cluster took too long"
        time.sleep(0.1)


class Cluster:
    def __init__(self, folder):
        self.hidden, self.hung, self._logs = folder / "driver", folder / "hung", folder
        self.hidden.mkdir()
        port = free_port()
        self.address = f"127.0.0.1:{port}"
        options = "--head", f"--port={port}", "--include-dashboard=false", "--disable-usage-stats"
        self.head = self._start("head", options, namespaces=["--mount"])

    def add_node_to_kill(self):
        """It has its own processes, so that they all die at once, as a machine's would."""
        self.hung.unlink(missing_ok=True)
        namespaces = ["--mount-proc", "--pid", "--kill-child"]
        node = self._start("second", [f"--address={self.address}"], namespaces)

        def kill():
            try:
                wait_until(self.hung.exists)
            finally:
                node.kill()

        threading.Thread(target=kill, daemon=True).start()
        return node

    def _start(self, name, options, namespaces):
        hide = ["sh", "-c", 'mount -t tmpfs empty "$0" && exec "$@"', self.hidden]
        start = [Path(sys.executable).with_name("ray"), "start", "--block", "--num-cpus=1"]
        start += ["--node-ip-address=127.0.0.1", "--object-store-memory=100000000", *options]
        log = self._logs / f"{name}.log"
        with log.open("w") as output:
            node = subprocess.Popen(
                ["unshare", *namespaces, *hide, *start],
                env=os.environ | {"NODE": name, "HUNG": str(self.hung), "PYTHONUNBUFFERED": "1"},
                cwd=self._logs,
                stdout=output,
                stderr=output,
            )
        wait_until(lambda: node.poll() is not None or "runtime started" in log.read_text())
        assert node.poll() is None, log.read_text()
        return node


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(cluster.hidden)
        patch.syspath_prepend(cluster.hidden)
        Path("own_agent.py").write_text(AGENT)
        spite_train.train(TINY, out="earlier", progress=False)
        yield cluster
    cluster.head.terminate()
    cluster.head.wait(PATIENCE)


def test_the_executor_behaves_as_the_local_one(cluster):
    with make_executor(address=cluster.address) as executor:
        seen = executor.submit(os.listdir, cluster.hidden)
        refused = executor.submit(check_integer, "count", 9, low=0, high=1)
    assert seen.result() == [] and any(cluster.hidden.iterdir())
    assert type(refused.exception()) is InputError and "Traceback" not in str(refused.exception())
    with pytest.raises(KeyboardInterrupt), make_executor(address=cluster.address) as executor:
        executor.submit(time.sleep, 10 * PATIENCE)
        raise KeyboardInterrupt
    assert not ray.is_initialized()


def test_a_dead_address_is_a_users_mistake(capsys):
    assert spite_cli.main(["tournament", "random", "--address", f"127.0.0.1:{free_port()}"]) == 2
    assert "cannot reach a Ray cluster" in capsys.readouterr().err


def test_a_sweep_outlives_a_node_and_gives_the_local_results(cluster):
    overrides = {
        "start_from": str(cluster.hidden / "earlier"),
        "env.opponent": {"earlier": 1, "own_agent:play": 1},
    }
    local = spite_train.sweep(TINY, overrides=overrides, out="local")
    node = cluster.add_node_to_kill()
    spread = spite_train.sweep(TINY, overrides=overrides, out="spread", address=cluster.address)
    assert cluster.hung.exists() and node.wait(PATIENCE) < 0
    assert not spread.failures and spread.rows == local.rows
    assert models_in("spread") == models_in("local") and len(models_in("local")) == 3
    assert spite_agents.evaluate("spread/base/seed-2", games=2).games == 2


def test_a_tournament_outlives_a_node_and_gives_the_local_results(cluster):
    agents = ["earlier", "own_agent:play", "random"]
    local = spite_agents.tournament(agents, games=200)
    node = cluster.add_node_to_kill()
    assert spite_agents.tournament(agents, games=200, address=cluster.address) == local
    assert cluster.hung.exists() and node.wait(PATIENCE) < 0
