"""The compiled `MoveScorer` is held to torch: its answers, its gradients and its optimisers."""

import copy
import threading

import numpy as np
import pytest

from env.support import output_of, start_python
from spite_agents import load_agent
from spite_agents.models.compiled.scorer import Layout
from spite_env import InputError
from spite_train.algorithms.ppo.compiled.policy import CompiledPolicy
from spite_train.algorithms.shared_keys import TERMS
from train.algorithms.learners import learner

torch = pytest.importorskip("torch")

from spite_agents.models.torch.building import module_of  # noqa: E402

MOVES = {"env.encoding": "moves", "ppo.n_envs": 61, "ppo.n_steps": 7, "ppo.batch_size": 61 * 7}
DEEP = {"pi": [37, 8, 70], "vf": [5, 33]}


def in_torch(monkeypatch, overrides, initial=None):
    with monkeypatch.context() as patch:
        patch.setattr("spite_train.algorithms.ppo.network.fits", lambda _: False)
        ppo = learner(overrides, initial)
    assert not isinstance(ppo.policy, CompiledPolicy)
    return ppo


def plain_loss(network, seen, batch):
    """PPO's loss as a textbook has it, in double precision."""
    slots, width = network.encoding.observation_space["moves"].shape
    masks = torch.arange(slots) < torch.tensor(seen.counts)[:, None]
    moves = torch.tensor(seen.moves[:, : slots * width]).view(-1, slots, width)
    logits, values = network({"table": torch.tensor(seen.tables).double(), "moves": moves}, masks)
    policy = torch.distributions.Categorical(logits=logits)
    columns = batch.actions, batch.old_log_probs, batch.old_values, batch.advantages, batch.returns
    actions, old_log_probs, old_values, advantages, returns = map(torch.tensor, columns)
    advantages = (advantages - advantages.mean()) / advantages.std()
    ratios = (policy.log_prob(actions) - old_log_probs).exp()
    clip = batch.clip_range
    limit = batch.clip_range_vf
    objective = torch.min(ratios * advantages, ratios.clamp(1 - clip, 1 + clip) * advantages)
    errors = old_values + (values - old_values).clamp(-limit, limit) - returns
    return (batch.vf_coef * errors**2 - objective - batch.ent_coef * policy.entropy()).mean()


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"ppo.net_arch": DEEP, "threads": 3, "ppo.clip_range_vf": 0.05},
        {"env.rules": "skipbo,players=4", "ppo.net_arch": [64], "threads": 2},  # Over 64 columns.
    ],
)
def test_its_loss_and_gradients_are_those_of_torch(changes):
    ppo = learner(MOVES | {"ppo.ent_coef": 0.3, "ppo.clip_range": 0.05} | changes)
    policy, layout = ppo.policy, Layout(ppo.model())
    for _ in range(4):
        ppo.learn()
    for _ in range(3):  # So that the policy is not the one that played, and the clips bite.
        ppo.update(advantages := ppo.advantages(0.9, 0.9), 0.02)
    samples = ppo.rollout.map(lambda column: column.reshape(61 * 7, *column.shape[2:]))
    (batch,) = ppo._minibatches(samples, advantages.reshape(-1))
    (terms,) = policy.backward(samples, [batch], None)

    network = module_of(ppo.model()).double()
    (loss := plain_loss(network, samples.seen, batch)).backward()
    terms = dict(zip(TERMS, terms, strict=True))
    assert terms["loss"] == pytest.approx(loss.item(), abs=1e-5) and terms["clip_fraction"] > 0.1
    expected = layout.flat({name: x.grad.numpy() for name, x in network.named_parameters()})
    np.testing.assert_allclose(policy._parts.sum(0), expected, atol=1e-6, rtol=1e-3)
    assert np.count_nonzero(abs(expected) > 1e-4) > 200


@pytest.mark.parametrize("optimizer", ["adam", "muon"])
@pytest.mark.parametrize("net_arch", [[32], DEEP])
def test_it_plays_and_learns_as_the_torch_module_does(monkeypatch, optimizer, net_arch):
    changes = {"ppo.optimizer": optimizer, "ppo.net_arch": net_arch, "ppo.mirror_share": 0.5}
    changes |= MOVES | {"ppo.n_epochs": 3, "ppo.learning_rate": 3e-3, "ppo.max_grad_norm": 0.1}
    compiled = learner(changes)
    plain, before = in_torch(monkeypatch, changes, compiled.model()), compiled.model().weights
    assert compiled.learn() == pytest.approx(plain.learn(), abs=1e-4)
    np.testing.assert_array_equal(compiled.rollout.actions, plain.rollout.actions)
    ours, theirs = compiled.state(), plain.state()
    assert ours.keys() == theirs.keys()
    for name in (name for name in ours if optimizer == "adam" or "_sq" not in name):
        np.testing.assert_allclose(ours[name], theirs[name], atol=3e-5, err_msg=name)
    assert abs(ours["weights/table.0.weight"] - before["table.0.weight"]).max() > 3e-3


