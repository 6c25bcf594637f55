import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import spite_cli
from env.support import output_of, start_python
from paths import FIXTURES
from spite_agents import evaluate, export, load_agent
from spite_env import ENCODINGS, Game, InputError, Rules

onnx = pytest.importorskip("onnx")
torch = pytest.importorskip("torch")

from spite_train.integrations.torch import as_agent  # noqa: E402

pytestmark = pytest.mark.slow


def scores_of(agent):
    """All through a game of greedy's. Its own games could part at a tie, by a rounding."""
    game, greedy, scores = Game(seed=0), load_agent("greedy"), []
    states = [agent.initial_state()] if agent.has_memory else []
    while not game.is_over:
        explained = agent.explain(game, *states)
        scores += [explained.value, *explained.scores.values()]
        states = states and [agent.act(game, *states)[1]]
        game.step(greedy.act(game))
    return scores


@pytest.mark.parametrize("name", ["moves-model-v1", "own-network-v1"])
def test_the_file_is_the_same_agent(name, capsys):
    assert spite_cli.main(["export", str(FIXTURES / name), "out/a.onnx", "--trust-code"]) == 0
    assert capsys.readouterr().out == "out/a.onnx\n"
    agent, original = load_agent("out/a.onnx"), load_agent(FIXTURES / name, trust_code=True)
    assert (agent.rules, agent.encoding) == (original.rules, original.encoding)
    assert scores_of(pickle.loads(pickle.dumps(agent))) == pytest.approx(
        scores_of(original), abs=1e-4
    )
    assert b".py" not in Path("out/a.onnx").read_bytes()


def test_an_sb3_model_exports_with_its_mask_inside():
    import onnxruntime
    from sb3_contrib import MaskablePPO

    from spite_train import make_sb3_vec_env

    model = MaskablePPO("MlpPolicy", make_sb3_vec_env(1, encoding="relative", rules="malice"))
    assert export(model, "a.onnx") > 1000
    session = onnxruntime.InferenceSession("a.onnx")
    notes = session.get_modelmeta().custom_metadata_map
    assert (notes["encoding"], notes["rules"]) == ("relative", "malice")
    seen, mask = ENCODINGS["relative"].encode(Game(seed=0))
    (logits,) = session.run(["logits"], {"observation": seen[None], "mask": mask[None]})
    assert ((logits[0] > -1e6) == mask).all()


def test_a_saved_file_plays_without_torch():
    script = f"""
import sys; sys.modules.update(torch=None, onnx=None)
import spite_agents
print(spite_agents.evaluate({str(FIXTURES / "own-network-v1.onnx")!r}, games=4).episode(0).actions)
"""
    here = evaluate(FIXTURES / "own-network-v1.onnx", games=4).episode(0).actions
    assert output_of(start_python(script)).strip() == str(here)


def test_a_file_of_format_1_scores_as_its_network_does():
    original = load_agent(FIXTURES / "own-network-v1", trust_code=True)
    stored = load_agent(FIXTURES / "own-network-v1.onnx")
    assert scores_of(stored) == pytest.approx(scores_of(original), abs=1e-4)


class Odd(torch.nn.Linear):
    encoding = ENCODINGS["relative"]

    def __init__(self, twist):
        super().__init__(118, 92)
        self.twist = twist

    def forward(self, observation):
        return self.twist(super().forward(observation))


class Autocast(Odd):
    def forward(self, observation):
        with torch.autocast("cpu", torch.bfloat16):
            return super().forward(observation)


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        ("champion", "not a torch network"),
        (FIXTURES / "ppo-model-v1", "features outside torch"),
        (FIXTURES / "sb3-model-v1.zip", "features outside torch"),
        (FIXTURES / "own-network-v1", "--trust-code"),
        (as_agent(Odd(lambda x: x if x[0, 0] > 0 else -x)), "torch cannot convert it"),
        (as_agent(Odd(lambda x: x + torch.rand_like(x))), "differ from the network's"),
        (as_agent(Odd(lambda x: x.bfloat16() * 3)), "computes in torch.bfloat16"),
        (as_agent(Autocast(lambda x: x.float())), "computes in torch.bfloat16"),
    ],
)
def test_what_cannot_be_exported_is_refused(agent, cause):
    with pytest.raises(InputError, match=cause):
        export(agent, "a.onnx")
    assert not Path("a.onnx").exists()


