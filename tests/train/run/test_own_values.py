"""`td.network`: a user's value network gets all that a PPO network does."""

import copy
import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

import spite_cli
from env.support import output_of, start_python
from paths import FIXTURES
from spite_agents import ENDINGS, evaluate, export, load_agent, planning_agent, turn_endings
from spite_agents.models.format import Model
from spite_agents.planning.packing import observations_of
from spite_env import Game, InputError
from spite_env.play import GameArray, Greedy, play_out
from spite_train import sweep, train
from spite_train.algorithms.td.own.learner import BatchedLearner
from spite_train.algorithms.td.siblings import CHANCE, CHOSEN, LEAD, SIBLING
from spite_train.config.loading import load_config
from spite_train.run.folder import read_files
from user_folder import MY_NETS, user_folder  # noqa: F401

torch = pytest.importorskip("torch")

from spite_train.integrations.torch import load_network, save_model  # noqa: E402

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*was trained on the rules")]
STORED = FIXTURES / "own-values-v1"


@pytest.fixture
def own(tiny, monkeypatch):
    monkeypatch.setattr("spite_train.algorithms.td.own.network.GUIDED", 3)

    def config(network="my_nets.py:Values", **options):
        section = {"games_per_round": 8, "replay_size": 4096, "cap": 8, "mirror_share": 0.25}
        section |= {"network": network, "network_options": options}
        return load_config(tiny() | {"td": section, "total_steps": 700})

    return config


def weights_in(folder):
    return Model.load(folder).weights["hidden.weight"]


def test_a_run_repeats_outlives_its_source_and_resumes_with_trust(own):
    keep_last = {"evaluation.keep": "last"}
    for out in "run", "again":
        train(own(width=3), out=out, overrides=keep_last, progress=False)
    assert (weights_in("run") == weights_in("again")).all() and len(weights_in("run")) == 3
    Path("my_nets.py").unlink()
    longer = {"overrides": {"total_steps": 1500}, "resume": True, "progress": False}
    for use in load_agent, load_network, lambda run: train(run, **longer):
        with pytest.raises(InputError, match="trust"):
            use("run")
    train("run", **longer, trust_code=True)
    assert (weights_in("run") != weights_in("again")).any()
    recorded = json.loads(Path("run/result.json").read_text())["evaluations"]["greedy"]
    assert evaluate("run", games=8, trust_code=True).wins == recorded["wins"]


def test_it_learns_to_beat_greedy(own):
    settings = {
        "total_steps": 40_000,
        "env.opponent": "greedy",
        "self_play": None,
        "td.mirror_share": 0,
    }
    settings |= {"td.games_per_round": 128, "td.replay_size": 40_000, "td.cap": 16}
    settings |= {
        "evaluation.every": 40_000,
        "evaluation.keep": "last",
        "evaluation.final_games": 300,
    }
    folder = train(own(width=32), overrides=settings, progress=False)
    assert json.loads((folder / "result.json").read_text())["win_rate"] > 0.5


def test_a_sample_is_the_ending_played_and_its_sibling_is_valued_a_turn_later():
    weights = np.random.default_rng(0).normal(0, 0.02, ENDINGS.size)
    weights[ENDINGS.features["lead"].at] = 1
    games = GameArray(1, rules="standard,payoff_size=6", record=True).start([3])
    learner = BatchedLearner(
        games, lambda x: (x * weights).sum(1), ENDINGS, exploration=0.0, cap=512
    )
    play_out(games, learner, Greedy())
    samples = learner.labelled_samples(trace_decay=0.0)
    targets = samples["targets"][..., LEAD] + 4 * (2 * samples["targets"][..., CHANCE] - 1)
    shown = observations_of(samples["codes"].reshape(-1, ENDINGS.width).copy(), ENDINGS)
    shown = shown.reshape(len(samples), 2, -1)

    def best_of(game):
        endings = turn_endings(game)
        return endings, (endings.observations * weights).sum(1).argmax()

    def value_at_next_plan(game, line, replies):
        game = game.copy()
        for action in line + replies:
            game.step(action)
        endings, best = best_of(game)
        return (endings.observations[best] * weights).sum()

    game, compared = Game(games.rules, 3), 0
    while game.to_move:
        game.step(Greedy().act(game))
    for row, sample in enumerate(samples[:-2]):
        (endings, best), start, replies = best_of(game), game.copy(), []
        assert (shown[row, CHOSEN] == endings.observations[best]).all()
        for action in endings.actions(best):
            game.step(action)
        while game.to_move:
            replies.append(Greedy().act(game))
            game.step(replies[-1])
        assert targets[row, CHOSEN] == pytest.approx(value_at_next_plan(game, [], []), abs=1e-4)
        if sample["confidence"] > 0:
            alike = (endings.observations == shown[row, SIBLING]).all(1).nonzero()[0].tolist()
            values = [value_at_next_plan(start, endings.actions(n), replies) for n in alike]
            assert best not in alike and np.isclose(values, targets[row, SIBLING], atol=1e-4).any()
            compared += 1
    assert compared >= 5


@pytest.mark.usefixtures("workers_in_process")
def test_a_sweep_over_its_options_at_a_wide_table(own):
    terms = {"total_steps": 1, "env.rules": "skipbo,players=4,payoff_size=3"}
    result = sweep(own(), grid=["td.network_options.width=2,3"], seeds=1, overrides=terms, out="s")
    shapes = [weights_in(path.parent).shape for path in sorted(Path("s").rglob("network.py"))]
    assert not result.failures and shapes == [(2, 354), (3, 354)]


