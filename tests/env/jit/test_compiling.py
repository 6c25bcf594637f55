"""What is compiled and when, and the cache that keeps it."""

import os
import pickle
import sys

import gymnasium as gym
import numpy as np
import pytest
from numba.core.dispatcher import Dispatcher

import spite_env
from env.support import ID, make, output_of, start_python
from spite_env import Game, GameBatch
from spite_env.jit import jit
from spite_env.play.encoders import find_encoding

pytestmark = pytest.mark.slow

CALLER = """
from callee import Pair, pick
from spite_env.jit import jit

@jit
def call(values, index):
    return pick(values, index) + Pair(1, 0).first  # A comment.
"""
CALLEE = """
from collections import namedtuple
from constants import FACTORS
from spite_env.jit import jit

Pair = namedtuple("Pair", "first second")

@jit
def pick(values, index):
    return values[index] * FACTORS[0]

@jit
def unused():
    return 7
"""
CALL = """
import numpy as np
from caller import call
print(call(np.arange(4), 2), "compiled" if call.stats.cache_misses else "cached")
"""
DISPATCHERS = """
import sys
from numba.core.dispatcher import Dispatcher
modules = [module for name, module in list(sys.modules.items()) if name.startswith("spite_")]
compiled = {f for module in modules for f in vars(module).values() if isinstance(f, Dispatcher)}
"""
PLAY = """
import gymnasium as gym, spite_env
def play():
    envs = gym.make_vec("SpiteMalice-v0", 3000, threads=2)
    _, info = envs.reset(seed=0)
    return envs.step(info["action_mask"].argmax(axis=1))[0].sum()
"""


class Package:
    """Compiled functions and a constant in three files, with a home folder of their own."""

    def __init__(self, root):
        self.folder, self.home = root / "package", root / "home"
        self.folder.mkdir()
        (self.folder / "caller.py").write_text(CALLER)
        (self.folder / "callee.py").write_text(CALLEE)
        (self.folder / "constants.py").write_text("import numpy\nFACTORS = numpy.array([10])")

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        assert old in text
        (self.folder / name).write_text(text.replace(old, new))

    def start(self, code=CALL, **variables):
        homes = dict.fromkeys(
            ["HOME", "XDG_CACHE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"], self.home
        )
        usual = {"NUMBA_CACHE_DIR": None, "NUMBA_BOUNDSCHECK": None, "PYTHONDONTWRITEBYTECODE": 1}
        code = f"import sys; sys.path.insert(0, {str(self.folder)!r})\n{code}"
        return start_python(code, **homes | usual | variables)

    def run(self, code=CALL, **variables):
        return output_of(self.start(code, **variables)).strip()

    def cache_files(self):
        return [path for path in self.folder.glob("__pycache__/**/*") if path.is_file()]


@pytest.fixture
def package(tmp_path):
    return Package(tmp_path)


def test_four_processes_at_once_leave_a_whole_cache(package):
    processes = [package.start() for _ in range(4)]
    assert [output_of(process).split()[0] for process in processes] == ["21"] * 4
    assert len(package.cache_files()) == 1
    assert package.run() == "21 cached"


def test_the_cache_survives_damage_and_sees_bounds_checks(package):
    package.run()
    (file,) = package.cache_files()
    file.write_bytes(file.read_bytes()[:-9] + b"corrupted")
    assert [package.run(), package.run()] == ["21 compiled", "21 cached"]
    out_of_range = "\ntry: call(np.arange(4), 4)\nexcept IndexError: print('raised')"
    assert package.run(CALL + out_of_range, NUMBA_BOUNDSCHECK=1) == "21 compiled\nraised"


def test_a_change_recompiles_what_depends_on_it_and_nothing_else(package):
    package.run()
    package.edit("caller.py", "A comment.", "Another.\n")
    package.edit("callee.py", "return 7", "return 8")
    assert package.run() == "21 cached"
    for change, expected in [
        (("callee.py", "[index] *", "[index] +"), "13"),
        (("constants.py", "10", "20"), "23"),
        (("callee.py", "first second", "second first"), "22"),
    ]:
        package.edit(*change)
        assert package.run() == f"{expected} compiled"
    assert package.run(f"import numba; numba.__version__ += '1'\n{CALL}") == "22 compiled"


