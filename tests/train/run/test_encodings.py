"""`env.encoding` in a config, and the networks that it trains."""

import numpy as np
import pytest

from env.support import SLOT_ENCODINGS
from spite_agents import load_agent
from spite_agents.models.format import Model
from spite_env import ENCODINGS, GameBatch, InputError
from spite_train import train
from spite_train.config.loading import load_config
from spite_train.run.checkpoint import Checkpoint

torch = pytest.importorskip("torch")

from spite_agents.networks import MLP, MoveScorer  # noqa: E402
from spite_agents.ppo import to_sb3  # noqa: E402
from spite_train.integrations.torch import as_agent  # noqa: E402


@pytest.mark.slow
@pytest.mark.parametrize("encoding", SLOT_ENCODINGS)
def test_a_run_trains_resumes_starts_another_and_plays_without_torch(encoding, tiny, tmp_path):
    config = load_config(tiny("ppo"), {"env.encoding": encoding.title(), "ppo.net_arch": [8, 6]})
    folder = train(config, out="first", progress=False)
    (folder / "result.json").unlink()
    train(folder, resume=True, progress=False)
    checkpoint, model = Checkpoint.load(folder / "checkpoint.safetensors"), Model.load(folder)
    assert {each.encoding for each in (model, *checkpoint.snapshots)} == {ENCODINGS[encoding]}

    network = (MLP if encoding == "relative" else MoveScorer)(encoding, [8, 6])
    network.load_state_dict({name: torch.tensor(each) for name, each in model.weights.items()})
    batch = GameBatch(32, seed=0, encoding=encoding)
    seen, masks = batch.observe(), batch.action_mask()
    live = as_agent(network).score(seen, masks)
    saved = load_agent(folder).score(seen if encoding == "relative" else as_floats(seen), masks)
    assert np.allclose(live[0][masks], saved[0][masks], atol=1e-5)
    assert np.allclose(live[1], saved[1], atol=1e-5)

    slow = {"start_from": "first", "ppo.learning_rate": 1e-12, "total_steps": 1}
    second = Model.load(train(config, out="second", overrides=slow, progress=False))
    assert all(np.allclose(each, second.weights[name]) for name, each in model.weights.items())
    with pytest.raises(InputError, match=f"reads the encoding {encoding}; set env.encoding"):
        train(config, out="third", overrides=slow | {"env.encoding": "tensor"}, progress=False)
    with pytest.raises(InputError, match=f"for the tensor converts, not one for {encoding}"):
        to_sb3(folder, None)


def as_floats(observations):
    return {name: part.astype(np.float32) for name, part in observations.items()}


def test_an_encoding_that_cannot_be_heeded_is_refused():
    with pytest.raises(InputError, match=r"env\.encoding.*tensor, relative, moves"):
        load_config({"env": {"encoding": "flat"}})
    with pytest.raises(InputError, match=r"env\.encoding.*td has features of its own"):
        load_config("td", {"env.encoding": "moves"})
    with pytest.raises(InputError, match="reads the encoding"):
        MoveScorer("relative")
    with pytest.raises(InputError, match="names <encoding relative>, but was given"):
        as_agent(MLP("relative"), encoding="moves")
