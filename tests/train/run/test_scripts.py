"""A class or a function that is given as itself, from a script, a notebook or a module."""

import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from spite_agents import evaluate
from spite_agents.networks import MLP
from spite_agents.user_code.scripts import find_code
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


@pytest.mark.slow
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
    assert load_config("ppo-relative", {"ppo.network": MLP}).ppo.network == "MLP"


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


def kept(thing):
    return find_code(load_config("ppo", {"ppo.reward": thing}).ppo.reward).load()


def test_those_of_one_factory_or_loop_keep_their_own_values():
    def make(scale):
        def pay(steps):
            return scale * steps

        return pay

    rewards = [make(scale) for scale in np.linspace(1, 2, 2)]
    for rate in 3, 4:

        def looped(steps, rate=rate, *, table={"cut": (math.floor, rate)}):  # noqa: B006
            return table["cut"][0](rate * steps) + table["cut"][1]

        rewards.append(looped)
    specs = [load_config("ppo", {"ppo.reward": each}).ppo.reward for each in rewards]
    assert [find_code(spec).load()(1) for spec in specs] == [1, 2, 6, 8]


def test_a_class_is_kept_with_the_attributes_that_it_has_now():
    class Sized:
        width, depth = 2, 1

        def __call__(self, steps):
            return self.width

    Sized.width, Sized.extra = 32, "added"
    copy = kept(Sized)
    assert (copy.width, copy.depth, copy.extra) == (32, 1, "added")