def test_a_stored_one_is_its_module_behind_a_planner_and_exports():
    pytest.importorskip("onnx")
    agent, module = load_agent(STORED, trust_code=True), load_network(STORED, trust_code=True)
    assert spite_cli.main(["export", str(STORED), "values.onnx", "--trust-code"]) == 0
    export(planning_agent(module), "live.onnx")
    others = [planning_agent(module), pickle.loads(pickle.dumps(agent)), "values.onnx", "live.onnx"]
    expected = json.loads((STORED / "expected.json").read_text())
    for each in agent, *others, FIXTURES / "own-values-v1.onnx":
        explained = load_agent(each).explain(Game(seed=0))
        assert list(explained.scores.values()) == pytest.approx(expected, abs=1e-4)
    assert agent.explain(Game(seed=0)).unit == load_agent("values.onnx").unit == "cards"
    script = "import spite_agents, sys; spite_agents.load_agent('values.onnx')"
    script += "; print('torch' in sys.modules)"
    assert output_of(start_python(script)).strip() == "False"
    with pytest.raises(InputError, match="no torch module"):
        export(planning_agent(lambda x: x[:, 0]), "plain.onnx")
    with pytest.raises(InputError, match="give save_model that table's rules"):
        export(planning_agent(torch.nn.Linear(354, 1)), "wide.onnx")


def test_a_module_of_the_users_is_saved_started_from_and_met(own, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    from my_nets import Values

    network = Values(ENDINGS, width=3, squash=True)
    with pytest.raises(InputError, match=r"answers otherwise.*options="):
        save_model(network, "mine", encoding=ENDINGS, options={"width": 3})
    save_model(network, "mine", encoding=ENDINGS, options={"width": 3, "squash": True})
    still = {
        "start_from": "mine",
        "td.learning_rate": 1e-12,
        "total_steps": 1,
        "env.opponent": {"mine": 1, "self": 1},
    }
    folder = train(own(width=3, squash=True), overrides=still, progress=False, trust_code=True)
    np.testing.assert_allclose(weights_in(folder), network.hidden.weight.detach(), atol=1e-8)
    for config, start, message in [
        (own(), "mine", r"td.network=my_nets:Values.*width"),
        ("td", "mine", "td.network=my_nets:Values"),
        (own(), "champion", "champion's kind of network"),
        ("ppo", "mine", "a ppo model is needed"),
    ]:
        with pytest.raises(InputError, match=message):
            train(config, overrides={"start_from": start}, progress=False)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("hidden.relu())[:, 0]", "hidden.relu()).sum()", r"must give values \[7\]"),
        ("hidden.relu())[:, 0]", "hidden.relu())[:, 0].detach()", "no gradient"),
        ("hidden.relu())", "hidden - hidden.mean(0))", "mixes the games"),
        ("self.hidden(observation)", "self.hidden(observation.mul_(2))", "in place"),
        ("self.hidden(observation)", "self.hidden(observation) / 0 * 0", "NaN"),
        (
            "forward(self, observation):\n        hidden",
            "forward(self, observation, mask):\n        hidden",
            "mask",
        ),
    ],
)
def test_a_mistake_is_refused_before_the_run(own, old, new, message):
    assert MY_NETS.count(old) == 1
    Path("my_nets.py").write_text(MY_NETS.replace(old, new))
    with pytest.raises(InputError, match=message):
        train(own(), out="run", progress=False)
    assert not Path("run").exists()


def test_a_network_changes_the_defaults_in_a_sweep_as_it_does_alone():
    def keys_of(config):
        section = config.resolved().td
        return section.cap, section.learning_rate, section.trace_decay, section.reuse

    base, own = load_config("td", ["td.reuse=5"]), {"td.network": "my_nets.py:Values"}
    assert keys_of(load_config(base, own)) == (24, 2e-3, 0.4, 5)
    assert keys_of(load_config(load_config(base, own), {"td.network": None})) == (48, 3e-4, 0.1, 5)


def test_a_loaded_module_is_saved_as_it_was_but_not_over_a_run():
    save_model(copy.deepcopy(load_network(STORED, trust_code=True)), "again")
    assert Model.load("again").fingerprint == Model.load(STORED).fingerprint
    before = read_files(run := Path(shutil.copytree(FIXTURES / "kept-run-v1", "run")))
    with pytest.raises(InputError, match="holds a run"):
        save_model(network := load_network(run, trust_code=True), run)
    save_model(network, "policy")
    assert read_files(run) == before and Model.load("policy").rules == Model.load(run).rules


def test_keys_that_would_not_be_heeded_are_refused(own):
    for config, setting, message in [
        ("td", "td.network_options.width=3", "td.network is not set"),
        (own(), "td.rank_units=16", "only td.network_options"),
        (own(), "td.network_options.widht=3", "width"),
        ("td", "td.network=MLP", "my_file.py:Name"),
    ]:
        with pytest.raises(InputError, match=message):
            train(config, overrides=[setting], progress=False)


def test_a_failure_in_mid_run_names_the_network_and_its_line(own):
    late = "assert not self.training or len(observation) < 100\n        hidden = self.hidden("
    Path("my_nets.py").write_text(MY_NETS.replace("hidden = self.hidden(", late))
    with pytest.raises(InputError, match=r"my_nets.py:Values failed.*my_nets.py, line.*mend"):
        train(own(), progress=False)
