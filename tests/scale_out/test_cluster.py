"""A real cluster of two nodes, from both of which the driver's folder is hidden."""

import contextlib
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
from paths import FIXTURES
from scale_out.sealed import require_seal
from spite_agents.evaluation.executor import make_executor
from spite_env import InputError
from spite_env.inputs.checks import check_integer
from train.sweeps.small_runs import TINY, models_in
from user_folder import MY_NETS

ray = pytest.importorskip("ray")
require_seal()

RAY = Path(sys.executable).with_name("ray")
# A user's own agent. On the second node it hangs in mid-task, and says so. On the head it waits for
# that, so that the second node is sure to get some of the work.
AGENT = """
import os, pathlib, time

def play(observation, action_mask):
    if node := os.environ.get("NODE"):
        hung = pathlib.Path(os.environ["HUNG"])
        if node == "second":
            hung.touch()
        deadline = time.monotonic() + 300
        while node == "second" or not hung.exists():
            assert time.monotonic() < deadline
            time.sleep(0.1)
    return action_mask.argmax()
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Cluster:
    def __init__(self, folder):
        self.hidden, self._hung = folder / "driver", folder / "hung"
        self.hidden.mkdir()
        # The launcher's temporary home gets the token, which the nodes and the driver then share.
        subprocess.run([RAY, "get-auth-token", "--generate"], check=True, capture_output=True)
        hide = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs empty "$0" && exec "$@"']
        self.host = subprocess.Popen(
            [*hide, self.hidden, sys.executable, Path(__file__).with_name("nodes.py")],
            env=os.environ | {"HUNG": str(self._hung)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.address = self.host.stdout.readline().strip()

    @contextlib.contextmanager
    def losing_a_node(self):
        """Adds the second node, and kills it once a task is under way there."""
        self._hung.unlink(missing_ok=True)
        self._ask("add")
        is_over = threading.Event()

        def kill():
            while not self._hung.exists() and not is_over.wait(0.1):
                pass
            self._ask("kill")

        killer = threading.Thread(target=kill)
        killer.start()
        try:
            yield
        finally:
            is_over.set()
            killer.join()
        assert self._hung.exists(), "the second node got no work"

    def _ask(self, command):
        print(command, file=self.host.stdin, flush=True)
        assert self.host.stdout.readline() == "done\n"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(cluster.hidden)
        patch.syspath_prepend(cluster.hidden)
        Path("own_agent.py").write_text(AGENT)
        spite_train.train(TINY, out="earlier", progress=False)
        yield cluster
    cluster.host.communicate()


def test_the_executor_behaves_as_the_local_one(cluster):
    with make_executor(address=cluster.address) as executor:
        seen = executor.submit(os.listdir, cluster.hidden)
        refused = executor.submit(check_integer, "count", 9, low=0, high=1)
    assert seen.result() == [] and any(cluster.hidden.iterdir())
    assert type(refused.exception()) is InputError and "Traceback" not in str(refused.exception())
    with pytest.raises(KeyboardInterrupt), make_executor(address=cluster.address) as executor:
        executor.submit(time.sleep, 3600)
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
    with cluster.losing_a_node():
        spread = spite_train.sweep(TINY, overrides=overrides, out="spread", address=cluster.address)
    assert not spread.failures and spread.rows == local.rows
    assert models_in("spread") == models_in("local") and len(models_in("local")) == 3
    assert spite_agents.evaluate("spread/base/seed-2", games=2).games == 2


def test_a_users_network_and_reward_train_and_play_where_their_file_is_not(cluster):
    Path("own_nets.py").write_text(MY_NETS)
    config = {**TINY, "algorithm": "ppo", "td": None, "total_steps": 256}
    own = {"network": "own_nets.py:Remembering", "reward": "own_nets:doubled"}
    overrides = {"env.encoding": "moves", "ppo": {"n_envs": 8, "n_steps": 8, **own}}
    local = spite_train.sweep(config, overrides=overrides, seeds=1, out="own-here")
    where = {"address": cluster.address}
    spread = spite_train.sweep(config, overrides=overrides, seeds=1, out="own-there", **where)
    assert not spread.failures and spread.rows == local.rows
    assert models_in("own-there") == models_in("own-here")
    match = {"agents": ["own-there/base/seed-0"], "games": 20, "trust_code": True}
    assert spite_agents.tournament(**match, **where) == spite_agents.tournament(**match)


def test_a_tournament_outlives_a_node_and_gives_the_local_results(cluster):
    relative = spite_agents.load_agent("own_agent:play", encoding="relative")
    agents = ["earlier", relative, str(FIXTURES / "moves-model-v1"), "random"]
    local = spite_agents.tournament(agents, games=200)
    with cluster.losing_a_node():
        assert spite_agents.tournament(agents, games=200, address=cluster.address) == local
