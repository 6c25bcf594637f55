"""PPO's defaults are those of `ppo-moves`, and what began under the first ones keeps them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from paths import FIXTURES
from spite_agents.models.format import Model
from spite_env import InputError
from spite_train import sweep, train
from spite_train.config.loading import load_config, shipped_configs
from spite_train.run.checkpoint import Checkpoint
from spite_train.sweeps.plan import plan

# What the first release trained `moves-run-v1` from.
THEIRS = {
    "total_steps": 512,
    "env": {"rules": "standard,payoff_size=3", "encoding": "moves"},
    "ppo": {"n_envs": 8, "batch_size": 128, "net_arch": [3]},
    "evaluation": {"every": 512, "games": 4, "final_games": 4, "keep": "last"},
}


def stored(place):
    return Path(shutil.copytree(FIXTURES / "moves-run-v1", place))


@pytest.mark.parametrize("config", [{}, {"algorithm": "ppo"}, "ppo"])
def test_a_bare_config_is_ppo_moves(config):
    assert load_config(config).resolved() == load_config("ppo-moves").resolved()


@pytest.mark.parametrize(
    ("given", "encoding", "threads"),
    [
        ({"ppo.network": "MoveScorer"}, "moves", 2),
        ({"ppo.network": "Recurrent"}, "moves", 1),
        ({"ppo.network": "ActionFeatureNetwork"}, "tensor", 1),
        ({"ppo.network": "my_nets.py:Mine"}, "tensor", 1),
        ({"env.encoding": "relative"}, "relative", 1),
        ({"threads": 1}, "moves", 1),
        ({"algorithm": "sb3"}, "tensor", 1),
    ],
)
def test_the_encoding_and_the_threads_follow_the_network(given, encoding, threads):
    config = load_config({}, given)
    assert (config.env.encoding, config.threads) == (encoding, threads)


def test_each_setting_of_a_sweep_has_its_own_defaults():
    points = plan(load_config({}), {"algorithm": ["ppo", "td"]}, 1)
    configs = [config for point in points for config in point.runs.values()]
    assert configs == [load_config({"algorithm": name}) for name in ("ppo", "td")]
    assert configs[0].env.progress_reward > configs[1].env.progress_reward == 0


def test_version_1_has_the_defaults_that_the_first_release_wrote_down():
    old = load_config(THEIRS | {"version": 1}).resolved()
    assert old == load_config(FIXTURES / "moves-run-v1") and old.ppo.optimizer == "adam"
    first = load_config({"version": 1}).to_dict()
    assert (first["total_steps"], first["env"]["encoding"]) == (2_000_000, "tensor")
    assert (first["ppo"]["n_envs"], first["ppo"]["batch_size"]) == (256, 1024)


def test_a_config_of_version_2_opens():
    config = load_config(FIXTURES / "config-v2.yaml")
    assert (config.version, config.ppo.optimizer, config.env.encoding) == (2, "muon", "moves")


@pytest.mark.parametrize("config", ["old", THEIRS])
def test_a_stored_run_goes_on_as_it_began(config):
    before = Checkpoint.load(stored("old") / "checkpoint.safetensors").algorithm
    folder = train(config, out="old", overrides={"total_steps": 768}, resume=True)
    assert (
        load_config(folder)
        == load_config(FIXTURES / "moves-run-v1", {"total_steps": 768}).resolved()
    )
    after = Checkpoint.load(folder / "checkpoint.safetensors").algorithm
    assert after.keys() == before.keys() and after["adam/0/step"] == before["adam/0/step"] + 2
    for name, weights in Model.load(folder).weights.items():  # Two of Adam's steps, at a third.
        np.testing.assert_allclose(weights, before[f"weights/{name}"], atol=2 * 2 * 4e-3 / 3)


def test_without_a_folder_its_own_config_finds_it():
    folder = stored("runs/ppo")
    assert train(THEIRS, resume=True) == folder


@pytest.mark.parametrize("change", [{"ppo.optimizer": "muon"}, {"version": 2}])
def test_the_new_defaults_are_refused_in_it_with_the_way_on(change):
    with pytest.raises(InputError, match=r"optimizer was adam and is now muon.*old --resume"):
        train(THEIRS, out=stored("old"), overrides=change, resume=True)


@pytest.mark.usefixtures("workers_in_process")
def test_a_stored_sweeps_new_seeds_train_as_its_first_did():
    stored("sweep/base/seed-0")
    Path("sweep/sweep.json").write_text(json.dumps({"version": 1}))
    assert sweep(THEIRS, seeds=2, out="sweep").rows[0].seeds == 2
    assert (
        load_config("sweep/base/seed-1") == load_config("sweep/base/seed-0", {"seed": 1}).resolved()
    )


@pytest.mark.parametrize("name", [name for name in shipped_configs() if name.startswith("ppo")])
def test_a_shipped_config_is_never_read_with_the_first_defaults(name):
    assert load_config(name).in_version(1) == load_config(name)
