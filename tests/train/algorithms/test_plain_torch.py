"""A module that is right in plain torch is right in the trainer."""

import os
import signal
import threading
from pathlib import Path

import numpy as np
import pytest

from spite_agents.models.format import Model
from spite_env import InputError
from spite_train import train
from spite_train.config.loading import load_config
from spite_train.run.interrupts import Interrupted
from train.algorithms.learners import SMALL, learner

torch = pytest.importorskip("torch")

NETS = """
import signal, time
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

class Net(nn.Module):
    def __init__(self, encoding, layer="Identity", saves_memory=False, caps=False, kind="float32"):
        super().__init__()
        middle = {"Dropout": nn.Dropout(0.5), "Norm": nn.BatchNorm1d(8)}.get(layer, nn.Identity())
        self.body = nn.Sequential(nn.Linear(encoding.observation_space.shape[0], 8), middle)
        self.head = nn.Linear(8, encoding.action_space.n + 1)
        self.saves_memory, self.caps = saves_memory, caps
        self.to(getattr(torch, kind))

    def hidden(self, x):
        return checkpoint(self.body, x, use_reentrant=False) if self.saves_memory else self.body(x)

    def forward(self, observation, mask):
        if self.caps:
            self.head.weight.data = self.head.weight.data.clamp(max=99)
        outputs = self.head(self.hidden(observation.to(self.head.weight.dtype)))
        return outputs[:, 1:], outputs[:, 0]

class Adapted(Net):
    def __init__(self, encoding, merges=False):
        super().__init__(encoding)
        self.extra = nn.Parameter(torch.randn_like(self.body[0].weight) / 10)
        self.merges, self.is_merged = merges, False

    def train(self, mode=True):
        if self.merges and self.is_merged == mode:
            self.body[0].weight.data += self.extra.data * (-1 if mode else 1)
            self.is_merged = not mode
        return super().train(mode)

    def hidden(self, x):
        return self.body(x) + (0 if self.is_merged else x @ self.extra.T)

class Remembering(Net):
    def initial_state(self):
        return torch.zeros(8)

    def forward(self, observation, mask, state):
        with torch.autocast("cpu", dtype=torch.bfloat16):
            state = (self.body(observation) + state).tanh().bfloat16()
            outputs = self.head(state)
        return outputs[:, 1:], outputs[:, 0], state

class Attends(Net):
    def __init__(self, encoding, batch_first):
        super().__init__(encoding)
        self.attention = nn.MultiheadAttention(8, 1, batch_first=batch_first)
        nn.init.zeros_(self.head.weight)

    def hidden(self, x):
        return self.attention(*[self.body(x)[:, None]] * 3)[0][:, 0]

class Squeezed(Net):
    def forward(self, observation, mask):
        return [each.squeeze() for each in super().forward(observation, mask)]

class Hangs(Net):
    def hidden(self, x):
        if len(x) > 100:
            signal.raise_signal(signal.SIGINT)
            time.sleep(20)
            open("woke", "w").close()
        return self.body(x)
"""


@pytest.fixture(autouse=True)
def nets(scratch_folder):
    Path("nets.py").write_text(NETS)


def changes(name, settings=None, **options):
    return {"ppo.network": f"nets.py:{name}", "ppo.network_options": options, **(settings or {})}


def learned(name, settings=None, **options):
    ppo = learner(changes(name, {"threads": 2, "ppo.n_epochs": 2, **(settings or {})}, **options))
    return [ppo.learn() for _ in range(2)], ppo.model().weights


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "both", "variant"),
    [
        ("Net", {}, {"caps": True}),
        ("Net", {"layer": "Dropout"}, {"saves_memory": True}),
        ("Adapted", {}, {"merges": True}),
    ],
)
def test_an_equivalent_module_learns_the_same_weights(name, both, variant):
    (_, plain), (_, other) = learned(name, **both), learned(name, **both, **variant)
    for key, weights in plain.items():
        np.testing.assert_allclose(other[key], weights, atol=1e-4)


def test_runs_repeat_side_by_side_and_leave_the_callers_generator_alone():
    before, results = torch.get_rng_state(), []
    threads = [
        threading.Thread(target=lambda: results.append(learned("Net", layer="Dropout")[1]))
        for _ in range(2)
    ]
    for step in "start", "join":
        for thread in threads:
            getattr(thread, step)()
    np.testing.assert_equal(*results)
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.slow
@pytest.mark.parametrize("layer", ["Norm", "Dropout"])
def test_a_layer_that_differs_in_training_is_no_change_of_policy(layer):
    still, before = learned("Net", {"ppo.learning_rate": 1e-12, "ppo.batch_size": 96}, layer=layer)
    assert all(row["approx_kl"] < 1e-7 and row["clip_fraction"] == 0 for row in still)
    moving, after = learned("Net", {"ppo.target_kl": 1e-3, "ppo.batch_size": 96}, layer=layer)
    assert moving[0]["approx_kl"] > 0 and abs(after["head.bias"] - before["head.bias"]).max() > 1e-3
    if layer == "Norm":  # Two iterations of two epochs of eight batches, each counted once.
        assert before["body.1.num_batches_tracked"] == 32


@pytest.mark.slow
@pytest.mark.parametrize(
    "own", [changes("Net", kind="bfloat16"), changes("Net", kind="float64"), changes("Remembering")]
)
def test_other_precisions_train_and_resume(own):
    games = {"evaluation.games": 2, "evaluation.final_games": 2, "evaluation.keep": "last"}
    config = load_config(SMALL, own | games | {"total_steps": 1})
    first = Model.load(train(config, out="run", progress=False)).weights
    train(config, out="run", overrides={"total_steps": 1536}, resume=True, progress=False)
    assert (Model.load("run").weights["head.bias"] != first["head.bias"]).any()


@pytest.mark.parametrize(
    ("own", "cause"),
    [
        (changes("Attends", batch_first=False), "mixes the games of a batch"),
        (changes("Squeezed"), r"for 1 game .* but gave \[\d+\] and \[\]"),
        (changes("Net", caps="off"), "true or false for caps, not 'off'"),
    ],
)
def test_a_mistake_is_refused_before_a_folder_is_made(own, cause):
    with pytest.raises(InputError, match=cause):
        train(SMALL, out="run", overrides=own)
    assert not Path("run").exists()


def test_attention_within_each_game_is_not_taken_for_mixing():
    assert learned("Attends", batch_first=True)[0][0]["loss"]


@pytest.mark.parametrize(
    ("word", "value"), [("off", False), ("No", False), ("on", True), ("'no'", "no")]
)
def test_an_options_word_is_read_as_it_is_meant(word, value):
    given = ["ppo.network=nets.py:Net", f"ppo.network_options.caps={word}"]
    assert load_config(SMALL, given).ppo.network_options == {"caps": value}


@pytest.mark.skipif(os.name == "nt", reason="it sends POSIX signals")
def test_one_ctrl_c_ends_a_network_that_hangs(monkeypatch):
    monkeypatch.setattr("spite_train.run.interrupts.CTRL_C_SECONDS", 0.1)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(Interrupted, match="--resume --trust-code") as stop:
            train(SMALL, overrides=changes("Hangs", {"evaluation.games": 2}))
    finally:
        signal.signal(signal.SIGINT, handler)
    assert stop.value.exit_code == 130 and not Path("woke").exists()