def test_a_kernel_that_reaches_through_a_module_is_refused():
    with pytest.raises(TypeError, match="by name"):
        jit(lambda: spite_env.NUM_ACTIONS)()


def test_turning_the_compiler_off_is_refused_even_with_a_warm_cache(package):
    package.run()
    errors = package.start(NUMBA_DISABLE_JIT=1).communicate()[1]
    assert "InputError: spite-env cannot run under NUMBA_DISABLE_JIT" in errors


def test_an_unwritable_install_caches_at_home_or_not_at_all(package):
    # A file in a folder's place stops even root, which permissions would not.
    (package.folder / "__pycache__").touch()
    package.home.touch()
    assert package.run() == "21 compiled"
    package.home.unlink()
    assert [package.run(), package.run()] == ["21 compiled", "21 cached"]


@pytest.mark.skipif(not os.environ.get("NUMBA_BOUNDSCHECK"), reason="bounds are not being checked")
def test_the_engine_itself_checks_bounds_when_asked():
    games = GameBatch(1)._games
    with pytest.raises(IndexError):
        find_encoding("tensor").observe(games, np.array([1]))


def test_a_second_process_compiles_nothing_and_can_fork_after_using_threads():
    exec(PLAY + "play()", {})
    fork = """
import os, signal
expected = play()
if hasattr(os, "fork"):
    if os.fork() == 0:
        signal.alarm(120)
        os._exit(int(play() != expected))
    assert os.wait()[1] == 0
"""
    report = "print(sum(len(f.stats.cache_misses) for f in compiled))"
    assert output_of(start_python(PLAY + fork + DISPATCHERS + report)).strip() == "0"


def test_no_kind_of_input_compiles_a_function_again():
    def use(integer, array, clone):
        game = clone(Game(seed=integer(1)))
        game.step(integer(game.legal_actions()[0]))
        game.resample(integer(0), integer(1)).observe(integer(1))
        for env in spite_env.env(max_actions=integer(99)), make(seat=integer(1)):
            env.reset(seed=integer(1))
            clone(env).step(integer(env.game.legal_actions()[0]))
        batch, envs = clone(GameBatch(integer(2), seed=array([1, 2]))), gym.make_vec(ID, 2)
        envs.reset(seed=array([1, 2]))
        batch.reset(array([1, 0]))
        copies = GameBatch.from_games([game, game]).take(array([1, 0]))
        copies.resample(array([0, 1]), array([1, 2])).play_out("greedy", turns=integer(2))
        copies.observe(array([0, 1])), copies.keys(integer(1))
        batch.step(array(batch.action_mask().argmax(axis=1)))
        clone(envs).step(array(envs.action_masks().argmax(axis=1)))

    def awkward(values):
        array = np.repeat(values, 2).astype(np.uint16)[::2]
        array.flags.writeable = False
        return array

    def signatures():
        modules = [module for name, module in sys.modules.items() if name.startswith("spite_env")]
        members = [member for module in modules for member in vars(module).values()]
        return {f.__name__: len(f.signatures) for f in members if isinstance(f, Dispatcher)}

    use(int, np.array, lambda thing: thing)
    before = signatures()
    assert before["step_one"] and before["tensor_rows"] and before["_resample_rows"]
    use(np.uint8, awkward, lambda thing: pickle.loads(pickle.dumps(thing)))
    use(np.array, list, lambda thing: thing)
    assert signatures() == before


def test_a_first_game_calls_what_was_compiled_together_for_it():
    play = """
import gymnasium as gym, spite_env
env = gym.make("SpiteMalice-v0")
def signatures():
    return {f: f.signatures for f in compiled if f.overloads}
env.unwrapped._batch.compile_for_one()
before = signatures()
env.step(env.reset(seed=0)[1]["action_mask"].argmax())
print(len(before), before.items() <= signatures().items())
"""
    process = start_python(f"import spite_env\n{DISPATCHERS}{play}")
    assert output_of(process).split() == ["4", "True"]
