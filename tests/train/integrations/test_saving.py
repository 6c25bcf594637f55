"""A module that the user trained becomes a model, a start for PPO, and a module again."""

import shlex
from pathlib import Path

import numpy as np
import pytest

import spite_cli
from paths import FIXTURES
from spite_agents import load_agent
from spite_agents.models.format import Model
from spite_env import ENCODINGS, Game, InputError
from spite_train import train
from user_folder import user_folder  # noqa: F401

torch = pytest.importorskip("torch")

from spite_agents import networks  # noqa: E402
from spite_agents.ppo import ActionFeatureNetwork  # noqa: E402
from spite_train.integrations.torch import as_agent, load_network, save_model  # noqa: E402

STILL = "total_steps=1", "ppo.learning_rate=1e-12", "evaluation.games=2", "evaluation.final_games=2"
STILL += "ppo.n_envs=16", "ppo.batch_size=64", "threads=1"


@pytest.fixture(autouse=True)
def importable(user_folder, monkeypatch):  # noqa: F811
    monkeypatch.syspath_prepend(user_folder)


def scores_of(agent):
    return list(agent.explain(Game(seed=0)).scores.values())


@pytest.mark.parametrize(
    "make",
    [
        lambda: networks.MLP("relative", {"pi": [4], "vf": []}, activation="Tanh"),
        lambda: networks.MoveScorer("moves", [5], full_state=True),
        lambda: ActionFeatureNetwork([4]),
    ],
)
def test_a_shipped_network_plays_as_it_did_without_trust_and_comes_back(make):
    as_agent(network := make()).model.save("saved")
    expected = pytest.approx(scores_of(as_agent(network)), abs=1e-5)
    assert scores_of(load_agent("saved")) == expected == scores_of(as_agent(load_network("saved")))
    assert network.training and not load_network("saved").training


def test_the_rules_and_memory_are_kept():
    save_model(
        networks.Recurrent(ENCODINGS["moves"].for_rules("skipbo,players=3"), memory=3),
        "saved",
        rules="skipbo,players=3",
    )
    agent = load_agent("saved")
    assert str(agent.rules) == "skipbo,players=3" and agent.initial_state().shape == (3,)


@pytest.mark.slow
@pytest.mark.parametrize("is_shipped", [True, False])
def test_ppo_starts_from_it_and_the_advice_works(is_shipped):
    from my_nets import Mine

    if is_shipped:
        save_model(network := networks.MoveScorer("moves", [5], activation="Tanh"), "saved")
    else:
        network = Mine(ENCODINGS["moves"], width=3)
        save_model(network, "saved", encoding="moves", options={"width": 3})
    with pytest.raises(InputError, match="To train its network, add --set") as refusal:
        train("ppo-moves", overrides=["start_from=saved", *STILL], progress=False)
    words = [word for each in ("start_from=saved", *STILL) for word in ("--set", each)]
    advice = shlex.split(str(refusal.value).partition("network, add ")[2])
    assert spite_cli.main(["train", "ppo-moves", "--out", "run", *words, *advice]) == 0
    for name, weights in network.state_dict().items():
        np.testing.assert_allclose(Model.load("run").weights[name], weights, atol=1e-8)


def test_every_other_way_is_pointed_to_save_model():
    network = networks.MoveScorer("moves")
    Path("weights").mkdir()
    torch.save(network.state_dict(), "weights/net.pt")
    for start in (
        "weights/net.pt",
        "weights",
        "greedy",
        network,
        as_agent(network),
        network.state_dict(),
    ):
        with pytest.raises(InputError, match="save_model"):
            train("ppo-moves", overrides={"start_from": start}, progress=False)


def test_what_could_not_be_made_again_is_refused_and_nothing_is_written():
    from my_nets import Mine

    for network, keywords, message in [
        (torch.nn.Linear(601, 142), {}, "wrap the layers in a class"),
        (Mine(ENCODINGS["moves"], width=3), {"encoding": "moves"}, r"do not fit.*options="),
        (networks.MLP("relative"), {"rules": "skipbo,players=3"}, r"do not fit.*rules="),
        ({}, {}, "expected a torch module"),
    ]:
        with pytest.raises(InputError, match=message):
            save_model(network, "saved", **keywords)
    assert not Path("saved").exists()
    with pytest.raises(InputError, match="not a saved model with a torch network"):
        load_network(FIXTURES / "value-model-v1")
