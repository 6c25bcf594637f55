import os
import subprocess
import sys
import time
from unittest import mock

import pytest

from spite_agents.evaluation.executor import WorkerLost, make_executor
from spite_env import InputError
from spite_env.inputs.checks import check_integer


@pytest.mark.slow
def test_errors_come_back_as_themselves_and_a_crash_loses_only_its_own_task():
    with make_executor(workers=1) as executor:
        before = executor.submit(os.getpid)
        refused = executor.submit(check_integer, "count", 9, low=0, high=1)
        crashed = executor.submit(os._exit, 1)
        after = executor.submit(os.getpid)
    assert len({os.getpid(), before.result(), after.result()}) == 3
    assert type(refused.exception()) is InputError and "count" in str(refused.exception())
    assert isinstance(crashed.exception(), WorkerLost)


@pytest.mark.slow
def test_an_exception_stops_the_running_and_the_waiting_tasks(monkeypatch):
    monkeypatch.delenv("MKL_NUM_THREADS", raising=False)
    with pytest.raises(KeyboardInterrupt), make_executor(workers=1, cpus=2) as executor:
        assert executor.submit(os.getenv, "MKL_NUM_THREADS").result() == "2"
        running, waiting = (executor.submit(time.sleep, 600) for _ in range(2))
        while not running.running():
            time.sleep(0.01)
        raise KeyboardInterrupt
    assert isinstance(running.exception(), WorkerLost) and waiting.cancelled()
    assert "MKL_NUM_THREADS" not in os.environ


@pytest.mark.slow
def test_workers_do_not_outlive_a_killed_driver():
    script = (
        "import time; from spite_agents.evaluation.executor import make_executor\n"
        "executor = make_executor(workers=1)\n"
        "executor.submit(print, 'working', flush=True); executor.submit(time.sleep, 600).result()"
    )
    driver = subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True)
    assert driver.stdout.readline() == "working\n"
    driver.kill()
    assert driver.communicate(timeout=60)[0] == ""  # The pipe ends with the last of its holders.


@pytest.mark.parametrize("options", [{"workers": 0}, {"workers": 1.5}, {"address": " "}])
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        make_executor(**options)


def test_an_address_without_ray_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "1")
    with pytest.raises(InputError, match=r"spite-env\[ray\]"):
        make_executor(address="auto")
    assert os.environ["RAY_USAGE_STATS_ENABLED"] == "0"


def test_a_cluster_of_another_version_is_a_users_mistake(monkeypatch):
    ray = mock.Mock(**{"is_initialized.return_value": False})
    ray.init.side_effect = RuntimeError("Version mismatch: The cluster was started with Ray 2.40")
    monkeypatch.setitem(sys.modules, "ray", ray)
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    with pytest.raises(InputError, match="Version mismatch"):
        make_executor(address="auto")
    with pytest.raises(InputError, match="workers or an address, not both"):
        make_executor(address="auto", workers=2)