def test_either_takes_up_the_checkpoint_of_the_other(monkeypatch):
    changes = MOVES | {"ppo.net_arch": DEEP, "ppo.optimizer": "muon"}
    first, second, third = learner(changes), in_torch(monkeypatch, changes), learner(changes)
    third.restore(copy.deepcopy(second.state()))  # Torch has no moments yet.
    first.learn()
    second.restore(first.state())
    third.restore(second.state())
    np.testing.assert_equal(third.state(), first.state())


def test_the_padding_never_learns():
    ppo = learner(MOVES | {"ppo.net_arch": DEEP, "ppo.optimizer": "muon"})
    for _ in range(20):
        ppo.learn()
    np.testing.assert_array_equal(
        Layout(ppo.model()).flat(ppo.model().weights), ppo.policy.scorer.weights
    )


@pytest.mark.parametrize("opponent", ["greedy", "my_bot.py:act"])
def test_threads_repeat_their_run_and_leave_a_users_code_in_the_main_one(opponent, tmp_path):
    (tmp_path / "my_bot.py").write_text(
        "import threading\n"
        "def act(observation, mask):\n"
        "    assert threading.current_thread() is threading.main_thread()\n"
        "    return mask.argmax()\n"
    )
    changes = MOVES | {"threads": 3, "ppo.n_envs": 400, "ppo.n_steps": 2, "env.opponent": opponent}
    runs = [learner(changes) for _ in range(2)]
    np.testing.assert_equal(*([[ppo.learn() for _ in range(3)], ppo.state()] for ppo in runs))
    assert len(runs[0].actors) == (3 if opponent == "greedy" else 1)
    seeds = np.concatenate([each.env.games.records["seed"] for each in runs[0].actors])
    assert len(set(seeds)) == 400


def test_a_game_cut_short_in_the_opponents_turn_gets_the_value_that_torch_gives(monkeypatch):
    changes = MOVES | {"env.rules": "standard", "ppo.n_steps": 30}
    compiled = learner(changes)
    both, waiting = (compiled, in_torch(monkeypatch, changes, compiled.model())), []
    for ppo in both:
        (actor,) = ppo.actors
        actor.env.games.records["max_actions"] = 20

        def redeal(rows, records=actor.env.games.records, redeal=actor.env.redeal):
            waiting.extend(records["seat"][rows] != records["game"]["to_move"][rows])
            redeal(rows)

        actor.env.redeal = redeal
        ppo.collect()
    assert sum(waiting) > 20
    np.testing.assert_allclose(*(ppo.rollout.rewards for ppo in both), atol=1e-5)


def test_an_opponent_with_a_generator_that_comes_later_is_asked_from_one_thread():
    ppo, threads = learner(MOVES | {"threads": 2, "ppo.n_envs": 256, "ppo.n_steps": 40}), set()

    def act(observation, mask):
        threads.add(threading.current_thread())
        return mask.argmax()

    ppo.set_opponent(load_agent(act))
    ppo.learn()
    assert len(ppo.actors) == 2 and threads == {threading.current_thread()}


@pytest.mark.skipif(torch.cuda.is_available(), reason="auto would take the GPU")
def test_without_a_gpu_auto_is_compiled():
    assert isinstance(learner(MOVES | {"device": "auto"}).policy, CompiledPolicy)


@pytest.mark.parametrize(
    "changes",
    [
        {"ppo.network_options.activation": "Tanh"},
        {"ppo.network_options.full_state": True},
        {"ppo.net_arch": {"pi": [], "vf": [8]}},
    ],
)
def test_torch_trains_the_scorers_that_it_cannot(changes):
    ppo = learner(MOVES | changes)
    assert not isinstance(ppo.policy, CompiledPolicy) and ppo.learn()["loss"]


def test_a_start_of_another_shape_is_refused_with_the_keys_that_fit():
    with pytest.raises(InputError, match=r"start_from: .*ppo.net_arch=\[9\]"):
        learner(MOVES, learner(MOVES | {"ppo.net_arch": [9]}).model())


@pytest.mark.slow
def test_the_default_run_needs_no_torch():
    script = """
import sys, spite_train
sys.modules["torch"] = None
brief = {"total_steps": 1, "evaluation": {"games": 2, "final_games": 2}}
print(spite_train.train({}, overrides=brief, progress=False).name)
try:
    spite_train.train("ppo-relative", overrides=brief)
except ValueError as error:
    print(error)
"""
    name, refusal = output_of(start_python(script)).splitlines()
    assert name == "ppo" and 'pip install "spite-env[train]"' in refusal
