"""What our PPO does that MaskablePPO cannot, and what it leaves alone."""

import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from spite_agents import evaluate
from spite_env import Game, InputError
from spite_train import train
from spite_train.run.checkpoint import Checkpoint
from spite_train.run.pool import own_agent
from train.algorithms.learners import learner
from user_folder import MY_NETS, user_folder  # noqa: F401

torch = pytest.importorskip("torch")

MIRROR = {"ppo.mirror_share": 1, "ppo.lead_reward": 0.1}
OWN = {"env.encoding": "moves", "ppo.network": "my_nets.py:Mine"}


@pytest.mark.slow
def test_the_shipped_ppo_moves_learns_to_beat_greedy():
    evaluation = {"games": 100, "every": 10**6, "final_games": 2}
    run = train("ppo-moves", overrides={"total_steps": 800_000, "evaluation": evaluation})
    untrained = Checkpoint.load(run / "checkpoint.safetensors").metrics.evaluations[0]
    assert untrained["win_rate"] < 0.1 and evaluate(run, games=1000, seed=1).win_rate > 0.6


@pytest.mark.parametrize("players", [2, 4])
def test_each_seat_is_paid_its_own_result_and_progress(players):
    sizes = {"ppo.n_steps": 400, "ppo.n_envs": 16, "env.rules.players": players}
    ppo, others = learner(MIRROR | sizes | {"env.draw_reward": -0.5}), players - 1
    ends, redeal = [], ppo.actors[0].env.redeal

    def note_the_ends(rows):
        ends.extend((row, ppo.actors[0].env.games.position(row)) for row in rows)
        redeal(rows)

    ppo.actors[0].env.redeal = note_the_ends
    ppo.collect()
    rollout, starts, winners = ppo.rollout, {}, set()
    returns = ppo.advantages(1, 1) + rollout.values
    for row, position in ends:
        first = starts.get(row, 0)
        starts[row] = end = first + rollout.ended[first:, row].argmax() + 1
        left = [len(player["payoff"]) for player in position["players"]]
        for seat in range(players):
            result = (1 if left[seat] == 0 else -1 / others) if 0 in left else -0.5
            lead = (sum(left) - left[seat]) / others - left[seat]
            earned = result + 0.2 * (3 - left[seat]) + 0.1 * lead
            moves = first + np.flatnonzero(rollout.seats[first:end, row] == seat)
            # The first seat may have built a lead before this one's first move.
            before = rollout.rewards[first : moves[0], row, seat].sum() if len(moves) else None
            assert before is None or before + returns[moves[0], row] == pytest.approx(
                earned, abs=1e-4
            )
            winners |= {seat} if result == 1 else set()
    assert winners == set(range(players)) and len(ends) > 16
    decided = sum(any(not p["payoff"] for p in position["players"]) for _, position in ends)
    assert ppo.actors[0].env.totals[3] == decided  # One win a game, in the training win rate.


@pytest.mark.parametrize("table", ["standard,payoff_size=26", "skipbo,players=3"])
@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_every_seat_of_a_game_that_is_cut_short_gets_its_next_value_once(share, table):
    """With every value 1 and a draw worth gamma, every advantage is gamma - 1."""
    rules = {"rules": table, "progress_reward": 0, "draw_reward": 0.997}
    sizes = {"ppo.mirror_share": share, "ppo.n_steps": 128, "ppo.gamma": 0.997}
    ppo = learner({"env": rules | {"illegal_action": "raise"}} | sizes)
    ppo.policy.network.value[-1].weight.data.zero_()
    ppo.policy.network.value[-1].bias.data.fill_(1)
    ppo.actors[0].env.games.records["max_actions"] = 30  # Before most games are stuck, or won.
    steps, play = [], ppo.actors[0].env.step
    ppo.actors[0].env.step = lambda chosen: steps.append(play(chosen)) or steps[-1]
    ppo.collect()
    assert sum(truncated.sum() for *_, truncated in steps) > 10
    np.testing.assert_allclose(ppo.advantages(0.997, 0), 0.997 - 1, atol=1e-6)
    changes_seat = (ppo.rollout.seats[1:] != ppo.rollout.seats[:-1]) & ~ppo.rollout.ended[:-1]
    mirrored = changes_seat[:7].any(0).mean()
    assert mirrored == pytest.approx(share, abs=0.25 * (share == 0.5))


