"""What a person is told while the compiler works."""

import contextlib
import os
import subprocess
import sys

import pytest

from spite_env.jit.notice import NOTICE

pty = pytest.importorskip("pty")
pytestmark = pytest.mark.slow

DEAL = "import spite_env; spite_env.Game(seed=0).legal_actions()"


@pytest.fixture
def run(tmp_path):
    """Gives standard error, of a process whose cache starts empty. It must print nothing else."""

    def run(code, *words, at_terminal=True):
        reader, writer = pty.openpty() if at_terminal else os.pipe()
        variables = {"NUMBA_CACHE_DIR": str(tmp_path), "TERM": "xterm", "COLUMNS": "100"}
        command, errors = [sys.executable, "-c", code, *words], b""
        with subprocess.Popen(
            command, env=os.environ | variables, stdout=subprocess.PIPE, stderr=writer
        ) as process:
            os.close(writer)
            with contextlib.suppress(OSError):  # How a terminal says that it has ended.
                while more := os.read(reader, 4096):
                    errors += more
            os.close(reader)
            assert NOTICE.encode() not in process.stdout.read()
        assert process.returncode == 0, errors
        return errors.decode().replace("\r\n", "\n")

    return run


def test_a_terminal_is_told_once_and_not_with_a_warm_cache(run):
    assert [run(DEAL), run(DEAL)] == [f"{NOTICE}\n", ""]


def test_a_little_compiling_is_not_worth_a_word(run):
    assert run("from spite_env.play.seeds import derive_seed; derive_seed(0, 0)") == ""


def test_the_library_keeps_a_log_clean(run):
    assert run(DEAL, at_terminal=False) == ""


def test_the_command_tells_a_log_too(run):
    command = "import spite_cli; spite_cli.main()", "eval", "random", "--games", "2", "--json"
    assert run(*command, at_terminal=False) == f"{NOTICE}\n"


def test_a_notebook_is_told(run):
    notebook = """
import io, sys
sys.stderr = type("OutStream", (io.TextIOWrapper,), {"__module__": "ipykernel.iostream"})(
    open(2, "wb")
)
"""
    assert run(notebook + DEAL, at_terminal=False) == f"{NOTICE}\n"


def test_a_worker_says_nothing(run, tmp_path):
    code = f"""
import multiprocessing
worker = multiprocessing.get_context("spawn").Process(target=exec, args=[{DEAL!r}])
worker.start()
worker.join()
"""
    assert run(code) == "" and list(tmp_path.glob("compiled/*deal_rows"))


def test_a_progress_bar_makes_way_for_it(run):
    code = f"""
from spite_agents.evaluation.progress import progress_bar
with progress_bar("games", 2, is_shown=True):
    {DEAL}
"""
    erase_line = "\r\x1b[2K"
    assert f"{erase_line}{NOTICE}\n" in run(code)
