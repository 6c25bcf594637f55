"""Every algorithm trains at a table of three, and its model says which tables it fits."""

import json

import gymnasium as gym
import numpy as np
import pytest

from paths import ROOT
from spite_agents import evaluate, export, load_agent
from spite_agents.planning.champion.network import for_play
from spite_agents.planning.champion.value_function import checked_weights
from spite_env import ENCODINGS, Game, InputError
from spite_env.play import GameArray, play_out
from spite_train import make_sb3_vec_env, train
from spite_train.algorithms.td.compiled.learner import CompiledLearner
from spite_train.algorithms.td.siblings import CHOSEN
from spite_train.config.loading import dump_config, load_config
from spite_train.sweeps.plan import plan

pytestmark = pytest.mark.filterwarnings("ignore:.*was trained on the rules")
THREE = "skipbo,players=3,payoff_size=3"


@pytest.mark.slow
def test_a_run_trains_resumes_and_plays(algorithm, tiny):
    settings = {"env.rules": THREE, "env.seat": 2}
    run = train(tiny(algorithm), out="run", overrides=settings)
    train(tiny(algorithm), out="run", overrides=settings | {"total_steps": 2048}, resume=True)
    result = json.loads((run / "result.json").read_text())
    assert result["steps"] >= 2048 and result["evaluations"]["greedy"]["games"] == 9
    again = evaluate(run, games=9)
    assert (str(again.rules), again.wins) == (
        result["rules"],
        result["evaluations"]["greedy"]["wins"],
    )
    if algorithm == "td":  # A value network needs no block for each seat.
        assert evaluate(run, rules="standard", games=2).games == 2
        return
    with pytest.raises(InputError, match=r"observations of 3 players.*rules with players=3"):
        evaluate(run, rules="skipbo")
    with pytest.raises(InputError, match="start_from reads the observations of 3 players"):
        train(tiny(algorithm), out="other", overrides={"start_from": "run"})


@pytest.mark.slow
@pytest.mark.parametrize("network", ["MoveScorer", "Recurrent"])
def test_self_play_with_a_critic_and_its_export(tiny, network):
    pytest.importorskip("onnxscript")
    settings = {"env.rules": THREE, "env.encoding": "moves", "ppo.mirror_share": 0.5}
    settings |= {"ppo.network": network, "ppo.network_options": {"full_state": True}}
    run = train(tiny("ppo"), overrides=settings)
    if network == "MoveScorer":
        export(run, "net.onnx")
        exported, own = evaluate("net.onnx", games=6), evaluate(run, games=6)
        assert np.array_equal(exported.records, own.records)
        run = "net.onnx"
    with pytest.raises(InputError, match="observations of 3 players"):
        evaluate(run, rules="standard")


def test_a_released_policy_plays_any_table_of_two_and_no_other():
    for name in "ppo-model-v1", "moves-model-v1", "relative-model-v1":
        agent = load_agent(ROOT / "tests/fixtures" / name)
        assert evaluate(agent, rules="skipbo", games=2).episode(0).game().is_over
        with pytest.raises(InputError, match=r"of 2 players.*planner and champion play at every"):
            gym.make("SpiteMalice-v0", rules=THREE, opponent=["greedy", agent])


def test_a_stored_model_of_three_seats_plays_as_it_did():
    folder = ROOT / "tests/fixtures/moves-model-v1-three-seats"
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    agent = load_agent(folder)
    scores = agent.explain(Game(agent.rules, seed=0)).scores
    assert {str(action): x for action, x in scores.items()} == pytest.approx(expected, abs=1e-4)