@pytest.mark.parametrize("network", ["MLP", "MoveScorer", "Recurrent"])
def test_an_update_skips_the_smallest_advantages(network):
    keys = {"ppo.batch_size": 24 * 8, "ppo.n_epochs": 2, "ppo.advantage_filter": 0.25}
    encoding = "relative" if network == "MLP" else "moves"
    ppo, seen = learner(keys | {"ppo.network": network, "env.encoding": encoding}), []
    backward = ppo.policy.backward

    def noting(samples, batches, memories):
        seen.extend(batches)
        return backward(samples, seen, memories)

    ppo.policy.backward = noting
    ppo.collect()
    advantages = np.random.default_rng(0).normal(size=(24, 32)).astype(np.float32)
    assert np.isfinite(ppo.update(advantages, 1e-3)["loss"])
    sizes = np.abs(advantages)
    if network == "Recurrent":
        sizes[:] = sizes.sum(0)
        assert all(
            (each.indices.reshape(24, 8) // 32).T.tolist() == [[*range(24)]] * 8 for each in seen
        )
    uses = np.bincount(np.concatenate([each.indices for each in seen]), minlength=sizes.size)
    np.testing.assert_equal(uses, 2 * (sizes > np.quantile(sizes, 0.25)).ravel())


@pytest.mark.slow
@pytest.mark.parametrize("network", ["Recurrent", "my_nets.py:Remembering"])
def test_an_update_replays_each_seats_memory_as_it_was_played(monkeypatch, network):
    still = {"ppo.learning_rate": 1e-12, "ppo.batch_size": 24 * 32, "ppo.n_envs": 64, "threads": 2}
    ppo = learner(OWN | still | {"ppo.network": network, "ppo.mirror_share": 0.5})
    # Else a wrong memory would be taken for dropout.
    monkeypatch.setattr("spite_train.algorithms.ppo.torch_policy._differs", lambda *_: False)
    for each in ppo.policy.network.parameters():
        each.data *= 3  # So that memory matters.
    metrics = [ppo.learn() for _ in range(4)]
    assert ppo.rollout.ended.any() and max(each["approx_kl"] for each in metrics) < 1e-8
    ppo._first_memories[:] = 0
    assert ppo.update(ppo.rollout.values, 1e-12)["approx_kl"] > 1e-6


def test_a_critic_of_the_full_state_gives_the_values_and_both_heads_learn():
    ppo = learner(OWN | {"ppo.network": "my_nets.py:Peeking", "threads": 2})
    before = ppo.model().weights
    ppo.collect()
    rollout = ppo.rollout
    expected = rollout.seen.full_states @ before["full.weight"][0] + before["full.bias"]
    np.testing.assert_allclose(rollout.values, expected, atol=1e-5)
    ppo.learn()
    assert all(
        (ppo.model().weights[name] != before[name]).any() for name in ("full.bias", "own.bias")
    )


ODD_LAYERS = {
    "unsaved": "self.mix = torch.randn(4, 4); self.table.register_forward_hook(self.mixed)",
    "lazy": "self.score = nn.LazyLinear(width)",
    "transposed": "self.table.weight = nn.Parameter(torch.randn(table, width).T / 9)",
    "noisy": "self.table.register_forward_hook(lambda *seen: seen[-1] + torch.randn(4))",
}


def odd_learner(kind, **overrides):
    mixed = "    def mixed(self, layer, inputs, output):\n        return output @ self.mix\n\n"
    source = MY_NETS.replace("self.gain =", f"{ODD_LAYERS[kind]}; self.gain =")
    Path("my_nets.py").write_text(source.replace("    def read", f"{mixed}    def read", 1))
    return learner(OWN | overrides)


@pytest.mark.parametrize("kind", ["unsaved", "lazy"])
def test_the_agent_has_the_network_that_is_trained(kind):
    ppo = odd_learner(kind, threads=2, seed=3)
    ppo.learn()
    agent = own_agent(ppo.model(), name="saved")
    assert ppo.learn()["approx_kl"] < 1e-9  # One batch, before which nothing has changed.
    seen = {name: part[0] for name, part in ppo.rollout.seen.observations.items()}
    values = agent.score(seen, ppo.rollout.seen.masks[0])[1]
    np.testing.assert_allclose(values, ppo.rollout.values[0], atol=1e-5)


def test_a_network_that_masks_with_minus_infinity_learns_as_one_that_does_not():
    plain = learner(OWN)
    masking = 'logits, values = self.read(self.table(observation["table"]), observation)\n'
    masking += "        return logits.masked_fill(~mask, -torch.inf), values"
    old = 'return self.read(self.table(observation["table"]), observation)'
    Path("my_nets.py").write_text(MY_NETS.replace(old, masking))
    masked = learner(OWN)
    assert masked.learn() == pytest.approx(plain.learn()) and old in MY_NETS
    np.testing.assert_equal(masked.model().weights, plain.model().weights)


@pytest.mark.parametrize("optimizer", ["adam", "muon"])
def test_a_restored_optimiser_takes_the_step_that_the_first_would(optimizer):
    first, second = (odd_learner("transposed", **{"ppo.optimizer": optimizer}) for _ in range(2))
    first.learn()
    second.restore(first.state())
    for ppo in first, second:
        for weights in ppo.policy.network.parameters():
            weights.grad = torch.ones_like(weights)
        ppo.policy.step(0.01, 100)
    np.testing.assert_equal(second.state(), first.state())


def test_a_network_that_draws_in_play_follows_its_agents_seed():
    agent, before = own_agent(odd_learner("noisy").model(), name="noisy"), torch.get_rng_state()

    def value(seed):
        agent.seed(seed)
        return agent.explain(Game(rules=agent.rules, seed=0)).value

    assert value(1) == value(1) != value(2) and torch.get_rng_state().equal(before)


def test_actions_are_sampled_by_their_probabilities():
    ppo = learner({"ppo.n_envs": 512})
    ppo.policy.network.policy[-1].bias.data = torch.linspace(-3, 3, 92)
    ppo.collect()
    masks, actions = (
        torch.tensor(each).flatten(0, 1) for each in (ppo.rollout.seen.masks, ppo.rollout.actions)
    )
    logits, _ = ppo.policy.network(torch.tensor(ppo.rollout.seen.observations).flatten(0, 1))
    chances = logits.detach().masked_fill(~masks, -torch.inf).softmax(1)
    taken = chances.gather(1, actions[:, None]).log().numpy()
    np.testing.assert_allclose(ppo.rollout.log_probs.reshape(-1, 1), taken, atol=1e-5)
    errors = (actions.bincount(minlength=92) - chances.sum(0)) / (chances.sum(0) + 1).sqrt()
    assert errors.abs().max() < 4.5


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["ppo", "sb3"])
def test_runs_in_one_process_repeat_and_leave_the_global_generators_alone(tiny, algorithm):
    noisy = OWN | {"ppo.net_arch": None, "ppo.network_options.dropout": 0.5, "ppo.n_envs": 64}
    changes = noisy | {"ppo.batch_size": 512, "threads": 2} if algorithm == "ppo" else {}

    def trial(out):
        overrides = changes | {"evaluation.keep": "last"}
        folder = train(tiny(algorithm), out=out, overrides=overrides, progress=False)
        return (folder / "model.safetensors").read_bytes()

    def generators():
        return torch.get_rng_state().tolist(), str(np.random.get_state()), random.getstate()

    before, alone = generators(), trial("alone")
    assert generators() == before
    torch.manual_seed(123)
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(trial, ["one", "two"])) == [alone, alone]


