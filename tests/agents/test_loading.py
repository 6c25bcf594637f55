import copy
import pickle
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from paths import FIXTURES
from spite_agents import evaluate, load_agent, tournament
from spite_agents.models.format import Model
from spite_agents.planning.v1.network import weight_shapes
from spite_env import Game, InputError, Rules

USERS_SPECS = ["my_agents:lowest", "my_agents:make", "my_agents:Dice", "my_agents.py:Thinker"]


def save_model(folder, rules="malice", kind="value"):
    generator = np.random.default_rng(0)
    shapes = weight_shapes(16, 16)
    weights = {name: generator.normal(size=s).astype(np.float32) for name, s in shapes.items()}
    sizes = {"first_layer": 16, "second_layer": 16}
    Model(kind=kind, architecture=sizes, rules=Rules.parse(rules), weights=weights).save(folder)


def play(agent, actions=20):
    game = Game("standard", seed=1)
    for _ in range(actions):
        game.step(agent.act(game))
    return game.episode().actions


@pytest.mark.parametrize("spec", ["greedy", " Random", "planner", "champion", *USERS_SPECS])
def test_a_loaded_agent_acts_and_its_copies_go_on_alike(spec):
    agent = load_agent(spec, seed=3)
    first = play(agent)
    copies = copy.deepcopy(agent), pickle.loads(pickle.dumps(agent))
    assert play(copies[0]) == play(copies[1]) == play(agent)
    assert play(load_agent(spec, seed=3)) == first


@pytest.mark.parametrize("spec", USERS_SPECS)
def test_a_users_agent_serves_as_an_opponent(spec):
    env = gym.make("SpiteMalice-v0", opponent=load_agent(spec), seat=0)
    info, done = env.reset(seed=0)[1], False
    while not done:
        *_, done, _, info = env.step(info["action_mask"].argmax())
    assert not info.get("illegal_action")
    assert env.unwrapped.game.is_over


def test_a_pickled_agent_finds_its_module_from_another_folder(monkeypatch):
    path = list(sys.path)
    agent = load_agent("my_agents:Dice", seed=0)
    saved = pickle.dumps(agent)
    del sys.modules["my_agents"]
    monkeypatch.setattr(sys, "path", path)
    monkeypatch.chdir("..")
    assert play(pickle.loads(saved)) == play(agent)


@pytest.mark.slow
def test_workers_give_the_results_of_one_process():
    agents, terms = ["my_agents:Dice", "my_agents:lowest"], {"games": 514, "max_actions": 30}
    assert tournament(agents, workers=2, **terms) == tournament(agents, **terms)


@pytest.mark.parametrize(
    "spec",
    [
        "my runs/été",
        "~/my runs/été/",
        "my runs/été/model.json",
        Path("my runs/été/model.safetensors"),
    ],
)
def test_a_run_folder_brings_its_rules(spec):
    save_model("my runs/été")
    assert load_agent(spec).rules == Rules.parse("malice")
    assert (
        evaluate(spec, games=2).rules
        == evaluate("greedy", spec, games=2).rules
        == Rules.parse("malice")
    )


def test_given_rules_come_before_a_models_own():
    save_model("run")
    with pytest.warns(UserWarning, match="trained on the rules malice"):
        assert evaluate("run", rules="standard", games=2).rules == Rules()


def test_a_folder_that_holds_no_model_does_not_hide_a_built_in_name():
    Path("greedy").mkdir()
    assert load_agent("greedy").name == "greedy"


@pytest.mark.slow
def test_an_sb3_model_plays_alike_live_and_from_its_zip():
    sb3_contrib = pytest.importorskip("sb3_contrib")
    model = sb3_contrib.MaskablePPO("MlpPolicy", gym.make("SpiteMalice-v0"), seed=0, device="cpu")
    model.save("by hand")
    live, *saved = (evaluate(m, games=4).records for m in (model, "by hand.zip", "by hand"))
    assert all(np.array_equal(live, records) for records in saved)
    assert not np.array_equal(live, evaluate(model, games=4, sample=True).records)


def test_a_missing_torch_names_the_extra(monkeypatch):
    Path("model.zip").write_bytes(b"")
    Path("needs_torch.py").write_text("import torch")
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "spite_agents.models.sb3.agent", raising=False)
    for spec in "model.zip", "needs_torch:agent":
        with pytest.raises(InputError, match=r"spite-env\[train\]"):
            load_agent(spec)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("gredy", "did you mean 'greedy'"),
        ("", "empty"),
        ("x" * 5000, "unknown agent"),
        ("greedy,depth=2", "takes no options"),
        ("search,resample=2", "did you mean 'resamples'"),
        ("search,resamples=2,resamples=3", "twice"),
        ("runs/none", "no file or folder runs/none"),
        (r"C:\runs\ppo", "no file or folder"),
        ("C:/runs/ppo", "no file or folder"),
        ("runs", "did you mean runs.future"),
        ("runs/future", "unknown kind 'tree'"),
        ("my_agents.py", "my_agents.py:NAME"),
        ("my_agents:lowst", "did you mean 'lowest'"),
        ("my_agents:not_an_agent", "7 is not an agent"),
        ("no_such_module:agent", "no module no_such_module"),
        ("no_such_file.py:agent", "no file no_such_file.py"),
        ("broken:agent", "SyntaxError.*broken.py, line 1"),
        ("needy:agent", "No module named 'no_such_module'"),
        ("script:agent", "exits as it is imported"),
        ("json.py:agent", "rename"),
    ],
)
def test_a_bad_spec_is_refused_with_its_cause(spec, message):
    save_model("runs/future", kind="tree")
    Path("broken.py").write_text("def (")
    Path("needy.py").write_text("import no_such_module")
    Path("script.py").write_text("raise SystemExit(0)")
    Path("json.py").write_text("agent = max")
    with pytest.raises(InputError, match=message):
        load_agent(spec)


class Overruler:
    """Plays as greedy does, and passes all else on to another agent."""

    def __init__(self, inner):
        self.inner, self.greedy = load_agent(inner), load_agent("greedy")

    def __getattr__(self, name):
        if name == "inner":
            raise AttributeError(name)
        return getattr(self.inner, name)

    def act(self, game):
        return self.greedy.act(game)


@pytest.mark.parametrize("inner", ["random", "my_agents:Dice", FIXTURES / "relative-model-v1"])
def test_a_wrapper_that_passes_attributes_on_plays_its_own_moves_and_so_does_its_copy(inner):
    wrapper, terms = Overruler(inner), {"games": 4, "rules": load_agent(inner).rules}
    for each in wrapper, copy.deepcopy(wrapper):
        assert type(each) is Overruler
        assert (evaluate(each, **terms).records == evaluate("greedy", **terms).records).all()


def test_a_function_that_expects_a_game_is_told_what_it_gets():
    with pytest.raises(InputError, match="an observation and a mask; only an object's act gets"):
        evaluate(lambda game: game.legal_actions()[0], games=2)


def test_a_shallow_copy_shares_the_users_object_and_a_deep_one_does_not():
    agent = load_agent("my_agents:Dice")
    assert copy.copy(agent).identity() is agent.identity() is not copy.deepcopy(agent).identity()
