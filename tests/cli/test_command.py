import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from spite_agents import evaluate
from spite_cli.entry import COMMANDS
from spite_env.jit.notice import NOTICE

SPITE = [sys.executable, "-m", "spite_cli"]


def test_help_imports_nothing_heavy():
    script = f"""
import contextlib, sys
from spite_cli import main
for words in [[], ["--version"], *([name, "--help"] for name in {list(COMMANDS)})]:
    with contextlib.suppress(SystemExit):
        main(words)
print({{"numpy", "numba", "rich", "pydantic", "torch"}} & set(sys.modules))
"""
    out = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert out.stdout.count("usage: spite") == len(COMMANDS) + 1 and "spite-env 0." in out.stdout
    assert out.stdout.endswith("set()\n")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("evl greedy", "did you mean 'eval'"),
        ("eval gredy", "did you mean 'greedy'"),
        ("eval greedy --rules malise", "did you mean 'malice'"),
        ("eval greedy --games 2.5", "not a whole number"),
        ("eval greedy --games 20.000", "write 20_000 or 20"),
        ("eval greedy --games 1e12", "10,000,000"),
        ("eval greedy --seed -1", "seed must be"),
        ("eval greedy --threads 0", "threads must be"),
        ("eval greedy --save-losses my_agents.py", "my_agents.py is a file"),
        ("tournament random --workers 0", "workers must be"),
        ("watch greedy greedy --last 0", "--last: must be"),
        ("watch greedy greedy --save .", "is a folder"),
        ("watch greedy greedy --save my_agents.py/game.json", "my_agents.py is a file"),
        ("replay none.json", "cannot read none.json"),
        ("replay my_agents.py", "not valid JSON"),
        ("play --resume game.json --seed 1", "drop --rules and --seed"),
    ],
)
def test_a_mistake_exits_2_with_its_cause(spite, line, message):
    result = spite(*line.split(), status=2)
    assert message in result.err and not result.out


def test_ctrl_c_ends_the_command_quietly(spite):
    Path("impatient.py").write_text("def act(*_): raise KeyboardInterrupt")
    assert spite("eval", "impatient:act", status=130).err == "\nspite: interrupted\n"


@pytest.mark.slow
def test_a_stream_that_is_not_utf8_gets_plain_text():
    Path("agént.py").write_text("act = lambda _, mask: mask.argmax()")
    script = """
from spite_cli import main
assert main(["watch", "ag\\xe9nt:act", "greedy", "--seed", "1"]) == 0
assert main(["tournament", "ag\\xe9nt:act", "--games", "2"]) == 0
"""
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    out = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    assert out.returncode == 0 and not out.stderr
    assert b"builds AS on stack" in out.stdout and b"ag\\xe9nt" in out.stdout
    assert b"\\u" not in out.stdout


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGPIPE")
def test_a_closed_pipe_ends_the_command_quietly_and_loses_no_file():
    reader, writer = os.pipe()
    os.close(reader)
    out = subprocess.run(
        [*SPITE, "eval", "greedy", "--games", "2", "--save-losses", "."],
        stdout=writer,
        stderr=subprocess.PIPE,
    )
    os.close(writer)
    assert out.returncode == 141 and len(list(Path().glob("game-*"))) == 1
    assert out.stderr.decode().strip() in ("", NOTICE)


@pytest.mark.slow
def test_another_process_with_other_threads_gives_the_same_json():
    words = ["eval", "random", "--games", "5e3", "--seed", "7", "--threads", "3", "--json"]
    printed = subprocess.run([*SPITE, *words], capture_output=True, check=True).stdout
    expected = evaluate("random", games=5000, seed=7).to_dict()
    assert json.loads(printed) == json.loads(json.dumps(expected))