def test_a_reward_function_replaces_the_rewards_of_each_seat_that_learns():
    Path("pay.py").write_text(
        "def lead(steps):\n"
        "    shed = 104 * (steps.before['payoff_sizes'] - steps.after['payoff_sizes'])\n"
        "    assert ((steps.actions >= 0) == steps.before['to_move'][:, 0]).all()\n"
        "    return steps.rewards + 0.1 * (shed[:, 0] - shed[:, 1])\n"
    )
    shares = {"ppo.mirror_share": 0.5, "ppo.n_steps": 96}
    built_in = learner(shares | {"ppo.lead_reward": 0.1})
    own = learner(shares | {"ppo.reward": "pay.py:lead"})
    plain, advantages = learner(shares), []
    for ppo in built_in, own, plain:
        ppo.collect()
        advantages.append(ppo.advantages(0.9, 0.9))
    np.testing.assert_allclose(advantages[0], advantages[1], atol=1e-5)
    assert np.abs(advantages[0] - advantages[2]).max() > 0.09


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (
            "lambda steps: steps.rewards[:, None]",
            r"must give 7 numbers, one a row, not shape \[7, 1\]",
        ),
        ("lambda steps: None", "must give 7 numbers, one a row, not None"),
        ("lambda steps: steps.rewards * float('nan')", "NaN"),
        ("lambda steps: steps.before['lead']", r"failed: KeyError: 'lead' \(.*pay.py, line 1\)"),
        ("lambda before, after: 0", "must take one argument"),
    ],
)
def test_a_bad_reward_function_makes_no_folder(body, cause):
    Path("pay.py").write_text(f"pay = {body}")
    with pytest.raises(InputError, match=f"reward function pay.py:pay .*{cause}"):
        train("ppo", out="run", overrides={"ppo.reward": "pay.py:pay"})
    assert not Path("run").exists()
