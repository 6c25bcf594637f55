import gymnasium as gym
import numpy as np
import pytest

import spite_env
from env.support import player, table
from train.integrations import checks

torch = pytest.importorskip("torch")

from spite_agents.networks import MoveScorer  # noqa: E402
from spite_train.integrations.torch import as_agent, mask_logits  # noqa: E402


@pytest.fixture
def network():
    torch.manual_seed(0)
    return MoveScorer("moves")


def test_masked_logits_leave_illegal_actions_no_probability():
    masks = np.array([[0, 1, 1], [0, 0, 0]], np.int8)
    logits = mask_logits(torch.tensor([[50.0, 0.0, 0.0]] * 2), masks)
    assert logits.softmax(-1)[0].tolist() == [0, 0.5, 0.5]
    assert torch.distributions.Categorical(logits=logits).entropy().isfinite().all()


def test_an_agent_takes_the_best_legal_action_and_leaves_the_module_as_it_was():
    game = spite_env.Game(seed=1)
    layer = torch.nn.Linear(len(game.observe(0)), spite_env.NUM_ACTIONS)
    layer.weight.data.zero_()
    layer.bias.data = torch.arange(float(spite_env.NUM_ACTIONS))
    module = torch.nn.Sequential(layer, torch.nn.Dropout(0.99))
    actions = as_agent(module).act_batch(game.observe(game.to_move)[None], game.action_mask()[None])
    assert actions.tolist() == [max(game.legal_actions())]
    assert module.training
    checks.assert_evaluates(as_agent(module))


def test_ppo_rollouts_are_legal_and_paid_the_results(network):
    example = checks.load_example("torch_ppo")
    keywords = {"autoreset_mode": "same_step", "encoding": "moves", **checks.SHORT_GAMES}
    envs = gym.make_vec("SpiteMalice-v0", 256, **keywords)
    results, step = [], envs.step

    def watched_step(actions):
        *rest, infos = step(actions)
        ended = infos.get("_final_obs", [])
        results.extend(checks.result_in(infos["final_obs"][row]) for row in np.flatnonzero(ended))
        return *rest, infos

    envs.step = watched_step
    _, _, masks, actions, _, _, rewards, ended, _ = next(example["rollouts"](envs, network, seed=0))
    assert masks.gather(-1, actions).all()
    checks.assert_paid(checks.returns_of(rewards, ended), results)


def test_ppo_advantages_stop_at_the_end_of_a_game():
    example = checks.load_example("torch_ppo")
    rewards, ended = torch.tensor([[0.0], [1], [-1]]), torch.tensor([[False], [True], [False]])
    found = example["advantages_of"](torch.zeros(3, 1), rewards, ended, torch.tensor([2.0]))
    gamma, lambda_ = example["GAMMA"], example["LAMBDA"]
    assert found.ravel().tolist() == pytest.approx([gamma * lambda_, 1, 2 * gamma - 1])


def test_dqn_returns_stop_at_the_end_of_a_game():
    example = checks.load_example("masked_dqn")
    memory, games, gamma = example["Memory"](), example["GAMES"], example["GAMMA"]
    for step in range(example["MEMORY"] + 30):
        number, ended = torch.full((games,), step), torch.full((games,), step % 20 == 19)
        columns = dict.fromkeys(["table", "moves", "mask", "action"], number)
        memory.add(**columns, reward=torch.ones(games), ended=ended)
    (_, steps), _, returns, (_, later), discounts = memory.sample()
    assert steps.min() >= 30 and (later == steps + example["N_STEPS"]).all()
    paid = (20 - steps % 20).clamp(max=example["N_STEPS"])
    assert returns.tolist() == pytest.approx(((1 - gamma ** paid.double()) / (1 - gamma)).tolist())
    assert ((discounts == 0) == (steps // 20 < later // 20)).all()


def test_a_network_that_needs_the_mask_is_an_agent(network):
    checks.assert_evaluates(as_agent(network))


def test_a_modules_encoding_mask_and_memory_are_not_misread():
    class Attention(torch.nn.Module):
        encoding = "moves"

        def __init__(self):
            super().__init__()
            self.positions = torch.nn.Identity()
            self.positions.encoding = "sinusoidal"

        def forward(self, observation, mask=None):
            return mask.float()

    module, game = Attention(), spite_env.Game(seed=0)
    assert as_agent(module).act(game) == game.legal_actions()[0]
    module.initial_state = lambda: 0
    with pytest.raises(spite_env.InputError, match="given no state"):
        as_agent(module)


def test_self_play_credits_every_move_with_its_own_seats_result(network):
    example = checks.load_example("torch_self_play")
    batch = spite_env.GameBatch(32, seed=0, encoding="moves", **checks.SHORT_GAMES)
    (_, _, masks, actions, _, values), steps = example["play"](batch, network)
    assert masks.gather(-1, actions[:, None]).all()
    returns = example["advantages_of"](steps, gamma=1, lambda_=1) + values
    due = [
        [checks.result_in(batch.game(row).observe(seat)) for seat in (0, 1)] for row in range(32)
    ]
    results = torch.cat([torch.tensor(due)[games, movers] for games, movers, _, _ in steps])
    checks.assert_paid(returns.double().round(decimals=3), results.tolist())


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["torch_ppo", "torch_self_play", "masked_dqn", "behaviour_cloning", "value_network"]
)
def test_example(name, capsys):
    checks.run_example(capsys, name, "--steps", 10_000 if name == "masked_dqn" else 1)


@pytest.mark.slow
def test_the_tree_search_finds_a_win_that_its_network_does_not_know_of():
    own, other = player("3H", "AC 2D 9C"), player("7S", "5C")
    game, example = (
        spite_env.Game.from_position(table(own, other)),
        checks.load_example("tree_search"),
    )
    network = MoveScorer("moves")
    for weights in network.parameters():
        weights.data.zero_()
    network.policy[0].weight.data[0, spite_env.ENCODINGS["moves"].features["discard"].at] = 1
    network.policy[2].weight.data[0, 0] = 0.5  # So it would rather discard.
    ends = []
    for agent in as_agent(network), example["TreeSearch"](network):
        batch = spite_env.GameBatch.from_games([game])
        ends.append(batch.play_out(agent, turns=1)[0, 0])
    assert ends == [0, 1]
