from operator import itemgetter

import numpy as np
import pytest

from scale_out.sealed import require_seal
from spite_env import ENCODINGS
from spite_env.encodings.observations import each_part
from train.integrations import checks

ray = pytest.importorskip("ray")
require_seal()

import torch  # noqa: E402

from spite_train.integrations.rllib import MaskedModule, as_agent  # noqa: E402

PROGRESS = 0.125


@pytest.fixture(scope="module", autouse=True)
def cluster():
    ray.init(address="local", num_cpus=3, include_dashboard=False)
    yield
    ray.shutdown()


@pytest.fixture
def batches(monkeypatch):
    """What the learner computes its advantages from. The runners are other processes."""
    seen, compute_values = [], MaskedModule.compute_values

    def watched(module, batch, embeddings=None):
        if embeddings is None:
            seen.append(dict(batch))
        return compute_values(module, batch, embeddings)

    monkeypatch.setattr(MaskedModule, "compute_values", watched)
    return seen


@pytest.mark.parametrize(
    ("name", "module", "encoding"),
    [*(("rllib_ppo", (), each) for each in ENCODINGS), ("rllib_self_play", ("shared",), "moves")],
)
def test_the_learner_gets_legal_actions_and_every_seats_result(name, module, encoding, batches):
    config = checks.load_example(name)["configure"](seed=0)
    config.environment(
        env_config={**checks.SHORT_GAMES, "progress_reward": PROGRESS, "encoding": encoding}
    )
    config.env_runners(num_env_runners=1, num_envs_per_env_runner=4, batch_mode="complete_episodes")
    algorithm = config.training(train_batch_size_per_learner=2048).build_algo()
    assert algorithm.env_runner_group.num_healthy_remote_workers() == 1
    algorithm.train()
    (batch,) = batches
    is_move = batch["loss_mask"].bool()  # Each game ends with a row for its last observation.
    assert batch["obs"]["action_mask"].gather(-1, batch["actions"].long()[:, None])[is_move].all()
    returns, results = [], []
    for rows in np.split(np.arange(len(is_move)), np.flatnonzero(~is_move)[:-1] + 1):
        first, last = (
            each_part(itemgetter(rows[end]), batch["obs"]["observation"]) for end in (0, -1)
        )
        progress = PROGRESS * (checks.payoff_sizes(first) - checks.payoff_sizes(last))[0]
        returns.append(batch["rewards"][rows[:-1]].sum() - progress)
        results.append(checks.result_in(last))
    checks.assert_paid(returns, results)
    checks.assert_evaluates(as_agent(algorithm.get_module(*module)))
    algorithm.stop()


def test_the_module_takes_a_users_network():
    config = {"network": lambda: torch.nn.Linear(1, 1)}
    spaces = {"observation_space": None, "action_space": None}
    assert isinstance(MaskedModule(**spaces, model_config=config).network, torch.nn.Linear)


@pytest.mark.parametrize("name", ["rllib_ppo", "rllib_self_play"])
def test_example(name, capsys):
    checks.run_example(capsys, name, "--steps", 1)
