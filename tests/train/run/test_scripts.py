"""A class or a function that is given as itself, from a script, a notebook or a module."""

import subprocess
import sys
from pathlib import Path

import pytest

from spite_agents import evaluate
from spite_agents.networks import MLP
from spite_env import InputError
from spite_train import train
from spite_train.config.loading import load_config

torch = pytest.importorskip("torch")

DEFINITIONS = """
import argparse, math
import torch
import torch.nn.functional as F
import torch.utils.checkpoint
from torch import nn
import spite_train

KEY, SCALES, DEVICE = "abc123secret", (1.0, 2.0), torch.device("cpu")
args = argparse.Namespace(width=4, key=KEY)
mask = object()  # A global that only shares its name with an argument.

def squash(x):
    return F.relu(x) * math.sqrt(SCALES[1])

class Base(nn.Module):
    def forward(self, observation, mask):
        hidden = squash(self.body(observation.to(DEVICE)))
        outputs = torch.utils.checkpoint.checkpoint(self.head, hidden, use_reentrant=False)
        return outputs[:, 1:], outputs[:, 0]

class Mine(Base):
    def __init__(self, encoding):
        super().__init__()
        self.body = nn.Linear(encoding.observation_space.shape[0], args.width)
        self.head = nn.Linear(args.width, encoding.action_space.n + 1)

def pay(steps):
    return SCALES[0] * steps.rewards
"""
TRAINING = """
small = {"total_steps": 64, "ppo.n_envs": 8, "ppo.n_steps": 8, "evaluation.final_games": 2}
own = {"ppo.network": Mine, "ppo.reward": pay, "evaluation.games": 2}
spite_train.train("ppo-relative", out="run", overrides=small | own, progress=False)
"""


def in_a_script():
    Path("script.py").write_text(DEFINITIONS + TRAINING)  # With no guard.
    subprocess.run([sys.executable, "script.py", "--key", "abc123secret"], check=True)
    Path("script.py").unlink()


def in_a_notebook():
    nbclient, nbformat = map(pytest.importorskip, ["nbclient", "nbformat"])
    cells = list(map(nbformat.v4.new_code_cell, [DEFINITIONS, TRAINING]))
    nbclient.NotebookClient(nbformat.v4.new_notebook(cells=cells)).execute()


@pytest.mark.parametrize("run", [in_a_script, in_a_notebook])
def test_the_run_keeps_what_they_need_and_nothing_else(run):
    run()
    assert not any(b"secret" in path.read_bytes() for path in Path("run").rglob("*.*"))
    assert evaluate("run", games=2, trust_code=True).games == 2
    train("run", overrides={"total_steps": 128}, resume=True, trust_code=True, progress=False)
    assert Path("run/earlier/step-64/result.json").is_file()


def test_a_class_within_a_function_takes_that_functions_values_along(tiny):
    def network_of(width):
        class Inner(torch.nn.Module):
            def __init__(self, encoding):
                super().__init__()
                self.layers = torch.nn.Sequential(
                    torch.nn.Linear(601, width), torch.nn.Linear(width, 143)
                )

            def forward(self, observation, mask):
                outputs = self.layers(observation)
                return outputs[:, 1:], outputs[:, 0]

        return Inner

    changes = {"ppo.network": network_of(3), "ppo.net_arch": None, "total_steps": 1}
    assert "width = 3" in (train(tiny("ppo"), overrides=changes) / "network.py").read_text()


def test_a_class_from_a_module_goes_by_its_name():
    assert load_config("ppo-relative", {"ppo.network": MLP}).network == "MLP"


def test_what_cannot_be_kept_is_named():
    table, made = torch.ones(3), {}
    exec("def unseen(steps): return steps.rewards", made)

    def scaled(steps):
        return table * steps.rewards

    causes = {
        scaled: "uses table.*Tensor",
        made["unseen"]: "source of unseen",
        lambda s: 0: "a def",
    }
    for function, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            load_config("ppo", {"ppo.reward": function})