def save_apart(path, factor=1):
    """The stored network, with its weights in a second file."""
    model = onnx.load(FIXTURES / "own-network-v1.onnx")
    for tensor in model.graph.initializer:
        if tensor.data_type == tensor.FLOAT:
            weights = onnx.numpy_helper.to_array(tensor) * np.float32(factor)
            tensor.CopyFrom(onnx.numpy_helper.from_array(weights, tensor.name))
    Path(path).parent.mkdir(exist_ok=True)
    onnx.save(model, path, save_as_external_data=True, location="weights", size_threshold=100)


def test_weights_in_a_second_file_come_from_beside_the_first():
    save_apart("ours/a.onnx")
    save_apart("other/a.onnx", factor=2)
    Path("other/weights").rename("weights")
    agent = load_agent("ours/a.onnx")
    Path("ours/weights").unlink()
    Path("copy.onnx").write_bytes(agent.exported)
    expected = scores_of(load_agent(FIXTURES / "own-network-v1.onnx"))
    assert scores_of(agent) == scores_of(load_agent("copy.onnx")) == expected


def test_a_second_file_that_is_cut_missing_or_elsewhere_is_refused():
    save_apart("ours/a.onnx")
    Path("weights").write_bytes(Path("ours/weights").read_bytes())
    Path("ours/weights").write_bytes(b"cut")
    with pytest.raises(InputError, match="'weights', which is too short"):
        load_agent("ours/a.onnx")
    Path("ours/weights").unlink()
    with pytest.raises(InputError, match="'weights', which is not in"):
        load_agent("ours/a.onnx")
    model = onnx.load("ours/a.onnx", load_external_data=False)
    for tensor in model.graph.initializer:
        for entry in tensor.external_data:
            entry.value = "../weights" if entry.key == "location" else entry.value
    Path("ours/a.onnx").write_bytes(model.SerializeToString())
    with pytest.raises(InputError, match="outside its own folder"):
        load_agent("ours/a.onnx")


@pytest.mark.parametrize(("chosen", "expected"), [(None, "1 silenced"), ("0", "0")])
def test_the_runtime_sends_nothing_unless_the_user_chose_so(chosen, expected, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    if chosen:
        monkeypatch.setenv("ORT_DISABLE_TELEMETRY", chosen)
    # The real runtime is never loaded here.
    script = """
import os, sys, types
sys.modules["onnxruntime"] = types.SimpleNamespace(
    InferenceSession=None, disable_telemetry_events=lambda: print("silenced")
)
import spite_agents
print(os.environ["ORT_DISABLE_TELEMETRY"])
import spite_agents.models.onnx.agent
"""
    assert output_of(start_python(script)).split() == expected.split()


def test_a_file_without_rules_says_so_when_they_are_assumed():
    model = onnx.load(FIXTURES / "own-network-v1.onnx")
    notes = {each.key: each.value for each in model.metadata_props}
    onnx.helper.set_model_props(model, notes | {"rules": ""})
    onnx.save(model, "a.onnx")
    with pytest.warns(UserWarning, match="a.onnx records no rules") as caught:
        for file in FIXTURES / "own-network-v1.onnx", "a.onnx":
            load_agent(file).check_assumed_rules(Rules())
    assert len(caught) == 1


def test_a_file_that_is_not_ours_is_explained():
    with pytest.raises(InputError, match=r"must end in \.onnx"):
        export(FIXTURES / "moves-model-v1", "model.json")
    model = onnx.load(FIXTURES / "own-network-v1.onnx")
    notes = {each.key: each.value for each in model.metadata_props}
    for changed, cause in (
        ({}, "names no encoding"),
        (notes | {"spite_env_format": json.dumps(2)}, "version"),
    ):
        onnx.helper.set_model_props(model, changed)
        onnx.save(model, "a.onnx")
        with pytest.raises(InputError, match=cause):
            load_agent("a.onnx")
    Path("a.onnx").write_bytes(model.SerializeToString()[:999])
    with pytest.raises(InputError, match=r"cannot load a\.onnx"):
        load_agent("a.onnx")
