"""A run belongs to the code that made it, keeps that code, and runs none unasked."""

import json
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import spite_cli
from paths import FIXTURES
from spite_agents import evaluate
from spite_agents.models.format import Model
from spite_env import InputError
from spite_train import sweep, train
from spite_train.config.loading import load_config
from spite_train.run.checkpoint import Checkpoint

pytestmark = pytest.mark.slow

pytest.importorskip("torch")

FILES = {
    "nets.py": """
import importlib
from torch import nn
from sizes import WIDTH

class Mine(nn.Module):
    def __init__(self, encoding, block="plain"):
        super().__init__()
        self.body = importlib.import_module(f"blocks.{block}").make(encoding, WIDTH)

    def forward(self, observation, mask):
        from blocks import heads
        return heads.split(self.body(observation))
""",
    "sizes.py": "WIDTH = 4\n",
    "blocks/__init__.py": "",
    "blocks/plain.py": """
from torch import nn
from . import heads

def make(encoding, width):
    sizes = encoding.observation_space.shape[0], width, encoding.action_space.n + heads.VALUES
    return nn.Sequential(nn.Linear(*sizes[:2]), nn.Linear(*sizes[1:]))
""",
    "blocks/heads.py": "VALUES = 1\nsplit = lambda outputs: (outputs[:, 1:], outputs[:, 0])\n",
    "pay.py": "from rates import RATE\npay = lambda steps: RATE * steps.rewards\n",
    "rates.py": "RATE = 2\n",
    "bot.py": "import taste\nact = lambda _, mask: mask.nonzero()[0][taste.INDEX]\n",
    "taste.py": "INDEX = 0\n",
}
IMPORTED = ["sizes.py", "blocks/plain.py", "blocks/heads.py", "rates.py", "taste.py"]
RUN, LONGER = Path("run"), {"total_steps": 384}


@pytest.fixture(autouse=True)
def lab(scratch_folder):
    for name, text in FILES.items():
        Path("lab", name).parent.mkdir(parents=True, exist_ok=True)
        Path("lab", name).write_text(text)


@pytest.fixture
def config(tiny):
    own = {"network": "lab/nets.py:Mine", "reward": "lab/pay.py:pay", "net_arch": None}
    changes = {"env.encoding": "relative", "env.opponent": "lab/bot.py:act", "self_play": None}
    changes |= {"total_steps": 256, "evaluation.keep": "last", "ppo": own}
    return load_config(tiny("ppo"), changes)


def edit(name, text="# Edited.\n"):
    with Path(name).open("a") as file:
        file.write(text)


def files(folder=RUN):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def result(folder=RUN):
    return json.loads((folder / "result.json").read_text())


def suggested(error):
    return shlex.split(str(error.value).rpartition("spite ")[2])


def test_it_outlives_the_originals_and_its_config_trains_it_again(config):
    train(config, out=RUN)
    shutil.rmtree("lab")
    again = train(RUN, out="again", trust_code=True)
    np.testing.assert_equal(Model.load(again).weights, Model.load(RUN).weights)
    assert result(again)["fingerprints"] == result()["fingerprints"]
    assert evaluate(RUN, games=2, trust_code=True).games == 2
    assert (
        result(train(config, out=RUN, overrides=LONGER, resume=True, trust_code=True))["steps"]
        == 384
    )


def test_its_copies_come_before_edited_originals_unless_one_is_named_again(config):
    train(config, out=RUN)
    edit("lab/rates.py", "RATE = -2\n")
    edit("lab/taste.py", "INDEX = -1\n")
    again = train(RUN, out="again", trust_code=True)
    np.testing.assert_equal(Model.load(again).weights, Model.load(RUN).weights)
    named = train(RUN, out="named", overrides=["ppo.reward=lab/pay.py:pay"], trust_code=True)
    before, after = result()["fingerprints"], result(named)["fingerprints"]
    assert before["reward"] != after["reward"] and before["network"] == after["network"]


def test_the_users_config_takes_up_no_run_of_other_code(config):
    first = train(config, resume=True)
    before = files(first)
    for name in IMPORTED:
        edit(f"lab/{name}")
        for overrides in None, LONGER:
            with pytest.raises(InputError, match=rf"lab/({name}|bot\.py:act) has changed since"):
                train(config, out=first, overrides=overrides, resume=True)
        Path("lab", name).write_text(FILES[name])
    assert train(config, resume=True) == first
    edit("lab/rates.py")
    assert train(config, resume=True) != first and files(first) == before


def test_an_edited_copy_is_refused_too(config):
    train(config, out=RUN)
    for copy in "network-imports/sizes.py", "agents/0/bot-imports/taste.py":
        text = (RUN / copy).read_text()
        edit(RUN / copy)
        with pytest.raises(InputError, match="has changed since"):
            train(RUN, overrides=LONGER, resume=True, trust_code=True)
        (RUN / copy).write_text(text)


