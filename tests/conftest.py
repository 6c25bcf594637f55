import os
import sys

import pytest

from paths import FIXTURES

# Torch's threads spin while they wait, and crawl when pytest's workers share the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")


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
