"""`ppo.network: my_nets.py:Name`, from training to play, and who may run its code."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import spite_cli
from paths import FIXTURES, ROOT
from spite_agents import evaluate, load_agent, tournament
from spite_agents.models.format import Model
from spite_env import Game, InputError
from spite_train import sweep, train
from spite_train.config.loading import load_config
from user_folder import MY_NETS, user_folder  # noqa: F401

pytest.importorskip("torch")


@pytest.fixture
def own(tiny):
    def config(network="my_nets.py:Mine", **options):
        changes = {"network": network, "network_options": options, "net_arch": None}
        return load_config(tiny("ppo"), {"env.encoding": "moves", "ppo": changes})

    return config


@pytest.mark.slow
def test_a_run_outlives_its_source_and_runs_no_code_unasked(own, monkeypatch, capsys):
    folder = train(own(width=3), out="run", progress=False)
    assert (folder / "network.py").read_text() == MY_NETS
    Path("my_nets.py").unlink()
    with (folder / "network.py").open("a") as file:
        file.write("\nopen('ran', 'w').close()\n")
    refusal = "network.py.*--trust-code or trust_code=True, or set SPITE_TRUST_CODE=1"
    monkeypatch.setenv("SPITE_TRUST_CODE", "0")
    for use in load_agent, evaluate, lambda run: train("td", overrides={"env.opponent": run}):
        with pytest.raises(InputError, match=refusal):
            use("run")
    assert spite_cli.main(["eval", "run"]) == 2 and not Path("ran").exists()

    recorded = json.loads((folder / "result.json").read_text())["evaluations"]["greedy"]
    again = evaluate("run", games=8, trust_code=True)
    assert (again.wins, again.draws) == (recorded["wins"], recorded["draws"])
    assert Path("ran").exists() and Model.load(folder).weights["table.bias"].shape == (3,)
    assert spite_cli.main(["watch", "run", "greedy", "--save", "game.json", "--trust-code"]) == 0
    monkeypatch.setenv("SPITE_TRUST_CODE", "1")
    assert spite_cli.main(["replay", "game.json", "--agent", "run"]) == 0


@pytest.mark.slow
@pytest.mark.parametrize("network", ["my_nets:Remembering", "my_nets.py:Peeking", "recurrent"])
def test_it_resumes_from_its_copy_starts_another_and_is_an_opponent(own, network):
    config = own(network)
    folder = train(config, out="run", progress=False)
    Path("my_nets.py").write_text(MY_NETS + "\nraise SystemExit")
    train("run", overrides={"total_steps": 2048}, resume=True, progress=False, trust_code=True)
    assert json.loads((folder / "result.json").read_text())["steps"] == 2048

    Path("my_nets.py").write_text(MY_NETS + "\n# Edited.")
    still = {"start_from": "run", "ppo.learning_rate": 1e-12, "total_steps": 1, "seed": 5}
    second = train(config, out="second", overrides=still, progress=False)
    for name, array in Model.load(folder).weights.items():
        np.testing.assert_allclose(Model.load(second).weights[name], array, atol=1e-8)
    against = {"env.opponent": {"run": 1, "self": 1}, "total_steps": 1}
    third = train(config, out="third", overrides=against, trust_code=True, progress=False)
    assert Model.load(third / "agents/0").weights.keys() == Model.load(folder).weights.keys()


@pytest.mark.slow
def test_two_versions_of_one_file_play_each_other_here_and_in_workers(own):
    train(own(), out="old", overrides={"total_steps": 1}, progress=False)
    Path("my_nets.py").write_text(MY_NETS.replace("self.gain * logits", "-self.gain * logits"))
    train(own(), out="new", overrides={"total_steps": 1}, progress=False)
    old, new = (load_agent(name, trust_code=True) for name in ("old", "new"))
    assert old.act(Game(seed=1)) != new.act(Game(seed=1))
    assert pickle.loads(pickle.dumps(old)).explain(Game(seed=1)) == old.explain(Game(seed=1))
    assert tournament([old, new], games=4, workers=2) == tournament([old, new], games=4)


@pytest.mark.slow
@pytest.mark.usefixtures("workers_in_process")
def test_a_sweep_over_its_options_tells_the_difference(own):
    grid = ["ppo.network_options.width=2,3"]
    result = sweep(own(), grid=grid, seeds=2, overrides={"total_steps": 1}, out="sweep")
    assert not result.failures and [row.difference is None for row in result.rows] == [True, False]
    widths = [
        Model.load(path.parent).weights["table.bias"].size
        for path in sorted(Path("sweep").rglob("network.py"))
    ]
    assert widths == [2, 2, 3, 3]


def test_an_agent_with_memory_takes_and_gives_its_state():
    agent, game = load_agent(FIXTURES / "own-network-v1", trust_code=True), Game(seed=3)
    action, state = agent.act(game, agent.initial_state())
    assert action in game.legal_actions() and (state != agent.initial_state()).any()
    assert agent.explain(game, state).scores != agent.explain(game, agent.initial_state()).scores
    with pytest.raises(InputError, match="has memory: pass it a state"):
        agent.act(game)
    assert not load_agent(FIXTURES / "moves-model-v1").has_memory


def test_a_critic_that_would_not_be_called_is_refused(own):
    Path("my_nets.py").write_text(MY_NETS.replace("observation, full_state", "full_state"))
    with pytest.raises(InputError, match="critic must take two arguments"):
        train(own("my_nets.py:Peeking"))


def test_a_mask_of_infinities_is_not_taken_for_divergence(own):
    mask = "self.register_buffer('causal', torch.tensor(-torch.inf)); self.gain ="
    Path("my_nets.py").write_text(MY_NETS.replace("self.gain =", mask))
    assert Model.load(train(own(), progress=False)).weights["causal"] == -np.inf


def test_a_misspelt_option_stops_a_sweep_before_it_starts(own):
    with pytest.raises(InputError, match="did you mean 'width'"):
        sweep(own(), grid={"ppo.network_options.widht": [2, 3]}, out="sweep")
    assert not Path("sweep").exists()


def test_the_attention_example_trains(own):
    config = own(f"{ROOT / 'examples/attention_network.py'}:Attention", width=8)
    folder = train(
        config, overrides={"total_steps": 256, "evaluation.keep": "last"}, progress=False
    )
    assert evaluate(folder, games=2, trust_code=True).games == 2


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (
            "self.critic(context)[:, 0]",
            "self.critic(context)",
            r"values \[7\], but gave \[7, 51\] and \[7, 1\]",
        ),
        (", self.critic(context)[:, 0]", "", r"must give logits \[7, 51\] and values \[7\]"),
        ("observation, mask):", "observation):", r"moves: \[7, 51, 59\]}, mask \[7, 51\]\) failed"),
        ("self.gain * logits", "logits / 0", "NaN or infinity"),
        ("self.gain * logits", "logits.detach()", "no gradient"),
        ("class Mine(nn.Module)", "class Mine(object)", "must be a torch.nn.Module"),
        ('["table"]), observation)', '["table"].mul_(2)), observation)', "its input in place"),
        ("self.gain * logits", "logits.tanh().add_(1)", "backward pass of my_nets.py:Mine failed"),
        ("self.gain * logits", "id(self) % 9973 * logits", "answer differently"),
        ("self.gain * logits", "logits[self.training * 9 :]", r"gave \[0, 51\]"),
        ("self.gain * logits", "self.grain", r"no attribute 'grain' \(.*my_nets.py, line 19\)"),
        ("width=4", "size=4", "no option 'width'"),
        ("self, encoding, width=4", "self, encoding, depth, width=4", "missing.*'depth'"),
        ("Mine", "Minee", "has no 'Mine': did you mean 'Minee'"),
        ("import torch\n", "import tarch\n", "No module named 'tarch'"),
        ("import torch\n", "import\n", "SyntaxError.*my_nets.py, line 2"),
    ],
)
def test_a_network_that_breaks_the_contract_is_told_what_was_expected(own, old, new, cause):
    Path("my_nets.py").write_text(MY_NETS.replace(old, new))
    with pytest.raises(InputError, match=cause):
        train(own(width=4), out="run")
    assert not Path("run").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"ppo.network": "absent.py:Mine"}, "absent.py: No such file"),
        ({"ppo.network": "absent:Mine"}, "no Python file for the module absent"),
        ({"ppo.network": "my_nets.py"}, "as in my_file.py:Name"),
        ({"ppo.network": 7}, "a class, a def or my_file.py:Name"),
        ({"ppo.network": "recurent"}, "did you mean 'Recurrent'"),
        ({"env.encoding": "relative", "ppo.network": "move_scorer"}, "reads the encoding moves"),
        ({"ppo.network": "Recurrent", "ppo.batch_size": 20}, "multiple of ppo.n_steps"),
        ({"ppo.network": "MLP", "ppo.network_options.memory": 8}, "MLP has no option 'memory'"),
        ({"ppo.network": "MLP", "ppo.network_options.full_state": 7}, "full_state"),
        ({"ppo.network_options.width": Path()}, "saved as JSON"),
        ({"start_from": FIXTURES / "moves-model-v1"}, "start_from: the saved weights do not fit"),
    ],
)
def test_a_mistake_in_naming_it_is_explained(own, overrides, cause):
    with pytest.raises(InputError, match=cause):
        train(own(), overrides=overrides)