def test_no_command_runs_the_code_of_a_folder_unasked(config):
    train(config, out=RUN)
    for path in [*RUN.rglob("*.py"), *Path("lab").rglob("*.py")]:
        edit(path, "\nopen('ran', 'w').close()\n")

    def refuse(*uses):
        for use in uses:
            with pytest.raises(InputError, match="--trust-code"):
                use()

    refuse(
        lambda: train(RUN, overrides=LONGER, resume=True),
        lambda: train(RUN / "config.yaml", out="other"),
        lambda: sweep(RUN, out="other"),
    )
    for name in "fingerprints.json", "network.py", "reward.py":  # Then its config names the code.
        (RUN / name).unlink()
    refuse(lambda: train(RUN, overrides=LONGER, resume=True))
    assert train(RUN, resume=True) == RUN  # It has finished, so there is nothing to run.
    assert not Path("ran").exists() and not Path("other").exists()


def test_a_sweep_is_not_passed_off_for_edited_code_and_outlives_it(config, workers_in_process):
    (row,) = sweep(config, seeds=1, out="sweep").rows
    workers_in_process.undo()
    assert row.fingerprints.keys() == {"network", "reward", "opponent"}
    edit("lab/rates.py")
    for seeds in 1, 2:
        with pytest.raises(InputError, match=r"lab/rates\.py has changed"):
            sweep(config, seeds=seeds, out="sweep")
    shutil.rmtree("lab")
    with pytest.raises(InputError, match="--trust-code"):
        sweep(config, seeds=2, out="sweep")
    (longer,) = sweep(config, seeds=2, out="sweep", trust_code=True).rows
    assert (longer.seeds, longer.fingerprints) == (2, row.fingerprints)
    assert json.loads(Path("sweep/earlier/table/sweep.json").read_text())["rows"][0]["seeds"] == 1


@pytest.mark.parametrize(
    ("name", "function"), [("blocks/heads.py", "split"), ("pay.py", "pay"), ("bot.py", "act")]
)
def test_code_that_fails_is_named_and_may_be_mended(config, name, function):
    fault = f"""
import os
def {function}(*arguments, sound={function}):
    if os.path.exists("run/checkpoint.safetensors"):
        raise KeyError("oops")
    return sound(*arguments)
"""
    edit(f"lab/{name}", fault)
    line = FILES[name].count("\n") + 5
    with pytest.raises(InputError, match=rf"KeyError: 'oops' \(lab/{name}, line {line}\)") as error:
        train(config, out=RUN)
    Path("lab", name).write_text(FILES[name])
    assert spite_cli.main(suggested(error)) == 0 and result()["steps"] == 256
    entries = json.loads((RUN / "fingerprints.json").read_text())["kept"]
    assert [each["mended"][0]["until_step"] for each in entries if "mended" in each] == [0]
    edit(f"lab/{name}")
    with pytest.raises(InputError, match="has changed since"):
        train(config, out=RUN, overrides=LONGER, resume=True)


def test_the_best_model_is_scored_again_against_a_mended_opponent(tiny):
    edit(
        "lab/bot.py",
        "import os\nact = lambda o, m, f=act: f(o, m) * 1 // (not os.path.exists('x'))\n",
    )
    config = load_config(tiny(), {"env.opponent": "lab/bot.py:act", "self_play": None})
    with pytest.raises(InputError, match=r"lab/bot\.py:act failed"), np.errstate(all="raise"):
        train(config, out=RUN, callback=lambda progress: progress.step and Path("x").touch())
    assert Checkpoint.load(RUN / "checkpoint.safetensors").best_win_rate > 0
    Path("lab/bot.py").write_text("import spite_agents\nact = spite_agents.load_agent('planner')")
    train(config, out=RUN, resume=True)
    rows = Checkpoint.load(RUN / "checkpoint.safetensors").metrics.evaluations
    assert result()["validation_win_rate"] <= max(row["win_rate"] for row in rows[2:]) + 1 / 8
    assert result()["validation_win_rate"] < max(row["win_rate"] for row in rows[:2])


SETTINGS = """
import logging, random
LOG, NOISE, TABLE = logging.getLogger(__name__), random.random(), {"rate": 2}

class Rates:
    lead = 1

def pay(steps):
    LOG.debug(__name__)
    return TABLE["rate"] * Rates.lead * steps.rewards + 0 * NOISE
"""


@pytest.fixture
def imported(monkeypatch):
    """The reward's module, as a script would have it."""
    Path("lab/pay.py").write_text(SETTINGS)
    monkeypatch.syspath_prepend(Path("lab").absolute())
    return __import__("pay")


