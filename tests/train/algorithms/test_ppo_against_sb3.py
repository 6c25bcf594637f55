"""MaskablePPO plays a rollout, and ours is made to play the same one with the same weights."""

import numpy as np
import pytest

from spite_env.engine.generator import TRAINING
from spite_env.play.seeds import derive_seed
from spite_train import make_sb3_vec_env
from spite_train.algorithms.shared_keys import TERMS
from train.algorithms.learners import SMALL, learner

torch = pytest.importorskip("torch")

from sb3_contrib import MaskablePPO  # noqa: E402
from stable_baselines3.common.logger import Logger  # noqa: E402

GAMES, STEPS = 8, 160
SETTINGS = {
    "n_steps": STEPS,
    "batch_size": GAMES * STEPS,  # So that the order of the samples does not matter.
    "n_epochs": 4,
    "learning_rate": 0.02,
    "gamma": 0.9,
    "gae_lambda": 0.7,
    "ent_coef": 0.05,
    "vf_coef": 0.3,
    "clip_range": 0.1,
    "max_grad_norm": 0.05,
}


def layers_of(policy):
    hidden = policy.mlp_extractor
    layers = *hidden.policy_net, policy.action_net, *hidden.value_net, policy.value_net
    return [each for layer in layers for each in layer.parameters()]


def after_one_rollout(monkeypatch, options, threads):
    own = {"n_envs": GAMES, "schedule": "constant", "net_arch": [8], **SETTINGS, **options}
    ours = learner({"ppo": own, "env.max_actions": 100, "env.draw_reward": -1, "threads": threads})
    envs = make_sb3_vec_env(GAMES, max_actions=100, **SMALL["env"])
    policy = {"net_arch": [8], "activation_fn": torch.nn.ReLU}
    theirs = MaskablePPO("MlpPolicy", envs, policy_kwargs=policy, seed=0, **SETTINGS, **options)
    for mine, other in zip(ours.policy.network.parameters(), layers_of(theirs.policy), strict=True):
        other.data.copy_(mine.data)
    envs.seed(derive_seed(0, TRAINING, 0))
    theirs.set_logger(Logger(None, []))
    _, callback = theirs._setup_learn(GAMES * STEPS)
    theirs.collect_rollouts(envs, callback, theirs.rollout_buffer, STEPS)

    actions, play = iter(theirs.rollout_buffer.actions[..., 0]), ours.actors[0].env.step

    def play_theirs(chosen):
        chosen[:] = next(actions)
        return play(chosen)

    monkeypatch.setattr(ours.actors[0].env, "step", play_theirs)
    ours.collect()
    ours.rollout.log_probs[:] = theirs.rollout_buffer.log_probs
    return ours, theirs


@pytest.mark.parametrize(
    ("options", "threads"),
    [
        ({}, 1),
        ({"clip_range_vf": 0.02, "normalize_advantage": False}, 2),
        ({"target_kl": 1e-5}, 3),
    ],
)
def test_advantages_loss_gradients_and_weights_are_those_of_maskable_ppo(
    monkeypatch, options, threads
):
    ours, theirs = after_one_rollout(monkeypatch, options, threads)
    rollout, buffer = ours.rollout, theirs.rollout_buffer
    np.testing.assert_array_equal(rollout.seen.observations, buffer.observations)
    last_rewards = np.abs(rollout.rewards[rollout.ended]).max(1)
    assert (last_rewards > 0.9).any() and (last_rewards < 0.5).any()  # Some were truncated.
    advantages = ours.advantages(SETTINGS["gamma"], SETTINGS["gae_lambda"])
    np.testing.assert_allclose(advantages, buffer.advantages, atol=1e-5)

    gradients, step = {"ours": [], "theirs": []}, ours.policy.step

    def note(name, parameters):
        gradients[name].append(torch.cat([each.grad.flatten() for each in parameters]))

    ours.policy.step = lambda *terms: step(*terms) or note("ours", ours.policy.network.parameters())
    theirs.policy.optimizer.register_step_pre_hook(
        lambda *_: note("theirs", layers_of(theirs.policy))
    )
    metrics = ours.update(advantages, SETTINGS["learning_rate"])
    theirs.train()

    assert len(gradients["ours"]) == (1 if "target_kl" in options else 4)
    torch.testing.assert_close(gradients["ours"], gradients["theirs"], atol=2e-6, rtol=1e-3)
    for mine, other in zip(ours.policy.network.parameters(), layers_of(theirs.policy), strict=True):
        torch.testing.assert_close(mine, other, atol=1e-3, rtol=0)
    logged = theirs.logger.name_to_value
    for name in set(TERMS) - {"loss", "approx_kl"}:  # SB3 logs only the last of these two.
        assert metrics[name] == pytest.approx(logged[f"train/{name}"], abs=1e-4), name
    parts = logged["train/policy_gradient_loss"], logged["train/entropy_loss"]
    total = parts[0] + 0.05 * parts[1] + 0.3 * logged["train/value_loss"]
    assert metrics["loss"] == pytest.approx(total, abs=1e-4)
    assert metrics["clip_fraction"] > 0 or "target_kl" in options
