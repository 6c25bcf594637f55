"""Bots in folders of their own, whose modules have the same names."""

import copy
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from spite_agents import load_agent, tournament
from spite_agents.user_code.folders import modules_to_upload
from spite_env import Game, InputError

BOT = """
import functools, importlib
import tactics

def act(observation, mask):
    return mask.nonzero()[0][tactics.INDEX]

class Late:
    def act(self, game):
        return game.legal_actions()[importlib.import_module("parts.late").INDEX]

@functools.cache
def cached():
    return act
"""
GAME_STATE = Game(seed=1)
EXPECTED = [GAME_STATE.legal_actions()[0], GAME_STATE.legal_actions()[-1]]


@pytest.fixture(autouse=True)
def two_versions():
    for folder, index in ("v1", 0), ("v2", -1):
        Path(folder, "parts").mkdir(parents=True)
        for name in "tactics.py", "parts/late.py":
            Path(folder, name).write_text(f"INDEX = {index}")
        for name in "bot.py", f"bot_{folder}.py":
            Path(folder, name).write_text(BOT)
    yield
    sys.modules.pop("parts", None)


@pytest.mark.parametrize("name", ["act", "Late", "cached"])
@pytest.mark.parametrize("file", ["{0}/bot.py", "{0}/bot_{0}.py"])
def test_each_bot_and_its_copies_use_the_modules_beside_it(file, name):
    bots = [load_agent(f"{file.format(folder)}:{name}") for folder in ("v1", "v2")]
    for each in bots, bots, copy.deepcopy(bots), pickle.loads(pickle.dumps(bots)):
        assert [bot.act(GAME_STATE) for bot in each] == EXPECTED


@pytest.mark.parametrize("add", ["insert(0, {})", "append({})"])
@pytest.mark.parametrize(
    ("folder", "module"), [("", "tactics"), ("/parts", "late"), ("", "parts.late")]
)
def test_bots_that_extend_the_path_and_import_late_are_kept_apart(add, folder, module):
    Path("v1/parts/__init__.py").touch()
    for version in "v1", "v2":
        Path(version, "bot.py").write_text(f"""
import os, sys
sys.path.{add.format(f"os.path.dirname(__file__) + {folder!r}")}
def act(observation, mask):
    import {module}
    return mask.nonzero()[0][{module}.INDEX]
""")
    bots = [load_agent(f"{version}/bot.py:act") for version in ("v1", "v2")]
    assert [bot.act(GAME_STATE) for bot in bots[::-1] + bots] == EXPECTED[::-1] + EXPECTED


@pytest.mark.slow
def test_workers_keep_them_apart_too():
    bots, terms = ["v1/bot.py:Late", "v2/bot.py:act"], {"games": 10, "rules": "payoff_size=3"}
    standings = tournament(bots, workers=2, **terms)
    assert standings == tournament(bots, **terms)
    assert standings.matches[0].wins > standings.matches[0].losses == 0


def test_a_machine_without_the_folder_names_the_clash():
    load_agent("v1/bot.py:act")
    sent = pickle.dumps(load_agent("v2/bot_v2.py:act"))
    shutil.rmtree("v2")
    with pytest.raises(InputError, match="module tactics"):
        pickle.loads(sent)


def test_what_a_library_puts_on_the_path_is_not_uploaded(monkeypatch):
    bundled = Path("site-packages/ray/thirdparty_files").absolute()
    bundled.mkdir(parents=True)
    (bundled / "bundled.py").touch()
    monkeypatch.syspath_prepend(bundled)
    __import__("bundled")
    load_agent("v1/bot.py:act")
    names = {Path(place).name for place in modules_to_upload()}
    assert {"bot.py", "tactics.py"} <= names and "bundled.py" not in names


@pytest.mark.slow
def test_a_function_from_a_notebook_reaches_the_workers():
    cell = """
import spite_agents
def lowest(observation, mask): return mask.argmax()
print(spite_agents.tournament([lowest], games=4, workers=2).to_csv(), end="")
"""
    done = subprocess.run([sys.executable, "-c", cell], capture_output=True, text=True)
    assert done.stdout == tournament({"lowest": "my_agents:lowest"}, games=4).to_csv(), done.stderr


@pytest.mark.slow
def test_a_scripts_function_reaches_the_workers_with_what_cannot_be_pickled():
    Path("script.py").write_text("""
import functools, threading, spite_agents
LOCK, number = threading.Lock(), functools.cache(lambda action: int(action))
def lowest(observation, mask):
    with LOCK: return number(mask.argmax())
if __name__ == "__main__":
    print(spite_agents.tournament([lowest], games=4, workers=2).to_csv(), end="")
""")
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert done.stdout == tournament({"lowest": "my_agents:lowest"}, games=4).to_csv(), done.stderr