@pytest.mark.parametrize(
    ("key", "change"),
    [
        ("sizes.WIDTH", lambda _: setattr(__import__("sizes"), "WIDTH", 128)),
        ("pay.TABLE", lambda pay: pay.TABLE.update(rate=3)),
        ("pay.Rates", lambda pay: setattr(pay.Rates, "lead", 2)),
    ],
)
def test_a_setting_that_only_this_process_has_is_refused(config, imported, key, change):
    change(imported)
    with pytest.raises(InputError, match=f"{key} is not the same in this process"):
        train(config, out=RUN)
    assert not RUN.exists()


def test_a_callback_cannot_change_a_setting_unnoticed(config, imported):
    def anneal(progress):
        imported.TABLE["rate"] = 0 if progress.step else 2

    with pytest.raises(InputError, match=r"pay\.TABLE is not the same"):
        train(config, out=RUN, callback=anneal)
    assert Checkpoint.load(RUN / "checkpoint.safetensors").steps > 0


def test_a_value_from_a_data_file_belongs_to_the_reward(config):
    Path("lab/rates.py").write_text("import pathlib\nRATE = int(pathlib.Path('rate').read_text())")
    Path("rate").write_text("1")
    train(config, out=RUN, callback=lambda progress: progress.stop())
    Path("rate").write_text("-1")
    for source in config, RUN:
        with pytest.raises(InputError, match=r"value of pay\.RATE.*has changed") as refusal:
            train(source, out=RUN, overrides=LONGER, resume=True, trust_code=True)
        assert "own copies" not in str(refusal.value)


def test_a_sweep_tells_two_versions_apart_when_the_original_has_gone(config):
    for rate in 0.001, 0.002:
        edit("lab/rates.py")
        name = f"sweep/ppo.learning_rate={rate}/seed-0"
        train(config, out=name, overrides={"ppo.learning_rate": rate})
    Path("sweep/sweep.json").write_text('{"version": 1}')
    Path("lab/pay.py").unlink()
    with pytest.raises(InputError, match=r"had different versions of lab/pay\.py:pay"):
        sweep(config, grid={"ppo.learning_rate": [0.001, 0.002]}, seeds=1, out="sweep")


def test_training_leaves_the_users_compiled_cache_alone(config):
    jitted = "import numba\nRATE = numba.njit(cache=True)(lambda: 2)()"
    Path("lab/rates.py").write_text(jitted)
    train(config)
    assert not list(Path("lab").rglob("*.nbi"))


def test_a_run_that_has_begun_is_not_put_to_the_checks_of_a_new_one(config, monkeypatch):
    edit("lab/blocks/heads.py", "split = lambda outputs: (outputs[:, 1:], outputs[:, 0].squeeze())")
    with pytest.raises(InputError, match="for 1 game"):
        train(config, out=RUN)
    with monkeypatch.context() as patch:
        patch.setattr("spite_agents.models.torch.checks.check_games_apart", lambda *_: None)
        train(config, out=RUN)
    train(config, out=RUN, overrides=LONGER, resume=True)
    assert result()["steps"] == 384


def test_files_on_a_path_that_the_code_adds_are_kept_too(config):
    Path("lab/sizes.py").rename(Path("elsewhere").mkdir() or "elsewhere/sizes.py")
    start = f"import sys\nsys.path.insert(0, {str(Path('elsewhere').absolute())!r})\n"
    Path("lab/nets.py").write_text(start + FILES["nets.py"])
    train(config, out=RUN)
    sys.path.remove(str(Path("elsewhere").absolute()))
    assert train(config, out=RUN, resume=True) == RUN
    Path("elsewhere/sizes.py").write_text("WIDTH = 5")
    assert evaluate(RUN, games=2, trust_code=True).games == 2


@pytest.mark.parametrize("name", ["own-run-v1", "kept-run-v1"])
def test_a_stored_run_with_code_plays_and_goes_on(name, recwarn):
    shutil.copytree(FIXTURES / name, RUN)
    if is_old := not (RUN / "fingerprints.json").exists():  # It holds no copy of these.
        for file in "bot.py", "sizes.py":
            shutil.copy(FIXTURES / file, file)
    assert evaluate(RUN, games=2, trust_code=True).games == 2
    train(RUN, overrides=LONGER, resume=True, trust_code=True)
    assert result()["steps"] == 384 and (RUN / "network-imports/sizes.py").is_file()
    said = [str(each.message) for each in recwarn]
    assert any("no fingerprint of the files that nets.py:Mine imports" in s for s in said) == is_old


def test_an_old_runs_checksum_still_tells_a_changed_opponent():
    shutil.copytree(FIXTURES / "own-run-v1", RUN)
    for file in "bot.py", "sizes.py":
        shutil.copy(FIXTURES / file, file)
    edit("bot.py")
    with pytest.raises(InputError, match=r"bot\.py:act has changed"), pytest.warns(UserWarning):
        train(RUN, overrides=LONGER, resume=True, trust_code=True)
