import functools
from concurrent.futures import ThreadPoolExecutor

import cloudpickle
import pytest

from spite_train.run import curve, figures, folder

# Twelve iterations of any algorithm, give or take, with every part of the runner in use.
TINY = {
    "ppo": {
        "total_steps": 1536,
        "ppo": {"n_envs": 16, "n_steps": 8, "batch_size": 64, "net_arch": [8]},
    },
    "sb3": {
        "total_steps": 1536,
        "sb3": {
            "n_envs": 16,
            "n_steps": 8,
            "n_epochs": 1,
            "schedule": "linear",
            "policy_kwargs": {"net_arch": [8]},
        },
    },
    "td": {
        "total_steps": 1536,
        "td": {"rank_units": 16, "games_per_round": 4, "replay_size": 4096},
    },
}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def curves(monkeypatch):
    """Drawing takes longer than all the rest of a tiny run, so a test that wants it calls this."""
    monkeypatch.setattr(folder, "draw_curve", lambda *_: dict.fromkeys(figures.SUFFIXES, b""))
    return lambda: monkeypatch.setattr(folder, "draw_curve", curve.draw_curve)


@pytest.fixture
def workers_in_process():
    """Starting one takes longer than a tiny sweep. Each task still goes through a pickle."""

    class Worker(ThreadPoolExecutor):
        def submit(self, *call):
            return super().submit(cloudpickle.loads(cloudpickle.dumps(functools.partial(*call))))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("spite_train.sweeps.driver.make_executor", lambda **_: Worker(1))
        yield patch


@pytest.fixture(params=sorted(TINY))
def algorithm(request):
    return request.param


@pytest.fixture
def tiny():
    def config(algorithm="td"):
        return {
            "algorithm": algorithm,
            "env": {"rules": "standard,payoff_size=5", "opponent": {"greedy": 1, "self": 1}},
            "self_play": {"every": 256, "snapshots": 2},
            "evaluation": {"every": 512, "games": 8, "final_games": 8},
            **TINY[algorithm],
        }

    return config
