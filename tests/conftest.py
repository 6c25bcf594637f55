import gc
import os
import sys

import pytest

from paths import FIXTURES

# Torch's threads spin while they wait, and crawl when pytest's workers share the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Torch and the compiler make millions of objects, which the collector would keep going through.
gc.set_threshold(100_000, 50, 100)

# Two workers that need a kernel at once both compile it. So one starts on the docs, which need
# nearly all, while the other has tests that need few. The longest files come next, and not last.
ORDER = "test_docs", "env/", "train/config", "agents/models", "agents/planning", "train/", ""


def pytest_collection_modifyitems(items):
    def place(item):
        return next(n for n, start in enumerate(ORDER) if item.nodeid.startswith(f"tests/{start}"))

    items.sort(key=place)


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
