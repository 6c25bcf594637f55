import gc
import os
import signal
import sys

import pytest

from paths import FIXTURES

# Torch's threads spin while they wait, and crawl when pytest's workers share the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# A shell's background job ignores Ctrl-C, and so would the processes that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Torch and the compiler make millions of objects, which the collector would keep going through.
gc.set_threshold(100_000, 50, 100)

# A process that compiles any planning agent must first go through all that they share. So these
# files go to one worker, while the other starts with tests that need no such agent.
PLANNING = (
    "tests/test_docs",
    *(
        f"tests/agents/planning/test_{x}"
        for x in ("fair_play", "frozen", "turn_endings", "planning_agent")
    ),
)
ORDER = *PLANNING, "tests/env", "tests/train/config", "tests/agents/models", "tests/train", ""


@pytest.hookimpl(tryfirst=True)  # Before xdist reads the groups.
def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: [item.nodeid.startswith(each) for each in ORDER].index(True))
    for item in items:
        group = "planning" if item.nodeid.startswith(PLANNING) else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture
def scratch_folder(tmp_path, monkeypatch):
    """The current folder. What is imported from it or from the fixtures is forgotten afterwards."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr("spite_agents.user_code.folders._FOLDERS", {})
    yield tmp_path
    places = str(tmp_path), str(FIXTURES)
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(places):
            del sys.modules[name]