def test_a_module_that_names_no_table_is_shown_the_one_that_it_meets():
    torch = pytest.importorskip("torch")
    from spite_agents.networks import MLP
    from spite_train.integrations.torch import as_agent

    size = ENCODINGS["tensor"].for_rules(THREE).observation_space.shape[0]
    assert evaluate(as_agent(torch.nn.Linear(size, 142)), rules=THREE, games=3).games == 3
    with pytest.raises(InputError, match="observations of 2 players"):
        evaluate(as_agent(MLP("relative")), rules=THREE, games=3)
    pytest.importorskip("onnxscript")
    with pytest.raises(InputError, match=r"If it is for more.*for_rules"):
        export(as_agent(torch.nn.Linear(size, 142)), "net.onnx")


@pytest.mark.slow
def test_stock_sb3_learns_against_a_list_and_keeps_its_table():
    sb3_contrib = pytest.importorskip("sb3_contrib")
    envs = make_sb3_vec_env(4, rules=THREE, opponent=["greedy", "random"], encoding="relative")
    sb3_contrib.MaskablePPO("MlpPolicy", envs, n_steps=32, device="cpu").learn(128).save("model")
    assert envs.state().shape == (4, *envs.state_space.shape)
    assert str(evaluate("model.zip", games=3).rules) == "skipbo,payoff_size=3,players=3"


def test_in_td_self_play_each_seat_learns_its_own_result():
    games = GameArray(1, rules=THREE, record=True).start([4])
    weights = for_play(checked_weights(load_agent("champion", THREE).model, 3))
    learner = CompiledLearner(games, weights, exploration=0.0, cap=48)
    play_out(games, learner, learner)
    left = [len(player["payoff"]) for player in games.position(0)["players"]]
    expected = [(min(left[:n] + left[n + 1 :]) - left[n], left[n] == 0) for n in range(3)]
    plans = np.concatenate(learner._plans)
    seats = plans["seat"][plans["has_sample"]]
    assert set(seats) == {0, 1, 2} and 0 in left
    targets = learner.labelled_samples(1.0)["targets"][:, CHOSEN]
    np.testing.assert_allclose(targets, np.array(expected)[seats], atol=1e-4)


def test_the_reward_for_a_draw_follows_the_seats_unless_it_is_given(tmp_path):
    def paid(configs):
        return [each.resolved().env.draw_reward for each in configs]

    def swept(base):
        points = plan(base, {"env.rules.players": [2, 3]}, 1)
        return paid(config for point in points for config in point.runs.values())

    base = load_config({"algorithm": "sb3", "env": {"rules": THREE}})
    assert swept(base) == [-1, -0.5]
    assert swept(load_config(base, {"env.draw_reward": -0.5})) == [-0.5, -0.5]
    (tmp_path / "config.yaml").write_text(dump_config(base.resolved()))
    assert paid([load_config(tmp_path, ["env.rules.players=2"])]) == [-1]
    assert swept(load_config(tmp_path, [])) == [-1, -0.5]


def test_an_opponent_that_does_not_fit_is_refused_before_any_work(tiny, tmp_path):
    policy = str(ROOT / "tests/fixtures/moves-model-v1-three-seats")
    with pytest.raises(InputError, match="observations of 3 players"):
        train(tiny(), out="run", overrides={"evaluation.final_opponents": [policy]})
    assert not (tmp_path / "run").exists()


def test_a_grid_does_not_part_a_preset_from_its_switches():
    base = load_config({})
    with pytest.raises(InputError, match="ambiguous"):
        plan(base, ["env.rules=skipbo,players=3"], 1)
    assert len(plan(base, ['env.rules="skipbo","skipbo,players=3"'], 1)) == 2


def test_a_config_follows_its_table():
    config = load_config({"env": {"rules": {"base": "skipbo", "players": 6, "payoff_size": 20}}})
    assert config.resolved().evaluation.final_games == 4002
    assert load_config(config.to_dict()) == config
    with pytest.raises(InputError, match=r"env.seat: these rules have the seats 0 to 2, not 3"):
        load_config({"env": {"rules": THREE, "seat": 3}})
    with pytest.raises(InputError, match=r"env.rules: .*add payoff_size=20"):
        load_config("ppo-skipbo", ["env.rules.players=5"])
