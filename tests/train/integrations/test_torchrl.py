import pytest

import spite_env
from train.integrations import checks

pytest.importorskip("torchrl")

import torch
from torchrl.collectors import Collector
from torchrl.envs import PettingZooWrapper, check_env_specs

from spite_agents.networks import MLP, MoveScorer
from spite_agents.ppo import ActionFeatureNetwork
from spite_train.integrations.torchrl import as_agent, make_actor, make_critic, make_env


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def collect(actor, **keywords):
    env = make_env(32, **checks.SHORT_GAMES, **keywords)
    env.set_seed(0)
    return next(
        iter(Collector(env, actor, frames_per_batch=32 * 60, auto_register_policy_transforms=False))
    )


@pytest.mark.filterwarnings("ignore:action .* is illegal")  # The check knows no masks.
@pytest.mark.parametrize("encoding", spite_env.ENCODINGS)
def test_the_specs_are_right(encoding):
    check_env_specs(make_env(4, encoding=encoding))


@pytest.mark.parametrize("encoding", spite_env.ENCODINGS)
def test_the_collector_gives_legal_actions_and_the_games_results(encoding):
    kind = MoveScorer if encoding == "moves" else MLP
    network = ActionFeatureNetwork() if encoding == "tensor" else kind(encoding)
    actor = make_actor(network)
    moves = collect(actor, encoding=encoding).transpose(0, 1)
    assert moves["action_mask"].gather(-1, moves["action"][..., None]).all()
    ended = moves["next", "done"][..., 0]
    results = [checks.result_in(last) for last in moves["next", "observation"][ended]]
    checks.assert_paid(checks.returns_of(moves["next", "reward"][..., 0], ended), results)
    assert moves["next", "outcome"][ended].ravel().tolist() == [int(each) for each in results]
    assert make_critic(network)(moves)["state_value"].shape == (*moves.shape, 1)
    checks.assert_evaluates(as_agent(actor))


def test_truncation_is_told_apart_from_an_ending():
    after = collect(make_actor(ActionFeatureNetwork()), max_actions=20)["next"]
    assert after["truncated"].any() and after["terminated"].any()
    assert (after["done"] == after["truncated"] ^ after["terminated"]).all()
    assert not after["reward"][after["truncated"]].any()


def test_a_rollout_may_run_until_every_game_is_over():
    env = make_env(16, **checks.SHORT_GAMES)
    env.set_seed(0)
    after = env.rollout(
        2000,
        make_actor(ActionFeatureNetwork()),
        break_when_any_done=False,
        break_when_all_done=True,
    )["next"]
    assert after["done"][:, -1].all() and not after["done"][:, -2].all()
    results = [checks.result_in(last) for last in after["observation"][:, -1]]
    checks.assert_paid(after["reward"][:, -1, 0], results)


def test_rows_that_are_not_to_step_stay_as_they_are():
    env = make_env(2, illegal_action="raise")
    before = env.reset()
    before["action"] = torch.tensor([before["action_mask"][0].int().argmax(), 141])
    before["_step"] = torch.tensor([True, False])
    is_same = (env.step(before)["next", "observation"] == before["observation"]).all(1)
    assert is_same.tolist() == [False, True]


def test_a_seed_fixes_the_deals():
    env, deals = make_env(2), []
    for seed in 1, 1, 2:
        env.set_seed(seed)
        deals.append(env.reset()["observation"])
    assert deals[0].equal(deals[1]) and not deals[0].equal(deals[2])


def test_two_player_mode_masks_the_loser_out_of_its_loss():
    """The reason that the docs give for leaving it out. If this fails, the mode can be offered."""
    env = PettingZooWrapper(
        spite_env.env(**checks.SHORT_GAMES), use_mask=True, categorical_actions=True, seed=0
    )
    sent, received = set(), set()
    for _ in range(5):
        game = env.rollout(2000)
        for seat in env.group_map:
            rewards, acted = game["next", seat, "reward"][..., 0], game[seat, "mask"]
            sent |= {rewards.sum().item()}
            received |= {rewards[acted].sum().item()}
    assert -1 in sent
    assert 1 in received and -1 not in received


def test_example(capsys):
    checks.run_example(capsys, "torchrl_ppo", "--steps", 1)
