from pathlib import Path

import numpy as np
import pytest

from spite_agents import load_agent
from spite_env import GameBatch, InputError
from spite_env.play.encoders import check_observations
from spite_train import make_sb3_vec_env, train
from spite_train.config.loading import load_config

torch = pytest.importorskip("torch")

from spite_agents.models.architecture import ACTIVATIONS  # noqa: E402
from spite_agents.ppo import to_sb3  # noqa: E402
from spite_train.algorithms.sb3.algorithm import SB3  # noqa: E402


@pytest.mark.parametrize(
    ("encoding", "keywords"),
    [
        ("tensor", {}),
        ("moves", {"net_arch": {"pi": [], "vf": [6, 5]}, "optimizer_class": "torch.optim.RMSprop"}),
        *(("relative", {"activation_fn": f"nn.{name}", "net_arch": [7]}) for name in ACTIVATIONS),
    ],
)
def test_the_saved_model_scores_as_the_live_policy(tiny, encoding, keywords):
    changes = {"env.encoding": encoding, "sb3.policy_kwargs": keywords}
    sb3 = SB3(load_config(tiny("sb3"), changes), None, {})
    sb3.learn()
    sb3.model().save("saved")
    batch = GameBatch(16, seed=0, encoding=encoding)
    question = check_observations(batch.encoding, batch.observe()), batch.action_mask()
    (live, values), saved = (load_agent(each).score(*question) for each in (sb3.ppo, "saved"))
    np.testing.assert_allclose(torch.tensor(saved[0]).log_softmax(1), live, atol=1e-5)
    np.testing.assert_allclose(saved[1], values, atol=1e-5)


def test_the_keywords_and_the_defaults_are_maskable_ppos_own():
    from sb3_contrib import MaskablePPO

    stock = MaskablePPO("MlpPolicy", make_sb3_vec_env(1))
    default = SB3(load_config({"algorithm": "sb3"}), None, {}).ppo
    given = {"target_kl": 0.3, "normalize_advantage": False, "n_epochs": 3, "gamma": 0.5}
    keywords = {"optimizer_kwargs": {"weight_decay": 0.1}, "ortho_init": False}
    changed = SB3(
        load_config({"algorithm": "sb3", "sb3": given | {"policy_kwargs": keywords}}), None, {}
    ).ppo
    for name in (
        *given,
        "n_steps",
        "batch_size",
        "gae_lambda",
        "ent_coef",
        "vf_coef",
        "policy_kwargs",
    ):
        assert getattr(default, name) == getattr(stock, name)
    assert default.lr_schedule(0.5) == stock.learning_rate and type(default) is MaskablePPO
    assert {name: getattr(changed, name) for name in given} == given
    assert (
        changed.policy.optimizer.defaults["weight_decay"] == 0.1 and not changed.policy.ortho_init
    )


def test_the_two_algorithms_start_from_each_other(tiny):
    first = train(tiny("sb3"), overrides={"sb3.policy": "ActionFeaturePolicy"}, progress=False)
    second = train(
        tiny("ppo"), overrides={"start_from": first, "env.encoding": "tensor"}, progress=False
    )
    assert to_sb3(second, make_sb3_vec_env(1)).policy.net_arch == [8]
    flat = {"env.encoding": "relative", "total_steps": 1}
    flat["start_from"] = train(tiny("sb3"), overrides=flat, progress=False)
    with pytest.raises(InputError, match=r"networks differ.*Tanh"):
        train(tiny("ppo"), overrides=flat)
    assert train(tiny("ppo"), overrides=flat | {"ppo.network_options.activation": "tanh"}).exists()


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("sb3.policy_kwargs.activation_fn=os.system", "choose from ReLU, Tanh"),
        ("sb3.policy_kwargs.features_extractor_class=Mine", "ppo.network"),
        ("sb3.policy_kwargs.optimizer_kwargs={beta: 1}", "policy_kwargs.*beta"),
        ("sb3.policy_kwargs.net_arch=[0]", "net_arch.0: should be greater"),
        ("sb3.policy=MultiInputPolicy", "reads the encoding moves, not relative"),
        ("sb3.learning_rate=lin_3e-4", "write 3e-4 here, with schedule: linear"),
        ("ppo.mirror_share=1", "no effect with algorithm: sb3"),
    ],
)
def test_what_cannot_be_heeded_is_refused(override, cause):
    with pytest.raises(InputError, match=cause):
        train("sb3", overrides=[override])
    assert not list(Path().iterdir())
